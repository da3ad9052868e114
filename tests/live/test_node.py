"""JavaScript's own frames, in recordings of tests/programs/orchard.js.

$TEST_NODES names more versions than the system's, with colons between them.
"""
# flake8: noqa: F401, F811

import base64
import json
import os
import shutil
from pathlib import Path

import pytest
from recording import ROOT, perf, shared_folder
from terminal import Terminal
from test_containers import started
from test_python import path_to
from test_record import by_name, ordinary, recorder, until

SOURCE = ROOT / "tests/programs/orchard.js"
LOGGED = "--perf-prof", "--interpreted-frames-native-stack"


@pytest.fixture(params=["node", *filter(None, os.environ.get("TEST_NODES", "").split(":"))])
def node(request):
    if not shutil.which(request.param):
        pytest.skip("node is not installed")
    return request.param


def orchard(*words):
    return [shutil.copy(SOURCE, shared_folder()), *map(str, words)]


def line(mark):
    return next(number for number, text in enumerate(SOURCE.read_text().splitlines(), 1)
                if text.endswith(f" // {mark}"))


def hot_line(tracepane, file, function):
    row = max(tracepane.rows("lines", file, "--function", function), key=lambda row: row["self"])
    return Path(row["file"]).name, row["line"]


def weights(tracepane, file, *args):
    return by_name(tracepane.rows("functions", file, "--limit", 0, *args))


def litter(recorder):
    return [path.name for path in recorder.folder.rglob("*") if path.suffix in (".dump", ".log")]


def test_functions_lines_native_code_and_waits(tracepane, ordinary, node):
    done = ordinary.run("--", node, *orchard("mixed"))
    assert done.stdout == "0\n" and not litter(ordinary)
    tracepane.run("export", ordinary.file, "-o", "shared.sqlite")
    for file in ordinary.file, "shared.sqlite":
        assert path_to(tracepane, file, "weigh")[-4:] == ["mixed", "during", "pick", "weigh"]
        assert hot_line(tracepane, file, "weigh") == ("orchard.js", line("WEIGH"))
        assert hot_line(tracepane, file, "pick") == ("orchard.js", line("PICK"))
        pressing = tracepane.rows("functions", file, "--focus", "press")
        assert not pressing[0]["object"].endswith((".js", "zlib"))
        assert weights(tracepane, file, "--metric", "off-cpu")["rest"]["total"] > 50e6
        own = set(tracepane.functions(file, "--my-code", "--with", "mixed"))
        assert {"pick", "press"} <= own and "Module._compile" not in own
        waiting = tracepane.rows("lines", file, "--metric", "off-cpu", "--function", "rest")
        assert max(waiting, key=lambda row: row["total"])["line"] == line("REST")
    assert "TOTAL events" in perf("report", "-f", "-i", ordinary.file, "--stats")


def test_interpreted_functions_have_their_own_time(tracepane, recorder, node):
    recorder.run("--", node, "--no-opt", "--max-lazy", "--no-sparkplug", *orchard("pick"))
    functions = weights(tracepane, recorder.file, "--focus", "during")
    assert functions["weigh"]["self"] > 0.15 * functions["during"]["total"]
    assert functions["during"]["self"] < 0.1 * functions["during"]["total"]


def test_code_that_takes_the_place_of_other_code_has_its_own_name(tracepane, recorder, node):
    recorder.run("--", node, "--expose-gc", "--no-compilation-cache", *orchard("seasons"))
    functions = weights(tracepane, recorder.file)
    totals = [functions[f"season{i}"]["total"] for i in range(4)]
    assert max(totals) < 3 * min(totals)


def test_children_and_workers_of_a_script_keep_the_users_options(tracepane, recorder, node):
    recorder.how["env"] = {**recorder.how["env"], "NODE_OPTIONS": "--no-deprecation"}
    done = recorder.run("--", "sh", "-c", 'echo "$NODE_OPTIONS"; "$@"', "sh", node, *orchard("family"))
    assert done.stdout.endswith(" --no-deprecation\n") and not litter(recorder)
    assert len(tracepane.rows("threads", recorder.file, "--with", "weigh")) == 2


def test_it_can_be_switched_off(recorder):
    assert recorder.run("--no-runtimes", "--", "sh", "-c", "echo $NODE_OPTIONS").stdout == "\n"


def test_a_dump_that_the_user_asked_for_stays(tracepane, recorder, node):
    recorder.run("--", node, "--perf-prof", *orchard("pick", 0.05))
    assert list(recorder.folder.glob("jit-*.dump"))
    assert "pick" in tracepane.functions(recorder.file)


