"""The findings on where the time goes, who holds the heap, and what changed."""

import json
import re

import pprof_writer
from binaries import compile_into
from timed_stacks import write_samples
from trace_events import call, complete, event, write_chrome, write_dftracer

MS = 1_000_000


def found(tracepane, kind, *args):
    return [row for row in tracepane.rows("findings", *args) if row["kind"] == kind]


def texts(tracepane, kind, *args):
    return [row["text"] for row in found(tracepane, kind, *args)]


def pprof(tracepane, types, stacks, name="app.pprof"):
    """`stacks` has a value, or one for each type, by "a;b"."""
    path = tracepane.directory / name
    path.write_bytes(pprof_writer.profile(types, [
        (stack.split(";"), values if isinstance(values, list) else [values], {})
        for stack, values in stacks.items()]))
    return path


def folded(tracepane, name, **counts):
    path = tracepane.directory / f"{name}.folded"
    path.write_text("".join(f"main;{stack.replace('__', ';')} {count}\n"
                            for stack, count in counts.items()))
    return path


CPU = [("cpu", "nanoseconds")]
SORTING = {"main.main;main.rank;sort.Slice;sort.partition": 300 * MS,
           "main.main;main.rank;sort.Slice;runtime.memmove": 300 * MS,
           "main.main;main.parse": 400 * MS}


def test_library_time_is_told_at_the_line_that_called_it(tracepane):
    [hot] = found(tracepane, "hot", pprof(tracepane, CPU, SORTING))
    assert hot["text"] == ("main.rank takes 60.0% of the CPU time (600 ms), "
                           "mostly in sort.Slice, called at main.go:10")
    assert (hot["cost"], hot["unit"], hot["share"]) == (600 * MS, "nanoseconds", 0.6)


def test_a_long_package_path_is_left_out(tracepane):
    path = pprof(tracepane, CPU, {"example.org/shop/internal/cart.Total;net/http.Get": MS})
    assert re.match("cart.Total takes .* in net/http.Get,", texts(tracepane, "hot", path)[0])


def test_the_selection_counts(tracepane):
    path = pprof(tracepane, CPU, SORTING)
    assert texts(tracepane, "hot", path, "--exclude", "main.rank") == [
        "main.parse takes 100.0% of the CPU time (400 ms), mostly at main.go:10"]
    assert texts(tracepane, "hot", path, "--focus", "runtime.memmove")[0].startswith("runtime.mem")


def test_an_inlined_template_is_not_the_users(tracepane):
    tracepane.needs("libiberty")
    source = tracepane.directory / "tally.cpp"
    source.write_text("#include <numeric>\n"
                      "extern \"C\" [[gnu::noinline]] int tally(int *a, int *b) {\n"
                      "    return std::inner_product(a, b, b, 0);\n"
                      "}\n"
                      "int main(int n, char **) { return tally(&n, &n + n); }\n")
    binary = compile_into(tracepane.directory / "built", source=source, compiler="g++")
    path = binary.record([binary.at("tally", "mul|madd")])
    assert any("inner_product" in name for name in tracepane.functions(path))
    [text] = texts(tracepane, "hot", path)
    assert re.fullmatch(r"tally takes .* mostly in .*inner_product.*, called at tally.cpp:3", text)


def test_waiting_is_never_hot(tracepane):
    waits = {"worker__pthread_cond_wait": 900, "loop__epoll_wait": 500, "serve__read": 400}
    assert texts(tracepane, "hot", folded(tracepane, "busy", **waits, checksum=60, parse=40)) == [
        "checksum takes 60.0% of the busy samples"]
    assert texts(tracepane, "hot", folded(tracepane, "idle", **waits)) == []
    blocked = pprof(tracepane, [("delay", "nanoseconds")], {"main.f;sync.(*Mutex).Lock": MS})
    assert texts(tracepane, "hot", blocked) == []


def test_cpu_time_in_a_call_that_waits_is_hot_unless_it_is_the_idle_loop(tracepane):
    path = pprof(tracepane, CPU, {"spin;epoll_wait": 90 * MS, "work": 10 * MS,
                                  "start_secondary_[k];do_idle_[k]": 900 * MS})
    assert texts(tracepane, "hot", path)[0].startswith("spin takes 90.0% of the CPU time")


