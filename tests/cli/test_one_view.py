"""A view is a report and an SQL table, and its JSON has all that its text says."""

import json
import re

import pytest
from shop_profile import write_shop

TABLES = {"functions": "function", "objects": "object", "files": "file", "lines": "line",
          "categories": "category", "threads": "thread", "processes": "process", "tree": "tree",
          "breakdown": "sample_state", "filters": "filter", "slices": "slice", "why": "cause",
          "states": "thread_state", "io": "io"}
INPUTS = {"slices": "android.pftrace", "states": "android.pftrace", "why": "android.pftrace",
          "io": "training.pfw"}


@pytest.mark.parametrize("view", TABLES)
def test_sql_has_the_rows_of_the_report(tracepane, view):
    path = tracepane.data / INPUTS.get(view, "app.cpuprofile")
    chosen = ["--exclude", "nothing"]
    result = tracepane.run("query", path, f"SELECT * FROM selection_{TABLES[view]}", *chosen,
                           "--format", "json")
    table = json.loads(result.stdout)
    rows = tracepane.rows(view, path, *chosen)
    assert len(rows) == len(table["rows"]) > 0
    for row, cells in zip(rows, table["rows"]):
        # SQL has NULL for no name.
        assert cells == pytest.approx([None if row[key] == "" else row[key]
                                       for key in table["columns"]])


def test_a_view_that_does_not_apply_is_an_empty_table(tracepane):
    path = tracepane.data / "app.cpuprofile"
    assert "has no I/O calls" in tracepane.error("report", "io", path)
    assert tracepane.sql(path, "SELECT count(*) FROM selection_io") == [[0]]


def test_the_summary_has_its_hot_line_and_heading_in_json(tracepane):
    arguments = write_shop(tracepane.directory), "--time", "0..50ms"
    text = tracepane.text("report", "summary", *arguments)
    facts = tracepane.report("summary", *arguments)
    line, share, source = re.search(r"Hot line +shop.js:(\d+) +([\d.]+)% +(.+)", text).groups()
    assert (facts["hot_line"], facts["hot_source"]) == (int(line), source)
    assert facts["hot_file"].endswith("shop.js") and f"{facts['hot_share']:.1%}" == f"{share}%"
    assert text.startswith(f"{facts['input']}  {facts['format']}  {facts['metric']} ")
    assert f"selected: {facts['selected']} ({facts['share']:.1%} of all)" in text
    assert facts["activity"][0]["cells"] in text
