"""PerfettoSQL's statements, macros and modules, and where errors are placed."""

import json
import random
import re
import sqlite3

import pytest

from capped import MIB, run_capped
from trace_events import complete, write_chrome

MACRO = "CREATE PERFETTO MACRO "
FUNCTION = "CREATE PERFETTO FUNCTION "
INCLUDE = "INCLUDE PERFETTO MODULE "
UP_TO = FUNCTION + """up_to(n INT) RETURNS TABLE(i LONG, square JOINID(slice.id)) AS
    WITH RECURSIVE r(i) AS (SELECT 1 WHERE $n > 0 UNION ALL SELECT i + 1 FROM r WHERE i < $n)
    SELECT i, i * i FROM r;"""
INTERSECT = INCLUDE + "intervals.intersect; SELECT count(*) FROM _interval_intersect"
PAIR = MACRO + "pair(x Expr, n ColumnName) RETURNS Expr AS $x AS $n;"
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "


@pytest.fixture
def trace(tmp_path):
    return write_chrome(tmp_path / "t.json", [
        complete("a", 0, 10), complete("b", 1, 3), complete("c", 5, 2)])


def write_modules(folder, **texts):
    for name, text in texts.items():
        path = folder / (name.replace("__", "/") + ".sql")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())


def failure(tracepane, trace, sql, *flags):
    """The message, and the excerpt from its caret on."""
    done = tracepane.run("query", trace, *flags, stdin=sql, status=1)
    message, line, caret = done.stderr.splitlines()
    return message.removeprefix("tracepane: "), line[caret.index("^"):]


@pytest.mark.parametrize("sql, rows", [
    (MACRO + "m(a Expr) RETURNS Expr AS $a * 2 -- no brackets\n; SELECT m!(1 + 2), m ! (m!(1))",
     [[5, 4]]),
    (MACRO + "m(a Expr) RETURNS Expr AS -$a; SELECT m!(-1), 'm!(1)', 1 != (2)", [[1, "m!(1)", 1]]),
    (MACRO + "m(t TableOrSubquery, l ColumnNameList) RETURNS Expr AS SELECT name FROM $t "
     "WHERE id IN $l; m!((SELECT id, name FROM slice), (0, 2))", [["a"], ["c"]]),
    (MACRO + "m() RETURNS Expr AS 1; CREATE OR REPLACE PERFETTO MACRO m() RETURNS Expr AS 2;"
     + MACRO + "call(f Expr) RETURNS Expr AS $f!(); SELECT call!(m)", [[2]]),
    (PAIR + "SELECT b, a FROM (SELECT __intrinsic_token_apply!(pair, (1, max(2, 3)), (a, b, c)) "
     "__intrinsic_token_apply_prefix!(pair, (), ()))", [[3, 1]]),
    (MACRO + "m(a Expr) RETURNS Expr AS id != $a; SELECT __intrinsic_stringify!(x'00' y), name "
     "FROM slice WHERE __intrinsic_token_apply_and!(m, (0, 1))", [["x'00' y", "c"]]),
    ("SELECT IMPORT('slices.self_dur'); SELECT max(self_dur) FROM slice_self_dur", [[5000]]),
    (UP_TO + "SELECT * FROM up_to(2)", [[1, 1], [2, 4]]),
    (UP_TO + "SELECT name, max(square) FROM slice LEFT JOIN up_to(id) GROUP BY name",
     [["a", None], ["b", 1], ["c", 4]]),
    (UP_TO + "SELECT count(*) FROM up_to(3) a, up_to(a.square) b, up_to(2)", [[28]]),
    (UP_TO + "SELECT count(*) FROM up_to(NULL)", [[0]]),
    (UP_TO + FUNCTION + "f() RETURNS LONG AS SELECT max(i) FROM up_to(5);"
     "CREATE TABLE t AS SELECT f() AS n; CREATE OR REPLACE PERFETTO FUNCTION up_to(n LONG) "
     "RETURNS TABLE(i LONG) AS SELECT -$n; SELECT n, f() FROM t", [[5, -5]]),
    (FUNCTION + "f(n LONG) RETURNS LONG AS SELECT iif($n, $n * f($n - 1), 1); SELECT f(5)",
     [[120]]),
    ("CREATE PERFETTO TABLE t AS SELECT 1 AS n; CREATE PERFETTO INDEX i ON t(n); "
     "DROP PERFETTO INDEX i ON t; SELECT n FROM t", [[1]]),
    ("CREATE TABLE t(n); CREATE TABLE u(n); CREATE TRIGGER r AFTER INSERT ON t BEGIN "
     "INSERT INTO u SELECT CASE WHEN 1 THEN 2 END; INSERT INTO u VALUES (3); END; "
     "INSERT INTO t VALUES (1); SELECT n FROM u", [[2], [3]]),
    ("CREATE PERFETTO VIEW v AS SELECT * FROM later; CREATE TABLE later AS SELECT 4; "
     "SELECT * FROM v", [[4]]),
    (INCLUDE + "prelude.*; CREATE TABLE t AS SELECT cast_int!(1.5);"
     + MACRO + "cast_int(x Expr) RETURNS Expr AS 7; SELECT *, cast_int!(1) FROM t", [[1, 7]]),
])
def test_the_language(tracepane, trace, sql, rows):
    assert tracepane.sql(trace, sql) == rows