def test_a_flat_profile_is_called_so(tracepane):
    path = folded(tracepane, "flat", **{f"f{i}": 100 + i for i in range(20)})
    assert texts(tracepane, "hot", path)[0].startswith("No function stands out: f19 takes 5.4%")


def test_the_hot_slice_is_one_that_works(tracepane):
    path = write_chrome(tracepane.directory / "app.json", [
        complete("ProfilerStep#1", 0, 9000, tid=2), complete("WaitForJob", 0, 9000, tid=3),
        complete("fetch", 0, 50000, tid=4, tts=1, tdur=10),
        complete("frame", 0, 9000), complete("layout", 1000, 6000, tts=1, tdur=5900)])
    [text] = texts(tracepane, "hot", path)
    assert text.startswith("layout takes") and text.endswith("(6.00 ms of self time)")


HEAP = [("alloc_space", "bytes"), ("inuse_space", "bytes")]


def test_who_holds_the_heap_and_who_allocates(tracepane):
    path = pprof(tracepane, HEAP, {"main.main;main.cache;bytes.Clone": [3 << 20, 3 << 20],
                                   "main.main;main.churn": [9 << 20, 1 << 20]})
    assert texts(tracepane, "heap", path) == [
        "main.cache holds 75.0% of the heap in use (3.00 MiB), "
        "mostly in bytes.Clone, called at main.go:10"]
    assert texts(tracepane, "heap", path, "--metric", "alloc_space")[0].startswith(
        "main.churn allocates 75.0% of all bytes (9.00 MiB)")
    assert texts(tracepane, "hot", path) == []


def test_a_heap_that_nobody_dominates_is_no_finding(tracepane):
    path = pprof(tracepane, HEAP, {f"main.f{i}": [4096, 4096] for i in range(20)})
    assert texts(tracepane, "heap", path) == []
    assert texts(tracepane, "heap", pprof(tracepane, CPU, SORTING)) == []


def test_a_change_is_told_at_the_users_frame(tracepane):
    base = folded(tracepane, "base", copy=100, copy__memcpy=200, same=1000, old=300)
    new = folded(tracepane, "new", copy=100, copy__memcpy=800, same=1020, fresh=200)
    rows = tracepane.rows("findings", new, "--base", base)
    assert [(row["text"], row["cost"]) for row in rows if row["kind"] == "change"] == [
        ("copy grew from 300 to 900 samples (+200.0%), mostly in memcpy", 600),
        ("old no longer takes 300 samples", 300),
        ("fresh is new, with 200 samples", 200)]
    assert texts(tracepane, "change", new, "--base", base, "--normalize")[0].startswith(
        "copy grew from 18.7% to 42.5% of the samples")


def test_a_figure_that_the_tree_would_contradict_is_told_with_the_total(tracepane):
    base = folded(tracepane, "base", find=500, find__copy=300, draw=200)
    assert texts(tracepane, "hot", base) == [
        "find takes 50.0% of the samples; 80.0% with all that it calls"]
    new = folded(tracepane, "new", find=10, draw=200)
    assert texts(tracepane, "change", new, "--base", base)[0] == (
        "find shrank from 500 to 10 samples (-98.0%); from 800 to 10 with all that it calls")


def test_a_busy_thread_is_drawn_full_however_deep_its_stack(tracepane):
    path = write_samples(tracepane.directory / "app.cpuprofile",
                         ["main"] * 500 + ["main;a;b;c;d;e"] * 500)
    assert set(tracepane.report("summary", path)["activity"][0]["cells"][1:-1]) == {"█"}


def test_noise_is_no_change(tracepane):
    base = folded(tracepane, "base", few=10, many=100)
    assert texts(tracepane, "change", folded(tracepane, "new", few=21, many=92),
                 "--base", base) == []
    base = folded(tracepane, "base", steady=100_000, tiny=100)
    assert texts(tracepane, "change", folded(tracepane, "new", steady=105_000, tiny=900),
                 "--base", base) == []


