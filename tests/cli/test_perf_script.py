"""The text of `perf script` with other columns than the usual, padded as perf pads them."""

import itertools

import pytest

THREADS = [("app", 4100), ("pool 2", 4101), ("#1 worker", 4102), ("sshd: a 7", 4103), ("cc1", 4104)]
FRAMES = [(0x1182, "add", 0x19), (0x11F9, "n::face(int, char)", 0x2A)]
SOURCE = f"{0x1e05080021:16x} |OP N/A|LVL N/A or N/A|SNP N/A|TLB N/A|LCK N/A|BLK  N/A"
BEFORE_FRAME = {"addr": f"{0x7f001000:16x} table+0x8 (/lib/data.so)", "data_src": SOURCE,
                "weight": f"{12:16}"}
AFTER_FRAME = {"uregs": " ABI:2    AX:0x1d    SP:0x7ffc ",
               "brstack": " 0x1182/0x11f9/P/-/-/0  0x10/0x20/M/-/-/3 ",
               "insn": " ilen: 3 insn: 48 8b 02", "phys_addr": f"{0x1f000:16x}",
               "page_size": " N/A 4K"}


def printed(fields, chains):
    def chosen(columns):
        return "".join(text for name, text in columns.items() if name in fields)

    def frame(address, symbol, offset):
        return f"{address:16x} {symbol}" + chosen(
            {"symoff": f"+{offset:#x}", "dso": " (/opt/app)", "srcline": "\n  app.c:7"})

    text = ""
    for comm, tid in THREADS:
        text += chosen({
            "comm": f"{comm} " if chains else f"{comm:>16} ", "pid": f"{4100:5}/",
            "tid": f"{tid:<5} " if "pid" in fields else f"{tid:5} ", "cpu": "[001] ",
            "misc": "U     ", "tod": "2025-01-30 01:58:27.402529 ", "time": f"{tid / 100:12.6f}: ",
            "period": f"{20:10} ", "event": "page-faults:u: ", **BEFORE_FRAME})
        text += ("\n" + "".join(f"\t{frame(*each)}\n" for each in FRAMES) if chains
                 else " " + frame(*FRAMES[0])) + chosen(AFTER_FRAME) + "\n"
    return text


def check(tracepane, fields, chains):
    (tracepane.directory / "p").write_text(printed(fields, chains))
    each = 20 if "period" in fields else 1
    expected = {"add": (5 * each, 5 * each)}
    if chains:
        expected["n::face(int, char)"] = (0, 5 * each)
    assert tracepane.functions("p", "--no-cache") == expected, fields
    assert not tracepane.warnings("p", "--no-cache"), fields
    rows = [row for row in tracepane.rows("threads", "p", "--no-cache") if row["samples"]]
    if "comm" in fields:
        assert {row["name"] for row in rows} == {comm for comm, _ in THREADS}, fields
    if "tid" in fields:
        assert {row["tid"] for row in rows} == {tid for _, tid in THREADS}, fields


@pytest.mark.parametrize("chains", [True, False], ids=["chains", "flat"])
def test_any_of_the_usual_columns_may_be_absent(tracepane, chains):
    usual = ["comm", "tid", "time", "period", "event"]
    for kept in itertools.product([True, False], repeat=len(usual)):
        check(tracepane, list(itertools.compress(usual, kept)), chains)


@pytest.mark.parametrize("chains", [True, False], ids=["chains", "flat"])
@pytest.mark.parametrize("extra", ["pid", "cpu", "misc", "tod", "srcline", *BEFORE_FRAME,
                                   *AFTER_FRAME])
def test_other_columns_change_nothing(tracepane, extra, chains):
    check(tracepane, ["comm", "tid", "time", "period", "event", "symoff", "dso", extra], chains)
    check(tracepane, ["comm", "tid", extra], chains)


def test_records_and_listings_are_no_samples(tracepane):
    start = "app  4100     1.000001: "
    (tracepane.directory / "p").write_text(
        "# cmdline : perf record -c 5 -e cycles: app\n#\n"
        f"{start}PERF_RECORD_COMM exec: app:4100/4100\n"
        f"{start}PERF_RECORD_NAMESPACES 4100/4100 - nr_namespaces: 7\n\t\t[0/net: 4/0xf0000000]\n"
        f"{start}         5 cycles: \n\t{0x1182:16x} add (/app)\n\n"
        f"\tadd+4:\n\t{0x1186:016x}\tinsn: 48 89 e5\n|7        sum += i;\n"
        f"{start}PERF_RECORD_LOST lost 12\nPERF_RECORD_FINISHED_ROUND\n")
    assert tracepane.functions("p") == {"add": (5, 5)}
    assert [(text[:17], count) for text, count in tracepane.warnings("p").items()] == [
        ("records were lost", 12)]


def test_the_stacks_of_bpftrace_are_not_taken_for_samples(tracepane):
    (tracepane.directory / "p").write_text("@[\n\tffffffffb4019501 do_mmap+1\n\n]: 22\n")
    assert "perf-script" not in tracepane.run("report", "info", "p", status=None).stdout


def test_a_chain_without_its_empty_line_may_be_cut_off(tracepane):
    (tracepane.directory / "p").write_text(printed(["comm", "tid", "event"], True)[:-1])
    assert tracepane.functions("p")["add"] == (5, 5)
    assert ["cut off" in text for text in tracepane.warnings("p")] == [True]


def test_a_tracepoint_has_its_frame_after_its_fields(tracepane):
    (tracepane.directory / "p").write_text(
        "             app  4100 [000]  1193.888565: sched:sched_switch: prev_comm=a: b 7 "
        "prev_state=R ==> next_pid=12 ffffffff823e9b3e __schedule\n")
    assert tracepane.functions("p") == {"__schedule": (1, 1)}
    assert tracepane.sql("p", "SELECT cpu_mode FROM perf_sample") == [["kernel"]]


def test_an_event_that_is_split_by_kind_of_core_is_whole_by_default(tracepane):
    (tracepane.directory / "p").write_text(
        "app 7 1.000001: 1 cpu_atom/cycles/P:  4005b1 small (/app)\n"
        "app 7 1.000002: 9 cpu_core/cycles/P:  4005c1 big (/app)\n")
    assert tracepane.functions("p") == {"small": (1, 1), "big": (9, 9)}
    assert tracepane.functions("p", "--event", "cpu_core/cycles/P") == {"big": (9, 9)}
