"""Stacks, names and lines of programs that are more than plain C."""

import shutil
from pathlib import Path

import pytest
from recording import WITHOUT_FRAMES, build, perf_record

SCRIPT = """\
function churn(n) {
  let sum = 0;
  for (let i = 0; i < n; i++) sum = (sum * 31 + i) % 1000003;
  return sum;
}
for (const start = process.cpuUsage(); process.cpuUsage(start).user < 200000;) churn(100000);
console.log(process.pid);
"""


@pytest.mark.parametrize("tables", ["-fasynchronous-unwind-tables",
                                    "-fno-asynchronous-unwind-tables"])
def test_unwinding_through_the_vdso_and_a_signal(tracepane, tables):
    path = perf_record("-F", 1000, "--call-graph", "dwarf,16384",
                       build("alarm.c", *WITHOUT_FRAMES, tables))
    assert "[vdso]" in [row["name"] for row in tracepane.rows("objects", path, "--focus", "handle")]
    below_main = tracepane.functions(path, "--focus", "main", "--focus", "provoke")
    assert below_main["handle"] == tracepane.functions(path)["handle"]


def record_node(tracepane, flag):
    """The recording, and the pid of node."""
    if not shutil.which("node"):
        pytest.skip("node is not installed")
    perf_record("true")
    (tracepane.directory / "churn.js").write_text(SCRIPT)
    done = tracepane.run("record", "-e", "cpu-clock:u", "-g", "--no-runtimes", "--", "node",
                         flag, "--no-turbo-inlining", "churn.js")
    return "perf.data", int(done.stdout)


def test_node_with_a_perf_map(tracepane):
    path, pid = record_node(tracepane, "--perf-basic-prof")
    try:
        assert "churn " in tracepane.rows("functions", path)[0]["name"]
    finally:
        Path(f"/tmp/perf-{pid}.map").unlink()


def test_node_with_a_jitdump(tracepane):
    path, _ = record_node(tracepane, "--perf-prof")
    hottest = tracepane.rows("lines", path)[0]
    assert (Path(hottest["file"]).name, hottest["line"]) == ("churn.js", 3)
    assert "churn " in hottest["name"]
