"""Every table answers as an ordinary table of SQLite does that holds the same rows.

SQL_SEEDS=FIRST:END runs other seeds, and more of them.
"""

import json
import os
import random

import pytest

from perfetto_writer import random_machine
from sql_plans import Planned
from sql_queries import Column, Generator, Query, Table
from trace_events import complete, event, write_chrome

SEEDS = range(*map(int, os.environ.get("SQL_SEEDS", "0:2").split(":")))
TABLE_FUNCTIONS = ("ancestor_slice", "descendant_slice")
# Only then does `args` have theirs.
READ_KERNEL_EVENTS = "CREATE TABLE kernel_events AS SELECT count(*) FROM ftrace_event"
NAMES = ["a", "A", "a ", "b", "ab", "aB", "5", "5.0", "05", " 5", "1e1", "0.3", "50%", "é", "É",
         "a\0b"]
ARGUMENTS = [*NAMES, 0, 5, 10, 2.5, 5.0, 1e30, 2**63 - 1, -2**63, 1 - 2**63, 2**53 + 1, None, True]


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    """Small tables are then planned too, and are passed over in many pieces."""
    monkeypatch.setenv("TRACEPANE_SQL_PIECE", "7")


def awkward_trace(path, seed):
    """Text that differs little or looks like numbers, ties in time, and the extreme integers."""
    pick = random.Random(seed).choice
    events = [event("B", "open", 1, tid=9)]
    for _ in range(150):
        fields = pick([{}, {"cat": pick(NAMES)}, {"args": {pick("kK"): pick(ARGUMENTS)}}])
        events.append(complete(pick(NAMES), pick(range(-50, 300)) / 1000,
                               pick([0, 1, 5, 40, 200]) / 1000, tid=pick(range(4)), **fields))
    events += [event("C", pick("cC"), i / 100, args={"v": pick([0, 5, 2.5, 0.3, -1e30])})
               for i in range(30)]
    return write_chrome(path, events)


@pytest.fixture(params=["awkward", "machine", "share-v1.sqlite", "build.folded"])
def trace(request, tracepane, tmp_path, seed):
    if request.param == "awkward":
        return awkward_trace(tmp_path / "awkward.json", seed)
    if request.param == "machine":
        (tmp_path / "machine.pftrace").write_bytes(random_machine(seed, 150)[0].proto())
        return tmp_path / "machine.pftrace"
    return tracepane.data / request.param


def answers(tracepane, path, setup, statements):
    """The rows of each statement, or else its error."""
    found = []
    while len(found) < len(statements):
        script = "\n;".join([READ_KERNEL_EVENTS, setup, *statements[len(found):]])
        done = tracepane.run("query", path, "--format", "json", "--jobs", "3", stdin=script,
                             status=None)
        assert done.returncode in (0, 1), done.stderr
        found += [json.loads(part)["rows"] for part in done.stdout.split("\n\n") if part]
        if done.returncode:
            found.append(done.stderr.split("SQL line ")[1].splitlines()[0].split(": ", 1)[1])
    return found


def describe_tables(tracepane, path):
    columns = tracepane.sql(path, "SELECT t.name, c.name, c.type FROM tables t, "
                            "pragma_table_info(t.name) c WHERE 'start_id' NOT IN "
                            "(SELECT name FROM pragma_table_xinfo(t.name))")
    contents = answers(tracepane, path, "", [f'SELECT quote("{column}") FROM {table}'
                                             for table, column, _ in columns])
    tables = {}
    for (table, column, kind), rows in zip(columns, contents):
        values = sorted({value for value, in rows} - {"NULL"})
        tables.setdefault(table, Table(table, len(rows), [])).columns.append(
            Column(column, kind, values))
    return list(tables.values())


