"""`tracepane query`: the tables, the dialect, the output, and span joins."""

import json
import random
import re
from collections import Counter

import pytest

from trace_events import complete, event, metadata, write_chrome


@pytest.fixture
def shop(tmp_path):
    return write_chrome(tmp_path / "shop.json", [
        metadata("process_name", name="shop"),
        metadata("thread_name", name="main"),
        metadata("thread_name", tid=2, name="worker"),
        complete("request", 0, 100, cat="http", args={"path": '/a "b"', "ids": [7, 8], "ok": True}),
        complete("parse", 10, 20, cat="cpu"),
        complete("token", 12, 3, cat="cpu"),
        complete("query", 40, 50, cat="db", args={"cost": 1.5}),
        complete("scan", 45, 30, tid=2),
        event("s", "hand over", 41, id=1, cat="db"),
        event("f", "hand over", 46, id=1, cat="db", tid=2, bp="e"),
        event("B", "shutdown", 110),
        event("b", "download", 5, id=9, cat="net"),
        event("e", "download", 120, id=9, cat="net"),
        event("C", "heap", 20, args={"used": 5}),
    ])


def results(tracepane, path, statements):
    output = tracepane.run("query", path, "--format", "json", stdin=";\n".join(statements)).stdout
    return [json.loads(part)["rows"] for part in output.split("\n\n")]


def test_slices_come_in_time_order_with_nulls_for_the_unknown(tracepane, shop):
    everything = "SELECT id, ts, dur, name, category, depth, parent_id FROM slice"
    assert tracepane.sql(shop, everything) == [
        [0, 0, 100000, "request", "http", 0, None],
        [1, 5000, 115000, "download", "net", 0, None],
        [2, 10000, 20000, "parse", "cpu", 1, 0],
        [3, 12000, 3000, "token", "cpu", 2, 2],
        [4, 40000, 50000, "query", "db", 1, 0],
        [5, 45000, 30000, "scan", None, 0, None],
        [6, 110000, -1, "shutdown", None, 0, None],
    ]
    listed = "SELECT name FROM slice WHERE name IN ('token', 'scan', 'request')"
    assert tracepane.sql(shop, listed) == [["request"], ["token"], ["scan"]]