def test_nothing_is_left_after_the_recorder_is_killed(recorder, node):
    with recorder.start("--", node, *orchard("later")) as child:
        assert child.stdout.readline() == "ready\n"
        child.kill()
        child.wait()
        child.stdin.write("\n")
        child.stdin.flush()
        assert child.stdout.read() == ""
    assert (recorder.folder / "shed").exists()
    until(lambda: not litter(recorder))


def test_nothing_is_printed_in_a_directory_that_is_read_only(ordinary, node):
    done = ordinary.run("--", "sh", "-c", 'cd /; "$@"', "sh", node, "-p", "6 * 7")
    assert done.stdout == "42\n"
    ordinary.how["cwd"] = "/"
    done = ordinary.run("-o", ordinary.file, "--", node, *orchard("pick", 0.05))
    assert done.stdout == "" and "a working directory that it may write to" in done.stderr


@pytest.mark.parametrize("flags", [LOGGED, ["--perf-basic-prof", LOGGED[1]]])
def test_attaching_reads_a_log_up_to_its_last_code(tracepane, recorder, node, flags):
    with started(recorder, node, *flags, *orchard("forever")) as pid:
        recorder.run("-p", pid, "--duration", "300ms")
        stacks = tracepane.text("stacks", "-p", pid)
        with Terminal(tracepane, "top", "-p", pid) as screen:
            screen.wait("live", "pick")
            screen.press("Q").wait("exit 0")
    for path in Path(f"/tmp/perf-{pid}.map"), *recorder.folder.glob("jit-*"):
        path.unlink(missing_ok=True)
    assert "forever" in stacks and "orchard.js" in stacks
    functions = weights(tracepane, recorder.file)
    assert functions["pick"]["total"] > 0.8 * functions["forever"]["total"]


def test_attaching_without_a_log_says_how_to_get_one(recorder, node):
    with started(recorder, node, *orchard("later")) as pid:
        done = recorder.run("-p", pid, "--duration", "50ms")
    assert f"node {' '.join(LOGGED)}" in done.stderr


def number(value):
    digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
    rest = -2 * value + 1 if value < 0 else 2 * value
    text = ""
    while rest >= 32:
        text, rest = text + digits[32 + rest % 32], rest // 32
    return text + digits[rest]


@pytest.mark.parametrize("is_inline", [False, True])
def test_a_source_map_gives_the_names_and_lines_of_the_source(tracepane, recorder, node, is_inline):
    parts = ["/*🍎*/function ", "a", "(){let s=0;", "for(let i=0;i<1e6;i++)s=(s*31+i)%1000003;",
             "return s}", "while(process.cpuUsage().user<2e5)a()"]
    widths = [0] + [len(part.encode("utf-16-le")) // 2 for part in parts]
    steps = [[40, 0], [0, 0, 0], [0, 0], [2, 0], [1, 0], [-30, 0]]
    mappings = ",".join("".join(map(number, [width, 0, *step])) for width, step in zip(widths, steps))
    text = json.dumps({"version": 3, "sourceRoot": "../src", "sources": ["my app.ts"],
                       "names": ["harvest"], "mappings": mappings})
    out = recorder.folder / "out dir"
    out.mkdir()
    url = "a%20b.map"
    if is_inline:
        url = "data:application/json;base64," + base64.b64encode(text.encode()).decode()
    else:
        (out / "a b.map").write_text(text)
    (out / "app.mjs").write_text("".join(parts) + f"\n//# sourceMappingURL={url}\n")
    recorder.run("--", node, out / "app.mjs")
    row = tracepane.rows("lines", recorder.file, "--function", "harvest")
    row = max(row, key=lambda each: each["self"])
    assert (row["file"], row["line"]) == (str(recorder.folder / "src/my app.ts"), 43)


def test_a_package_is_my_code_only_if_no_other_script_ran(tracepane, recorder, node):
    package = recorder.folder / "node_modules"
    package.mkdir()
    tool = shutil.copy(SOURCE, package)
    (recorder.folder / "app.js").write_text("require('orchard')")
    for script, is_own in (tool, True), ("app.js", False):
        recorder.run("--", node, script, "pick", 0.05)
        assert ("during" in tracepane.functions(recorder.file, "--my-code")) == is_own


def test_a_frame_without_a_line_is_not_put_on_its_first(tracepane, recorder, node):
    (recorder.folder / "app.js").write_text(
        "function parse() {\n  JSON.parse('[' + '1,'.repeat(1e6) + '1]');\n}\n"
        "for (let i = 0; i < 10; i++) parse();\n")
    recorder.run("--call-graph", "fp", "--", node, "--no-sparkplug", "app.js")
    rows = tracepane.rows("lines", recorder.file, "--function", "parse")
    assert max(rows, key=lambda row: row["total"])["line"] != 1
