"""The SQL console in a real terminal."""

import pytest

from terminal import Terminal
from trace_events import call, complete, metadata, record, write_chrome, write_dftracer

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "


@pytest.fixture
def trace(tmp_path):
    return write_chrome(tmp_path / "io.json", [
        metadata("thread_name", name="loader"),
        complete("epoch", 0, 9000),
        complete("pread", 1000, 700, args={"file": "short.npz"}),
        complete("pread", 4000, 3000, args={"file": "long.npz"}),
    ])


@pytest.fixture
def console(tracepane, trace):
    with Terminal(tracepane, trace) as screen:
        screen.wait("Tracks")
        screen.press(":").wait("Tables", "thread_slice")
        yield screen


def test_a_pasted_query_leads_to_the_timeline(console):
    console.paste('select name, dur FROM slice\nWHERE name="pread"\nORDER BY dur DESC')
    console.press("Enter").wait("2 rows", "pread 3000000", "pread 700000", "ORDER BY dur DESC")
    console.press("Down").wait_cursor("700000")
    console.press("Enter").wait("Timeline", "short.npz")
    console.press("q").wait("2 rows")
    console.type("select count(*) AS n from slice\r").wait("1 row ", "› select count(*) AS n")
    console.press("Enter").wait("this row names no event")


def test_an_unfinished_statement_goes_on_to_another_line(console):
    console.type("select name from\rthread where tid = 1").press("C-n").type("limit 5\r")
    screen = console.wait("1 row ", "loader")
    assert " › select name from\n   thread where tid = 1\n   limit 5\n" in screen


def test_an_error_puts_the_caret_at_its_place(console):
    console.type("select name, ur from slice limit 1\r").wait("no such column: ur")
    console.type("d\r").wait("1 row ", "epoch 9000000")


def test_after_an_error_the_whole_query_can_be_deleted(console):
    console.type("select name, ur from slice limit 1\r").wait("no such column: ur")
    console.press("C-u").type("select 6 * 7\r").wait("1 row ", "42")


def test_a_stopped_query_shows_only_its_own_rows(console):
    console.type("select name from slice\r").wait("epoch")
    console.paste(ENDLESS + "SELECT count(*) FROM n").press("Enter").wait("Running")
    assert "epoch" not in console.press("C-c").wait("Stopped")


@pytest.mark.parametrize("sql, shown", [
    ("ts, dur, utid FROM _interval_intersect!(((SELECT 1 AS id, client_ts AS ts, 1000 AS dur, "
     "server_utid AS utid FROM android_binder_txns), (SELECT 1 AS id, 0 AS ts, -1 AS dur, utid "
     "FROM thread)), (utid))", "Event binder:812_3"),
    ("client_ts, client_dur FROM android_binder_txns", "Event binder transaction"),
    ("server_ts, server_dur FROM android_binder_txns", "Event binder reply"),
    ("binder_txn_id AS txn FROM android_binder_txns", "Event binder transaction"),
    ("* FROM android_frames_overrun WHERE frame_id = 104", "janky frame 104"),
    ("startup_id, package FROM android_startups", "thread com.shop"),
])
def test_rows_of_modules_lead_to_the_timeline(tracepane, sql, shown):
    with Terminal(tracepane, tracepane.data / "shop.pftrace") as screen:
        screen.wait("Timeline")
        screen.press(":").paste("INCLUDE PERFETTO MODULE android.*; SELECT " + sql)
        screen.press("Enter").wait("1 row ")
        screen.press("Enter").wait(shown)