@pytest.mark.parametrize("sql, rows", [
    ('SELECT dur FROM slice WHERE name = "parse"', [[20000]]),
    ("SELECT tid, t.name, pid FROM slice s JOIN thread_track k ON k.id = track_id "
     "JOIN thread t USING (utid) JOIN process USING (upid) WHERE s.name = 'scan'",
     [[2, "worker", 1]]),
    ("INCLUDE PERFETTO MODULE slices.with_context; "
     "SELECT thread_name, is_main_thread, process_name FROM thread_slice WHERE name = 'query'",
     [["main", 1, "shop"]]),
    ("SELECT name, pid FROM process_slice", [["download", 1]]),
    ("SELECT utid, tid, upid, is_idle FROM thread LIMIT 1", [[0, 0, 0, 1]]),
    ("SELECT name FROM ancestor_slice(3)", [["request"], ["parse"]]),
    ("SELECT name FROM descendant_slice(0)", [["parse"], ["token"], ["query"]]),
    ("SELECT s.name, count(*) FROM slice s, descendant_slice(s.id) GROUP BY 1",
     [["parse", 1], ["request", 3]]),
    ("SELECT count(*) FROM ancestor_slice(99), descendant_slice(NULL)", [[0]]),
    ("SELECT o.name, i.name FROM flow JOIN slice o ON o.id = slice_out "
     "JOIN slice i ON i.id = slice_in", [["query", "scan"]]),
    ("SELECT name, value FROM counter JOIN process_counter_track k ON k.id = track_id",
     [["heap used", 5.0]]),
    ("SELECT key, flat_key, value_type, display_value, int_value FROM slice "
     "JOIN args USING (arg_set_id) WHERE name = 'request' AND key != 'args.path'",
     [["args.ids[0]", "args.ids", "int", "7", 7], ["args.ids[1]", "args.ids", "int", "8", 8],
      ["args.ok", "args.ok", "bool", "true", 1]]),
    ("SELECT extract_arg(arg_set_id, 'args.cost'), EXTRACT_ARG(arg_set_id, 'absent'), "
     "extract_arg(-5, 'args.cost'), extract_arg(1 << 40, 'x') FROM slice WHERE name = 'query'",
     [[1.5, None, None, None]]),
    ("SELECT *, trace_start(), trace_end(), trace_dur() FROM trace_bounds",
     [[0, 120000, 0, 120000, 120000]]),
    ("SELECT str_split('a::b', '::', 1), str_split('a', ',', 1), 'frame 12' REGEXP '^f.* \\d+$'",
     [["b", None, 1]]),
    ("CREATE PERFETTO TABLE t(n LONG) AS SELECT 1 AS n;; CREATE OR REPLACE PERFETTO TABLE t AS "
     "SELECT 2 AS n; CREATE PERFETTO INDEX i ON t(n); CREATE PERFETTO VIEW v AS SELECT * FROM t; "
     "SELECT * FROM v -- done", [[2]]),
    ("SELECT percentile(dur, 0), PERCENTILE(dur, 90), median(dur), median(NULL) FROM slice "
     "WHERE name IN ('parse', 'token', 'query')", [[3000, 44000, 20000, None]]),
    ("INCLUDE PERFETTO MODULE time.conversion; SELECT time_to_us(dur), time_to_ms(1.5e6), "
     "time_to_s(NULL) FROM slice WHERE dur = time_from_us(20)", [[20, 1.5, None]]),
    ("CREATE PERFETTO FUNCTION inside(id JOINID(slice.id), unused LONG, word STRING) -- why\n"
     "RETURNS BOOL AS SELECT 1 FROM ancestor_slice($id) WHERE name = $word; "
     "SELECT name FROM slice WHERE inside(id, 0, 'parse')", [["token"]]),
    ("CREATE PERFETTO FUNCTION f() RETURNS LONG AS SELECT 1; "
     "CREATE OR REPLACE PERFETTO FUNCTION f() RETURNS LONG AS SELECT 2; SELECT f()", [[2]]),
])
def test_what_people_type(tracepane, shop, sql, rows):
    assert tracepane.sql(shop, sql) == rows


def test_selection_tables_follow_the_flags(tracepane, shop):
    functions = "SELECT name, self, total FROM selection_function ORDER BY name"
    assert tracepane.sql(shop, functions, "--focus", "parse") == [
        ["parse", 17000, 20000], ["token", 3000, 3000]]
    tree = ("SELECT p.name, c.name, c.depth, c.total FROM selection_tree c "
            "JOIN selection_tree p ON p.id = c.parent_id ORDER BY c.total")
    assert tracepane.sql(shop, tree) == [
        ["parse", "token", 2, 3000], ["request", "parse", 1, 20000], ["request", "query", 1, 50000]]
    threads = "SELECT tid, total FROM selection_thread"
    assert tracepane.sql(shop, threads, "--tid", 2) == [[2, 30000]]
    failed = tracepane.run("query", shop, functions, "--metric", "absent", status=1)
    assert "absent" in failed.stderr


def test_samples_lead_to_their_stacks(tracepane, tmp_path):
    path = tmp_path / "stacks.folded"
    path.write_text("main;parse 3\nmain;parse;token 2\n")
    assert tracepane.sql(path, """
        SELECT f.name, c.depth, s.ts, s.weight, s.sample_count FROM perf_sample s
        JOIN stack_profile_callsite c ON c.id = callsite_id
        JOIN stack_profile_frame f ON f.id = frame_id ORDER BY 2""") == [
        ["parse", 1, None, 3, 3], ["token", 2, None, 2, 2]]


