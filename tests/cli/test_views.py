"""The views of `report`, and the flags that select what they show."""

import json

import pytest
from trace_events import complete, metadata, write_chrome


def script_sample(comm, task, cpu, seconds, period, event, *frames):
    """`perf script` text. Frames are root first, as FUNCTION or FUNCTION@OBJECT."""
    lines = [f"{comm} {task} [{cpu:03}] {seconds:.6f}: {period} {event}:"]
    for frame in reversed(frames):
        name, _, library = frame.partition("@")
        lines.append(f"\t{0x1000 + len(name):x} {name} (/bin/{library or 'app'})")
    return "\n".join(lines) + "\n\n"


@pytest.fixture
def recording(tmp_path):
    path = tmp_path / "app.txt"
    samples = [
        ("app", "1/1", 0, 10.0, 100, "cycles", "main", "parse", "read@libc.so"),
        ("app", "1/1", 0, 10.5, 50, "instructions", "main", "parse", "read@libc.so"),
        ("app", "1/1", 1, 11.0, 200, "cycles", "main", "walk", "walk", "walk"),
        ("app", "1/1", 1, 11.5, 800, "instructions", "main", "walk"),
        ("pool-1", "1/2", 1, 12.0, 400, "cycles", "work", "walk", "visit"),
        ("other", "5/5", 2, 14.0, 800, "cycles", "main", "parse"),
    ]
    path.write_text("".join(script_sample(*sample) for sample in samples))
    return path


def paths(rows):
    """Self and total weight by path."""
    stack, found = [], {}
    for row in rows:
        stack[row["depth"]:] = [row["name"]]
        found[";".join(stack)] = (row["self"], row["total"])
    return found


def test_functions_and_objects(tracepane, recording):
    report = tracepane.report("functions", recording)
    assert (report["view"], report["metric"], report["unit"]) == ("functions", "cycles", "count")
    assert report["total"] == 1500
    assert report["rows"][2] == {
        "name": "walk", "object": "app", "self": 200, "total": 600,
        "self_samples": 1, "total_samples": 2,
    }
    rows = tracepane.rows("objects", recording)
    objects = {row["name"]: (row["self"], row["total"]) for row in rows}
    assert objects == {"app": (1400, 1500), "libc.so": (100, 100)}


def test_threads_and_processes(tracepane, recording):
    threads = tracepane.rows("threads", recording)
    assert [(r["pid"], r["tid"], r["name"], r["samples"], r["total"]) for r in threads] == [
        (5, 5, "other", 1, 800), (1, 2, "pool-1", 1, 400), (1, 1, "app", 2, 300),
    ]
    processes = tracepane.rows("processes", recording)
    assert [(row["pid"], row["total"]) for row in processes] == [(5, 800), (1, 700)]


def test_info(tracepane, recording):
    info = tracepane.report("info", recording)
    assert (info["samples"], info["slices"], info["threads"], info["processes"]) == (4, 0, 3, 2)
    assert (info["start"], info["end"]) == (10 * 10**9, 14 * 10**9)
    totals = {metric["name"]: metric["total"] for metric in info["metrics"]}
    assert totals == {"cycles": 1500, "instructions": 850}
    assert tracepane.report("info", recording, "--event", "instructions")["samples"] == 2


@pytest.mark.parametrize(
    "flags, total",
    [
        ("--time 1s..2s", 200),
        ("--time 1000ms..", 1400),
        ("--time ..1", 100),
        ("--time 40%..100%", 1200),
        ("--time 0s..1s --time 3s..9s", 900),
        ("--time 0s..2s@1 --time 1s..3s@2,5", 700),
        ("--time 0s..3s --time 1s..2s", 700),
        ("--time 20s..30s", 0),
        ("--tid 1,2", 700),
        ("--tid 1 --tid 5", 1100),
        ("--pid 1 --tid 5", 0),
        ("--thread pool-*", 400),
        ("--process other", 800),
        ("--cpu 1-2", 1400),
        ("--cpu 1 --pid 1 --leaf visit", 400),
        ("--filter LIBC", 100),
        ("--with walk", 600),
        ("--leaf walk --leaf visit", 600),
        ("--exclude pa*", 600),
        ("--exclude parse --off", 1500),
        ("--object libc.so", 100),
        ("--stack main;walk", 200),
        ("--stack main;read", 0),
        ("--merge parse --stack main;read", 100),
    ],
)
def test_selection(tracepane, recording, flags, total):
    assert tracepane.report("functions", recording, *flags.split())["total"] == total
    threads = tracepane.rows("threads", recording, *flags.split())
    assert sum(row["total"] for row in threads) == total