def test_an_edited_module_is_read_anew(tracepane, trace):
    def write(number, more=""):
        (tracepane.directory / "base.sql").write_text(f"""
            CREATE TABLE plain AS SELECT {number} AS n;
            CREATE PERFETTO MACRO m() RETURNS Expr AS {number};
            CREATE PERFETTO FUNCTION f() RETURNS LONG AS SELECT {number};
            CREATE PERFETTO TABLE t AS SELECT 'is ' || n || m!() || f() AS text FROM plain;
            {more}""")

    (tracepane.directory / "top.sql").write_text(
        "INCLUDE PERFETTO MODULE base; CREATE PERFETTO TABLE copy AS SELECT * FROM t")
    with Terminal(tracepane, trace, "--modules", ".") as screen:
        screen.wait("Tracks")
        write(1, "CREATE PERFETTO VIEW gone AS SELECT 1")
        screen.press(":").paste("INCLUDE PERFETTO MODULE top; SELECT * FROM copy")
        screen.press("Enter").wait("is 111")
        write(2, "CREATE PERFETTO VIEW (")
        screen.press("Tab", "Enter").wait("base.sql line 6: expected a name")
        write(3)
        screen.press("Enter").wait("is 333")
        screen.paste("SELECT * FROM gone").press("Enter").wait("no such table: gone")


def test_completion(console):
    console.type("SEL\t 1 from thread_sta\t h where h.blo\t is null and h.waker")
    console.wait("SELECT 1 from thread_state h where h.blocked_function is null")
    console.press("Tab").wait("waker_utid waker_id")
    console.type("i\t>0").wait("and h.waker_id", ">0")
    console.wait_gone("waker_utid")


def test_the_list_of_tables_shows_a_table(console):
    console.press("Tab", "Enter").wait("SELECT * FROM slice", "3 rows")
    console.press("Right", "Right", "Right", "Right", "Right").wait("‹name", "thread_dur")
    console.press("C-t").wait("Tables")


def test_the_queries_of_dftracers_guide_lead_to_the_timeline(tracepane):
    events = [record("HH", "node", 1), metadata("thread_name", tid=2, name="loader")]
    for i in range(5):
        events += [
            call("pread", 10**6 * i + 10, 30 - abs(i - 3), tid=2, ret=i),
            call("Dataset.__getitem__", 10**6 * i, 50, cat="data_loader", tid=2),
            call("compute", 10**6 * i + 60, 900_000, cat="app"),
        ]
    with Terminal(tracepane, write_dftracer(tracepane.directory / "t.pfw", events)) as screen:
        screen.wait("Tracks")
        screen.press(":")
        screen.paste('select * FROM slice WHERE name="pread" ORDER BY dur DESC LIMIT 100')
        screen.press("Enter").wait("5 rows", "3000010000 30000")
        screen.press("Enter").wait("Event pread 30.0 us", "ret 3", "▏pread", "__getitem__")
        screen.press("q").paste('select count(*) FROM slice WHERE name LIKE "%__getitem__%"')
        screen.press("Enter").wait("1 row ", " 5\n")
        screen.paste(
            "SELECT DISTINCT thread.name as thread_name FROM slice JOIN thread_track ON "
            "thread_track.id = slice.track_id JOIN thread using (utid) "
            'WHERE slice.name LIKE "%__getitem__%"'
        )
        screen.press("Enter").wait("1 row ", "thread_name\n loader")
        screen.press("Enter").wait("Tracks", "Event Dataset.__getitem__", "thread loader 2")


def test_history_outlives_the_program(tracepane, trace):
    with Terminal(tracepane, trace) as screen:
        screen.wait("Tracks")
        screen.press(":").paste("select 'a\\n'\nAS first").press("Enter").wait("1 row ")
        screen.type("select 2 AS second union select 3\r").wait("2 rows")
    with Terminal(tracepane, trace) as screen:
        screen.wait("Tracks")
        screen.press(":", "Up").wait("select 2 AS second")
        screen.press("Up").wait("select 'a\\n'\n   AS first")


def test_endless_rows_stream_and_an_endless_query_stops(console):
    console.paste(ENDLESS + "SELECT i FROM n")
    console.press("Enter").wait("100,000 rows so far", "Enter go")
    console.press("G").wait("200,000 rows so far", "100000")
    console.paste(ENDLESS + "SELECT count(*) FROM n").press("Enter").wait("Running")
    console.press("C-c").wait("Stopped")
    console.press("C-c").type("select 6 * 7\r").wait("42")


