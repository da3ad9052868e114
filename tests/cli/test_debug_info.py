"""Inlined calls, lines and source files, from the DWARF of real compilers."""

import os
import random
import re
import shutil
import time
from collections import Counter, defaultdict

import pytest
from binaries import KILN, PROGRAMS, compile_into, marked_line, tool

PADDING = re.compile("nop|xchg +%ax")


def said(tracepane, *args):
    done = tracepane.run("report", *args)
    return " ".join((done.stdout + done.stderr).split())


def line_weights(tracepane, path, *args):
    return {(row["name"], row["line"]): (row["self"], row["total"])
            for row in tracepane.rows("lines", path, *args)}


def in_glow(kiln):
    return kiln.record([kiln.at("fire", "mul"), kiln.after("main", "<fire")])


GLOW_LINES = {(name, marked_line(name)): (int(name == "glow"), 1)
              for name in ("glow", "stoke", "fire", "main")}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags", [
    "-gdwarf-2", "-gdwarf-4", "-gdwarf-5 -gdwarf64", "-gdwarf-4 -gsplit-dwarf",
    "-gdwarf-5 -gsplit-dwarf", "-gz", "-Wl,--compress-debug-sections=zlib-gnu",
    "-ffunction-sections -Wl,--gc-sections"])
def test_the_inlined_body_and_each_call_site_have_the_weight(tracepane, tmp_path, compiler, flags):
    kiln = compile_into(tmp_path / "build", *flags.split(), compiler=compiler)
    assert line_weights(tracepane, in_glow(kiln)) == GLOW_LINES


def test_folded_inlines_leave_their_weight_at_the_call(tracepane, tmp_path):
    path = in_glow(compile_into(tmp_path / "build"))
    assert line_weights(tracepane, path, "--no-inline") == {
        ("fire", marked_line("fire")): (1, 1), ("main", marked_line("main")): (0, 1)}
    assert [(row["name"], row["inlined"]) for row in tracepane.rows("tree", path)] == [
        ("main", False), ("fire", False), ("stoke", True), ("glow", True)]


def test_link_time_optimisation(tracepane, tmp_path):
    kiln = compile_into(tmp_path / "build", "-flto")
    assert line_weights(tracepane, in_glow(kiln)) == GLOW_LINES


def test_sections_packed_with_zstd(tracepane, tmp_path):
    tracepane.needs("zstd")
    if "zstd" not in tool("objcopy", "--help"):
        pytest.skip("this objcopy cannot write zstd")
    kiln = compile_into(tmp_path / "build")
    tool("objcopy", "--compress-debug-sections=zstd", kiln.path)
    assert line_weights(tracepane, in_glow(kiln)) == GLOW_LINES


def test_the_shared_part_that_dwz_makes(tracepane, tmp_path):
    kiln = compile_into(tmp_path / "build")
    shutil.copy(kiln.path, kiln.path.with_name("twin"))
    tool("dwz", "-m", "shared", "-r", "kiln", "twin", cwd=kiln.path.parent)
    assert line_weights(tracepane, in_glow(kiln)) == GLOW_LINES
    kiln.path.with_name("shared").unlink()
    assert "shared, is missing" in said(tracepane, "source", in_glow(kiln), "--function", "fire")


@pytest.mark.parametrize("instead", ["nothing", "a FIFO", "a FIFO beside a moved binary"])
def test_a_missing_dwo_file_is_named(tracepane, tmp_path, instead):
    kiln = compile_into(tmp_path / "build", "-gsplit-dwarf")
    part = next(kiln.path.parent.glob("*.dwo"))
    part.unlink()
    if "FIFO" in instead:
        os.mkfifo(part)
    if "moved" in instead:
        kiln.path = kiln.path.parent.rename(tmp_path / "moved") / "kiln"
    assert set(tracepane.functions(in_glow(kiln))) == {"main", "fire"}
    assert f"{part.name}, which is missing" in said(tracepane, "functions", in_glow(kiln))


def test_a_binary_without_lines_says_how_to_get_them(tracepane, tmp_path):
    path = in_glow(compile_into(tmp_path / "build", "-g0"))
    assert "kiln: build with -g" in said(tracepane, "source", path, "--function", "fire")