def copies(tables):
    """Without indexes of its own, SQLite compares every row, which is the measure."""
    sql = "PRAGMA automatic_index = off;"
    for table in tables:
        columns = ", ".join(f'"{column.name}" {column.type}' for column in table.columns)
        sql += (f"CREATE TABLE plain_{table.name}({columns});"
                f"INSERT INTO plain_{table.name} SELECT * FROM {table.name};")
    return sql


def comparable(query, answer):
    if isinstance(answer, str):
        return answer
    return (list if query.is_ordered else sorted)(map(repr, answer))


def compare(tracepane, path, tables, queries, setup=""):
    ours = answers(tracepane, path, setup, [query.sql.replace(" @", " ") for query in queries])
    plain = answers(tracepane, path, copies(tables) + setup,
                    [query.sql.replace(" @", " plain_") for query in queries])
    assert len(ours) == len(plain) == len(queries)
    wrong = [f"{query.sql}\n  gives {str(got):.200}\n  not   {str(want):.200}"
             for query, got, want in zip(queries, ours, plain)
             if comparable(query, got) != comparable(query, want)]
    assert not wrong, "\n".join(sorted(wrong, key=len)[:5])
    return ours


@pytest.mark.parametrize("seed", SEEDS)
def test_random_queries(tracepane, trace, seed):
    tables = describe_tables(tracepane, trace)
    generator = Generator((seed, trace.name), [table for table in tables if table.rows])
    queries = [generator.query() for _ in range(400)]
    queries += [Generator(seed, [table]).query() for table in tables]
    planned = Planned((seed, trace.name), generator.tables)
    queries += [planned.query() for _ in range(200)]
    found = compare(tracepane, trace, tables, queries, f"PRAGMA case_sensitive_like = {seed % 2}")
    assert not [answer for answer in found if isinstance(answer, str)]
    assert sum(any(map(any, rows)) for rows in found) > len(queries) / 3


def test_what_chance_would_not_find(tracepane, tmp_path):
    path = awkward_trace(tmp_path / "awkward.json", 0)
    compare(tracepane, path, describe_tables(tracepane, path), [Query(sql) for sql in [
        "SELECT count(*) FROM @slice WHERE name IN (SELECT 'AB' COLLATE NOCASE)",
        "SELECT count(*) FROM @slice WHERE (name, 0) IN (SELECT 'AB' COLLATE NOCASE, 0)",
        "SELECT count(*) FROM @slice WHERE NOT (ts + dur < '80')",
        "SELECT count(*) FROM @slice WHERE name = CAST(5 AS INTEGER)",
        "SELECT count(*) FROM @slice WHERE ts + dur > '0'",
        "SELECT count(*) FROM @slice WHERE name LIKE printf('%.*c', 60000, '%')",
        "SELECT count(*) FROM @args WHERE int_value < 0",
        "SELECT count(*) FROM @slice WHERE EXISTS (SELECT 1 FROM @counter WHERE ts + dur < 20)",
        "SELECT count(*) FROM @slice s WHERE EXISTS "
        "(SELECT 1 FROM (SELECT 1 AS ts, 1 AS dur) s WHERE s.ts + s.dur < 3)",
        "CREATE TABLE t AS SELECT (ts + dur > 5) FROM @slice;"
        "SELECT name FROM pragma_table_info('t')",
        "CREATE PERFETTO FUNCTION total(x LONG) RETURNS LONG AS SELECT 1;"
        "SELECT avg(dur) FROM @slice",
        "CREATE PERFETTO FUNCTION glob(a STRING, b STRING) RETURNS BOOL AS SELECT $b > $a;"
        "SELECT count(*) FROM @slice WHERE name GLOB 'a'",
    ]])


