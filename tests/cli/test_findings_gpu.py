"""What keeps a GPU from computing."""

import pytest
from gpu_trace import Rank, training

ALARMS = {"gpu-idle", "communication", "straggler", "tiny-kernels", "blocking-copies",
          "transfers", "gpu-queued"}


def alarms(tracepane, *args):
    return {row["kind"]: row for row in tracepane.rows("findings", *args) if row["kind"] in ALARMS}


def test_a_busy_device_gets_its_hot_operator_and_no_alarm(tracepane, tmp_path):
    path = training(reducing=5000, hidden=True).write(tmp_path)
    first = tracepane.rows("findings", path)[0]
    assert first["kind"] == "hot" and first["text"].startswith("ConvolutionBackward0 launches")
    assert "--metric gpu" in first["command"]
    assert not alarms(tracepane, path)


def test_a_device_that_waits_for_the_host_names_the_code(tracepane, tmp_path):
    path = training(loading=60000).write(tmp_path)
    first = tracepane.rows("findings", path)[0]
    assert first["kind"] == "gpu-idle" and first["text"].endswith("in load_batch")
    assert not alarms(tracepane, path, "--time", "61ms..80ms")


def test_a_synchronisation_is_blamed_for_the_lead_that_it_cost(tracepane, tmp_path):
    job = Rank()
    for number in range(4):
        job.step(number, loading=15000)
        with job.inside("aten::item", "cpu_op"):
            job.synchronise()
    found = alarms(tracepane, job.write(tmp_path))["gpu-idle"]
    assert found["text"].endswith("after synchronising in aten::item")
    assert not alarms(tracepane, training(loading=15000).write(tmp_path))


def test_communication_that_nothing_hides(tracepane, tmp_path):
    found = alarms(tracepane, training(reducing=9000).write(tmp_path))
    assert list(found) == ["communication"] and found["communication"]["cost"] == 36000000
    assert found["communication"]["text"].endswith("most in ncclKernel_AllReduce")


def test_waiting_for_a_rank_is_no_fault_of_communication(tracepane, tmp_path):
    for rank in range(4):
        late = rank == 2
        training(rank, loading=50000 * late, reducing=200 if late else 30000).write(tmp_path / "j")
    found = alarms(tracepane, tmp_path / "j")
    assert set(found) == {"straggler", "gpu-idle"}
    assert found["straggler"]["text"].startswith("rank 2 comes late")
    assert found["gpu-idle"]["text"].startswith("GPU 2 of rank 2 is idle")


@pytest.mark.parametrize("backlog", [0, 50000])
def test_tiny_kernels_matter_only_if_the_device_waits_for_them(tracepane, tmp_path, backlog):
    job = Rank()
    job.operator("aten::mm", "gemm", backlog + 20)
    for _ in range(500):
        job.operator("aten::add", "add_kernel", 2, host=10)
    found = alarms(tracepane, job.write(tmp_path)).get("tiny-kernels")
    assert not found if backlog else found["text"].startswith("500 of 501 kernels take under 10 us")


@pytest.mark.parametrize("blocking", [True, False])
def test_copies_that_the_host_waits_for(tracepane, tmp_path, blocking):
    job = Rank()
    for number in range(4):
        job.upload(8000, blocking)
        job.step(number)
    found = alarms(tracepane, job.write(tmp_path))
    assert list(found) == ["blocking-copies"] * blocking
    assert not blocking or found["blocking-copies"]["text"].endswith("most in aten::to")


def test_a_device_that_mostly_receives_data(tracepane, tmp_path):
    job = Rank()
    for number in range(4):
        job.upload(50000, blocking=False)
        job.step(number)
    found = alarms(tracepane, job.write(tmp_path))
    assert list(found) == ["transfers"] and found["transfers"]["cost"] == 200000000


def test_a_device_that_is_merely_touched_is_not_starved(tracepane, tmp_path):
    job = Rank()
    for number in range(4):
        job.step(number)
        job.call("cudaLaunchKernel")
        job.now += 19000
        job.device = 1
        job.on_device("ping", job.now - 18990, 1)
        job.device = 0
    for _ in range(20):
        job.operator("aten::mm", "gemm", 1000)
    assert not alarms(tracepane, job.write(tmp_path))


def test_work_that_starts_long_after_its_launch_is_not_the_hosts_fault(tracepane, tmp_path):
    job = Rank()
    for _ in range(4):
        job.operator("aten::mm", "gemm", 1000)
        job.free[7] += 3000
    assert list(alarms(tracepane, job.write(tmp_path))) == ["gpu-queued"]


def test_of_like_ranks_the_worst_is_named_beside_its_peer(tracepane, tmp_path):
    for rank, reducing in enumerate([9000, 10000]):
        training(rank, reducing=reducing).write(tmp_path / "j")
    text = alarms(tracepane, tmp_path / "j")["communication"]["text"]
    assert "hides 40.0 ms" in text and "of rank 1 (its peer: 36.0 ms)" in text


@pytest.mark.parametrize("copying, waits", [(99990, True), (30000, False), (200000, False)])
def test_a_slow_launch_that_ends_with_a_copy_waits_for_it(tracepane, tmp_path, copying, waits):
    job = Rank()
    for number in range(100):
        if number == 50:
            job.upload(copying, blocking=False)
        with job.inside("aten::einsum", "cpu_op"):
            job.call("cudaLaunchKernelExC", 100000 if number == 50 else 200)
    path = job.write(tmp_path)
    found, = (row for row in tracepane.rows("findings", path) if row["kind"] == "outliers")
    verdict = tracepane.report("why", path, "--slice", "aten::einsum")["verdict"]
    assert ("waiting for Memcpy HtoD" in found["text"]) == ("Memcpy HtoD" in verdict) == waits
