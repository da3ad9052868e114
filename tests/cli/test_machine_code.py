"""Unwinding and disassembly for each architecture, whatever the host, on programs in assembler."""

from dataclasses import dataclass, replace

import pytest
from binaries import PID, Binary, tool
from perf_data import IP, PERIOD, REGS, STACK, TID, TIME, Event, PerfData, UserState

STACK_POINTER = 0x7F000000
FRAME_SIZE = 32
WHOLE = ["_start", "outer", "leaf"]


@dataclass
class Machine:
    name: str  # as perf records it
    prefix: str
    word_size: int
    numbers: dict[str, int]  # perf's, for the registers
    return_column: int
    call: str
    prologue: str  # makes a frame of FRAME_SIZE with the return address in its last word
    loop: str
    preamble: str = ""
    as_flags: tuple[str, ...] = ()
    ld_flags: tuple[str, ...] = ()


ARM = {"pc": 15, "sp": 13, "lr": 14}, 14, "bl", "push {r4, lr}; sub sp, #24", "subs r0, #1; bne 1b"
MACHINES = {
    "x86-64": Machine("x86_64", "x86_64-linux-gnu-", 8, {"pc": 8, "sp": 7}, 16, "call",
                      "sub $24, %rsp", "dec %eax; jne 1b"),
    "x86 on x86-64": Machine("x86_64", "x86_64-linux-gnu-", 4, {"pc": 8, "sp": 7}, 8, "call",
                             "sub $28, %esp", "dec %eax; jne 1b", "", ("--32",), ("-melf_i386",)),
    "AArch64": Machine("aarch64", "aarch64-linux-gnu-", 8, {"pc": 32, "sp": 31, "lr": 30}, 30, "bl",
                       "sub sp, sp, 32; str x30, [sp, 24]", "subs x0, x0, 1; b.ne 1b"),
    "ARM": Machine("armv7l", "arm-linux-gnueabihf-", 4, *ARM, ".syntax unified; .arm"),
    "Thumb": Machine("armv7l", "arm-linux-gnueabihf-", 4, *ARM, ".syntax unified; .thumb"),
    "Thumb on AArch64": Machine("aarch64", "arm-linux-gnueabihf-", 4, ARM[0] | {"pc": 32}, *ARM[1:],
                                ".syntax unified; .thumb"),
}


def function(name, body):
    return f""".globl {name}; .type {name}, %function
               {name}: .cfi_startproc; {body}; .cfi_endproc; .size {name}, . - {name}\n"""


def assemble(folder, machine, section=".debug_frame", rules=""):
    """_start calls outer, which calls leaf. `rules` overrides outer's call frame information."""
    source = f".cfi_sections {section}; {machine.preamble}\n" + function(
        "_start", f".cfi_undefined {machine.return_column}; {machine.call} outer; nop"
    ) + function(
        "outer", f"""{machine.prologue}; .cfi_def_cfa_offset {FRAME_SIZE}
                     .cfi_offset {machine.return_column}, -{machine.word_size}; {rules}
                     {machine.call} leaf; nop"""
    ) + function("leaf", f"1: {machine.loop}; nop")
    tool(f"{machine.prefix}as", *machine.as_flags, "-o", "code.o", cwd=folder, stdin=source)
    tool(f"{machine.prefix}ld", *machine.ld_flags, "--build-id", "code.o", "-o", "code", cwd=folder)
    return Binary(folder / "code", machine.prefix)


def record(machine, program, outer_returns_to=None, kept=None):
    """One sample in leaf, with `kept` bytes of its stack."""
    def word(address):
        return (address | ("thumb" in machine.preamble)).to_bytes(machine.word_size, "little")

    into_outer = word(program.after("outer", "<leaf>"))
    memory = b"" if "lr" in machine.numbers else into_outer
    memory += bytes(FRAME_SIZE - machine.word_size)
    memory += word(outer_returns_to or program.after("_start", "<outer>"))
    values = {"pc": program.at("leaf"), "sp": STACK_POINTER,
              "lr": int.from_bytes(into_outer, "little")}
    registers = [values[name] for name in sorted(machine.numbers, key=machine.numbers.get)]
    data = PerfData([Event(fields=IP | TID | TIME | PERIOD | REGS | STACK,
                           registers=sum(1 << number for number in machine.numbers.values()))])
    data.features[6] = data.string(machine.name)
    program.map_into(data)
    data.sample(1, PID, [values["pc"]], 1,
                user=UserState(machine.word_size, registers, memory.ljust(64, b"\0")[:kept]))
    path = program.path.with_suffix(".data")
    path.write_bytes(data.file())
    return path


def stack(tracepane, path):
    return [row["name"] for row in tracepane.rows("tree", path)]


@pytest.fixture(params=MACHINES)
def machine(request):
    return MACHINES[request.param]