def test_names_mean_what_they_do_to_sqlite(tracepane, tmp_path):
    path = awkward_trace(tmp_path / "awkward.json", 0)
    names = "; SELECT name, type FROM pragma_table_info('t')"
    compare(tracepane, path, describe_tables(tracepane, path), [Query(sql, True) for sql in [
        "SELECT depth AS dur, count(*) FROM @slice WHERE dur > 5 GROUP BY dur ORDER BY dur, 2",
        "SELECT dur / 2 AS half, count(*) FROM @slice WHERE half > 5 GROUP BY half HAVING half",
        "SELECT s.* FROM @track t JOIN @slice s ON t.id = track_id ORDER BY name, s.id LIMIT 5",
        "SELECT name, count(*) FROM @slice GROUP BY (1) ORDER BY +2, 0x1",
        "SELECT name AS n, count(*) FROM @slice GROUP BY 1 ORDER BY n COLLATE NOCASE, 2",
        "SELECT name, count(*) FROM @slice GROUP BY 1 ORDER BY name COLLATE NOCASE DESC, 2",
        'SELECT count(*) FROM @slice WHERE name = "a"',
        'SELECT sum((SELECT "dur")), sum((SELECT dur)) FROM @slice',
        "SELECT (SELECT sum(s.dur) FROM @track) FROM @slice s",
        "SELECT max(dur), min(dur), MAX(dur), id FROM @slice",
        "SELECT name, count(*), sum(count(*)) OVER (ORDER BY count(*) DESC) FROM @slice GROUP BY 1",
        "SELECT name, count(*) FROM @slice WHERE dur < 0 AND dur > 0",
        "SELECT depth FROM @slice WHERE dur > 5 UNION SELECT max(dur) FROM @slice ORDER BY depth",
        "WITH t(a, b) AS (SELECT name, dur FROM @slice) SELECT a, sum(b) FROM t GROUP BY a",
        "WITH t AS (SELECT 7 AS n) SELECT count(*) FROM @slice WHERE dur > (SELECT n FROM t)",
        "WITH RECURSIVE t(n) AS (SELECT max(depth) FROM @slice UNION ALL "
        "SELECT n - 1 FROM t WHERE n) "
        "SELECT n, (SELECT count(*) FROM @slice WHERE depth = n) FROM t",
        "WITH @slice AS (SELECT 1 AS dur) SELECT sum(dur) FROM @slice",
        "CREATE VIEW v(a, b) AS SELECT name, sum(dur) FROM @slice GROUP BY 1; SELECT v.b, a FROM v",
        "CREATE VIEW w AS SELECT sum(dur) FROM @slice; WITH @slice AS (SELECT 1 AS dur) "
        'SELECT "sum(dur)" FROM w',
        "CREATE TABLE t AS SELECT NAME, (dur), sum( dur ), min(ts) AS 'a`b', CAST(id AS TEXT) "
        "FROM @slice GROUP BY 1" + names,
        "DELETE FROM t WHERE dur < (SELECT avg(dur) FROM @slice); SELECT count(*) FROM t",
        "CREATE PERFETTO FUNCTION f(x LONG) RETURNS LONG AS "
        "SELECT $x + (SELECT max(dur) FROM @slice);"
        "SELECT f(1), f(2)",
        "SELECT count(*) FROM @slice WHERE iif(dur < -5, str_split(name, '', 0), 1)",
        "SELECT count(*) FROM @slice WHERE str_split(name, '', 0)",
        "CREATE TEMP TABLE @counter AS SELECT 1 AS ts; SELECT sum(ts) FROM @counter",
    ]])


