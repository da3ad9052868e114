"""A simulated training job, written as PyTorch's profiler would. Times are microseconds.

Run as a script, it writes tests/data/train-step.json.gz.
"""

from __future__ import annotations

import gzip
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from trace_events import Event, complete, metadata, write_chrome

PID, AUTOGRAD = 100, 101
STREAM, NCCL_STREAM = 7, 20
CALL, LATENCY = 5, 2
UPLOAD = "Memcpy HtoD (Pageable -> Device)"


class Rank:
    """A host and its device. Work starts once it is launched and its stream is free."""

    def __init__(self, rank: int = 0, device: int = 0) -> None:
        self.rank, self.device = rank, device
        self.now, self.tid, self.calls = 0, PID, 0
        self.free = {STREAM: 0, NCCL_STREAM: 0}
        self.events: list[Event] = [
            metadata("process_name", PID, name="python"),
            metadata("process_name", device, name="python"),
            metadata("thread_name", PID, AUTOGRAD, name="pt_autograd_0"),
            *(metadata("thread_name", device, stream, name=f"stream {stream} ")
              for stream in self.free)]

    @contextmanager
    def inside(self, name: str, category: str = "user_annotation") -> Iterator[None]:
        event = complete(name, self.now, 0, cat=category, pid=PID, tid=self.tid)
        self.events.append(event)
        self.now += 1
        yield
        self.now += 1
        event["dur"] = self.now - event["ts"]

    def call(self, name: str, dur: int = CALL) -> None:
        self.calls += 1
        self.events.append(complete(name, self.now, dur, cat="cuda_runtime", pid=PID, tid=self.tid,
                                    args={"correlation": self.calls}))
        self.now += dur

    def on_device(self, name: str, ts: int, dur: int, category: str = "kernel",
                  stream: int = STREAM) -> None:
        """Belongs to the latest call."""
        self.events.append(complete(
            name, ts, dur, cat=category, pid=self.device, tid=stream,
            args={"device": self.device, "stream": stream, "correlation": self.calls}))

    def launch(self, name: str, dur: int, category: str = "kernel", stream: int = STREAM) -> None:
        self.call("cudaLaunchKernel" if category == "kernel" else "cudaMemcpyAsync")
        start = max(self.now + LATENCY, self.free[stream], self.free[STREAM])
        self.on_device(name, start, dur, category, stream)
        self.free[stream] = start + dur

    def operator(self, name: str, kernel: str, dur: int, host: int = 0) -> None:
        with self.inside(name, "cpu_op"):
            self.now += host
            self.launch(kernel, dur)

    def synchronise(self) -> None:
        self.call("cudaStreamSynchronize", max(self.free[STREAM] - self.now, 0) + CALL)

    def upload(self, dur: int, blocking: bool = True) -> None:
        with self.inside("aten::to", "cpu_op"):
            self.launch(UPLOAD, dur, "gpu_memcpy")
            if blocking:
                self.synchronise()

    def all_reduce(self, dur: int, hidden: bool = False) -> None:
        with self.inside("nccl:all_reduce"):
            self.launch("ncclKernel_AllReduce(ncclWork*)", dur, stream=NCCL_STREAM)
        if not hidden:
            self.free[STREAM] = self.free[NCCL_STREAM]

    def step(self, number: int, loading: int = 0, reducing: int = 0, hidden: bool = False) -> None:
        """The device computes for 20 ms of it."""
        with self.inside(f"ProfilerStep#{number}"):
            with self.inside("load_batch"):
                self.now += loading
            with self.inside("forward"):
                for _ in range(4):
                    self.operator("aten::conv2d", "conv_forward", 1500, host=100)
            with self.inside("backward"):
                self.tid = AUTOGRAD
                for layer in range(4):
                    self.operator("ConvolutionBackward0", "conv_backward", 3250, host=100)
                    if reducing and layer == 0:
                        self.all_reduce(reducing, hidden)
                self.tid = PID
            with self.inside("optimizer"):
                self.operator("aten::add_", "add_kernel", 1000, host=100)

    def write(self, directory: Path) -> Path:
        directory.mkdir(exist_ok=True)
        return write_chrome(directory / f"rank-{self.rank}.json", self.events,
                            distributedInfo={"rank": self.rank})


def training(rank: int = 0, steps: int = 4, loading: int = 0, reducing: int = 0,
             hidden: bool = False) -> Rank:
    job = Rank(rank, rank % 8)
    for number in range(1, steps + 1):
        job.step(number, loading, reducing, hidden)
    return job


if __name__ == "__main__":
    document = {"traceEvents": training(loading=60000, reducing=4000).events}
    (Path(__file__).parents[1] / "data/train-step.json.gz").write_bytes(
        gzip.compress(json.dumps(document).encode(), mtime=0))
