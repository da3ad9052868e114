"""The view of findings, and where doubts about the data stand among them."""

import shlex

from shop_profile import write_shop


def write_samples(tracepane, count, frame="work (/opt/app)", event="cpu-clock"):
    path = tracepane.directory / "script.txt"
    path.write_text("".join(
        f"app 7 {1 + i / 1000:.6f}: 1000000 {event}:\n\t10 {frame}\n\t20 main (/opt/app)\n\n"
        for i in range(count)))
    return path


def test_a_finding_has_its_fields_and_a_command_that_runs(tracepane):
    path = write_shop(tracepane.directory)
    first = tracepane.rows("findings", path, "--time", "0..90ms")[0]
    assert (first["kind"], first["unit"]) == ("hot", "nanoseconds") and 0 < first["share"] < 1
    words = shlex.split(first["command"])
    assert words[:4] == ["tracepane", str(path), "--time", "0..90ms"]
    assert " ".join(first["text"].split()[:4]) in tracepane.text(*words[1:])
    assert tracepane.sql(path, "SELECT command FROM selection_finding", "--time", "0..90ms")[0] == [
        first["command"]]


def test_an_event_with_terms_measures_what_it_does_without(tracepane):
    path = write_samples(tracepane, 200, event="cpu-clock/freq=999/u")
    assert "100.0% of the CPU time" in tracepane.rows("findings", path)[0]["text"]


def test_few_samples_come_first_only_where_they_spoil_the_answer(tracepane):
    def kinds(count):
        return [row["kind"] for row in tracepane.rows("findings", write_samples(tracepane, count))]

    assert kinds(200) == ["hot"]
    assert kinds(60) == ["hot", "doubt"]
    assert kinds(12)[0] == "doubt"


def test_the_summary_starts_with_findings_and_keeps_doubts_for_its_notes(tracepane):
    path = write_samples(tracepane, 60)
    assert tracepane.text("report", "summary", path).splitlines()[2].startswith("1  work takes")
    summary = tracepane.report("summary", path)
    assert [row["kind"] for row in summary["findings"]] == ["hot"]
    assert "only 60 samples" in summary["notes"][0]


def test_an_expression_anchors_on_a_name_without_its_parameters(tracepane):
    path = tracepane.directory / "stacks"
    path.write_text("main;valid(int) 3\nmain;invalid(int) 5\n")
    assert tracepane.report("functions", path, "--match", "^valid$")["total"] == 3


def test_few_samples_of_one_metric_among_several_are_called_so(tracepane):
    path = write_samples(tracepane, 12)
    few = path.read_text()
    path.write_text(few + write_samples(tracepane, 200, event="page-faults").read_text())
    texts = [row["text"] for row in tracepane.rows("findings", path, "--metric", "cpu-clock")]
    assert texts[0].startswith("only 12 samples of cpu-clock,")
