"""The Source screen on a real binary: its instructions, and a source file that has moved."""

import os
import time

import pytest
from binaries import KILN, compile_into, tool
from terminal import Terminal


def loop_end(kiln):
    """The address of the jump that closes fire's loop, and that of its target."""
    jumps = ((address, int(text.split()[1], 16))
             for address, text in kiln.code["fire"].items() if text.startswith("j"))
    return next((address, target) for address, target in jumps if target < address)


def record(kiln):
    """main spends 60 in its call of fire, at two instructions, and 10 in its indirect call."""
    direct, indirect = kiln.after("main", "<fire"), kiln.after("main", r"call +\*")
    return kiln.record([kiln.at("fire", "imul"), direct], [loop_end(kiln)[0], direct],
                       [kiln.at("cool"), indirect], weights=[40, 20, 10])


@pytest.fixture
def kiln(tmp_path):
    if os.uname().machine != "x86_64":
        pytest.skip("the test names instructions of x86-64")
    return compile_into(tmp_path / "build")


@pytest.mark.parametrize("has_lines", [True, False])
def test_hot_instructions_and_following_calls_and_jumps(tracepane, kiln, has_lines):
    tracepane.needs("capstone")
    if not has_lines:
        tool("strip", "--strip-debug", kiln.path)
    with Terminal(tracepane, record(kiln), "--no-inline") as screen:
        screen.wait("Call tree", "fire")
        screen.press("A").wait_cursor("imull")
        screen.wait("heat = stoke(rounds)" if has_lines else "no source lines")
        jump, target = (f"{address:#x}  " for address in loop_end(kiln))
        screen.press("]").wait_cursor(jump.strip())
        screen.press("Enter").wait_cursor(target)
        screen.press("q").wait_cursor(jump.strip())
        screen.press("[").wait_cursor("imull")

        screen.press("1").wait("Call tree")
        screen.press("g").wait_cursor("main")
        screen.press("A").wait_cursor("<fire>")
        screen.press("Enter").wait_cursor("imull")
        screen.press("q").wait_cursor("<fire>")
        screen.press("]").wait_cursor("*%rax")
        screen.press("Enter").wait("Disassembly kiln cool")
        screen.press("q").wait_cursor("*%rax")


def test_beside_interleaved_and_off(tracepane, kiln):
    tracepane.needs("capstone")
    with Terminal(tracepane, record(kiln), size=(160, 48)) as screen:
        screen.wait("value * value")
        screen.press("A").wait("Source kiln.c glow", "Disassembly kiln glow", "in fire")
        screen.press("A").wait("kiln.c:12 return value * value")
        screen.wait_gone("─ Source")
        screen.press("A").wait("Source kiln.c glow")
        screen.wait_gone("Disassembly")


def test_a_stripped_binary_still_has_instructions(tracepane, kiln):
    tracepane.needs("capstone")
    tool("strip", kiln.path)
    with Terminal(tracepane, record(kiln)) as screen:
        screen.wait("Call tree", "[kiln]")
        screen.press("A").wait("Disassembly kiln [kiln]", "no source lines", "imull")
        screen.press("G").wait_cursor("retq")


@pytest.mark.parametrize("fate", ["cut", "rewritten", "cut, with a copy"])
def test_a_binary_that_changes_under_the_browser(tracepane, tmp_path, kiln, fate):
    tracepane.needs("capstone")
    other = compile_into(tmp_path / "other", "-O0").path.read_bytes()
    path, original = record(kiln), kiln.path.read_bytes()
    with Terminal(tracepane, path, "--no-inline", size=(160, 48)) as screen:
        screen.wait("Call tree", "fire")
        if "copy" in fate:
            kept = tmp_path / f".xdg/cache/tracepane/binary-{kiln.build_id.hex()}.tpcache"
            kept.parent.mkdir(parents=True, exist_ok=True)
            kept.write_bytes(original)
        kiln.path.write_bytes(other if fate == "rewritten" else original[:100])
        screen.press("A").wait({"cut": "kiln is damaged", "rewritten": "kiln was rebuilt",
                                "cut, with a copy": "imull"}[fate])


def test_a_dwo_file_that_is_emptied_under_the_browser(tracepane, tmp_path):
    tracepane.needs("capstone")
    kiln = compile_into(tmp_path / "build", "-gsplit-dwarf")
    with Terminal(tracepane, kiln.record([kiln.at("fire", "mul")]), size=(160, 48)) as screen:
        screen.wait("Call tree", "glow")
        next(kiln.path.parent.glob("*.dwo")).write_bytes(b"")
        screen.press("g").wait_cursor("fire")
        screen.press("A").wait("mul")


def test_a_cache_entry_that_is_emptied_under_the_browser(tracepane, tmp_path, kiln):
    path = record(kiln)
    tracepane.run("index", path)
    with Terminal(tracepane, path) as screen:
        screen.wait("Call tree", "glow")
        entry, = (tmp_path / ".xdg/cache/tracepane").glob("*")
        entry.write_bytes(b"")
        screen.press("6").wait("value * value")


def test_locating_a_source_file_that_has_moved(tracepane, tmp_path, kiln):
    (tmp_path / "elsewhere").mkdir()
    moved = (tmp_path / "build" / KILN.name).rename(tmp_path / "elsewhere" / KILN.name)
    os.utime(moved, (time.time() + 100,) * 2)
    with Terminal(tracepane, record(kiln), size=(160, 48)) as screen:
        screen.wait("Call tree", "glow")
        screen.press("6").wait("was not found", "locates it")
        screen.press("@").wait("is now at")
        screen.type("nowhere").press("Enter").wait("nowhere is not a file or directory")
        screen.press("@").wait("is now at")
        screen.type("elsewhere").press("Enter").wait("value * value", "kiln.c is newer than kiln")
