"""Process trees: command lines, labels, `report steps` and the finding on the critical path."""

import pytest
from process_trees import COMMAND, MS, RESIDENT, ROOT, Tree, build


def path_of(tracepane, file, *flags):
    pieces = tracepane.report("steps", file, *flags)["path"]
    return [(row["name"], round(row["dur"] / MS)) for row in pieces if row["dur"] > MS]


def finding(tracepane, file):
    rows = [row for row in tracepane.rows("findings", file) if row["kind"] == "critical-path"]
    return rows[0] if rows else None


def test_a_build(tracepane, tmp_path):
    file = build().write(tmp_path)
    assert path_of(tracepane, file) == [
        ("cc1plus lexer.cpp", 190), ("as lexer.o", 10), ("cc1plus parser.cpp", 690),
        ("as parser.o", 10), ("ld app", 100)]
    report = tracepane.report("steps", file)
    assert report["cores"] == 4 and report["idle_cores"] == pytest.approx(2.7, abs=0.01)
    longest = report["rows"][0]
    assert (longest["name"], longest["self"], longest["resident"]) == (
        "cc1plus parser.cpp", 690 * MS, 80 << 20)
    assert (report["programs"][0]["name"], report["programs"][0]["runs"]) == ("cc1plus", 3)
    assert tracepane.rows("findings", file)[0]["text"] == (
        "`cc1plus parser.cpp` takes 690 ms of the 1.00 s critical path, "
        "`cc1plus lexer.cpp` 190 ms, `ld app` 100 ms; 2.7 of 4 cores are idle on average")


def test_selections(tracepane, tmp_path):
    file = build().write(tmp_path)
    assert path_of(tracepane, file, "--time", "400ms..950ms") == [
        ("cc1plus parser.cpp", 490), ("as parser.o", 10), ("ld app", 50)]
    for name, count in (("cc1plus", 3), ("cc1plus main.cpp", 1)):
        assert len(tracepane.rows("steps", file, "--process", name)) == count


def test_people_get_labels_and_programs_get_names(tracepane, tmp_path):
    file = build().write(tmp_path)
    assert "cc1plus parser.cpp" in tracepane.text("report", "states", file)
    assert tracepane.rows("states", file)[0]["name"] == "cc1plus"


def test_resident_size_ends_with_its_process(tracepane, tmp_path):
    assert tracepane.sql(build().write(tmp_path), """
        SELECT t.name, value FROM counter JOIN process_counter_track t ON t.id = track_id
        ORDER BY ts""") == [["mem.rss", 50 << 20], ["mem.rss", 80 << 20], ["mem.rss", 0]]


def test_an_export_has_arguments_only_if_it_is_whole(tracepane, tmp_path):
    file = build().write(tmp_path)
    for kind in ("sqlite", "chrome"):
        tracepane.run("export", file, "--to", kind, "-o", tmp_path / f"plain.{kind}")
        data = (tmp_path / f"plain.{kind}").read_bytes()
        assert b"cc1plus" in data and b"hunter2" not in data and b"parser" not in data
    assert finding(tracepane, tmp_path / "plain.sqlite")["text"].startswith("`cc1plus` takes 690")
    tracepane.run("export", file, "--whole", "--to", "sqlite", "-o", tmp_path / "whole.db")
    assert finding(tracepane, tmp_path / "whole.db")["text"] == finding(
        tracepane, file)["text"]


def test_no_process_gets_the_line_of_another(tracepane, tmp_path):
    tree = Tree("sh build.sh", 100)
    subshell = tree.run("", 1, 10)
    missed = tree.run("", 11, 20)
    tree.line(missed, 11.1, 11.2, "sh build.sh")
    tree.rename(missed, 12, "cat")
    straddled = tree.run("env X=1 sed p", 21, 30)
    tree.rename(straddled, 25, "sed")
    tree.line(straddled, 24, 26, "env X=1 sed p")
    late = tree.run("", 31, 40)
    tree.rename(late, 32, "rm")
    tree.line(late, 41, 42, "stranger")
    tree.data.fork(1050 * MS, ROOT, late)
    tree.exec(late, 51, "ls -l")
    tree.note(late, 52, COMMAND, b"short")
    tree.note(late, 52, RESIDENT, b"")
    assert tracepane.sql(tree.write(tmp_path), f"""
        SELECT pid, name, cmdline FROM process WHERE pid > {ROOT} ORDER BY start_ts""") == [
        [subshell, "sh", "sh build.sh"], [missed, "cat", None], [straddled, "sed", None],
        [late, "rm", None], [late, "ls", "ls -l"]]