@pytest.mark.parametrize("sql, message", [
    (MACRO + "m(a Expr) RETURNS Expr AS 1 + $a; SELECT m!(2 * ¦absent)", "no such column"),
    (MACRO + "m(a Expr) RETURNS Expr AS $a + ¦absent;\nSELECT m!(2)", "line 1: no such column"),
    (MACRO + "m(t Expr) RETURNS Expr AS SELECT 1 FROM $t; m!(¦absent)", "no such table"),
    (MACRO + "m(a Expr) RETURNS Expr AS $a; SELECT ¦m!(1, 2)", "m! takes 1 argument, not 2"),
    (MACRO + "m(a Expr) RETURNS Expr AS $a; SELECT ¦m!((1)", "lacks its )"),
    (MACRO + "m() RETURNS Expr AS ¦m!(); SELECT m!()", "nested more than"),
    (MACRO + "m() RETURNS Expr AS 1;" + MACRO + "¦m() RETURNS Expr AS 1", "already exists"),
    (MACRO + "m(a Expr, ¦a Expr) RETURNS Expr AS 1", "twice"),
    (MACRO + "m() ¦AS 1", "expected RETURNS"),
    ("SELECT ¦absent!(1)", "no such macro: absent"),
    ("SELECT cast_int!(1 + ¦absent)", "no such column"),
    ("SELECT ¦cast_int(1)", "it is a macro"),
    (FUNCTION + "f() RETURNS LONG AS SELECT ¦absent", "no such column"),
    (FUNCTION + "f() RETURNS LONG AS ¦SELECT abs(-9223372036854775807 - 1); SELECT f()",
     "overflow"),
    (FUNCTION + "f() RETURNS LONG AS ¦SELECT f(); SELECT f()", "nested too deeply"),
    (FUNCTION + "f() RETURNS TABLE(a LONG) AS ¦SELECT * FROM f(); SELECT * FROM f()",
     "nested too deeply"),
    (FUNCTION + "f() RETURNS TABLE(a LONG) AS ¦SELECT 1, 2", "lists 1 column, but"),
    (UP_TO + "¦SELECT * FROM up_to", "up_to lacks its argument n"),
    ("CREATE PERFETTO VIEW v(a LONG) AS SELECT ¦absent FROM slice", "no such column"),
    ("CREATE PERFETTO TABLE t(a LONG) AS SELECT 1 FROM ¦absent", "no such table"),
    ("CREATE PERFETTO TABLE t ¦SELECT 1", "expected AS"),
    ("CREATE PERFETTO ¦TRIGGER t", "expected TABLE, VIEW"),
    (INCLUDE + "slices.with_context ¦SELECT 1", "expected ;"),
    (INCLUDE + "¦slice.context", "no module 'slice.context': the nearest is slices.with_context"),
    (INCLUDE + "¦graphs.search", "no module 'graphs.search': `tracepane query --list-modules`"),
    (INCLUDE + "¦android.io", "no module 'android.io': `tracepane"),
    (INCLUDE + "¦android.bnider", "the nearest is android.binder"),
    (INCLUDE + "android.binder; SELECT ¦client_durr FROM android_binder_txns", "mean client_dur?"),
    ("SELECT ¦s.nmae FROM thread, slice s", "did you mean name?"),
    ("SELECT dur AS length FROM slice ORDER BY ¦lenght", "did you mean length?"),
    ("SELECT * FROM ¦thread_stat", "did you mean thread_state?"),
    ("SELECT ¦extract_args(1, 'a')", "did you mean extract_arg?"),
    ("SELECT * FROM ¦_interval_intersec!((a, b), ())", "did you mean _interval_intersect?"),
    (INTERSECT + "!((¦(SELECT id, ts, dur FROM slice), sched), (utid))",
     "this subquery has no column utid"),
    (INTERSECT + "!((sched, ¦slice), (utid))", "slice has no column utid"),
    (INTERSECT + "!((sched, ¦ancestor_slice(1)), (utid))", "ancestor_slice has no column utid"),
    (INTERSECT + "!((¦tables, sched), ())", "tables has no column id"),
    (INTERSECT + "_with_col_names!(sched, id, ts, dur, ¦counter, id, ts, dur, ())",
     "counter has no column dur"),
    (INCLUDE + "¦absent.*", "no module 'absent.*'"),
    ("SELECT * FROM ¦slice_self_dur", "it needs INCLUDE PERFETTO MODULE slices.self_dur"),
])
def test_an_error_is_placed_in_what_the_user_wrote(tracepane, trace, sql, message):
    said, excerpt = failure(tracepane, trace, sql.replace("¦", ""))
    assert message in said
    assert excerpt == sql.split("¦")[1].split("\n")[0][:60]


