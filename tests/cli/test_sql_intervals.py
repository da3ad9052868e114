"""The macros on intervals and counters, mostly against brute force."""

import itertools
import random
from collections import namedtuple

import pytest

Row = namedtuple("Row", "id ts dur part")
TRACE_END = 101_000_000


@pytest.fixture
def ask(tracepane):
    def run(query, **tables):
        sql = "INCLUDE PERFETTO MODULE intervals.*; INCLUDE PERFETTO MODULE counters.intervals;"
        for name, rows in tables.items():
            values = ", ".join(str(tuple(row)).replace("None", "NULL") for row in rows)
            sql += f"CREATE VIEW {name}(id, ts, dur, part) AS VALUES {values};"
        return [tuple(row) for row in tracepane.sql(tracepane.data / "shop.json", sql + query)]
    return run


def random_rows(seed, parts=(None, 1, 2.5, "x", "12"), count=40):
    chance = random.Random(seed)
    return [Row(number, chance.randrange(60), chance.choice([0, 0, 1, 2, 5, 20]),
                chance.choice(parts)) for number in range(count)]


def holds(row, ts):
    return row.ts <= ts < row.ts + row.dur or row.ts == ts


@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize("by_part", [False, True])
def test_intersection(ask, count, by_part):
    parts = [(None, 1, 2.5, "x", "12"), (None, 0, 1.0, "12", "y"), (None, 1, "12", "x")]
    tables = {f"t{i}": random_rows(i, parts[i]) for i in range(count)}
    expected = []
    for rows in itertools.product(*tables.values()):
        ts = max(row.ts for row in rows)
        if all(holds(row, ts) and (not by_part or row.part == rows[0].part) for row in rows):
            expected.append((ts, min(row.ts + row.dur for row in rows) - ts,
                             *(row.id for row in rows), *[rows[0].part] * by_part))
    found = ask(f"SELECT * FROM _interval_intersect!(({', '.join(tables)}), ({'part' * by_part}))",
                **tables)
    assert expected and sorted(found, key=repr) == sorted(expected, key=repr)


def test_a_result_is_not_stored(ask):
    """The whole of it would have 40**10 rows."""
    assert ask(f"SELECT count(*) FROM (SELECT * FROM _interval_intersect!(({', '.join('t' * 10)}), "
               "()) LIMIT 5000)", t=[Row(i, 0, 9, 0) for i in range(40)]) == [(5000,)]


def test_intersection_of_odd_rows(ask):
    rows = [Row(1, 10, -1, 0), Row(2, None, 5, 0), Row(3, 0, None, 0), Row(None, 30, 5, 0)]
    assert ask("SELECT * FROM _interval_intersect_single!(20, 1e9, a)", a=rows) == [
        (1, 20, TRACE_END - 20), (None, 30, 5)]
    assert ask("SELECT * FROM _interval_intersect!((a, (SELECT * FROM a LIMIT 0)), (part))",
               a=rows) == []
    assert ask("SELECT * FROM _interval_intersect_with_col_names!(a, id, ts, dur, "
               "(SELECT 7 AS n, 5 AS at, 10 AS len, 0 AS part), n, at, len, (part))",
               a=rows) == [(10, 5, 1, 7, 0)]


@pytest.mark.parametrize("call, message", [
    ("_interval_intersect!((slice, thread), ())", "thread has no column ts"),
    ("_interval_intersect!((slice, (SELECT 'a' AS id, 0 AS ts, 1 AS dur)), ())", "an integer"),
    (f"_interval_intersect!(({', '.join(['slice'] * 17)}), ())", "too many arguments"),
    (f"_interval_intersect!((slice), ({', '.join(['depth'] * 17)}))", "at most 16"),
    ("_union(1, 2)", "must be a result of _intervals"),
    ("_union", "too few arguments"),
])
def test_wrong_calls(tracepane, call, message):
    sql = f"INCLUDE PERFETTO MODULE intervals.intersect; SELECT * FROM {call}"
    assert message in tracepane.run("query", tracepane.data / "shop.json", sql, status=1).stderr


def edges(rows):
    return sorted({row.ts for row in rows} | {row.ts + row.dur for row in rows if row.dur >= 0})


def counts(rows):
    return [(ts, sum(row.ts <= ts and (row.dur < 0 or ts < row.ts + row.dur) for row in rows))
            for ts in edges(rows)]


def test_overlap_counts(ask):
    rows = [*random_rows(4, "ab"), Row(99, 7, -1, "a")]
    assert ask("SELECT * FROM intervals_overlap_count!(t, ts, dur)", t=rows) == counts(rows)
    by_group = [(*step, part) for part in "ab"
                for step in counts([row for row in rows if row.part == part])]
    assert ask("SELECT * FROM intervals_overlap_count_by_group!(t, ts, dur, part)",
               t=rows) == sorted(by_group, key=lambda step: step[::2])


def test_cuts(ask):
    rows = random_rows(5, count=300)
    times = edges(rows)
    assert ask("SELECT * FROM interval_self_intersect!(t) ORDER BY ts, id", t=rows) == [
        (ts, end - ts, group, row.id, row.ts + row.dur == ts)
        for group, (ts, end) in enumerate(zip(times, times[1:] + times[-1:]), 1)
        for row in rows if row.ts <= ts <= row.ts + row.dur]


def test_unions(ask):
    rows = [Row(0, 20, 5, "b"), Row(0, 0, 10, "b"), Row(0, 2, 3, None), Row(0, 10, 2, "b"),
            Row(0, 14, 1, None), Row(0, 3, 1, "b")]
    assert ask("SELECT * FROM interval_merge_overlapping!(t, 2)", t=rows) == [(0, 15), (20, 5)]
    assert ask("SELECT * FROM interval_merge_overlapping_partitioned!(t, (part))", t=rows) == [
        (2, 3, None), (14, 1, None), (0, 12, "b"), (20, 5, "b")]


def test_steps_of_counters(ask):
    rows = [Row(i, 10 * i, value, 1) for i, value in enumerate([5, 5, 5, 5, 5, 8, 8, 8, 8])]
    assert ask("SELECT * FROM counter_leading_intervals!("
               "(SELECT id, ts, dur AS value, part AS track_id FROM t))",
               t=[Row(9, 3, 1, 2), *reversed(rows)]) == [
        (0, 0, 10, 1, 5, 5, None), (1, 10, 30, 1, 5, 5, 0), (4, 40, 10, 1, 5, 8, 0),
        (5, 50, 10, 1, 8, 8, 3), (6, 60, TRACE_END - 60, 1, 8, None, 0),
        (9, 3, TRACE_END - 3, 2, 1, None, None)]


def test_a_result_is_indexed_for_a_join(ask):
    plan = ask("EXPLAIN QUERY PLAN SELECT * FROM slice s "
               "LEFT JOIN _interval_intersect!((slice, slice), ()) i ON i.id_0 = s.id")
    assert "AUTOMATIC" in str(plan)
