"""Folded stacks, `perf script` text and speedscope files."""

import json

import pytest


def test_folded_names_may_hold_blanks_and_digits(tracepane):
    functions = tracepane.functions(tracepane.data / "build.folded")
    assert functions["link (pass 2)"] == (40, 40)
    assert functions["walk"] == (12, 32)


def test_folded_lines_without_a_count_are_counted(tracepane, tmp_path):
    (tmp_path / "p").write_text("Profile of the build\n# a comment\na;b 2\na;b\na;c 1")
    assert tracepane.functions("p")["a"] == (0, 3)
    assert tracepane.warnings("p")["lines that end in no count were skipped (first: line 1)"] == 2


def test_folded_fractions_keep_their_sum(tracepane, tmp_path):
    (tmp_path / "p").write_text("".join(f"main;f{i} 0.25\n" for i in range(40)))
    assert tracepane.functions("p")["main"] == (0, 10)


def test_perf_script_with_stacks(tracepane):
    path = tracepane.data / "server.perf.txt"
    functions = tracepane.functions(path)
    assert functions["Table::find(char const*) const"] == (0, 2_000_000)
    assert functions["hash_bytes"] == (2_000_000, 2_000_000)
    assert "hash_bytes" not in tracepane.functions(path, "--no-inline")
    objects = {row["name"]: row["self_samples"] for row in tracepane.rows("objects", path)}
    assert objects["[kernel]"] == 1
    assert {row["name"] for row in tracepane.rows("threads", path)} == {"server", "[io pool 2]"}
    assert tracepane.functions(path, "--event", "page-faults:u")["main"] == (7, 7)


@pytest.mark.parametrize(
    "header, weight",
    [
        ("cc1 77 cycles:", 1),
        ("cc1 2 [001] 5.000001: 9 cycles:u:", 9),
        ("cc1 70/77 5.000000001: sched:sched_switch: prev_comm=a", 1),
        ("cc1\t77 [007] 5.25:\t\t12 task-clock:u:", 12),
        ("cc1 77 5.25:", 1),
    ],
)
def test_perf_script_columns_are_optional(tracepane, tmp_path, header, weight):
    frames = "\t4005b1 f(int)+0x1c (/a.so (deleted))\n\t7f10 [unknown] ([unknown])\n\n"
    (tmp_path / "p").write_text(f"{header}\n{frames}" * 2)
    assert tracepane.functions("p")["f(int)"] == (2 * weight, 2 * weight)


def test_perf_script_with_source_lines(tracepane, tmp_path):
    (tmp_path / "p").write_text(
        "app 7 1.000001: 5 cycles:\n"
        "\t4005b1 add+0x1c (/app)\n  sum.h:8 (inlined)\n"
        "\t4005b1 main+0x2c (/app)\n  app.c:21\n"
        "\t27249 start+0x9 (/libc.so.6)\n  libc.so.6[27249]\n\n" * 2)
    hottest = tracepane.rows("lines", "p")[0]
    assert (hottest["name"], hottest["file"], hottest["line"]) == ("add", "sum.h", 8)
    assert tracepane.functions("p", "--no-inline") == {"main": (10, 10), "start": (0, 10)}
    assert not [message for message in tracepane.warnings("p") if "skipped" in message]


def test_perf_script_without_stacks(tracepane, tmp_path):
    (tmp_path / "p").write_text("app 7 1.000001: 5 cycles:  4005b1 add+0x1c (/app)\n" * 2)
    assert tracepane.functions("p") == {"add": (10, 10)}


def speedscope(tmp_path, profile):
    frames = [{"name": name} for name in "abc"]
    (tmp_path / "p").write_text(json.dumps({"profiles": [profile], "shared": {"frames": frames}}))
    return "p"


def test_speedscope_sampled(tracepane):
    functions = tracepane.functions(tracepane.data / "script.speedscope.json")
    assert functions["load"] == (15_000_000, 15_000_000)
    assert functions["<module>"] == (5_000_000, 30_000_000)


def test_speedscope_unbalanced_events_are_closed(tracepane, tmp_path):
    events = [("O", 0, 0), ("O", 1, 1), ("O", 2, 3), ("C", 1, 7), ("C", 2, 8)]
    profile = {"type": "evented", "unit": "bytes", "startValue": 0, "endValue": 10}
    profile["events"] = [dict(zip(("type", "frame", "at"), event)) for event in events]
    path = speedscope(tmp_path, profile)
    assert tracepane.functions(path) == {"a": (4, 10), "b": (2, 6), "c": (4, 4)}
    assert any("not closed" in message for message in tracepane.warnings(path))


def test_speedscope_index_out_of_range_is_counted(tracepane, tmp_path):
    profile = {"type": "sampled", "unit": "none", "samples": [[0, 9], [0]], "weights": [2, 3]}
    path = speedscope(tmp_path, profile)
    assert tracepane.functions(path)["a"] == (3, 5)
    assert any("does not define" in message for message in tracepane.warnings(path))