def test_labels(tracepane, tmp_path):
    wanted = {
        "sleep 0.91": "sleep 0.91",
        "rustc --crate-name serde --edition=2021 /r/serde/src/lib.rs --out-dir /t/deps":
            "rustc serde",
        "rustc --crate-name regex --edition=2021 /r/regex/src/lib.rs --out-dir /t/deps":
            "rustc regex",
        "/usr/bin/python3 tools/generate.py tables": "python3 generate.py tables",
        "/usr/bin/python3 tools/generate.py words": "python3 generate.py words",
        "/usr/bin/x86_64-linux-gnu-gcc-12 -Wall -Wextra -c a.c": "x86_64-linux-gnu-gcc-12 a.c",
        "/bin/sh -c cd lib && cc -c util.c": "sh util.c",
        "as --64 -o /tmp/ccA1b2.o /tmp/ccC3d4.s": "as",
        "tool --only-options --and-more-of-them": "tool",
    }
    tree = Tree("make", 100)
    pids = {tree.run(command, 1, 2): label for command, label in wanted.items()}
    pids[tree.run("/bin/sh ./configure --quiet", 1, 2, name="configure")] = "configure --quiet"
    rows = tracepane.rows("steps", tree.write(tmp_path))
    assert {row["pid"]: row["name"] for row in rows} == pids | {ROOT: "make"}


def test_a_pipeline_waits_for_its_busy_stage(tracepane, tmp_path):
    tree = Tree("sh", 1002)
    tree.run("cat log", 0, 790, busy=False)
    tree.run("gzip -d", 1, 800)
    tree.works(tree.run("sort", 2, 1000, busy=False), 800, 1000)
    tree.run("uniq -c", 3, 1001, busy=False)
    assert path_of(tracepane, tree.write(tmp_path)) == [("gzip -d", 799), ("sort", 200)]


def test_a_sleep_beside_work_is_no_pipeline(tracepane, tmp_path):
    tree = Tree("make -j2", 1000)
    tree.run("cc a.c", 0, 700)
    tree.run("sleep 1", 0, 1000, busy=False)
    file = tree.write(tmp_path)
    assert path_of(tracepane, file) == [("sleep 1", 1000)]
    assert "mostly waits" in finding(tracepane, file)["remedy"]


def test_a_step_may_start_before_the_one_it_needs_has_ended(tracepane, tmp_path):
    tree = Tree("cargo build", 1000)
    tree.run("rustc base", 0, 600)
    tree.run("rustc app", 400, 1000)
    assert path_of(tracepane, tree.write(tmp_path)) == [("rustc base", 400), ("rustc app", 600)]


def test_many_short_steps_count_by_program(tracepane, tmp_path):
    tree = Tree("configure", 2000)
    for i in range(200):
        tree.run("cc1 conftest.c", 10 * i, 10 * i + 8)
        tree.run("sed p", 10 * i + 8, 10 * i + 10)
    file = tree.write(tmp_path)
    found = finding(tracepane, file)
    assert found["text"].startswith("`cc1` (200 runs) takes 1.60 s of the 2.00 s critical path")
    assert "one at a time" in found["remedy"]
    assert "(400 shorter pieces)" in tracepane.text("report", "steps", file)


def test_a_long_run_does_not_hide_the_others(tracepane, tmp_path):
    tree = Tree("make", 1000)
    tree.run("cc big.c", 0, 700)
    for i in range(10):
        tree.run(f"cc {i}.c", 700 + 30 * i, 730 + 30 * i)
    assert finding(tracepane, tree.write(tmp_path))["text"].startswith(
        "`cc big.c` takes 700 ms of the 1.00 s critical path, `cc` (10 more) 300 ms;")


def test_what_ended_before_the_window_of_top_is_not_running(tracepane, tmp_path):
    tree = Tree("make", 1000)
    for pid in range(200, 210):
        tree.data.side(7, tree.data.pack("iiiiQ", pid, ROOT, pid, ROOT, 0), 0, MS, ROOT, ROOT)
        tree.rename(pid, -500, "gone")
    tree.run("cc a.c", 0, 400)
    tree.run("cc b.c", 400, 900)
    assert path_of(tracepane, tree.write(tmp_path)) == [
        ("cc a.c", 400), ("cc b.c", 500), ("make", 100)]


def test_full_cores_are_not_called_idle(tracepane, tmp_path):
    tree = Tree("make -j2", 1000, cpus=2)
    for i in range(10):
        tree.run(f"cc {i}.c", i // 2 * 200, i // 2 * 200 + 200)
    found = finding(tracepane, tree.write(tmp_path))
    assert found["text"].endswith("none of 2 cores is idle") and "more cores" in found["remedy"]


@pytest.mark.parametrize("worker", ["", "server --worker", "php-cgi"])
def test_a_server_with_workers_has_no_critical_path(tracepane, tmp_path, worker):
    tree = Tree("server", 1000)
    for i in range(4):
        tree.run(worker, 10 + i, 990 + i)
    assert not finding(tracepane, tree.write(tmp_path))


def test_nor_has_a_program_that_runs_a_few_helpers(tracepane, tmp_path):
    tree = Tree("app", 1000)
    tree.works(ROOT, 50, 990)
    tree.run("uname -a", 10, 20)
    tree.run("git describe", 20, 40)
    assert not finding(tracepane, tree.write(tmp_path))


def test_nor_has_one_program_in_a_wrapper(tracepane, tmp_path):
    tree = Tree("sh run.sh", 1000)
    tree.run("dirname run.sh", 1, 3)
    tree.run("app", 5, 999)
    assert not finding(tracepane, tree.write(tmp_path))


def test_one_program_has_no_steps(tracepane, tmp_path):
    tree = Tree("env app", 1000)
    tree.run("app", 1, 999)
    assert "several other programs" in tracepane.error("report", "steps", tree.write(tmp_path))
