"""Share files: that of each released version, what travels in one, and those that are wrong.

tests/data/share-v*.sqlite have rows in every table. They are never written again."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
FIRST = ROOT / "tests/data/share-v1.sqlite"
SECOND = ROOT / "tests/data/share-v2.sqlite"  # the first, with a traced metric and a sum

# These mean the same to tracepane, on the trace that it has read, and to SQLite, on the file.
QUERIES = [
    "SELECT s.ts, s.dur, s.category, s.name, s.depth, s.thread_dur, p.name, k.name, k.type "
    "FROM slice s LEFT JOIN slice p ON p.id = s.parent_id JOIN track k ON k.id = s.track_id",
    "SELECT s.name, t.name, tid, p.name, pid, job_rank FROM slice s JOIN thread_track k "
    "ON k.id = track_id JOIN thread t USING (utid) JOIN process p USING (upid)",
    "SELECT name, key, value_type, int_value, real_value, string_value "
    "FROM slice JOIN args USING (arg_set_id)",
    "SELECT o.ts, i.ts FROM flow JOIN slice o ON o.id = slice_out JOIN slice i ON i.id = slice_in",
    "SELECT ts, value, name, unit FROM counter JOIN counter_track k ON k.id = track_id",
    "SELECT ts, dur, cpu, tid, end_state, priority FROM sched JOIN thread USING (utid)",
    "SELECT ts, dur, cpu, t.tid, state, io_wait, blocked_function, w.tid FROM thread_state "
    "JOIN thread t USING (utid) LEFT JOIN thread w ON w.utid = waker_utid",
    "SELECT ts, prio, tag, msg FROM android_logs",
    "SELECT ts, dur, calls, name, key, int_value FROM call_sum JOIN args USING (arg_set_id)",
    "SELECT ts, tid, weight, sample_count FROM sample JOIN thread USING (utid)",
    "SELECT name, severity, value FROM stats",
]


def ask(path, sql):
    with closing(sqlite3.connect(f"file:{path}?immutable=1", uri=True)) as database:
        return [list(row) for row in database.execute(sql)]


def altered(tmp_path, script):
    path = shutil.copyfile(SECOND, tmp_path / "altered.sqlite")
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)
    return path


@pytest.fixture(params=[FIRST, SECOND, "written again"], ids=["first", "second", "again"])
def shared(request, tracepane):
    if request.param != "written again":
        return request.param
    tracepane.run("export", FIRST, "--whole", "-o", "again.sqlite")
    return tracepane.directory / "again.sqlite"


def test_every_event_is_read(tracepane, shared):
    for sql in QUERIES:
        expected = sorted(map(repr, ask(FIRST, sql)))
        assert expected and sorted(map(repr, tracepane.sql(shared, sql))) == expected, sql


def test_weights_are_those_that_sqlite_sums(tracepane, shared):
    for metric, in ask(FIRST, "SELECT name FROM metric"):
        rows = ask(shared, "SELECT name, self, total FROM function_weight "
                   f"WHERE metric = '{metric}'")
        assert tracepane.functions(shared, "--metric", metric) == {
            name: (own, total) for name, own, total in rows}


def test_the_view_and_the_source_are_there(tracepane, shared):
    assert tracepane.functions(shared) == {"main": (0, 25_000_000), "add": (25_000_000,) * 2}
    assert "25.0 ms     8          sum += count;" in tracepane.text(
        "report", "source", shared, "--function", "add")
    assert set(tracepane.functions(shared, "--metric", "cpu-clock:u", "--no-inline")) >= {"_start"}


def test_roles_and_traced_metrics_travel(tracepane):
    tracepane.run("export", SECOND, "--whole", "-o", "again.sqlite")
    for sql in ("SELECT name, role FROM slice WHERE role IS NOT NULL",
                "SELECT name FROM metric WHERE is_traced"):
        assert ask(tracepane.directory / "again.sqlite", sql) == ask(SECOND, sql) != []


def test_source_can_be_left_out(tracepane):
    tracepane.run("export", FIRST, "--no-source", "-o", "bare.sqlite")
    assert b"sum += count" not in (tracepane.directory / "bare.sqlite").read_bytes()


def test_this_version_has_a_fixture_and_is_documented(tracepane):
    tracepane.run("export", FIRST, "-o", "new.sqlite")
    path = tracepane.directory / "new.sqlite"
    [[version]] = ask(path, "PRAGMA user_version")
    assert ask(FIRST.with_name(f"share-v{version}.sqlite"), "PRAGMA user_version") == [[version]]
    manual = (ROOT / "doc/export.md").read_text().split(f"### Version {version}")[1]
    for table, column in ask(path, "SELECT t.name, c.name FROM sqlite_master t, "
                             "pragma_table_info(t.name) c WHERE t.type = 'table'"):
        assert column in manual.split(f"| `{table}` |")[1].splitlines()[0], table


def test_a_newer_version_is_tried(tracepane, tmp_path):
    path = altered(tmp_path, "PRAGMA user_version = 99; CREATE TABLE more (x);"
                   "ALTER TABLE sample ADD more; UPDATE frame SET marks = 'shiny'")
    assert tracepane.functions(path) == tracepane.functions(FIRST)
    assert any("version 99" in message for message in tracepane.warnings(path))


def test_references_to_nothing_are_counted(tracepane, tmp_path):
    path = altered(tmp_path, "UPDATE callsite SET parent_id = id WHERE id = 2;"
                   "UPDATE flow SET slice_in = 1 << 40 WHERE id = 0")
    assert tracepane.warnings(path)["references to rows that the share file lacks"] == 2


@pytest.mark.parametrize("script", [
    "DROP TABLE flow; CREATE VIEW flow AS WITH RECURSIVE n(slice_out, slice_in) AS "
    "(SELECT 1, 2 UNION ALL SELECT 1, 2 FROM n) SELECT * FROM n",
    "DROP TABLE flow; CREATE TABLE flow (slice_out, slice_in AS (slice_out + 1))",
])
def test_sql_in_the_file_is_not_run(tracepane, tmp_path, script):
    path = altered(tmp_path, script)
    assert any("table flow could not be read" in message for message in tracepane.warnings(path))
    assert tracepane.functions(path) == tracepane.functions(FIRST)


def test_what_is_no_share_file_or_only_its_start_says_so(tracepane, tmp_path):
    other = altered(tmp_path, "PRAGMA application_id = 0")
    assert "no share file" in tracepane.error("report", "info", other)
    other.write_bytes(FIRST.read_bytes()[:2000])
    assert "cut off" in tracepane.error("report", "info", other)


def test_the_stored_demo_shows_its_source_and_names_no_folder(tracepane):
    demo = ROOT / "contrib/demo.sqlite"
    assert ask(demo, "SELECT path, text FROM source") == [
        ["demo.c", (ROOT / "contrib/demo.c").read_text()]], "run contrib/update-demo"
    assert tracepane.rows("functions", demo)[0]["name"] == "is_listed"
    assert ask(demo, "SELECT path FROM object WHERE path LIKE '/%' UNION "
               "SELECT file FROM frame WHERE file LIKE '/%' UNION "
               "SELECT name FROM host WHERE name NOT NULL") == []


def test_an_absurd_size_is_damage_and_no_lack_of_memory(tracepane):
    path = tracepane.data.parent / "fuzz/inputs/share.absurd-size"
    assert "this share file is damaged" in tracepane.error("report", "info", path)
