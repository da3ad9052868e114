"""The functions and macros that need no INCLUDE."""

import random
import re

import pytest


@pytest.fixture
def ask(tracepane):
    return lambda sql: tracepane.sql(tracepane.data / "shop.json", sql)


@pytest.mark.parametrize("sql, row", [
    ("cast_int!(2.9), cast_double!(2), cast_string!(1 + 1)", [2, 2.0, "2"]),
    ("unhex(' 0X1f '), unhex('ffffffffffffffff'), unhex(NULL)", [31, -1, None]),
    ("hash('a'), hash('a', 'b') = hash('ab'), hash(1) = hash('1')",
     [0xAF63DC4C8601EC8C - 2**64, 1, 0]),
    ("reverse('añb'), reverse(''), reverse(NULL)", ["bña", "", None]),
    ("to_timecode(3723004005006), to_timecode(-1)",
     ["01:02:03 004 005 006", "-00:00:00 000 000 001"]),
    ("regexp('a', 'A', 'ci'), regexp('a', 'A', 'ic'), 'É' REGEXP '^.$', 'A' REGEXP '(?i)[a]'",
     [1, 0, 1, 1]),
    ("group_concat(regexp('a', 'A', column1)) FROM (VALUES ('i'), ('c'), ('i'))", ["1,0,1"]),
    (r"regexp_extract('wait 12 ms', '(\d+) ms'), regexp_extract('ac', 'a(b)?c'), "
     r"regexp_extract('a', 'b'), regexp_extract('f(x) g(y)', '\((.*?)\)')",
     ["12", "ac", None, "x"]),
    (r"regexp_replace_simple('a1b22', '\d+', '#'), regexp_replace_simple('añ', '', '.'), "
     "regexp_replace_simple('aaa', '^a', '')", ["a#b#", ".a.ñ.", "aa"]),
    (r"printf('%.*c', 100000, 'a') REGEXP '(a*)*b', 'a{b' REGEXP 'a{b', 'a b' REGEXP '\<b\x62*'",
     [0, 1, 1]),
])
def test_functions(ask, sql, row):
    assert ask("SELECT " + sql) == [row]


def test_demangle(tracepane, ask):
    tracepane.needs("libiberty")
    assert ask("SELECT demangle('_ZN4shop3payEi'), demangle('main')") == [["shop::pay(int)", None]]


@pytest.mark.parametrize("sql, message", [
    ("unhex('xyz')", "hexadecimal"),
    ("regexp('a', 'a', 'x')", "flags"),
    ("regexp('a')", "takes a pattern"),
    ("regexp_extract('a', '(a')", "not closed"),
    ("regexp_extract('a', 'a(?=b)')", "supported"),
    ("'a' REGEXP '*a'", "nothing to repeat"),
    ("'a' REGEXP 'a{3,1}'", "ends before"),
    ("'a' REGEXP 'a\\'", "ends too early"),
])
def test_wrong_arguments(tracepane, sql, message):
    done = tracepane.run("query", tracepane.data / "shop.json", "SELECT " + sql, status=1)
    assert message in done.stderr


def random_pattern(chance, depth=0):
    """None of its parts can be empty, since engines differ on repeating those."""
    def part():
        if depth < 2 and chance.random() < 0.3:
            return chance.choice(["(", "(?:"]) + random_pattern(chance, depth + 1) + ")"
        return chance.choice(["a", "b", "1", ".", "[ab]", "[^a]", r"\d", r"\w", r"[\W1]"])

    def sequence():
        optional = chance.choice(["", part() + chance.choice(["*", "?", "*?", "??", "{0,2}"])])
        return (chance.choice(["", "", "", "^", r"\b"]) + optional + part()
                + chance.choice(["", "", "+", "+?", "{2}", "{1,3}", "{2,}", "$"]))

    return "|".join(sequence() for _ in range(chance.randint(1, 2)))


def test_patterns_match_as_pythons_do(tracepane):
    chance = random.Random(1)
    cases = [(random_pattern(chance), "".join(chance.choices("aab1 ", k=8))) for _ in range(1500)]
    (tracepane.directory / "q.sql").write_text(
        "SELECT column2 REGEXP column1, regexp_extract(column2, column1), "
        "regexp_replace_simple(column2, column1, '#') FROM (VALUES "
        + ", ".join(f"('{pattern}', '{text}')" for pattern, text in cases) + ")")
    rows = tracepane.sql(tracepane.data / "shop.json", "-f", "q.sql")
    assert len(rows) == len(cases)
    for (pattern, text), row in zip(cases, rows):
        match = re.search(pattern, text)
        part = match and (match.re.groups and match[1] or match[0])
        assert row == [bool(match), part, re.sub(pattern, "#", text)], (pattern, text)


def test_last_non_null_forgets_rows_that_leave_the_frame(ask):
    assert ask("""WITH t(id, x) AS (VALUES (1, NULL), (2, 'a'), (3, NULL), (4, NULL), (5, 7))
        SELECT last_non_null(x) OVER (ORDER BY id),
            last_non_null(x) OVER (ORDER BY id ROWS 1 PRECEDING) FROM t ORDER BY id""") == [
        [None, None], ["a", "a"], ["a", "a"], ["a", None], [7, 7]]


def test_slice_is_ancestor(ask):
    pairs = ask("SELECT a.id, b.id FROM slice a, slice b WHERE slice_is_ancestor(a.id, b.id)")
    assert pairs and sorted(pairs) == sorted(
        ask("SELECT a.id, b.id FROM slice b, ancestor_slice(b.id) a"))
    assert ask("SELECT slice_is_ancestor(0, -5), slice_is_ancestor(0, NULL)") == [[0, None]]
