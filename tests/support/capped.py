"""Runs the program under caps on its resources."""

from __future__ import annotations

import functools
import resource
import subprocess
from pathlib import Path
from typing import Any

MIB = 1 << 20


@functools.cache
def is_sanitized(program: Path) -> bool:
    """Such a build reserves terabytes of addresses, and brings its own allocator."""
    image = program.read_bytes()
    return b"__asan_init" in image or b"__tsan_init" in image


def run_capped(
    tracepane: Any, *args: object, memory: int = 1024 * MIB, file_size: int = 256 * MIB,
    **env: object,
) -> subprocess.CompletedProcess[str]:
    """The cap on time counts CPU seconds, which a busy machine does not stretch."""
    sanitized = is_sanitized(tracepane.program)
    caps = {resource.RLIMIT_CPU: 100 if sanitized else 10, resource.RLIMIT_FSIZE: file_size}
    if not sanitized:
        caps[resource.RLIMIT_AS] = memory

    def apply() -> None:
        for kind, cap in caps.items():
            resource.setrlimit(kind, (cap, cap))

    return subprocess.run(
        [tracepane.program, *map(str, args), "--jobs", "2"], cwd=tracepane.directory,
        env={**tracepane.env, **{name: str(value) for name, value in env.items()}},
        stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace",
        preexec_fn=apply, timeout=600,
    )