def test_selection_tables_follow_the_breadcrumbs(tracepane, trace):
    with Terminal(tracepane, trace, "--focus", "pread") as screen:
        screen.wait("Tracks")
        screen.type(":select name, total from selection_function\r").wait("1 row ", "pread 3700000")
        screen.press("u").wait_gone("focus")
        screen.press("Tab", "Enter").wait("2 rows", "epoch 9000000")


def test_any_size_is_drawn(console):
    console.paste("select 'wide 日本語' AS text, * from slice").press("Enter").wait("3 rows")
    for size in [(20, 6), (3, 3), (200, 4), (80, 24)]:
        console.resize(*size).press("Down", "Right", "Left")
    console.wait("3 rows", "wide 日本語")


@pytest.fixture
def shop_module(tracepane):
    folder = tracepane.directory / ".xdg/config/tracepane/modules"
    folder.mkdir(parents=True)
    (folder / "aaa_shop.sql").write_text("""-- The shop's reads.

-- Slices that read.
CREATE PERFETTO VIEW shop_read(moment LONG, lasted LONG) AS
SELECT ts AS moment, dur AS lasted FROM slice WHERE name = 'pread';
-- Twice as much.
CREATE PERFETTO MACRO shop_twice(amount Expr) RETURNS Expr AS 2 * $amount;
CREATE PERFETTO VIEW shop_broken AS SELECT absent;
""")


def test_the_list_of_modules_leads_to_their_items(shop_module, console):
    console.press("C-t").wait("Modules", "aaa_shop The shop's reads")
    console.press("Tab").wait("shop_read, shop_twice")
    console.press("Enter").wait("shop_twice macro Twice as much", "moment, lasted")
    console.press("Down", "Enter").wait("MODULE aaa_shop;", "SELECT shop_twice!()", "(amount)")
    console.type("21\r").wait("1 row ", "42")


def test_completion_of_modules(shop_module, console):
    console.type("select 1 from shop_r\t r where r.las\t > shop_t\t")
    console.wait("INCLUDE PERFETTO MODULE aaa_shop;", "r.lasted > shop_twice!(", "(amount)")
    console.type("500000)\r").wait("1 row ")
    console.type("INC\t \t \t slices.with_c\t").wait("INCLUDE PERFETTO MODULE slices.with_context")
    console.press("C-c").type("create table mine as select 1\r").wait("Done")
    console.type("select * from min\t\r").wait("from mine", "1 row ")


def test_an_error_elsewhere_is_shown_with_its_line(shop_module, console):
    console.type("include perfetto module aaa_shop; select * from shop_broken\r")
    console.wait("Error", "8:", "AS SELECT absent;", "^")
    console.press("C-c").type("create perfetto macro m() returns expr as 1 + nil\r").wait("Done")
    console.type("select m!()\r").wait("in an earlier query: no such column: nil", "as 1 + nil")


def test_wide_rows_stop_at_the_memory(tracepane, trace):
    with Terminal(tracepane, trace, "--memory", "32M") as screen:
        screen.wait("Tracks")
        screen.press(":").paste(ENDLESS + "SELECT zeroblob(100000) FROM n").press("Enter")
        screen.wait("no more fit in --memory")


def test_a_modules_table_can_be_stopped_and_tried_again(tracepane, trace):
    (tracepane.directory / "slow.sql").write_text(
        f"CREATE PERFETTO TABLE total AS {ENDLESS}"
        "SELECT sum(i) FROM (SELECT i FROM n LIMIT (SELECT most FROM bound))")
    with Terminal(tracepane, trace, "--modules", ".") as screen:
        screen.wait("Tracks")
        screen.press(":").paste("CREATE TABLE bound AS SELECT -1 AS most").press("Enter")
        screen.wait("Done")
        screen.paste("INCLUDE PERFETTO MODULE slow; SELECT * FROM total")
        screen.press("Enter").wait("Running")
        screen.press("C-c").wait("Stopped")
        screen.press("C-c").paste("UPDATE bound SET most = 100; SELECT * FROM total")
        screen.press("Enter").wait("1 row ", "5050")