@pytest.fixture(scope="module", params=["g++", "clang++"])
def ledger(request, tmp_path_factory):
    """A C++ program, and a recording with a random weight on each of its own instructions."""
    binary = compile_into(tmp_path_factory.mktemp("ledger") / "build", "-gdwarf-4",
                          source=PROGRAMS / "ledger.cpp", compiler=request.param)
    generator = random.Random(1)
    weights = {address: generator.randrange(1, 10**6) for name, code in binary.code.items()
               if re.match("_Z[^@]*$|main", name) for address, text in code.items()
               if not PADDING.search(text)}
    path = binary.record(*([address] for address in weights), weights=list(weights.values()))
    return binary, weights, path


def test_every_instruction_has_the_lines_that_addr2line_gives(tracepane, ledger):
    binary, weights, path = ledger
    text = tool("addr2line", "-ais", "-e", binary.path, stdin="\n".join(map(hex, weights)))
    own, total = Counter(), Counter()
    for weight, answer in zip(weights.values(), re.split(r"^0x\w+\n", text, flags=re.M)[1:]):
        places = [(file, int(line))
                  for file, line in re.findall(r"^(.*):(\d*)", answer.replace("?", "0"), re.M)]
        own[places[0]] += weight
        total.update(dict.fromkeys(places, weight))
    our_own, our_totals = Counter(), defaultdict(list)
    for row in tracepane.rows("lines", path):
        if row["line"]:
            place = os.path.basename(row["file"]), row["line"]
            our_own[place] += row["self"]
            our_totals[place].append(row["total"])
    assert len(our_totals) > 100
    assert +our_own == {place: weight for place, weight in own.items() if place[1]}
    # A line has one row for each instance of its template, and a stack may hold several of them.
    assert set(our_totals) == {place for place in total if place[1]}
    for place, totals in our_totals.items():
        assert max(totals) <= total[place] <= sum(totals), place


@pytest.mark.parametrize("compiler, flags, packer", [
    ("g++", "-gdwarf-5 -fdebug-types-section", None), ("g++", "-gdwarf-4 -gz", "dwp"),
    ("clang++", "-gdwarf-5 -fdebug-types-section -gz", None), ("clang++", "-gdwarf-5", "llvm-dwp")])
def test_split_dwarf_gives_what_whole_dwarf_does(tracepane, tmp_path, compiler, flags, packer):
    (tmp_path / "first.cpp").write_text("int first(int n) { return n * n; }\n")
    answers = []
    for name, split in (("whole", ""), ("split", "-gsplit-dwarf")):
        binary = compile_into(tmp_path / name, *f"{flags} {split} ../first.cpp".split(),
                              source=PROGRAMS / "ledger.cpp", compiler=compiler)
        if split and packer:
            parts = sorted(binary.path.parent.glob("*.dwo"))
            tool(packer, "-o", binary.path.with_suffix(".dwp"), *parts)
            for part in parts:
                part.unlink()
        path = binary.record(*([address] for code in binary.code.values() for address in code))
        answers.append(line_weights(tracepane, path))
    assert answers[0] == answers[1] and len(answers[0]) > 100


def test_the_gaps_in_an_inlined_function_are_marked(tracepane, ledger):
    tracepane.needs("capstone")
    binary, _, path = ledger
    order = sorted(address for code in binary.code.values() for address in code)
    gaps = 0
    for row in tracepane.rows("functions", path)[:20]:
        text = tracepane.text("report", "disasm", path, "--function", row.get("label", row["name"]))
        expected = None
        for line in text.splitlines():
            if found := re.match(r"(?: *(?:·|[\d.]+ \w+)){2} +(0x\w+)", line):
                position = order.index(int(found[1], 16))
                assert expected in (None, position)
                expected = position + 1
            elif found := re.search(r"(\d+) instructions? of other code", line):
                expected += int(found[1])
                gaps += 1
            elif " in " in line:
                expected = None
    assert gaps