def test_transforms(tracepane, recording):
    def tree(*flags):
        return paths(tracepane.rows("tree", recording, *flags))

    assert tree("--focus", "walk", "--collapse-recursion") == {
        "walk": (200, 600), "walk;visit": (400, 400),
    }
    assert tree("--subtree", "work;walk") == {"walk": (0, 400), "walk;visit": (400, 400)}
    assert tree("--tid", 5, "--merge", "parse") == {"main": (800, 800)}
    assert tree("--tid", 2, "--invert") == {
        "visit": (400, 400), "visit;walk": (0, 400), "visit;walk;work": (0, 400),
    }
    assert list(tree("--min-share", "50%")) == ["main", "main;parse"]


def test_each_step_shows_the_share_it_keeps(tracepane, recording):
    flags = "--pid 1 --exclude walk --off --with walk --cpu 0".split()
    rows = tracepane.rows("filters", recording, *flags)
    assert [row["flag"] for row in rows] == ["--pid 1", "--exclude walk", "--with walk", "--cpu 0"]
    assert [row["share"] for row in rows] == pytest.approx([7 / 15, 7 / 15, 6 / 15, 0])
    assert [row["kept"] for row in rows] == pytest.approx([7 / 15, 1, 6 / 7, 0])


def test_callers_of_a_function_and_of_a_fragment(tracepane, recording):
    def relatives(name):
        rows = tracepane.rows("callers", recording, "--function", name)
        return [(row["relation"], row["name"], row["total"]) for row in rows]

    assert relatives("walk") == [
        ("caller", "work", 400), ("caller", "main", 200), ("caller", "walk", 200),
        ("function", "walk", 600), ("callee", "visit", 400), ("callee", "walk", 200),
    ]
    assert relatives("work;walk") == [
        ("function", "work", 400), ("function", "walk", 400), ("callee", "visit", 400),
    ]


def test_metrics_side_by_side(tracepane, recording):
    rows = {row["name"]: row for row in tracepane.rows("functions", recording, "--metric", "all")}
    assert (rows["walk"]["self"], rows["walk"]["self:instructions"]) == (200, 800)
    assert (rows["walk"]["cpi"], rows["read"]["cpi"], rows["visit"]["cpi"]) == (0.25, 2, None)
    flags = ["--metric", "total:instructions", "--metric", "self:cycles"]
    titles, first = tracepane.text("report", "functions", recording, *flags).splitlines()[2:4]
    assert titles.split()[:6] == ["Total", "instructions", "%", "Self", "cycles", "CPI"]
    assert "main" in first


def test_the_summary_fits_a_screen_and_says_what_is_lacking(tracepane, recording):
    lines = tracepane.text("report", "summary", recording, "--width", 80, "--ascii").splitlines()
    assert len(lines) <= 24 and max(map(len, lines)) <= 80
    text = "\n".join(lines)
    for part in "pool-1 2", "main > parse", "instructions", "only 4 samples":
        assert part in text
    assert "nothing is selected" in tracepane.text("report", "summary", recording, "--tid", 9)

    recording.write_text(script_sample("app", "1/1", 0, 1, 1, "cycles", "main") * 200)
    notes = tracepane.report("summary", recording)["notes"]
    assert len(notes) == 1 and "record with -g" in notes[0]


@pytest.fixture
def slices(tmp_path):
    return write_chrome(tmp_path / "trace.json", [
        metadata("thread_name", name="main"),
        complete("frame 1", 0, 100), complete("draw", 20, 30, args={"layer": "top"}),
        complete("frame 2", 200, 100), complete("draw", 210, 10, args={"layer": "back"}),
        complete("load", 0, 400, tid=2),
    ])