def test_modules_of_the_users(tracepane, trace, tmp_path):
    write_modules(
        tmp_path / "mine",
        shop__long=INCLUDE + "shop.limits; CREATE PERFETTO TABLE long_slice(name STRING) AS "
        "SELECT name FROM slice WHERE dur > least!();"
        "CREATE PERFETTO TABLE never AS " + ENDLESS + "SELECT count(*) FROM n",
        shop__limits=INCLUDE + "shop.*;" + MACRO + "least() RETURNS Expr AS 2500",
        shop__deep__count="CREATE TABLE runs AS SELECT 1 AS n")
    write_modules(tmp_path / ".xdg/config/tracepane/modules", shop__limits="hidden",
                  usual=b"\xef\xbb\xbf-- Usual.\r\n" + UP_TO.replace("\n", "\r\n").encode())
    (tmp_path / "mine/shop/loop").symlink_to(tmp_path / "mine")
    for names in (["shop.long", "usual", "shop.long"], ["*"]):
        sql = "".join(f"{INCLUDE}{name};" for name in names)
        sql += "SELECT name, i FROM long_slice, runs, up_to(runs.n)"
        assert tracepane.sql(trace, sql, "--modules", "mine") == [["a", 1], ["b", 1]]
    sql = INCLUDE + "shop.long; BEGIN; CREATE TABLE t AS SELECT * FROM long_slice; ROLLBACK;"
    assert tracepane.sql(trace, sql + "SELECT count(*) FROM long_slice", "--modules=mine") == [[2]]
    assert "expected a folder" in tracepane.error("query", trace, "SELECT 1", "--modules=absent")


@pytest.mark.parametrize("text, sql, message, excerpt", [
    ("\nCREATE PERFETTO TABLE t AS\nSELECT absent;", "SELECT * FROM t",
     "mine/m.sql line 3: no such column: absent", "absent;"),
    ("CREATE PERFETTO VIEW (", "", "mine/m.sql line 1: expected a name", "("),
    (MACRO + "m(a Expr) RETURNS Expr AS $a", "SELECT m!(absent)",
     "SQL line 1: no such column: absent", "absent)"),
    ("SELECT 1".encode("utf-16"), "", "SQL line 1: mine/m.sql is in UTF-16", "m;"),
])
def test_an_error_in_a_module(tracepane, trace, tmp_path, text, sql, message, excerpt):
    write_modules(tmp_path / "mine", m=text)
    said, shown = failure(tracepane, trace, f"{INCLUDE}m;{sql}", "--modules", "mine/")
    assert said.startswith(message) and shown == excerpt