def test_a_whole_stack(tracepane, tmp_path, machine):
    path = record(machine, assemble(tmp_path, machine))
    assert stack(tracepane, path) == WHOLE and not tracepane.warnings(path)


@pytest.mark.parametrize("name", ["x86-64", "AArch64"])
def test_eh_frame_serves_as_well(tracepane, tmp_path, name):
    path = record(MACHINES[name], assemble(tmp_path, MACHINES[name], ".eh_frame"))
    assert stack(tracepane, path) == WHOLE


@pytest.mark.parametrize("place", ["kept", "perf's cache", "home"])
def test_cached_stacks_follow_the_binary(tracepane, tmp_path, place):
    tracepane.env["PERF_BUILDID_DIR"] = str(tmp_path / "ids")
    machine = MACHINES["x86-64"]
    program = assemble(tmp_path, machine)
    path, digits = record(machine, program), program.build_id.hex()
    found = {"kept": tmp_path / f".xdg/cache/tracepane/binary-{digits}.tpcache",
             "perf's cache": tmp_path / "ids/.build-id" / digits[:2] / digits[2:] / "elf",
             "home": program.path}[place]
    away = program.path.rename(tmp_path / "away")
    tracepane.run("index", path)
    assert stack(tracepane, path)[0] == "[incomplete stack]"
    found.parent.mkdir(parents=True, exist_ok=True)
    away.rename(found)
    assert stack(tracepane, path) == WHOLE
    tracepane.run("index", path)
    found.write_bytes(b"")
    assert stack(tracepane, path)[0] == "[incomplete stack]"


@pytest.mark.parametrize("fault, names, cause", [
    ({"kept": 16}, ["outer", "leaf"], "too little of them was copied"),
    ({"outer_returns_to": 0x100}, ["outer", "leaf"], "memory that holds no code")])
def test_an_unfinished_stack_is_marked_and_counted(
        tracepane, tmp_path, machine, fault, names, cause):
    path = record(machine, assemble(tmp_path, machine), **fault)
    assert stack(tracepane, path) == ["[incomplete stack]", *names]
    assert [count for text, count in tracepane.warnings(path).items() if cause in text] == [1]


def test_rules_that_lead_in_a_circle_end(tracepane, tmp_path, machine):
    rules = f".cfi_def_cfa_offset 0; .cfi_same_value {machine.return_column}"
    path = record(machine, assemble(tmp_path, machine, rules=rules))
    assert stack(tracepane, path) == ["[incomplete stack]", "outer", "leaf"]


def test_arms_own_tables_are_named_as_the_cause(tracepane, tmp_path):
    tables = ".syntax unified; .arm; .fnstart; nop; .cantunwind; .fnend"
    machine = replace(MACHINES["ARM"], preamble=tables)
    program = assemble(tmp_path, machine)
    tool(f"{machine.prefix}objcopy", "--strip-debug", "--set-start=0", program.path)
    path = record(machine, program)
    assert stack(tracepane, path) == ["[incomplete stack]", "leaf"]
    assert ".ARM.exidx is not read" in " ".join(tracepane.warnings(path))


def test_instructions_with_weights_and_targets(tracepane, tmp_path, machine):
    tracepane.needs("capstone")
    program = assemble(tmp_path, machine)
    path = record(machine, program)
    outer, leaf = (tracepane.rows("disasm", path, "--function", name) for name in ("outer", "leaf"))
    assert [int(row["address"], 16) for row in outer] == list(program.code["outer"])
    call, = (row for row in outer if row["total"])
    assert call["text"].startswith(machine.call) and call["text"].endswith("<leaf>")
    assert [row["self"] for row in leaf] == [1, 0, 0]
    assert "▸" in tracepane.text("report", "disasm", path, "--function", "leaf")


@pytest.mark.parametrize("name, code", [
    ("x86-64", "serialize; rdpkru; movdiri %rax, 8(%rbx); gf2p8affineqb $0xC3, %xmm1, %xmm2; "
               "hreset $0xE8; tilezero %tmm1; vaddph 0x1234(%rax), %zmm1, %zmm2; incsspq %rax"),
    ("x86 on x86-64", "serialize; vpternlogd $0xC3, 4(%eax), %ymm1, %ymm7; movdiri %eax, 8(%ebx)"),
    ("Thumb", ".arch armv8.4-a; .fpu neon-fp-armv8; .arch_extension dotprod; vsdot.s8 d0, d1, d2"),
    ("AArch64", ".arch armv8.5-a+sve; ptrue p0.b; ldaddal x0, x1, [x2]")])
def test_what_follows_a_recent_instruction_is_read_from_its_end(tracepane, tmp_path, name, code):
    tracepane.needs("capstone")
    machine = replace(MACHINES[name], loop=f"{code}; {MACHINES[name].loop}")
    program = assemble(tmp_path, machine)
    rows = tracepane.rows("disasm", record(machine, program), "--function", "leaf")
    assert [int(row["address"], 16) for row in rows] == list(program.code["leaf"])