def test_every_table_is_readable_and_documented(tracepane, shop):
    manual = "".join(page.read_text() for page in tracepane.data.parents[1].glob("doc/sql*.md"))
    tables = tracepane.sql(shop, "SELECT name, columns FROM tables")
    for name, columns in tables:
        for word in [name, *columns.split(", ")]:
            assert re.search(rf"\b{word}\b", manual), (name, word)
    plain = [name for name, _ in tables if not re.search("(ancestor|descendant)_|_flow", name)]
    assert len(results(tracepane, shop, [f"SELECT * FROM {name}" for name in plain])) == len(plain)


def test_output_formats(tracepane, shop):
    sql = "SELECT 'a \"b\"' || char(27) AS t, -12 AS i, 1.5 AS r, NULL AS n, x'41' AS b"
    assert tracepane.text("query", shop, sql + "; SELECT 1 AS none WHERE 0") == (
        '"t","i","r","n","b"\n"a ""b""?",-12,1.500000,"[NULL]","<raw bytes>"\n\n"none"\n')
    assert tracepane.text("query", shop, sql, "--format", "tsv") == (
        't\ti\tr\tn\tb\na "b"?\t-12\t1.5\t\t<1 bytes>\n')
    two = "SELECT name, dur FROM slice"
    assert tracepane.text("query", shop, two, "--format", "text", "--limit", 2) == (
        "name         dur\nrequest   100000\ndownload  115000\n"
        "(cut after 2 rows: --limit N shows more)\n")
    assert tracepane.sql(shop, "SELECT 0.1, 1e999, 2.0") == [[0.1, None, 2.0]]


def test_sql_comes_from_a_word_a_file_or_standard_input(tracepane, shop, tmp_path):
    sql, answer = "SELECT count(*) AS n FROM slice", '"n"\n7\n'
    (tmp_path / "count.sql").write_text(sql)
    assert tracepane.text("query", "-f", "count.sql", shop) == answer
    assert tracepane.text("query", "-Q", sql, shop) == answer
    assert tracepane.run("query", shop, stdin=sql).stdout == answer
    assert tracepane.run("query", "-", sql, stdin=shop.read_bytes()).stdout == answer
    assert "standard input" in tracepane.error("query", "-", status=2)


@pytest.mark.parametrize("before, after, message", [
    ("SELECT name, ", "durr FROM slice", "no such column: durr"),
    ("SELECT * FROM ", "slicez", "no such table: slicez"),
    ("SELECT * FROM slice WHERE ", "GROUP BY 1", "syntax error"),
    ("INCLUDE PERFETTO MODULE ", "android.blinder;", "no module 'android.blinder'"),
    ("CREATE PERFETTO FUNCTION f(a LONG) RETURNS LONG AS SELECT ", "$b", "no such parameter: $b"),
    ("CREATE PERFETTO FUNCTION f() RETURNS LONG AS ", "SELECT 1, 2", "one column"),
    ("CREATE VIRTUAL TABLE j USING SPAN_JOIN(slice", ")", "expected two tables"),
    ("CREATE VIRTUAL TABLE j USING ", "SPAN_JOIN(slice, thread)", "no such column: ts"),
    ("CREATE VIRTUAL TABLE j USING ", "SPAN_JOIN(slice PARTITIONED name, sched)", "an integer"),
    ("", "SELECT * FROM ancestor_slice", "needs an argument"),
])
def test_errors_point_at_the_place(tracepane, shop, before, after, message):
    done = tracepane.run("query", shop, f"SELECT 1 AS a;\n{before}{after}", status=1)
    first, line, caret = done.stderr.splitlines()
    assert done.stdout == '"a"\n1\n'
    assert "line 2" in first and message in first
    assert (line, caret) == (before + after, " " * len(before) + "^")


