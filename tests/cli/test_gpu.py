"""Devices, `report gpu`, the metric gpu, and why across the device."""

import random

import pytest
from gpu_trace import NCCL_STREAM, PID, Rank, training
from trace_events import complete, event, write_chrome

MEASURES = "span", "idle", "compute", "communication", "memory", "exposed_communication"


def measures(row):
    return [row[key] // 1000 for key in MEASURES]


def idle_of(tracepane, path):
    return {(row["cause"], row["name"]): row["total"] // 1000
            for row in tracepane.report("gpu", path)["idle"]}


@pytest.mark.parametrize("seed", range(3))
def test_times_are_unions_as_brute_force_finds_them(tracepane, tmp_path, seed):
    chance, job = random.Random(seed), Rank()
    kinds = {"gemm": "kernel", "rcclKernel": "kernel", "Memset": "gpu_memset"}
    covered = {name: set() for name in kinds}
    for stream in range(4):
        end = 0
        for _ in range(30):
            name, start = chance.choice(list(kinds)), end + chance.randrange(60)
            end = start + chance.randrange(20)
            job.on_device(name, start, end - start, kinds[name], stream)
            covered[name] |= set(range(start, end))
    job.on_device("gemm", 0, 0)
    job.on_device("gemm", 3000, 0)
    for flags, window in ((), range(3000)), (("--time", "200us..700us"), range(200, 700)):
        compute, talk, memory = (covered[name] & set(window) for name in kinds)
        report = tracepane.report("gpu", job.write(tmp_path), *flags)
        assert measures(report["rows"][0]) == [
            len(window), len(window) - len(compute | talk | memory), len(compute), len(talk),
            len(memory), len(talk - compute)]
        assert sum(row["total"] for row in report["causes"]) == report["rows"][0]["idle"]


def test_annotations_and_waits_are_no_work(tracepane, tmp_path):
    job = Rank()
    with job.inside("forward"):
        job.operator("aten::mm", "gemm", 10, host=20)
    job.on_device("forward", 0, 500, "gpu_user_annotation")
    job.on_device("Stream Sync", 25, 400, "cuda_sync")
    path = job.write(tmp_path)
    assert measures(tracepane.rows("gpu", path)[0]) == [10, 0, 10, 0, 0, 0]
    functions = tracepane.functions(path)
    assert functions["forward"][1] == 29000 and "Stream Sync" not in functions
    assert tracepane.functions(path, "--thread", "stream*") == {"gemm": (10000, 10000)}


def test_a_device_is_a_track_above_its_streams(tracepane, tmp_path):
    path = training(3, reducing=10).write(tmp_path)
    assert tracepane.sql(path, "select d.name, d.type, s.type, count(*) from track s join track d "
                               "on d.id = s.parent_id") == [["GPU 3", "device", "stream", 2]]
    assert tracepane.sql(path, "select name from process where pid = 3") == [["GPU 3"]]
    assert tracepane.sql(path, "select device, rank, pid from selection_device") == [[3, 3, PID]]


def test_a_category_alone_makes_no_device(tracepane, tmp_path):
    path = write_chrome(tmp_path / "t.json", [complete("syscall", 0, 5, cat="kernel")])
    assert "no work on a GPU" in tracepane.error("report", "gpu", path)


def test_the_metric_puts_work_under_its_launch(tracepane, tmp_path):
    job = training(steps=2)
    job.calls += 1
    job.on_device("orphan", 90000, 7)
    path = job.write(tmp_path)
    functions = tracepane.functions(path, "--metric", "gpu")
    assert functions["conv_forward"] == (12000000, 12000000)
    assert functions["aten::conv2d"] == functions["forward"] == (0, 12000000)
    assert functions["ProfilerStep"] == (0, 14000000)
    assert functions["ConvolutionBackward0"] == (0, 26000000)
    assert functions["orphan"] == (7000, 7000)
    assert tracepane.report("functions", path)["metric"] == "slices"
    chosen = tracepane.report("functions", path, "--metric", "gpu", "--during", "optimizer")
    assert chosen["total"] == 2000000


def test_python_lines_have_the_work_that_they_launched(tracepane, tmp_path):
    job = Rank()
    with job.inside("model.py(12): forward", "python_function"):
        job.operator("aten::mm", "gemm", 30)
    rows = tracepane.rows("lines", job.write(tmp_path), "--metric", "gpu")
    assert [(row["file"], row["total"]) for row in rows if row["line"] == 12] == [
        ("model.py", 30000)]


def test_ranks_reuse_the_numbers_of_calls_and_devices(tracepane, tmp_path):
    for rank, name in enumerate(["aten::mm", "aten::add"]):
        job = Rank(rank)
        job.operator(name, "kernel", 10 + rank)
        job.write(tmp_path / "job")
    report = tracepane.report("gpu", tmp_path / "job")
    assert [row["name"] for row in report["rows"]] == ["GPU 0 of rank 0", "GPU 0 of rank 1"]
    assert {row["name"]: row["total"] for row in report["operators"]} == {
        "aten::mm": 10000, "aten::add": 11000}
    assert [row["rank"] for row in tracepane.rows("gpu", tmp_path / "job", "--rank", 1)] == [1]


def test_work_without_a_flow_has_a_launch_but_no_row_in_sql(tracepane, tmp_path):
    job = Rank()
    job.call("cudaGraphLaunch")
    job.on_device("first", 10, 5)
    job.on_device("second", 20, 5, stream=NCCL_STREAM)
    job.events += [event("s", "ac2g", 0, id=1, pid=PID, tid=PID),
                   event("f", "ac2g", 10, id=1, pid=0, tid=7, bp="e")]
    path = job.write(tmp_path)
    assert tracepane.functions(path, "--metric", "gpu")["cudaGraphLaunch"] == (0, 10000)
    assert tracepane.sql(path, "select count(*) from sample") == [[0]]
    assert tracepane.sql(path, "select a.name, b.name from flow join slice a on "
                         "a.id = slice_out join slice b on b.id = slice_in order by 2") == [
        ["cudaGraphLaunch", "first"]]


def test_runs_are_compared_by_device_time(tracepane, tmp_path):
    before, after = (training(steps=n).write(tmp_path / str(n)) for n in (1, 2))
    rows = tracepane.rows("functions", after, "--base", before, "--metric", "gpu")
    assert {row["name"]: row["total_change"] for row in rows}["aten::conv2d"] == 6000000


@pytest.mark.parametrize("name", ["job.sqlite", "job.json"])
def test_an_export_gives_the_same_answers(tracepane, tmp_path, name):
    for rank in range(2):
        training(rank * 8, loading=30000 * rank, reducing=500).write(tmp_path / "job")
    tracepane.run("export", tmp_path / "job", "-o", name)
    ours, theirs = (tracepane.report("gpu", path) for path in (tmp_path / "job", name))
    for key in "rows", "steps":
        assert [measures(row) for row in ours[key]] == [measures(row) for row in theirs[key]]
    assert [ours[key] for key in ("idle", "operators")] == [
        theirs[key] for key in ("idle", "operators")]
    assert tracepane.functions(name, "--metric", "gpu") == tracepane.functions(
        tmp_path / "job", "--metric", "gpu")
    assert tracepane.report("functions", name)["metric"] == "slices"
    assert tracepane.sql(name, "select count(*) from track where name = 'GPU 0'") == [[2]]


def test_an_old_share_file_has_devices_too(tracepane):
    """Version 1 has the kernel as the child of a repeated range and of a wait."""
    path = tracepane.data / "share-v1-gpu.sqlite.gz"
    assert measures(tracepane.rows("gpu", path)[0]) == [10, 0, 10, 0, 0, 0]
    assert tracepane.functions(path, "--thread", "stream*") == {"gemm": (10000, 10000)}
    assert tracepane.functions(path, "--metric", "gpu")["forward"] == (0, 10000)


def test_a_step_lasts_until_its_work_is_done(tracepane, tmp_path):
    steps = tracepane.report("gpu", training().write(tmp_path))["steps"]
    assert [row["step"] for row in steps] == [f"ProfilerStep#{n}" for n in range(1, 5)]
    assert [measures(row)[:3] for row in steps[1:]] == [[20000, 0, 20000]] * 3
    why = tracepane.report("why", tmp_path / "rank-0.json", "--slice", "ProfilerStep#3")
    assert (why["ts"], why["dur"]) == (steps[2]["ts"], steps[2]["span"])


def test_idle_time_is_put_down_to_its_cause(tracepane, tmp_path):
    job = Rank()
    job.operator("aten::mm", "gemm", 300)
    with job.inside("aten::item", "cpu_op"):
        job.synchronise()
    with job.inside("train.py(9): log", "python_function"):
        with job.inside("torch/nn/module.py(3): helper", "python_function"):
            job.now += 1000
    job.upload(50)
    job.now += 40
    job.operator("aten::mm", "gemm", 10)
    job.calls += 1
    job.on_device("orphan", job.free[7] + 70, 1)
    idle = idle_of(tracepane, job.write(tmp_path))
    assert idle.pop(("late launch", "aten::to")) == 6
    assert idle == {
        ("synchronisation", "aten::item"): 305, ("late launch", "train.py(9): log"): 705,
        ("blocking copy", "aten::to"): 52, ("queued", None): 4, ("unknown", None): 70}


def test_many_ranks_give_the_median_and_the_outliers(tracepane, tmp_path):
    for rank in range(20):
        training(rank, steps=2, loading=50000 * (rank == 13)).write(tmp_path / "job")
    report = tracepane.report("gpu", tmp_path / "job")
    assert len(report["rows"]) == 20 and len(report["steps"]) == 40
    assert [row["name"] for row in report["outliers"]] == ["median", "GPU 5 of rank 13"]
    assert [row["rank"] for row in report["step_outliers"]] == [None, 13, None, 13]
    text = tracepane.text("report", "gpu", tmp_path / "job")
    assert "rank 13" in text and "rank 12" not in text


def test_why_crosses_to_the_streams_and_the_autograd_thread(tracepane, tmp_path):
    job = Rank()
    with job.inside("ProfilerStep#1"), job.inside("backward"):
        job.tid += 1
        job.operator("MmBackward0", "gemm", 300, host=1000)
        job.tid -= 1
    report = tracepane.report("why", job.write(tmp_path), "--slice", "ProfilerStep#1")
    lines = {row["text"]: (row["depth"], row["dur"] // 1000) for row in report["rows"]}
    assert report["dur"] == 1310000
    assert lines["GPU 0 idle"] == (0, 1010) and lines["GPU 0 computing"] == (0, 300)
    assert lines["with the host in backward, on pt_autograd_0 101"] == (1, 1007)
    assert lines["in MmBackward0"] == (2, 1006)
    assert lines["on stream 7"] == (1, 300) and lines["in gemm"] == (2, 300)


def test_why_tells_the_work_of_an_operator_from_what_was_queued(tracepane, tmp_path):
    job = Rank()
    job.operator("aten::mm", "gemm", 900)
    job.operator("aten::relu", "clamp", 100)
    with job.inside("aten::view", "cpu_op"):
        job.now += 5
    path = job.write(tmp_path)
    rows = tracepane.rows("why", path, "--slice", "aten::relu")
    assert [(row["text"], row["dur"]) for row in rows if not row["depth"]][:2] == [
        ("GPU 0 busy with other work", 900000), ("GPU 0 computing", 100000)]
    assert "GPU" not in tracepane.report("why", path, "--slice", "aten::view")["verdict"]


def test_a_step_counts_only_for_its_selected_time(tracepane, tmp_path):
    report = tracepane.report("gpu", training().write(tmp_path), "--time", "10ms..50ms")
    assert [step["selected"] for step in report["steps"]] == ["part", None, "part"]
    assert sum(step["span"] for step in report["steps"]) == report["rows"][0]["span"]


def test_the_shares_of_the_heading_make_a_whole(tracepane, tmp_path):
    job = Rank()
    job.upload(9000)
    job.operator("aten::mm", "gemm", 1000)
    report = tracepane.report("gpu", job.write(tmp_path))
    shares = [report[f"{key}_share"] for key in ("compute", "copying", "idle", "exposed")]
    assert shares == pytest.approx([0.1, 0.9, 0, 0], abs=0.01)


def test_kernels_and_operators_have_telling_names(tracepane, tmp_path):
    job = Rank()
    for size in 32, 128:
        job.operator("aten::norm", f"void dnn::norm<float, dnn::pair, {size}>({'int, ' * 40})", 9)
    with job.inside("c10d::allreduce_", "cpu_op"), job.inside("record_param_comms", "cpu_op"):
        job.all_reduce(500)
    path = job.write(tmp_path)
    text = tracepane.run("report", "gpu", path, "--width", "80").stdout
    assert "norm<...32>" in text and "norm<...128>" in text
    assert tracepane.report("gpu", path)["operators"][0]["name"] == "c10d::allreduce_"


def test_why_tells_what_launched_a_kernel_and_how_much_of_it_is_exposed(tracepane, tmp_path):
    job = Rank()
    job.all_reduce(1000, hidden=True)
    job.on_device("fill", job.free[NCCL_STREAM] - 400, 400)
    job.operator("aten::mm", "gemm", 0)
    path = job.write(tmp_path)
    cause = tracepane.report("why", path, "--slice", "ncclKernel*")["cause"]
    assert cause.startswith("launched by nccl:all_reduce, ")
    assert cause.endswith("no computation hides 600 us of it")
    text = tracepane.text("report", "why", path, "--slice", "gemm")
    assert "launched by aten::mm" in text and "hides" not in text and "scheduling" not in text
