"""Java Flight Recorder files."""

import gzip
import os

import pytest

from jfr_writer import START, Chunk, packed, shop


def saved(tracepane, data):
    path = tracepane.directory / "app.jfr"
    path.write_bytes(data)
    return path


def test_chunks_merge_by_value(tracepane):
    path = tracepane.data / "shop.jfr"
    assert tracepane.functions(path) == {
        "java.util.LinkedList.indexOf": (12, 12), "shop.Cart.total": (0, 12),
        "shop.Shop.main": (0, 12),
        "shop.Shop$Till.pay": (4, 4), "shop.Shop$$Lambda.run": (0, 4),
        "java.lang.Thread.run": (0, 4)}
    names = tracepane.sql(path, "SELECT name FROM thread WHERE tid > 100 ORDER BY tid")
    assert names == [["main"], ["clerk"], ["VM Thread"]]
    pauses = tracepane.sql(path, "SELECT ts, dur FROM slice")
    assert pauses == [[START + at * 10**6, 4 * 10**6] for at in (50, 1050)]
    assert not tracepane.warnings(path)


def test_a_method_has_its_line_in_the_file_of_its_outermost_class(tracepane):
    rows = tracepane.rows("lines", tracepane.data / "shop.jfr")
    assert ("shop/Shop.java", 21, 4) in [(row["file"], row["line"], row["self"]) for row in rows]


def test_source_is_found_where_maven_keeps_it(tracepane):
    source = tracepane.directory / "src/main/java/shop/Shop.java"
    source.parent.mkdir(parents=True)
    source.write_text("\n" * 20 + "balance -= price;\n")
    os.utime(source, (0, 0))
    text = tracepane.text("report", "source", tracepane.data / "shop.jfr", "--function", "*.pay")
    assert "balance -= price;" in text


def test_ticks_become_nanoseconds(tracepane):
    chunk = Chunk(rate=3 * 10**9)
    chunk.event("JavaMonitorEnter", 0, 3 * 10**14, chunk.thread(1, "main"), chunk.stack("A wait 1"))
    path = saved(tracepane, gzip.compress(chunk.finish()))
    assert tracepane.functions(path) == {"A.wait": (10**14, 10**14)}


def test_buffers_count_only_in_a_file_without_allocation_samples(tracepane):
    later = Chunk()
    later.event("ObjectAllocationSample", 0, 0, later.thread(101, "main"), later.stack("A make 1"),
                77)
    total = "SELECT total FROM metrics WHERE name = 'alloc-bytes'"
    assert tracepane.sql(saved(tracepane, shop().finish()), total) == [[4096]]
    assert tracepane.sql(saved(tracepane, shop().finish() + later.finish()), total) == [[77]]


def test_every_encoding_of_a_string(tracepane):
    chunk = Chunk()
    pooled = b"\2" + packed(chunk.constant("java.lang.String", b"\3\4pool"))
    for tid, name in enumerate([pooled, b"\4" + packed(3, 0xE9, 0xD83D, 0xDE00), b"\5\1\xe4"], 1):
        chunk.event("ExecutionSample", 0, chunk.thread(tid, name), 0)
    names = tracepane.sql(saved(tracepane, chunk.finish()),
                          "SELECT name FROM thread WHERE tid > 0 ORDER BY tid")
    assert names == [["pool"], ["é😀"], ["ä"]]


def test_truncated_stacks_are_counted(tracepane):
    chunk = Chunk()
    for _ in range(3):
        chunk.event("ExecutionSample", 0, chunk.thread(1, "main"),
                    chunk.stack("A deep 1", truncated=True))
    ((message, count),) = tracepane.warnings(saved(tracepane, chunk.finish())).items()
    assert "stackdepth" in message and count == 3


@pytest.mark.parametrize("data, samples", [
    (shop().finish()[:-3], 7),
    (shop().finish() + shop().finish()[:30], 8),
    (shop().finish(unflushed=shop().events[:-3]), 15),
], ids=["in an event", "in a header", "killed"])
def test_what_a_cut_off_file_holds_is_kept(tracepane, data, samples):
    path = saved(tracepane, data)
    assert sum(own for own, _ in tracepane.functions(path).values()) == samples
    assert any("cut off" in message for message in tracepane.warnings(path))


@pytest.mark.parametrize("data, cause", [(b"FLR\0\0\0\0\x09" + bytes(80), "JDK 7 or 8"),
                                         (shop().finish()[:200], "metadata")],
                         ids=["old", "cut"])
def test_refusals_name_the_cause(tracepane, data, cause):
    assert cause in tracepane.error("report", "functions", saved(tracepane, data))