@pytest.mark.parametrize("module, sql, rows", [
    ("rtree", "CREATE VIRTUAL TABLE t USING rtree(id, a, b); INSERT INTO t SELECT id, ts, ts + dur "
     "FROM slice WHERE dur > 0; SELECT id FROM t WHERE a > 42000", [[5]]),
    *((module, f"CREATE VIRTUAL TABLE t USING {module}(name); INSERT INTO t SELECT name FROM slice;"
       "SELECT name FROM t WHERE t MATCH 'tok*'", [["token"]]) for module in ("fts4", "fts5")),
    ("dbstat", "CREATE TABLE t(a); SELECT pageno FROM dbstat WHERE name = 't'", [[2]]),
    ("json_each", "SELECT name FROM json_each('[3]') j JOIN slice s ON s.id = value", [["token"]]),
])
def test_modules_of_sqlite_work_beside_functions(tracepane, shop, module, sql, rows):
    if [module] not in tracepane.sql(shop, "PRAGMA module_list"):
        pytest.skip(f"this SQLite lacks {module}")
    function = "CREATE PERFETTO FUNCTION f() RETURNS LONG AS SELECT 1;"
    assert tracepane.sql(shop, function + sql) == rows


@pytest.mark.parametrize("sql, message", [
    ("SELECT 'a' REGEXP printf('%.*c', 100000, '(')", "too complex"),
    ("SELECT 'a' REGEXP 'a' || printf('%.*c', 5000, '?')", "too complex"),
    ("SELECT 'a' REGEXP replace(printf('%.*c', 100000, 'x'), 'x', 'a?')", "too complex"),
    ("SELECT 'a' REGEXP '((a{1000}){1000}){,1000}'", "too complex"),
    (r"SELECT 'aaa' REGEXP '(|)(\1\1)*'", "back-references"),
    ("SELECT 'a' REGEXP '[[:alpha'", "regexp '[[:alpha'"),
    ("SELECT fts3_tokenizer('t', zeroblob(8))", "fts3"),
    ("PRAGMA writable_schema = on; DELETE FROM sqlite_master", "may not be modified"),
    pytest.param("".join(f"CREATE PERFETTO FUNCTION f{i + 1}() RETURNS LONG AS SELECT "
                         f"{f'f{i}()' if i else 1};" for i in range(300)) + "SELECT f300()",
                 "nested too deeply", id="chain of functions"),
])
def test_what_would_crash_is_refused(tracepane, shop, sql, message):
    assert message in tracepane.run("query", shop, stdin=sql, status=1).stderr


def test_regular_expressions(tracepane, shop):
    assert tracepane.sql(shop, r"""SELECT 'a1' REGEXP '^[[:alpha:]\d]{2}$', ']' REGEXP '[](]',
        'x' REGEXP '^\D$', '7' REGEXP '[^\d]', '(' REGEXP '\(',
        'b' REGEXP replace(printf('%.*c', 1000, 'x'), 'x', 'name|') || 'b'
        """) == [[1, 1, 1, 0, 1, 1]]


def test_text_is_printed_as_utf8_in_any_encoding(tracepane, shop):
    sql = "PRAGMA encoding = 'UTF-16'; SELECT name FROM slice WHERE name LIKE 'tok%'"
    assert tracepane.sql(shop, sql) == [["token"]]


def test_a_replacement_that_fails_keeps_the_table(tracepane, shop):
    attach = "ATTACH 'kept.db' AS kept;"
    tracepane.run("query", shop, attach + "CREATE TABLE kept.t AS SELECT 1 AS n")
    for body in ("SELECT absent", "SELECT abs(-9223372036854775807 - 1)"):
        tracepane.run("query", shop, f"{attach} CREATE OR REPLACE PERFETTO TABLE t AS {body}",
                      status=1)
        assert tracepane.sql(shop, attach + "SELECT n FROM t") == [[1]]