def test_a_module_may_index_and_drop_its_tables(tracepane, trace, tmp_path):
    write_modules(
        tmp_path / "mine",
        indexed="CREATE PERFETTO TABLE t AS SELECT dur, name FROM slice;"
        "CREATE PERFETTO INDEX i ON t(dur)",
        tidy="CREATE PERFETTO TABLE draft AS SELECT 1 AS kept; CREATE PERFETTO TABLE kept AS "
        "SELECT * FROM draft; DROP TABLE draft")

    def rows(sql):
        return tracepane.sql(trace, f"{INCLUDE}indexed; {INCLUDE}tidy; {sql}", "--modules=mine")

    assert rows("SELECT * FROM kept") == [[1]]
    assert rows("SELECT dur FROM t") == [[10000], [3000], [2000]]
    plan = "EXPLAIN QUERY PLAN SELECT name FROM t WHERE dur = 1"
    assert "INDEX" in rows(plan)[0][3]
    assert "INDEX" not in rows("DROP PERFETTO INDEX i ON t;" + plan)[0][3]


def test_a_module_does_not_mistake_the_users_table_for_its_own(tracepane, trace):
    sql = f"CREATE TABLE slice_self_dur(a); {INCLUDE}slices.self_dur"
    assert "slice_self_dur, which already exists" in failure(tracepane, trace, sql)[0]
    sql = f"{INCLUDE}slices.self_dur; CREATE OR REPLACE PERFETTO VIEW slice_self_dur AS SELECT 1;"
    assert tracepane.sql(trace, sql + "SELECT * FROM slice_self_dur") == [[1]]


def test_modules_are_listed_without_a_trace(tracepane, tmp_path):
    write_modules(tmp_path / "mine", shop__count=(
        "-- Counting, e.g. of\n-- squares. More.\n\n-- Numbers from 1.\n" + UP_TO
        + "CREATE PERFETTO VIEW _own AS SELECT 1"))
    listed = tracepane.text("query", "--list-modules", "--modules", "mine")
    assert re.search(r"shop\.count +Counting, e\.g\. of squares\n", listed)
    assert "slices.with_context" in listed
    items = tracepane.text("query", "--list-modules", "shop.*", "--modules=mine", "--format=json")
    assert json.loads(items)["rows"] == [
        ["shop.count", "up_to", "table function", "Numbers from 1", "n", "i, square"]]
    assert tracepane.text("query", "--list-modules", "shop.count", "--modules=mine") == (
        "shop.count\n    Counting, e.g. of squares. More.\n\n"
        "    table function up_to(n)\n        Numbers from 1.\n        i, square\n")
    assert "no module 'shop.count'" in tracepane.error("query", "--list-modules", "shop.count")
    trace = tracepane.data / "shop.json"
    assert tracepane.text("query", trace, "--modules=mine", "--list-modules") == listed
    assert "up_to(n)" in tracepane.text("query", trace, "--modules=mine", "--list-modules",
                                        "shop.count")
    assert "use --modules" in tracepane.run("query", trace, "--add-sql-package", "mine",
                                            status=2).stderr


def test_every_built_in_item_is_described_as_it_is(tracepane, trace):
    assert tracepane.sql(trace, "SELECT name FROM modules WHERE summary IS NULL UNION ALL "
                                "SELECT name FROM module_items WHERE summary IS NULL") == []
    tables = dict(tracepane.sql(
        trace, "SELECT name, columns FROM module_items WHERE kind IN ('table', 'view')"))
    sql = INCLUDE + "*;" + "".join(f"SELECT * FROM {name} LIMIT 0;" for name in tables)
    results = tracepane.text("query", trace, sql, "--format", "tsv").split("\n\n")
    assert {name: ", ".join(line.split()) for name, line in zip(tables, results)} == tables


def chain(count, first, step):
    return first + "".join(step.format(i + 1, i) for i in range(count))


@pytest.mark.parametrize("sql, message", [
    *((chain(n, "WITH t0 AS (SELECT 1)", ", t{} AS (SELECT * FROM t{})") + f"SELECT * FROM t{n}",
       message) for n, message in [(30000, "at most"), (9000, "nested too deeply")]),
    (chain(9, MACRO + "m0(a Expr) RETURNS Expr AS $a + $a;",
           MACRO + "m{0}(a Expr) RETURNS Expr AS m{1}!(m{1}!($a));") + "SELECT m9!(1)", "too long"),
    (chain(60, MACRO + "m0() RETURNS Expr AS 1;" + MACRO + "no(a Expr, b Expr) RETURNS Expr AS 1;",
           MACRO + "m{0}() RETURNS Expr AS no!(m{1}!(), m{1}!());") + "SELECT m60!()", "too long"),
    ("SELECT " + "cast_int!(" * 300 + "1" + ")" * 300, "nested more than"),
], ids=["many tables", "chain of tables", "long macro", "slow macro", "deep arguments"])
def test_what_would_not_end_is_refused(tracepane, trace, sql, message):
    assert message in failure(tracepane, trace, sql)[0]