def test_slices_go_through_the_same_views(tracepane, slices):
    def micros(*flags):
        found = tracepane.functions(slices, *flags)
        return {name: (own // 1000, total // 1000) for name, (own, total) in found.items()}

    assert micros() == {"load": (400, 400), "frame": (160, 200), "draw": (40, 40)}
    clipped = micros("--time", "40us..215us", "--thread", "main")
    assert clipped == {"frame": (60, 75), "draw": (15, 15)}
    assert micros("--during", "frame 2") == {"frame": (90, 100), "draw": (10, 10)}
    assert micros("--during", "frame") == micros("--thread", "main")
    assert micros("--during-arg", "layer=top") == {"frame": (0, 30), "draw": (30, 30)}


@pytest.fixture
def scripts(tmp_path):
    """A raw Gecko profile whose event loop falls behind."""
    source = tmp_path / "page.js"
    source.write_text("// page\nfunction tick() {\n\tlayout();\n\tsum += 1;\n}\n")
    frames = [[0, None, 0], [1, 3, 1], [2, None, 2], [1, 4, 1], [3, None, None]]
    thread = {
        "name": "GeckoMain", "pid": 1, "tid": 1,
        "stringTable": ["run", f"tick ({source}:2)", "Reflow", "memcpy (in libc.so)"],
        "frameTable": {"schema": {"location": 0, "line": 1, "category": 2}, "data": frames},
        "stackTable": {
            "schema": {"prefix": 0, "frame": 1},
            "data": [[None, 0], [0, 1], [1, 2], [0, 3], [2, 4]],
        },
        "samples": {
            "schema": {"stack": 0, "time": 1, "responsiveness": 2},
            "data": [[3, 0, 0], [2, 1, 10], [2, 2, 60], [4, 6, 90]],
        },
    }
    categories = [{"name": name} for name in ("Other", "JavaScript", "Layout")]
    meta = {"version": 27, "interval": 1, "startTime": 0, "categories": categories}
    path = tmp_path / "profile.json"
    path.write_text(json.dumps({"meta": meta, "libs": [], "threads": [thread], "processes": []}))
    return path


def counts(rows, key="name"):
    return {row[key]: (row["self_samples"], row["total_samples"]) for row in rows}


def test_javascript_only_gives_native_time_to_the_calling_line(tracepane, scripts):
    assert counts(tracepane.rows("functions", scripts, "--js-only")) == {"tick": (4, 4)}
    assert counts(tracepane.rows("lines", scripts, "--js-only"), "line") == {3: (3, 3), 4: (1, 1)}


def test_source_and_line_filter(tracepane, scripts):
    rows = tracepane.rows("source", scripts, "--function", "tick")
    assert counts(rows, "text") == {
        "function tick() {": (0, 0), "\tlayout();": (0, 3), "\tsum += 1;": (1, 1), "}": (0, 0),
    }
    assert tracepane.report("functions", scripts, "--line", "page.js:3")["samples"] == 3
    assert tracepane.report("functions", scripts, "--line", "age.js:3")["samples"] == 0
    assert tracepane.report("functions", scripts, "--source-file", "*.js")["samples"] == 4
    summary = tracepane.text("report", "summary", scripts, "--js-only")
    assert "page.js:3  75.0%  layout();" in summary


def test_categories_are_inherited(tracepane, scripts):
    rows = tracepane.rows("categories", scripts)
    assert counts(rows) == {"Layout": (3, 3), "JavaScript": (1, 4), "Other": (0, 4)}
    assert tracepane.report("functions", scripts, "--category", "Layout")["samples"] == 3


def test_lag_and_real_interval_follow_the_selection(tracepane, scripts):
    def milliseconds(*flags):
        info = tracepane.report("info", scripts, *flags)
        keys = "mean_lag", "max_lag", "real_interval", "real_interval_spread"
        return [info[key] / 1e6 for key in keys]

    assert milliseconds() == [40, 90, 2, 2]
    assert milliseconds("--jank") == [75, 90, 4, 0]


def test_deep_and_wide_profiles(tracepane, tmp_path):
    path = tmp_path / "extreme.folded"
    deep = ";".join(f"f{i % 7}" for i in range(20000))
    path.write_text(f"{deep} 100000\n" + "".join(f"wide;g{i} 1\n" for i in range(50000)))
    assert tracepane.functions(path, "--limit", 1) == {"f0": (100000, 100000)}
    assert "f0" in tracepane.text("report", "summary", path)
    assert max(map(len, tracepane.text("report", "tree", path, "--invert").splitlines())) <= 100
    assert len(tracepane.rows("callers", path, "--function", "wide")) == 50001


def test_any_number_of_jobs_gives_the_same_bytes(tracepane, recording, slices, scripts):
    for path in recording, slices, scripts:
        for view in "summary", "tree", "lines":
            command = ["report", view, path, "--no-cache", "--time", "10%..90%", "--jobs"]
            assert tracepane.text(*command, 1) == tracepane.text(*command, 5)


def test_a_heaviest_path_that_frays_out_ends_before_the_noise(tracepane, tmp_path):
    stacks = [f"main;compile;pass{i};step;leaf 1\n" for i in range(300)]
    (tmp_path / "flat").write_text("".join(stacks))
    path = tracepane.report("summary", "flat")["path"]
    assert [row["name"] for row in path] == ["main", "compile"]
