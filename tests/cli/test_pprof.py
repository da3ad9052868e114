"""pprof profiles."""

import gzip

import pprof_writer


def test_the_last_type_is_the_default_unless_one_is_declared(tracepane, tmp_path):
    assert tracepane.report("functions", tracepane.data / "heap.pprof")["unit"] == "bytes"
    (tmp_path / "p").write_bytes(gzip.compress(pprof_writer.heap(default="alloc_objects")))
    assert tracepane.functions("p")["main"] == (0, 6)


def test_inlined_lines_are_frames_until_folded(tracepane):
    path = tracepane.data / "heap.pprof"
    assert tracepane.functions(path)["grow"] == (3072, 3072)
    assert tracepane.functions(path, "--no-inline")["load"] == (3072, 3072)


def test_labels_can_be_selected_as_threads(tracepane):
    functions = tracepane.functions(tracepane.data / "heap.pprof", "--thread", "tenant=b")
    assert functions == {"main": (0, 100), "serve": (100, 100)}


def test_times_become_nanoseconds_and_may_be_negative(tracepane, tmp_path):
    samples = [(["a"], [5], {}), (["b"], [2**64 - 2], {})]
    (tmp_path / "p").write_bytes(pprof_writer.profile([("wall", "microseconds")], samples))
    assert tracepane.functions("p") == {"a": (5000, 5000), "b": (-2000, -2000)}


def test_a_cut_off_profile_says_so(tracepane, tmp_path):
    whole = pprof_writer.heap()
    (tmp_path / "late").write_bytes(whole[:-3])
    assert any("cut off" in message for message in tracepane.warnings("late"))
    (tmp_path / "early").write_bytes(whole[:60])
    assert "cut off" in tracepane.error("report", "info", "early")


def test_the_period_and_comments_are_settings(tracepane, tmp_path):
    more = pprof_writer.encode({11: {1: 1, 2: 2}, 12: 10, 13: 1})
    profile = pprof_writer.profile([("cpu", "ticks")], [(["a"], [5], {})])
    (tmp_path / "p").write_bytes(profile + more)
    settings = {row["key"]: row["value"] for row in tracepane.report("info", "p")["settings"]}
    assert (settings["period"], settings["comment"]) == ("10 ticks of cpu", "cpu")


def test_a_default_type_without_data_gives_way(tracepane, tmp_path):
    types = [("cpu", "nanoseconds"), ("wall", "nanoseconds"), ("lock", "nanoseconds")]
    for default in "", "lock":
        (tmp_path / "p").write_bytes(pprof_writer.profile(types, [(["a"], [3, 4, 0], {})], default))
        assert tracepane.report("functions", "p")["metric"] == "wall"


def test_joined_profiles_are_refused(tracepane, tmp_path):
    other = pprof_writer.profile([("cpu", "ticks")], [(["a"], [5], {})])
    for second in pprof_writer.heap(), other:
        (tmp_path / "p").write_bytes(gzip.compress(pprof_writer.heap()) + gzip.compress(second))
        assert "joined" in tracepane.error("report", "info", "p")


def test_start_lines_tell_only_anonymous_functions_apart(tracepane, tmp_path):
    encode = pprof_writer.encode
    parts = [encode({1: encode({1: 1, 2: 2})})]
    for number, name in enumerate([3, 3, 4, 4], 1):
        parts.append(encode({2: encode({1: number, 2: number})}))
        parts.append(encode({4: encode({1: number, 4: encode({1: number, 2: 10 * number})})}))
        parts.append(encode({5: encode({1: number, 2: name, 4: 5, 5: 10 * number})}))
    parts.append(encode({6: ["", "events", "count", "apply", "(anonymous)", "app.src"]}))
    (tmp_path / "p").write_bytes(b"".join(parts))
    rows = sorted((row["name"], row["self"]) for row in tracepane.rows("functions", "p"))
    assert rows == [("(anonymous)", 3), ("(anonymous)", 4), ("apply", 3)]