def test_a_query_stays_within_the_memory(tracepane, trace):
    sql = ENDLESS + "SELECT length(group_concat(zeroblob(1000) || i)) FROM n"
    assert "--memory" in failure(tracepane, trace, sql, "--memory", "32M")[0]
    sql = (f"CREATE PERFETTO TABLE t AS {ENDLESS} SELECT zeroblob(100000) AS b FROM n LIMIT 1000;"
           "SELECT sum(length(b)) FROM t")
    done = run_capped(tracepane, "query", trace, sql, "--memory", "32M", memory=96 * MIB)
    assert done.stdout.split()[1:] == ["100000000"], done.stderr


def random_tree(rng, arities, parameters, depth):
    """A list of tokens and calls, where a call is the macro's number and its arguments."""
    def inner():
        return random_tree(rng, arities, parameters, depth - 1)

    choice = rng.random() if depth else 1
    if choice < 0.35 and arities:
        macro = rng.randrange(len(arities))
        return [(macro, [inner() for _ in range(arities[macro])])]
    if choice < 0.6:
        return [*inner(), rng.choice("+-*"), *inner()]
    if choice < 0.75:
        return rng.choice([["(", *inner(), ")"], ["max", "(", *inner(), ",", *inner(), ")"]])
    leaves = [["7"], ["-", "2"], ["length", "(", "'$p0, m0!(;'", ")"]]
    leaves += [[f"$p{i}"] for i in range(parameters)] * 3
    return [f"bad{rng.randrange(10**9):09}"] if rng.random() < 0.04 else rng.choice(leaves)


def spell(rng, tree):
    text = ""
    for node in tree:
        if not isinstance(node, str):
            node = f"m{node[0]}!({','.join(spell(rng, argument) for argument in node[1])})"
        gaps = [" ", "\n", " /* ,); */", " -- $p0 (\n"] + [""] * 4 * (node[0] != "-")
        text += rng.choice(gaps) + node
    return text


def expand(tree, bodies, arguments):
    for node in tree:
        if isinstance(node, str):
            yield from arguments[int(node[2:])] if node[0] == "$" else [node]
        else:
            given = [list(expand(argument, bodies, arguments)) for argument in node[1]]
            yield from expand(bodies[node[0]], bodies, given)


@pytest.mark.parametrize("seed", range(4))
def test_macros_agree_with_a_substitution_of_tokens(tracepane, trace, seed):
    rng = random.Random(seed)
    outcomes = set()
    for _ in range(15):
        arities, bodies, sql = [], [], ""
        for i in range(3):
            count = rng.randrange(4)
            bodies.append(random_tree(rng, arities, count, 2))
            arities.append(count)
            parameters = ", ".join(f"p{n} Expr" for n in range(count))
            sql += f"{MACRO}m{i}({parameters}) RETURNS Expr AS {spell(rng, bodies[-1])};"
        tree = [(2, [random_tree(rng, arities, 0, 2) for _ in range(arities[2])]), "-",
                *random_tree(rng, arities, 0, 3)]
        sql += f"SELECT {spell(rng, tree)}"
        tokens = list(expand(tree, bodies, []))
        faults = [token for token in tokens if token.startswith("bad")]
        outcomes.add(bool(faults))
        if not faults:
            expected = sqlite3.connect(":memory:").execute("SELECT " + " ".join(tokens)).fetchone()
            assert tracepane.sql(trace, sql) == [list(expected)], sql
            continue
        message, excerpt = failure(tracepane, trace, sql)
        fault = excerpt[:12]
        assert fault in faults, sql
        line = sql[:sql.index(fault)].count("\n") + 1
        assert message == f"SQL line {line}: no such column: {fault}", sql
    assert outcomes == {False, True}
