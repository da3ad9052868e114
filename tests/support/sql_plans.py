"""Seeded random queries of the kinds that run on the columns, with random expressions.

SQLite reads one table in the order of its ids. So for one table even ties, bare columns and the
last digit of a sum of reals have one right answer; for a join, only what no order changes.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from sql_queries import ODD_VALUES, Generator, Query, Source

NUMBERS = ["0", "1", "2", "3", "7", "40", "-1", "1000", "2.0", "0.1", "1e6", ".5", "1e-3", "NULL"]
ARITHMETIC = [
    "{} + {}", "{} - {}", "{} * {}", "{} / {}", "{} % {}", "- {}", "({})", "({} + {}) / {}",
    "abs({} % 1000)", "min({}, {})", "max({}, {}, {})", "coalesce({}, {})", "ifnull({}, {})",
    "CAST({} AS INT)", "CAST({} AS REAL)", "round({})",
    "round({}, 1)", "{} & {}", "nullif({}, {})",
]
TESTS = [
    "{} = {}", "{} <> {}", "{} < {}", "{} <= {}", "{} > {}", "{} >= {}", "{} IS {}", "{} IS NULL",
    "{} NOTNULL", "{} IS NOT NULL", "{} AND {}", "{} OR {}", "(NOT {})", "{} IS TRUE",
    "({} BETWEEN ({}) AND {})", "({} NOT BETWEEN ({}) AND {})", "{} IN ({}, {})",
    "{} NOT IN ({}, {})", "{} IN (1, 2, 3, 4, 5, 6, 7, 8, '40', {})", "{} GLOB '*a*'",
    "{} LIKE 'a%'",
]
OTHERS = [
    "CASE WHEN {} THEN {} ELSE {} END", "CASE WHEN {} THEN {} WHEN {} THEN {} END",
    "CASE {} WHEN {} THEN {} ELSE {} END", "iif({}, {}, {})", "lower({})", "length({})",
    "substr({}, 1, 2)", "{} || {}", "CAST({} AS TEXT)", "typeof({})", "(+{})",
]
EXACT_TOTALS = ["count(*)", "count({})", "count(DISTINCT {})", "count(*) FILTER (WHERE {})",
                "sum(({}) IS NULL)", "sum(CAST({} AS INT) % 1000)"]
ORDERED_TOTALS = ["sum(({}) / 1e6)", "total({})", "avg({})", "min({})", "max({})",
                  "sum(({}) % 9 + iif({}, 0.1, 0))", "avg(DISTINCT {})",
                  "total({}) FILTER (WHERE {})", "group_concat(hex({}))"]
WINDOWS = ["row_number()", "rank()", "dense_rank()", "lag({})", "lead({})", "lag({}, 2, {})",
           "lead({}, 0)", "count(*)", "count({})", "sum(({}) % 1000)", "avg(({}) / 3.0)",
           "max(({}) % 50)", "ntile(3)"]
FRAMES = ["", "", "", " ROWS UNBOUNDED PRECEDING", " ROWS BETWEEN 1 PRECEDING AND CURRENT ROW",
          " ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW", " RANGE UNBOUNDED PRECEDING",
          " ROWS BETWEEN UNBOUNDED PRECEDING AND 1 FOLLOWING",
          " ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING"]
DIRECTIONS = ["", "", " DESC", " DESC", " NULLS LAST", " DESC NULLS FIRST"]
PLACES = [
    "{}", "{}", "{}", "WITH t AS ({}) SELECT * FROM t", "SELECT * FROM ({})",
    "DROP VIEW IF EXISTS v; CREATE VIEW v AS {}\n; SELECT * FROM v",
    "DROP TABLE IF EXISTS made; CREATE TABLE made AS {}\n; SELECT * FROM made",
]


@dataclass(frozen=True)
class Link:
    """A column that holds the id of a row of another table."""

    table: str
    column: str
    target: str
    id: str = "id"


LINKS = [
    Link("slice", "parent_id", "slice"), Link("slice", "track_id", "thread_track"),
    Link("slice", "track_id", "track"), Link("thread_slice", "parent_id", "thread_slice"),
    Link("thread_slice", "utid", "thread", "utid"), Link("thread_track", "utid", "thread", "utid"),
    Link("thread", "upid", "process", "upid"), Link("sched", "utid", "thread", "utid"),
    Link("thread_state", "utid", "thread", "utid"), Link("thread_state", "waker_utid", "thread"),
    Link("counter", "track_id", "counter_track"), Link("sample", "utid", "thread", "utid"),
    Link("sample", "callsite_id", "stack_profile_callsite"),
    Link("stack_profile_callsite", "frame_id", "stack_profile_frame"),
]


class Planned(Generator):
    def query(self) -> Query:
        query = self.pick(SHAPES)(self)
        return Query(self.pick(PLACES).format(query.sql), query.is_ordered)

    def fill(self, pattern: str, sources: list[Source], depth: int = 1) -> str:
        return pattern.format(*(self.expression(sources, depth) for _ in range(pattern.count("{"))))

    def leaf(self, source: Source) -> str:
        if source.table.has("arg_set_id") and self.chance(0.1):
            return f"extract_arg({source.prefix}arg_set_id, 'args.{self.pick('kK')}')"
        column = self.column(source, self.pick(["", "INTEGER"]))
        if self.chance(0.7):
            return source.prefix + column.name
        return f"({self.pick(self.pick([NUMBERS, NUMBERS, ODD_VALUES, column.values or NUMBERS]))})"

    def expression(self, sources: list[Source], depth: int = 2) -> str:
        if depth == 0 or self.chance(0.3):
            return self.leaf(self.pick(sources))
        return self.fill(self.pick(self.pick([ARITHMETIC, TESTS, OTHERS])), sources, depth - 1)

    def key(self, sources: list[Source]) -> str:
        """A constant would be the position of a column."""
        name = self.name(self.pick(sources))
        return self.pick([name, name, f"coalesce({self.expression(sources)}, {name})"])

    def test(self, sources: list[Source]) -> str:
        if self.chance(0.3):
            return self.condition(self.pick(sources))
        return self.fill(self.pick(TESTS), sources)

    def tests(self, sources: list[Source]) -> str:
        return f" WHERE {self.test(sources)}" * self.chance(0.5)

    def term(self, sources: list[Source]) -> str:
        return self.key(sources) + self.pick(DIRECTIONS)

    def table(self) -> tuple[list[Source], str]:
        """One table, perhaps behind a subquery."""
        source = self.source("s")
        if self.chance(0.7):
            return [source], str(source)
        return [source], f"(SELECT * FROM {source}{self.tests([source])}) s"

    def chain(self) -> tuple[list[Source], str]:
        """Tables that are joined along ids."""
        tables = {table.name: table for table in self.tables}
        links = [link for link in LINKS if {link.table, link.target} <= set(tables)]
        if not links:
            return self.table()
        sources = [Source(tables[self.pick(links).table], "t0")]
        sql = str(sources[0])
        for i in range(1, self.random.randint(2, 4)):
            left, link = self.pick([(source, link) for source in sources for link in links
                                    if link.table == source.table.name])
            right = Source(tables[link.target], f"t{i}")
            sources.append(right)
            on = f"ON {right.prefix}{link.id} = {left.prefix}{link.column}"
            on += self.pick([""] * 6 + [" + 0.0", " || ''", f" AND ({self.test(sources)})"])
            if i == 1 and link.id == link.column and self.chance(0.5):
                on = f"USING ({link.id})"
            join = self.pick(["JOIN", "LEFT JOIN"])
            sql = (f"{right} JOIN {sql} {on}" if i == 1 and self.chance(0.2)
                   else f"{sql} {join} {right} {on}")
        return sources, sql

    def rows(self) -> Query:
        sources, tables = self.pick([self.table, self.chain])()
        items = self.some(lambda: self.pick([self.expression(sources), "*"]), 1, 2)
        return Query(f"SELECT {', '.join(items)} FROM {tables} WHERE {self.test(sources)}")

    def groups(self) -> Query:
        sources, tables = self.table()
        keys = self.some(lambda: self.key(sources), 0, 2)
        patterns = EXACT_TOTALS + ORDERED_TOTALS
        totals = self.some(lambda: self.fill(self.pick(patterns), sources), 1, 3)
        bare = self.name(sources[0])
        items = [f"{item} AS c{i}" for i, item in enumerate([*keys, *totals, bare])]
        by = [self.pick([key, f"c{i}", str(i + 1)]) for i, key in enumerate(keys)]
        having = self.pick(["", "", " HAVING count(*) > 1", f" HAVING c{len(keys)}"])
        order = f" ORDER BY c{len(keys)}{self.pick(DIRECTIONS)}{self.pick(['', ', 1'])} LIMIT 9"
        return Query(f"SELECT {', '.join(items)} FROM {tables}{self.tests(sources)}"
                     + f" GROUP BY {', '.join(by)}{having}" * bool(keys) + order * self.chance(0.4),
                     is_ordered=True)

    def joined_groups(self) -> Query:
        sources, tables = self.chain()
        keys = self.some(lambda: self.name(self.pick(sources)), 0, 2)
        totals = self.some(lambda: self.fill(self.pick(EXACT_TOTALS), sources), 1, 3)
        return Query(f"SELECT {', '.join(keys + totals)} FROM {tables}{self.tests(sources)}"
                     + f" GROUP BY {', '.join(keys)}" * bool(keys))

    def distinct(self) -> Query:
        sources, tables = self.table()
        items = self.some(lambda: self.expression(sources), 1, 2)
        return Query(f"SELECT DISTINCT {', '.join(items)} FROM {tables}{self.tests(sources)}")

    def best(self) -> Query:
        """A table may read backward for a first term that it is sorted by, which changes ties."""
        sources, tables = self.table()
        terms = self.some(lambda: self.term(sources), 1, 3)
        limit = self.pick(["1", "3", "10", "4 OFFSET 5", "2, 3", "1000"])
        return Query(f"SELECT * FROM {tables}{self.tests(sources)} ORDER BY {self.pick('+-')}"
                     f"{', '.join(terms)} LIMIT {limit}", is_ordered=True)

    def windows(self) -> Query:
        sources, tables = self.table()
        window = (f"PARTITION BY {self.key(sources)}" * self.chance(0.7)
                  + f" ORDER BY +{self.term(sources)}" * self.chance(0.8) + self.pick(FRAMES))
        calls = self.some(lambda: f"{self.fill(self.pick(WINDOWS), sources)} OVER ({window})", 1, 2)
        return Query(f"SELECT {self.name(sources[0])}, {', '.join(calls)} FROM {tables}"
                     + self.tests(sources))

    def lookups(self) -> Query:
        a = self.source("a")
        b = self.source("b", beside=a)
        kind = self.pick(["INTEGER", "INTEGER", "TEXT", ""])
        key, wanted = f"b.{self.column(b, kind).name}", f"a.{self.column(a, kind).name}"
        more = f" AND ({self.test(self.pick([[b], [b], [a, b]]))})" * self.chance(0.4)
        inner = f"FROM {b} WHERE {key} = {wanted}{more}"
        total = self.fill(self.pick(EXACT_TOTALS), [b])
        value = self.pick([
            f"(SELECT {total} {inner})", f"(SELECT coalesce({total}, 0) + count(*) {inner})",
            f"(SELECT {total} FROM {b})", f"EXISTS (SELECT 1 {inner})",
            f"NOT EXISTS (SELECT * {inner})", f"{wanted} IN (SELECT {key} FROM {b} WHERE 1{more})",
            f"(SELECT {self.name(b)} FROM {b} WHERE b.{b.table.columns[0].name} = {wanted}{more})",
            f"{wanted} NOT IN (SELECT {key} FROM {b})",
            f"{wanted} {self.pick(['', 'NOT'])} IN (SELECT {self.expression([b], 1)} FROM {b} "
            f"GROUP BY b.{self.column(b).name} LIMIT {self.pick([0, 3, 50])})",
            f"{wanted} > (SELECT {self.leaf(b)} FROM {b})",
        ])
        return Query(self.pick([f"SELECT {self.name(a)}, {value} FROM {a}",
                                f"SELECT count(*) FROM {a} WHERE {value}",
                                f"SELECT {value}, count(*) FROM {a} GROUP BY 1"]))

    def joined_with_groups(self) -> Query:
        a = self.source("a")
        b = self.source("b", beside=a)
        kind = self.pick(["INTEGER", "INTEGER", "TEXT", ""])
        keys = self.some(lambda: self.column(b, kind).name, 1, 2)
        items = [f"{key} AS k{i}" for i, key in enumerate(keys)]
        total = self.pick(["{}", "{} + 1", "CAST({} AS TEXT)"]).format(
            self.fill(self.pick(EXACT_TOTALS), [b]))
        groups = (f"SELECT {', '.join(items)}, {total} AS n, 5 AS five FROM {b}{self.tests([b])} "
                  f"GROUP BY {', '.join(keys)}")
        on = [f"g.k{i} = a.{self.column(a, kind).name}" for i in range(len(keys))]
        on = self.pick([on, on, on, on[:1], [*on, "g.n > 1"], [*on, "five = 5"]])
        return Query(f"SELECT {self.name(a)}, {self.pick(['g.*', 'n = 1', 'k0 = char(49)'])} "
                     f"FROM {a} {self.pick(['', 'LEFT'])} JOIN ({groups}) g ON {' AND '.join(on)}")


SHAPES: list[Callable[[Planned], Query]] = [
    Planned.rows, Planned.groups, Planned.groups, Planned.joined_groups, Planned.distinct,
    Planned.best, Planned.windows, Planned.lookups, Planned.joined_with_groups,
]
