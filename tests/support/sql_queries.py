"""Seeded random queries on any tables, for comparing tracepane's with ordinary ones.

A query names a table as `@name`. It has only one right answer, whatever the plan: no order of tied
rows shows, and no reals are added. To cover a new short cut, add its spelling, and the near misses
that must not take it, to a list here, or a method to `SHAPES`.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    values: list[str]  # some that it holds, as literals


@dataclass(frozen=True)
class Table:
    name: str
    rows: int
    columns: list[Column]

    def has(self, *names: str) -> bool:
        return set(names) <= {column.name for column in self.columns}


@dataclass(frozen=True)
class Query:
    sql: str
    is_ordered: bool = False


ODD_VALUES = [
    "NULL", "0", "1", "-1", "5", "2.5", "5.0", "0.1 + 0.2", "1e30", "-1e30", "9e999", "''", "'0'",
    "'5'", "'5.0'", "' 5 '", "'1e1'", "'x'", "x'35'", "x''", "9223372036854775807",
    "-9223372036854775808", "9223372036854775807.0", "-9223372036854775808.0",
]
DISGUISES = [
    "{} + 1", "{} - 0.5", "{} * 1.0", "{} || ''", "{} || ' '", "'0' || {}", "upper({})",
    "CAST({} AS TEXT)", "CAST({} AS INTEGER)", "CAST({} AS REAL)", "CAST({} AS NUMERIC)",
    "CAST({} AS BLOB)", "(SELECT {})", "(SELECT CAST({} AS TEXT))", "upper({}) COLLATE NOCASE",
    "({} || ' ') COLLATE RTRIM", "lower({})", "+{}", "({})",
]
COLUMN_DISGUISES = ["{} COLLATE NOCASE", "{} COLLATE RTRIM", "+{}", "({})"]
OPERATORS = ["=", "=", "=", "==", "<", "<=", ">", ">=", "!=", "<>", "IS", "IS NOT"]
PATTERNS = [
    "LIKE {}", "LIKE upper({})", "LIKE substr({}, 1, 2) || '%'", "LIKE '%' || upper(substr({}, 2))",
    "LIKE '_' || substr({}, 2)", "NOT LIKE {}", "LIKE '%!%%' ESCAPE '!'", "LIKE {} ESCAPE 'a'",
    "GLOB {}", "GLOB substr({}, 1, 1) || '*'", "GLOB '[a-z5]*'", "NOT GLOB '*b'", "LIKE '5%'",
]
JOINS = ["JOIN", "JOIN", "LEFT JOIN", "CROSS JOIN"]

# Those of the second list are for tables with a `dur`, and read `{t}` as the table's prefix.
TOTALS = ["count(*)", "count({})", "count(DISTINCT {})", "min({})", "max({})", "count(*) * 2",
          "count(*) FILTER (WHERE {} > 1)", "sum({} IS NULL)",
          "length(hex(group_concat({})))"]
DURATION_TOTALS = [
    "count(*)", "sum({t}dur)", "min({t}dur)", "max({t}dur)", "avg({t}dur)", "count({t}dur)",
    "sum({t}dur) / 1e3", "SUM ( {t}dur )", "max({t}dur) - min({t}dur)", "total({t}dur)",
    "sum({t}dur > 0)", 'max({t}"dur")', "sum(DISTINCT {t}dur)", "max({t}dur) = '5'",
]
DURATION_CONDITIONS = [
    "{t}dur > 0", "{t}dur >= 5", "{t}dur = 40", "NOT {t}dur > 1", "{t}dur <> 1", "{t}dur < 2.5",
    "{t}dur > 1 + {t}id", "{t}id BETWEEN 0 AND {t}dur > 3", "(1 AND {t}dur > 1 AND 1) = 0",
    "CASE WHEN 1 AND {t}dur > 1 AND 1 THEN 0 ELSE 1 END", "{t}dur < 5 OR {t}dur > 40", "'dur' > 1",
    "{t}dur < 1e3 -- end\n", "{t}dur > 0x10", "{t}dur < 9223372036854775808",
]
ENDS = ["{t}ts + {t}dur", "{t}ts + {t}dur", "({t}dur + {t}ts)", "{t}ts + {t}dur * 2",
        "1 - {t}ts + {t}dur"]
END_CONDITIONS = [
    "{end} {op} {x}", "{end} {op} {x}", "{x} {op} {end}", "{x} BETWEEN {t}ts AND {end}",
    "{end} BETWEEN {x} AND {y}", "{t}ts < {y} AND {end} > {x}", "NOT ({end} {op} {x})",
    "({end} {op} {x}) IS NULL", "1 BETWEEN 0 AND {end} = {x}", "{end} IN ({x}, {y})",
    "{end} {op} {x} = 0", "{x} NOT BETWEEN {t}ts AND {end}", "{end} {op} {x} || ''",
]

# The columns of an ordinary table `mixed`, each of which holds the same values.
MIXED = {"i": "INTEGER", "r": "REAL", "t": "TEXT", "n": "TEXT COLLATE NOCASE", "b": "BLOB"}

MOST_PAIRS = 100_000  # of rows in a join


@dataclass(frozen=True)
class Source:
    """A table in a FROM clause."""

    table: Table
    alias: str = ""

    def __str__(self) -> str:
        return f"@{self.table.name} {self.alias}"

    @property
    def prefix(self) -> str:
        return f"{self.alias}." if self.alias else ""


class Generator:
    def __init__(self, seed: object, tables: list[Table]) -> None:
        self.random = random.Random(str(seed))
        self.tables = tables

    def pick(self, choices: Sequence[T]) -> T:
        return self.random.choice(choices)

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def some(self, make: Callable[[], str], least: int, most: int) -> list[str]:
        return [make() for _ in range(self.random.randint(least, most))]

    def query(self) -> Query:
        return self.pick(SHAPES)(self)

    def source(self, alias: str = "", beside: Source | None = None) -> Source:
        """Tables of events have the most short cuts, and are chosen most."""
        fit = [table for table in self.tables
               if not beside or table.rows * beside.table.rows <= MOST_PAIRS] or self.tables
        events = [table for table in fit if table.has("ts", "dur") and table.rows]
        return Source(self.pick(events if events and self.chance(0.6) else fit), alias)

    def column(self, source: Source, kind: str = "") -> Column:
        columns = source.table.columns
        return self.pick([column for column in columns if column.type == kind] or columns)

    def name(self, source: Source) -> str:
        return source.prefix + self.column(source).name

    def value(self, column: Column) -> str:
        value = self.pick(column.values if column.values and self.chance(0.8) else ODD_VALUES)
        return self.disguise(value, DISGUISES, 0.4)

    def disguise(self, operand: str, disguises: list[str], share: float) -> str:
        return self.pick(disguises).format(operand) if self.chance(share) else operand

    def mixed(self, column: Column) -> str:
        """Statements that fill the table `mixed` with values like those of the column."""
        declared = ", ".join(f"{name} {kind}" for name, kind in MIXED.items())
        values = self.some(lambda: self.value(column), 1, 6)
        rows = ", ".join(f"({', '.join([value] * len(MIXED))})" for value in values)
        return (f"DROP TABLE IF EXISTS mixed; CREATE TABLE mixed({declared}); "
                f"INSERT INTO mixed VALUES {rows};")

    def end_condition(self, source: Source, operand: Callable[[], str]) -> str:
        return self.pick(END_CONDITIONS).format(
            end=self.pick(ENDS).format(t=source.prefix), t=source.prefix, op=self.pick(OPERATORS),
            x=operand(), y=operand())

    def condition(self, source: Source) -> str:
        if source.table.has("ts", "dur") and self.chance(0.3):
            if self.chance(0.5):
                return self.pick(DURATION_CONDITIONS).format(t=source.prefix)
            return self.end_condition(source, lambda: self.value(times(source)))
        column = self.column(source, self.pick(["", "TEXT"]))
        other = self.column(source)
        name = self.disguise(source.prefix + column.name, COLUMN_DISGUISES, 0.15)
        a, b, op = self.value(column), self.value(column), self.pick(OPERATORS)
        pair = f"({name}, {source.prefix}{other.name})"
        return self.pick([
            f"{name} {op} {a}", f"{name} {op} {a}", f"{a} {op} {name}", f"{name} IN ({a}, {b})",
            f"{name} IN (SELECT {a})", f"{name} IN (SELECT {a} UNION ALL SELECT {a})",
            f"{name} NOT IN ({a}, {b})", f"{name} BETWEEN {a} AND {b}", f"{name} IS NOT NULL",
            f"{name} {self.pick(PATTERNS).format(a)}", f"{name} {self.pick(PATTERNS).format(a)}",
            f"({name} = {a} OR {name} = {b})", f"{name} {op} {source.prefix}{other.name}",
            f"({name} {op} {a} OR {source.prefix}{other.name} = {self.value(other)})",
            f"{pair} {op} ({a}, {self.value(other)})",
            f"{pair} IN (SELECT {a}, {self.value(other)})",
            f"{pair} IN (VALUES ({a}, {self.value(other)}), ({b}, {self.value(other)}))",
        ])

    def where(self, *sources: Source, least: int = 0) -> str:
        conditions = self.some(lambda: self.condition(self.pick(sources)), least, 2)
        return f" WHERE {' AND '.join(conditions)}" if conditions else ""

    def total(self, source: Source) -> str:
        if source.table.has("dur") and self.chance(0.8):
            return self.pick(DURATION_TOTALS).format(t=source.prefix)
        return self.pick(TOTALS).format(self.name(source))

    def link(self, a: Source, b: Source) -> str:
        if a.table.has("ts", "dur") and b.table.has("ts", "dur") and self.chance(0.5):
            operands = ["{t}ts", "{t}ts", "{t}ts + {t}dur", "{t}ts - 1", "max({t}ts, 0)"]
            return self.end_condition(b, lambda: self.pick(operands).format(t=a.prefix))
        left = self.column(a)
        right = left if b.table.has(left.name) and self.chance(0.7) else self.column(b)
        op = self.pick(["="] * 12 + OPERATORS + ["LIKE", "GLOB"])
        return f"{b.prefix}{right.name} {op} {self.disguise(a.prefix + left.name, DISGUISES, 0.2)}"

    def filtered(self) -> Query:
        source = self.source(self.pick(["", "s"]))
        names = self.some(lambda: self.name(source), 1, 3)
        distinct = "DISTINCT " * self.chance(0.2)
        return Query(f"SELECT {distinct}{', '.join(names)} FROM {source}"
                     + self.where(source, least=1))

    def ordered(self) -> Query:
        """It shows only what it sorts by, so that rows which tie look the same."""
        source = self.source()
        likely = [name for name in ("id", "ts", "dur") if source.table.has(name)]
        names = self.some(lambda: self.pick([*likely, self.name(source)]), 1, 2)
        terms = [name + self.pick(["", "", " DESC", " DESC", " NULLS LAST"]) for name in names]
        limit = self.pick(["-1", "0", "1", "10", "5 OFFSET 3"])
        return Query(f"SELECT {', '.join(names)} FROM {source}{self.where(source)} "
                     f"ORDER BY {', '.join(terms)}" + f" LIMIT {limit}" * self.chance(0.8),
                     is_ordered=True)

    def totals_over(self, sources: list[Source], tables: str) -> str:
        """Its columns are c0, c1 and so on."""
        keys = self.some(lambda: self.disguise(
            self.name(self.pick(sources)), ["lower({})", "{} / 7", "{} IS NULL"], 0.2), 0, 2)
        items = keys + self.some(lambda: self.total(self.pick(sources)), 1, 3)
        having = f" HAVING {self.total(sources[0])} > 1" * self.chance(0.2)
        return (f"SELECT {', '.join(f'{item} AS c{i}' for i, item in enumerate(items))} "
                f"FROM {tables}{self.where(*sources)}"
                + f" GROUP BY {', '.join(keys)}{having}" * bool(keys))

    def totals(self) -> Query:
        source = self.source(self.pick(["", "s"]))
        return Query(self.totals_over([source], str(source)))

    def collated_groups(self) -> Query:
        source = self.source()
        key = f"{self.column(source, 'TEXT').name} COLLATE {self.pick(['NOCASE', 'RTRIM'])}"
        return Query(f"SELECT {self.total(source)} FROM {source}{self.where(source)} "
                     f"GROUP BY {key}")

    def beside_extremes(self) -> Query:
        """Of rows that tie, SQLite takes the first, and it reads one table in the order of ids."""
        source = self.source()
        extremes = self.some(lambda: self.pick(["min", "max"]), 0, 2)
        of = "dur" if source.table.has("dur") else self.name(source)
        items = [self.name(source), "count(*)", *(f"{extreme}({of})" for extreme in extremes)]
        key = self.pick([self.name(source), "1", f"{items[0]} IS NULL"])
        return Query(f"SELECT {', '.join(items)} FROM {source}"
                     + f" GROUP BY {key}" * self.chance(0.6))

    def nested_totals(self) -> Query:
        return Query(self.pick([
            "WITH t AS ({}) SELECT * FROM t WHERE c0 IS NOT NULL", "SELECT count(*) FROM ({})",
            "SELECT c0 FROM ({}) ORDER BY c0 DESC LIMIT 3",
            "DROP VIEW IF EXISTS v; CREATE VIEW v AS {}\n; SELECT * FROM v",
        ]).format(self.totals().sql))

    def joined(self) -> Query:
        a = self.source("a")
        b = self.source("b", beside=a)
        links = " AND ".join(self.some(lambda: self.link(a, b), 1, 2))
        return Query(self.totals_over([a, b], f"{a} {self.pick(JOINS)} {b} ON {links}"))

    def correlated(self) -> Query:
        a = self.source("a")
        b = self.source("b", beside=a)
        inner = f"FROM {b} WHERE {self.link(a, b)}"
        return Query(self.pick([
            f"SELECT {self.name(a)}, (SELECT {self.total(b)} {inner}) FROM {a}{self.where(a)}",
            f"SELECT count(*) FROM {a} WHERE EXISTS (SELECT 1 {inner})",
            f"SELECT count(*) FROM {a} WHERE {self.name(a)} IN (SELECT {self.name(b)} FROM {b})",
        ]))

    def against_other_types(self) -> Query:
        source = self.source("s")
        column = self.column(source, self.pick(["", "TEXT", "TEXT"]))
        name, other = f"s.{column.name}", f"m.{self.pick(list(MIXED))}"
        link = self.pick([f"{name} = {other}", f"{other} = {name}", f"{name} >= {other}",
                          f"{name} LIKE {other}", f"{name} IN (SELECT {other} FROM mixed m)",
                          f"({name}, 1) IN (SELECT {other}, 1 FROM mixed m)"])
        if source.table.has("ts", "dur") and self.chance(0.4):
            column, link = times(source), self.end_condition(source, lambda: other)
        return Query(f"{self.mixed(column)} SELECT m.rowid, count(s.{column.name}) "
                     f"FROM mixed m {self.pick(JOINS)} {source} ON {link} GROUP BY 1")

    def windowed(self) -> Query:
        source = self.source()
        part, order = self.name(source), self.name(source)
        window = f"OVER (PARTITION BY {part} ORDER BY {order})"
        call = self.pick(["rank()", "count(*)", f"max({self.name(source)})"])
        return Query(f"SELECT {part}, {order}, {call} {window} FROM {source}{self.where(source)}")


def times(source: Source) -> Column:
    return next(column for column in source.table.columns if column.name == "ts")


SHAPES: list[Callable[[Generator], Query]] = [
    Generator.filtered, Generator.filtered, Generator.filtered, Generator.ordered, Generator.totals,
    Generator.totals, Generator.collated_groups, Generator.nested_totals, Generator.joined,
    Generator.correlated, Generator.against_other_types, Generator.against_other_types,
    Generator.windowed, Generator.beside_extremes,
]