@pytest.mark.parametrize("kind", ["SPAN_JOIN", "SPAN_LEFT_JOIN", "SPAN_OUTER_JOIN"])
@pytest.mark.parametrize("partitioned", ["ab", "a", "b", ""])
def test_span_joins_agree_with_a_count_of_each_nanosecond(tracepane, shop, kind, partitioned):
    generator = random.Random(kind + partitioned)
    spans = {side: [(generator.randrange(60), generator.randint(1, 9), generator.choice(parts), n)
                    for n in range(15)] for side, parts in (("a", [1, 2]), ("b", [2, 3]))}
    sql = "".join(f"CREATE VIEW {side}(ts, dur, {'p' if side in partitioned else side * 2}, "
                  f"{side}) AS VALUES {str(rows)[1:-1]};" for side, rows in spans.items())
    sides = ", ".join(side + " PARTITIONED p" * (side in partitioned) for side in "ab")
    pieces = tracepane.sql(shop, f"{sql} CREATE VIRTUAL TABLE j USING {kind}({sides});"
                           f"SELECT ts, dur, {'p' if partitioned else 0}, a, b FROM j")
    expected = Counter()
    for part in {row[2] for side in partitioned for row in spans[side]} or {0}:
        for now in range(70):
            a, b = ([n for ts, dur, p, n in spans[side] if ts <= now < ts + dur
                     and (p == part or side not in partitioned)] for side in "ab")
            expected.update((now, part, x, y) for x in a or [None] * ("OUTER" in kind)
                            for y in b or [None] * (kind != "SPAN_JOIN") if a or b)
    assert expected == Counter(
        (now, *rest) for ts, dur, *rest in pieces for now in range(ts, ts + dur))


def test_an_instant_meets_the_span_that_holds_it(tracepane, shop):
    assert tracepane.sql(
        shop, "CREATE VIEW a(ts, dur) AS VALUES (1, 0), (2, 0), (3, -1), (4, 0);"
        "CREATE VIEW b(ts, dur, b) AS VALUES (2, 2, 'x');"
        "CREATE VIRTUAL TABLE j USING SPAN_LEFT_JOIN(a, b); SELECT * FROM j"
    ) == [[1, 0, None], [2, 0, "x"], [3, 0, "x"], [4, 0, None]]


def test_large_joins_finish(tracepane, tmp_path):
    """Each of these would take ten billion steps without an index."""
    count = 100_000
    path = tmp_path / "large.json"
    line = '{"ph":"X","pid":1,"tid":1,"name":"%s","ts":%d,"dur":%d,"args":{"n":1}}'
    steps = (line % (f"step{i}", 10 * i, 5) for i in range(count))
    path.write_text("[" + ",\n".join([line % ("all", 0, 10 * count), *steps]) + "]")
    assert results(tracepane, path, [
        "SELECT count(*) FROM slice a LEFT JOIN slice b ON b.parent_id = a.id WHERE a.depth = 1",
        "SELECT count(*) FROM slice a JOIN slice b USING (name)",
        "SELECT count(*) FROM slice JOIN args USING (arg_set_id)",
        "SELECT count(*) FROM slice a CROSS JOIN thread_slice b ON b.track_id = a.track_id "
        "AND b.ts < a.ts + a.dur AND b.ts + b.dur > a.ts WHERE a.depth = 1",
        "SELECT count(DISTINCT name), count(*), sum(dur) FROM slice WHERE depth = 1",
        "WITH w AS MATERIALIZED (SELECT ts AS t FROM slice WHERE depth = 1) "
        "SELECT count(*) FROM w CROSS JOIN slice s ON t BETWEEN s.ts AND s.ts + s.dur",
        "SELECT count(*) FROM slice a CROSS JOIN slice b ON b.name = upper(a.name) COLLATE NOCASE",
    ]) == [[[count]], [[count + 1]], [[count + 1]], [[2 * count]], [[count, count, 5000 * count]],
           [[2 * count]], [[count + 1]]]
