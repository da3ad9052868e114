"""A call that cannot do what was meant says so, and gives the way out."""

import pytest
from test_twins import record, statics
from trace_events import complete, event, write_chrome


@pytest.mark.parametrize("words, message", [
    ("export a --function f -o a.sqlite", "use --focus"),
    ("report functions a --base b --fail-above 50 --function f", "use --focus"),
    ("diff a b --focus f --fail-above 10", "report functions b --base a --focus f --fail-above 10"),
    ("diff --fail-above=10 a b", "report functions NEW --base BASE --fail-above 10"),
    ("export a -o x.csv", "report VIEW ... --format csv > FILE"),
    ("export a --to tsv", "report VIEW ... --format tsv > FILE"),
    ("report tree a -o x.csv", "report tree ... --format csv > FILE"),
    ("report functions a --fail-abov 5", "did you mean --fail-above?"),
    ("report fnuctions a", "did you mean `functions`?"),
    ("reprot functions a --fail-above 5", "did you mean `report`?"),
    ("functions a", "did you mean `report functions`?"),
])
def test_a_wrong_call_gives_the_way_out(tracepane, words, message):
    assert message in tracepane.error(*words.split(), status=2)


def test_a_file_may_be_named_nearly_as_a_command(tracepane, tmp_path):
    (tmp_path / "reprot").write_text("main;draw 3\n")
    assert "draw" in tracepane.text("reprot")


@pytest.fixture
def shop(tmp_path):
    return write_chrome(tmp_path / "shop.json", [
        complete("serve", 0, 100), complete("pay", 20, 30), complete("ship", 0, 10, tid=2),
        event("C", "stock", 30, pid=2, args={"n": 1}), event("C", "level", 30, args={"n": 1})])


@pytest.mark.parametrize("out", ["out.sqlite", "out.folded", "out.json"])
@pytest.mark.parametrize("flags, blamed", [
    ("--focus pya", "--focus pya"), ("--thread nobody", "--thread nobody"),
    ("--tid 1 --tid 9", "--tid 9"), ("--tid 2 --focus pay", "--focus pay")])
def test_an_export_of_nothing_leaves_the_file(tracepane, shop, tmp_path, out, flags, blamed):
    tracepane.run("export", shop, "-o", out)
    before = (tmp_path / out).read_bytes()
    assert f"{blamed} selects nothing" in tracepane.error("export", shop, *flags.split(), "-o", out)
    assert (tmp_path / out).read_bytes() == before


def test_events_without_weight_are_something_to_export(tracepane, shop):
    assert "stock" in tracepane.text("export", shop, "--pid", 2, "--to", "chrome")


def test_a_gate_that_passes_says_what_it_judged(tracepane, tmp_path):
    (tmp_path / "old").write_text("main;a 100\nmain;b 100\n")
    (tmp_path / "new").write_text("main;a 173\nmain;b 173\n")
    call = ["report", "functions", "new", "--base", "old", "--fail-above"]
    said = tracepane.run(*call, 10, "--normalize").stderr
    assert "only shares were judged, not the total, which changed by +73.0%" in said
    assert "the total changed by +73.0%, and may grow by 80%" in tracepane.run(*call, 80).stderr


@pytest.fixture
def twins(tmp_path):
    return record(statics(tmp_path / "build", "-g"), weights=(10, 30))


def test_an_export_names_the_source_that_went_in(tracepane, twins):
    call = ["export", twins, "-o", "out.sqlite"]
    assert "2 functions (work, work) from 2 files (b.c, a.c)" in tracepane.run(*call).stderr
    assert "2 source files (b.c, a.c)" in tracepane.run(*call, "--whole").stderr


@pytest.mark.parametrize("view", ["source", "lines", "callers"])
def test_other_functions_of_the_name_are_mentioned(tracepane, twins, view):
    def notes(name):
        return " ".join(tracepane.report(view, twins, "--function", name)["notes"])

    assert "work also matches 'work (in a.c)'" in notes("work")
    assert "also matches" not in notes("work (in a.c)")


def test_a_share_file_says_what_it_lacks(tracepane, twins, tmp_path):
    def notes(view):
        return " ".join(tracepane.report(view, "out.sqlite", "--function", "work")["notes"])

    tracepane.run("export", twins, "--no-source", "-o", "out.sqlite")
    (tmp_path / "build/b.c").unlink()
    assert "this share file holds no source of" in notes("source")
    assert "a share file holds no machine code" in notes("disasm")


def test_the_help_of_record_gives_its_exit_status(tracepane):
    assert "that of COMMAND is passed on" in tracepane.text("help", "record")


def test_slices_that_all_never_ended_have_an_empty_histogram(tracepane):
    path = write_chrome(tracepane.directory / "t", [event("B", "open", 0),
                                                    event("C", "level", 9, args={"value": 1})])
    assert tracepane.report("slices", path, "--function", "ignored")["histogram"] == []
