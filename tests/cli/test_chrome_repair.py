"""Trace events that were printed without a JSON library."""

import json

import pytest
from trace_events import complete

LAYOUTS = {
    "lines": '{"traceEvents": [\n%s,\n%s,\n%s\n]}',
    "one line": "[%s,%s,%s]",
    "no commas": "%s\n%s\n%s\n",
}


@pytest.fixture(params=LAYOUTS)
def write(request, tmp_path):
    def between_sound_events(text):
        before, after = (json.dumps(complete("sound", ts, 1)) for ts in (0, 10**7))
        path = tmp_path / "t.json"
        path.write_text(LAYOUTS[request.param] % (before, text, after))
        return path
    return between_sound_events


@pytest.mark.parametrize("name", [
    'say "hi"', '"""Doc(1): <module>', 'Lib("d", "X")\n(1)', '{"a": "b", "c": "d"}(3): build',
    'open "{" only', "C:\\temp\\new\\", r"torch\nn\modules\linear.py", r"\\server\share\x",
])
def test_a_name_that_was_not_escaped(tracepane, write, name):
    path = write('{"name": "%s", "ph": "X", "pid": 1, "ts": 5, "dur": 2}' % name)
    assert tracepane.sql(path, "select name from slice") == [["sound"], [name], ["sound"]]


@pytest.mark.parametrize("text, value", [
    ("1,500000", "1.5"), ("-0,03", "-0.03"), ("1.234,5", "1234.5"), ("1,234,567", "1234567"),
    (".5", "0.5"), ("", None), ("Float", "Float"), ("0x1f", "0x1f"), ("-nan(ind)", "-nan(ind)"),
    ('"["a", "b"]"', '["a", "b"]'), ('"D:\\dir\\"', "D:\\dir\\"),
])
def test_a_damaged_argument_costs_nothing_else(tracepane, write, text, value):
    path = write('{"ph": "X", "name": "a", "ts": 5, "dur": 2, "args": '
                 '{"k": %s, "list": [1,2], "text": "\\"q\\", \\n", "z": %s}}' % (text, text))
    rows = dict(tracepane.sql(path, "select key, iif(value_type = 'null', null, display_value) "
                              "from args"))
    assert rows == {"args.k": value, "args.list[0]": "1", "args.list[1]": "2",
                    "args.text": '"q", \n', "args.z": value}
    (warning,) = tracepane.report("info", path)["warnings"]
    assert "repaired" in warning["message"] and warning["count"] == 1


def test_times_and_ids_in_the_form_of_a_locale(tracepane, write):
    path = write('{"ph": "X", "name": "a", "pid": 1,234, "tid": 7, "ts": 1.000,25, "dur": 2,5}')
    assert tracepane.sql(path, "select ts, dur, pid from thread_slice where name = 'a'") == [
        [1000250, 2500, 1234]]


def test_damaged_metadata(tracepane, write):
    path = write('{"ph": "M", "name": "thread_name", "pid": 1, "tid": 1, '
                 '"args": {"name": "pool "io""}}')
    assert tracepane.sql(path, "select name from thread where tid = 1") == [['pool "io"']]


@pytest.mark.parametrize("jobs", [1, 4])
def test_a_large_file_in_which_every_event_is_damaged(tracepane, tmp_path, jobs):
    path = tmp_path / "t.json"
    path.write_text('{"traceEvents":[' + ",".join(
        '{"name":"a "b","ph":"X","ts":%d,5,"dur":1}' % (2 * i) for i in range(20000)) + "]}")
    assert tracepane.sql(path, "select name, count(*), max(ts) from slice", "--jobs", jobs) == [
        ['a "b', 20000, 39998500]]


def test_counters_and_arguments_that_come_first(tracepane, write):
    path = write('{"ph": "C", "name": "load", "ts": 5, "args": {"a": 1, "b": 2,5}},'
                 '{"args": {"share": 0,5}, "ph": "i", "name": "mark", "ts": 6}')
    assert tracepane.sql(path, "select value from counter") == [[1], [2.5]]
    assert tracepane.sql(path, "select real_value from args") == [[0.5]]