def test_inlined_functions_have_their_scopes(tracepane, ledger):
    tracepane.needs("libiberty")
    names = [row["name"] for row in tracepane.rows("functions", ledger[2])]
    assert [name for name in names if not re.match(r"main|.*[:(]", name)] == []
    assert not [name for name in names if name.startswith("operator()")]
    assert [name for name in names if re.match(r"ledger::reorder.*::operator\(\)", name)]


def test_functions_without_linkage_names_stay_apart(tracepane, tmp_path):
    tracepane.needs("libiberty")
    source = tmp_path / "pair.cpp"
    source.write_text("""volatile int a;
        namespace { struct Oven { int heat() { return a / 7; } }; }
        static int half(int b) { return a / b; } int (*kept)(int) = half; int main() {
            auto one = [] { return a * a; };
            auto two = [] { return a ^ a; };
            return one() + two() + Oven().heat() + half(2);
        }""")
    pair = compile_into(tmp_path / "build", source=source, compiler="g++")
    code = pair.code["main"]
    path = pair.record(*([at] for at in code if not PADDING.search(code[at])))
    assert set(tracepane.functions(path)) == {
        "main", "main::{lambda at line 4}::operator()", "main::{lambda at line 5}::operator()",
        "(anonymous namespace)::Oven::heat", "half(int)"}


# ---- Source files ----


@pytest.fixture
def moved(tmp_path):
    """A recording of kiln, whose source has moved from build/ to elsewhere/."""
    kiln = compile_into(tmp_path / "build")
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "build" / KILN.name).rename(tmp_path / "elsewhere" / KILN.name)
    return in_glow(kiln)


def test_source_map(tracepane, tmp_path, moved):
    command = ["source", moved, "--function", "fire"]
    assert "kiln.c was not found: say where it is with --source-map" in said(tracepane, *command)
    for old, found in (("build", True), ("build/", True), ("bui", False)):
        text = said(tracepane, *command, "--source-map", f"{tmp_path}/{old}=elsewhere")
        assert ("heat = stoke(rounds)" in text) == found


def edit(source, seconds_later):
    source.write_text("/* a new first line */\n" + source.read_text())
    os.utime(source, (time.time() + seconds_later,) * 2)


@pytest.mark.parametrize("compiler, seconds_later", [("gcc", 100), ("clang", -100)])
def test_a_changed_source_is_not_quoted(tracepane, tmp_path, compiler, seconds_later):
    path = in_glow(compile_into(tmp_path / "build", "-gdwarf-5", compiler=compiler))
    assert "value * value" in said(tracepane, "summary", path)
    edit(tmp_path / "build" / KILN.name, seconds_later)
    summary = said(tracepane, "summary", path)
    assert f"kiln.c:{marked_line('glow')} 100.0% (the file has changed)" in summary
    command = ("source", path, "--function", "glow")
    assert "value * value" not in said(tracepane, *command)
    tracepane.run("export", path, "-o", "shared.sqlite")
    assert b"value * value" not in (tmp_path / "shared.sqlite").read_bytes()
    insisted = said(tracepane, *command, "--source-map", f"{tmp_path}={tmp_path}")
    assert "value * value" in insisted and "lines may have moved" in insisted


@pytest.mark.parametrize("padding", [0, 9, 23, 40, 55])
def test_a_checksum_clears_a_source_that_was_only_touched(tracepane, tmp_path, padding):
    source = tmp_path / KILN.name
    source.write_text(KILN.read_text() + "\n" * padding)
    path = in_glow(compile_into(tmp_path / "build", "-gdwarf-5", source=source, compiler="clang"))
    os.utime(tmp_path / "build" / KILN.name, (time.time() + 100,) * 2)
    text = said(tracepane, "source", path, "--function", "glow")
    assert "value * value" in text and "may have moved" not in text


def test_a_source_that_is_newer_than_its_binary(tracepane, tmp_path):
    tracepane.needs("capstone")
    path = in_glow(compile_into(tmp_path / "build"))
    assert "is newer" not in said(tracepane, "source", path, "--function", "fire")
    os.utime(tmp_path / "build" / KILN.name, (time.time() + 100,) * 2)
    for view in ("source", "disasm"):
        assert "kiln.c is newer than kiln" in said(tracepane, view, path, "--function", "fire")