@pytest.mark.parametrize("sql", [
    "SELECT name, sum(dur / 1e6) FROM slice GROUP BY 1 HAVING count(*) > 1",
    "WITH t AS (SELECT * FROM thread_slice WHERE name GLOB 'a*') SELECT avg(dur) FROM t",
    "CREATE VIEW v AS SELECT count(DISTINCT name) FROM slice; EXPLAIN QUERY PLAN SELECT * FROM v",
    "SELECT * FROM (SELECT name FROM slice ORDER BY dur DESC LIMIT 3)",
    "SELECT max(extract_arg(s.arg_set_id, 'k')) FROM thread t JOIN thread_track k USING (utid) "
    "JOIN slice s ON s.track_id = k.id LEFT JOIN process USING (upid)",
    "SELECT lag(ts) OVER (PARTITION BY track_id ORDER BY ts) FROM slice",
    "SELECT id FROM slice s WHERE dur > (SELECT sum(dur) FROM slice WHERE parent_id = s.id)",
    "SELECT sum(dur - d) FROM slice LEFT JOIN "
    "(SELECT parent_id AS id, sum(dur) AS d FROM slice GROUP BY 1) USING (id)",
    "SELECT median(dur) FROM slice GROUP BY name",
])
def test_sqlite_reads_only_the_result_of_the_columns(tracepane, tmp_path, sql):
    path = awkward_trace(tmp_path / "awkward.json", 0)
    steps = tracepane.sql(path, sql if "EXPLAIN" in sql else f"EXPLAIN QUERY PLAN {sql}")
    assert [step[-1].split()[1] for step in steps if "VIRTUAL" in step[-1]] == ["_planned"]


def test_planning_does_not_unfold_what_is_never_read(tracepane, tmp_path):
    path = awkward_trace(tmp_path / "awkward.json", 0)
    tables = "".join(f", t{i + 1} AS (SELECT (SELECT sum(dur) FROM t{i}) + (SELECT max(dur) "
                     f"FROM t{i}) AS dur FROM slice)" for i in range(8))
    assert tracepane.sql(path, f"WITH t0 AS (SELECT dur FROM slice){tables} "
                         "SELECT count(*) FROM t0") == [[151]]


def test_keys_that_hardly_repeat(tracepane, tmp_path):
    path = write_chrome(tmp_path / "many.json", [complete("ab"[i % 2], i // 2 * 9, 5 - i % 2)
                                                 for i in range(40_000)])
    tracepane.env["TRACEPANE_SQL_PIECE"] = "5000"
    for keys in ("parent_id", "id / 2, ts, -ts, name"):
        sql = (f"SELECT sum(n * id), sum(kinds), count(*) FROM (SELECT id, count(*) AS n, "
               f"count(DISTINCT depth) AS kinds FROM {{}} GROUP BY {keys})")
        plain = f"CREATE TABLE plain AS SELECT * FROM slice; {sql.format('plain')}"
        assert (tracepane.text("query", path, "--jobs", 1, sql.format("slice"))
                == tracepane.text("query", path, plain))


def test_a_lack_of_room_changes_no_result(tracepane, tmp_path):
    path = write_chrome(tmp_path / "many.json",
                        [complete("ab"[i % 2], 2 * i, 1) for i in range(9000)])
    totals = ", ".join(f"sum(dur + {i})" for i in range(40))
    sql = f"SELECT name, {totals} FROM slice GROUP BY name, ts, id, -ts, -id ORDER BY 2 LIMIT 3"
    free = tracepane.text("query", path, sql)
    assert tracepane.text("query", path, "--memory", "32M", sql) == free


def test_sums_overflow_as_usual(tracepane, tmp_path):
    path = write_chrome(tmp_path / "long.json",
                        [complete("ab"[i % 2], 0, 3e15) for i in range(4)])
    assert compare(tracepane, path, describe_tables(tracepane, path), [
        Query("SELECT sum(dur) FROM @slice"), Query("SELECT avg(dur) FROM @slice"),
        Query("SELECT sum(dur) FROM @slice GROUP BY name"),
    ]) == ["integer overflow", [[3e18]], [[6 * 10**18]] * 2]


@pytest.mark.parametrize("function", TABLE_FUNCTIONS)
def test_a_table_function_takes_what_equals_an_id(tracepane, tmp_path, function):
    path = write_chrome(tmp_path / "nest.json", [complete("n", i, 9 - 2 * i) for i in range(3)])
    calls = [f"SELECT count(*) FROM {function}({argument})"
             for argument in ("1", "1.0", "'1'", "1.5", "'x'", "x'31'")]
    assert answers(tracepane, path, "", calls) == [[[1]]] * 3 + [[[0]]] * 3
