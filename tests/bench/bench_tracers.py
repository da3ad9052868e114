"""Reading what trace-cmd and strace write."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path

from harness import Bench, benchmark, expect, require, versus
from trace_dat import TraceDat, busy_cpu

CPUS = 4


def time_by_trace_cmd(report: bytes) -> int:
    """How long threads ran: the times at which they left a CPU, less those at which they came."""
    switches = re.finditer(rb"(\d+)\.(\d{9}): sched_switch: +prev_comm=(\w)", report)
    return sum(int(each[1] + each[2]) * (-1 if each[3] == b"s" else 1) for each in switches)


def trace_dat(bench: Bench, runs: int) -> dict[str, Path]:
    plain = bench.made(f"sched-{runs}.dat", lambda out: out.write_bytes(
        TraceDat().version_6([busy_cpu(cpu, runs) for cpu in range(CPUS)])))
    packed = bench.made(f"sched-{runs}-zstd.dat", lambda out: bench.lap(
        "trace-cmd", "convert", "--file-version", 7, "--compression", "zstd", "-i", plain,
        "-o", out))
    return {"version 6": plain, "version 7, zstd": packed}


@benchmark("tracedat")
def tracedat(bench: Bench) -> Iterator[str]:
    """Loading a trace.dat of two sizes, beside trace-cmd report."""
    require("trace-cmd")
    for runs in 100_000, 400_000:
        for kind, path in trace_dat(bench, runs).items():
            ours = bench.best(bench.tracepane, "query", path, "--no-cache", "--format", "json",
                              "SELECT sum(dur) FROM sched WHERE utid != 0")
            theirs = bench.lap("sh", "-c", 'trace-cmd report -i "$0" > /dev/null', path)
            expect("CPU time", json.loads(ours.output)["rows"], [[700 * runs * CPUS]])
            yield f"{3 * runs * CPUS:,} events, {kind}: {versus(ours, 'trace-cmd report', theirs)}"
    for path in trace_dat(bench, 1000).values():
        report = bench.lap("trace-cmd", "report", "-N", "-t", "-i", path).output
        expect("trace-cmd's CPU time", time_by_trace_cmd(report), 700 * 1000 * CPUS)


@benchmark("strace")
def strace(bench: Bench) -> Iterator[str]:
    """Loading strace's log of two sizes."""
    require("strace")
    for blocks in 50_000, 200_000:
        path = bench.made(f"dd-{blocks}.strace", lambda out: bench.lap(
            "strace", "-f", "-T", "-tt", "-y", "-o", out, "dd", "if=/dev/zero", "of=/dev/null",
            "bs=512", f"count={blocks}"))
        lap = bench.best(bench.tracepane, "query", path, "--no-cache", "--format", "json",
                         "SELECT count(*) FROM slice WHERE name = 'write'"
                         " AND extract_arg(arg_set_id, 'args.fname') = '/dev/null'")
        expect("writes", json.loads(lap.output)["rows"], [[blocks]])
        yield f"{2 * blocks:,} calls, {path.stat().st_size >> 20} MiB: {lap}"