def test_a_slice_that_never_ended_is_not_hot(tracepane):
    path = write_chrome(tracepane.directory / "app.json", [
        event("B", "loop", 0), complete("layout", 1000, 6000), complete("paint", 90000, 2000),
        event("B", "layout", 0, tid=2)])
    assert texts(tracepane, "hot", path) == [
        "layout takes 75.0% of the busy time (6.00 ms of self time)"]


def test_an_asynchronous_slice_is_hot_only_among_its_like(tracepane):
    download = [event(ph, "download", ts, cat="net", id=1) for ph, ts in (("b", 0), ("e", 90000))]
    both = write_chrome(tracepane.directory / "both.json", [*download, complete("draw", 0, 6000)])
    assert texts(tracepane, "hot", both)[0].startswith("draw takes 100.0%")
    alone = write_chrome(tracepane.directory / "alone.json", download)
    assert texts(tracepane, "hot", alone)[0].startswith("download takes 100.0%")


def test_a_profile_of_events_has_a_hot_function(tracepane):
    steps = [("O", 0, 0), ("O", 1, 1), ("C", 1, 9), ("C", 0, 10)]
    path = tracepane.directory / "app.speedscope.json"
    path.write_text(json.dumps({
        "$schema": "https://www.speedscope.app/file-format-schema.json",
        "shared": {"frames": [{"name": "outer"}, {"name": "inner"}]},
        "profiles": [{"type": "evented", "name": "app", "unit": "milliseconds", "startValue": 0,
                      "endValue": 10,
                      "events": [{"type": t, "frame": f, "at": at} for t, f, at in steps]}]}))
    assert texts(tracepane, "hot", path)[0].startswith("inner takes 80.0%")


def test_a_program_that_only_waits_is_called_so(tracepane):
    assert texts(tracepane, "idle", folded(tracepane, "idle", nap__usleep=995, work=5)) == [
        "The threads hardly run: they wait 99.5% of the time, above all in usleep, called by nap"]
    assert texts(tracepane, "idle", folded(tracepane, "busy", nap__usleep=900, work=100)) == []


def test_io_that_is_a_small_part_of_the_run_is_called_so(tracepane):
    def job(length):
        return write_dftracer(tracepane.directory / f"{length}.pfw", [
            call("open", 0, length, fname="/a"), call("close", 999_000, 1000, fname="/a")])
    assert texts(tracepane, "little-io", job(9000)) == [
        "I/O is not what takes the time: its calls add up to 10.0 ms in 1.00 s, "
        "above all open (9.00 ms)"]
    assert texts(tracepane, "little-io", job(900_000)) == []


def test_without_a_hot_slice_the_busiest_process_is_named(tracepane):
    path = tracepane.directory / "machine.txt"
    switches = [(0, "swapper", 0, "encoder", 7), (30, "encoder", 7, "shell", 8),
                (40, "shell", 8, "swapper", 0)]
    path.write_text("# tracer: nop\n" + "".join(
        f"{old}-{tid} ({tid}) [000] d..2 1.{ms:03}000: sched_switch: prev_comm={old} "
        f"prev_pid={tid} prev_prio=120 prev_state=S ==> next_comm={new} next_pid={to} "
        "next_prio=120\n" for ms, old, tid, new, to in switches))
    [busiest] = found(tracepane, "busiest", path)
    assert busiest["text"] == "encoder takes 75.0% of the CPU time (30.0 ms)"
    assert "--pid 7" in busiest["command"]


def test_a_request_is_not_hot(tracepane):
    path = write_chrome(tracepane.directory / "app.json", [
        complete("GET https://example.org/a", 0, 90000, tid=2), complete("draw", 0, 6000)])
    assert texts(tracepane, "hot", path)[0].startswith("draw takes 100.0%")


def test_tasks_that_do_not_say_what_they_ran(tracepane):
    def tasks(inner):
        return write_chrome(tracepane.directory / f"{inner}.json", [
            complete("ThreadControllerImpl::RunTask", 0, 10000, cat="toplevel"),
            complete("layout", 0, inner)])
    assert texts(tracepane, "untraced", tasks(500)) == [
        "ThreadControllerImpl::RunTask takes 95.0% of the busy time (9.50 ms), "
        "and no slice in it says for what"]
    assert texts(tracepane, "untraced", tasks(9000)) == []
