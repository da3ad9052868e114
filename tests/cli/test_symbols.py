"""Names for addresses: where symbols are found, and what is said when they are not."""

import ctypes.util
import os
import threading
import time
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import unquote

import pytest
from binaries import PID, Binary, compile_into, jitdump, marked_line, section_span, tool
from perf_data import PerfData

WHOLE = {"glow": (1, 1), "stoke": (0, 1), "fire": (0, 1), "cool": (1, 1), "main": (0, 2)}
WITHOUT_INLINES = {"fire": (1, 1), "cool": (1, 1), "main": (0, 2)}
NAMELESS = {"[kiln]": (2, 2)}


@pytest.fixture(autouse=True)
def own_home(tracepane, tmp_path):
    tracepane.env["HOME"] = str(tmp_path / "home")
    tracepane.env.pop("PERF_BUILDID_DIR", None)


def record(kiln):
    return kiln.record([kiln.at("fire", "mul"), kiln.after("main", "<fire")],
                       [kiln.at("cool"), kiln.after("main", r"call +\*|blr")])


@pytest.fixture
def kiln(tmp_path):
    return compile_into(tmp_path / "build")


def split(kiln, debug_file, *options):
    debug_file.parent.mkdir(parents=True, exist_ok=True)
    tool("objcopy", "--only-keep-debug", *options, kiln.path, debug_file)
    tool("strip", kiln.path)


def problem(tracepane, path, *args):
    """The text of `report info`, which lists the objects that lack symbols."""
    return " ".join(tracepane.text("report", "info", path, *args).split())


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags", ["-fPIE -pie", "-fno-pie -no-pie", "-fPIC -shared"])
def test_kinds_of_binary(tracepane, tmp_path, compiler, flags):
    path = record(compile_into(tmp_path / "build", *flags.split(), compiler=compiler))
    assert tracepane.functions(path) == WHOLE
    assert tracepane.functions(path, "--no-inline") == WITHOUT_INLINES


@pytest.mark.parametrize("flags", ["-Wl,-z,lazy", "-Wl,-z,now", "-fcf-protection -Wl,-z,ibtplt"])
def test_plt_stubs(tracepane, tmp_path, flags):
    kiln = compile_into(tmp_path / "build", *flags.split())
    stubs = [name for name in kiln.code if name.endswith("@plt")]
    path = kiln.record(*([kiln.at(name, "jmp")] for name in stubs))
    assert "strtoul@plt" in stubs and set(tracepane.functions(path)) == set(stubs)


def test_a_stripped_library_names_what_it_exports_and_nothing_else(tracepane, tmp_path):
    kiln = compile_into(tmp_path / "build", "-fPIC", "-shared")
    tool("strip", kiln.path)
    path = record(kiln)
    assert tracepane.functions(path) == {
        "fire": (1, 1), f"[kiln] (at {kiln.at('cool'):#x})": (1, 1), "main": (0, 2)}
    assert "kiln is stripped: install its debug package" in problem(tracepane, path)


@pytest.mark.parametrize("build_id", ["sha1", "none"])
@pytest.mark.parametrize("place", ["kiln.debug", ".debug/kiln.debug"])
def test_a_debug_link(tracepane, tmp_path, place, build_id):
    kiln = compile_into(tmp_path / "build", f"-Wl,--build-id={build_id}")
    debug_file = kiln.path.parent / place
    split(kiln, debug_file, "--compress-debug-sections")
    tool("objcopy", f"--add-gnu-debuglink={debug_file}", kiln.path)
    path = record(kiln)
    assert tracepane.functions(path) == WHOLE

    other = compile_into(tmp_path / "other", "-O1", f"-Wl,--build-id={build_id}")
    split(other, debug_file)
    assert all(name.startswith("[kiln]") for name in tracepane.functions(path))


@pytest.mark.parametrize("entry", ["", "elf", "debug"])
def test_the_build_id_cache_of_perf(tracepane, tmp_path, kiln, entry):
    digits = kiln.build_id.hex()
    split(kiln, tmp_path / "home/.debug/.build-id" / digits[:2] / digits[2:] / entry)
    kiln.path.unlink()
    assert tracepane.functions(record(kiln)) == WHOLE


def test_symfs_goes_by_build_id_whatever_the_name(tracepane, tmp_path, kiln):
    (tmp_path / "tree/a/b").mkdir(parents=True)
    kiln.path.rename(tmp_path / "tree/a/b/unstripped")
    compile_into(tmp_path / "tree", "-O1")
    path = record(kiln)
    assert tracepane.functions(path) == NAMELESS
    assert tracepane.functions(path, "-u", "tree") == WHOLE


def test_symfs_goes_by_path_without_a_build_id(tracepane, tmp_path):
    kiln = compile_into(tmp_path / "build", "-Wl,--build-id=none")
    copy = tmp_path / "root" / kiln.path.relative_to("/")
    copy.parent.mkdir(parents=True)
    kiln.path.rename(copy)
    assert tracepane.functions(record(kiln), "--symfs", "root") == WHOLE


def test_symfs_looks_inside_apks(tracepane, tmp_path, kiln):
    (tmp_path / "tree").mkdir()
    with zipfile.ZipFile(tmp_path / "tree/base.apk", "w") as archive:
        archive.write(kiln.path, "lib/x86_64/libkiln.so")
    kiln.path.unlink()
    assert tracepane.functions(record(kiln), "-u", "tree") == WHOLE


def test_mini_debug_info(tracepane, tmp_path, kiln):
    tracepane.needs("lzma")
    split(kiln, tmp_path / "mini")
    tool("objcopy", "--strip-debug", tmp_path / "mini")
    tool("xz", tmp_path / "mini")
    tool("objcopy", f"--add-section=.gnu_debugdata={tmp_path}/mini.xz", kiln.path)
    assert tracepane.functions(record(kiln)) == WITHOUT_INLINES


def test_a_missing_object_is_listed_with_its_weight_and_the_places_tried(tracepane, tmp_path, kiln):
    kiln.path.unlink()
    (tmp_path / "tree").mkdir()
    text = problem(tracepane, record(kiln), "-u", "tree")
    assert "kiln was not found" in text and "2 ns 2 ns kiln" in text
    assert f"tried {kiln.path}: No such file" in text and "tree: no file has its build id" in text


def test_a_rebuilt_binary_is_refused(tracepane, tmp_path, kiln):
    path = record(kiln)
    assert tracepane.functions(path) == WHOLE
    compile_into(tmp_path / "build", "-O1")
    assert tracepane.functions(path) == NAMELESS
    assert f"not {kiln.build_id.hex()}" in problem(tracepane, path)
    done = tracepane.run("report", "functions", path)
    assert "kiln was rebuilt after this recording" in done.stdout + done.stderr


def test_without_a_build_id_the_time_tells_a_rebuilt_binary(tracepane, tmp_path):
    kiln = compile_into(tmp_path / "build", "-Wl,--build-id=none")
    path = record(kiln)
    os.utime(kiln.path, (time.time() + 100,) * 2)
    assert tracepane.functions(path) == NAMELESS
    assert "modified after the recording" in problem(tracepane, path)


@pytest.mark.parametrize("kept", [0, 40, 5000])
def test_a_cut_off_binary_is_named(tracepane, kiln, kept):
    os.truncate(kiln.path, kept)
    path = record(kiln)
    assert tracepane.functions(path) == NAMELESS
    assert "kiln is damaged" in problem(tracepane, path)


@pytest.mark.parametrize("section", [".debug_info", ".debug_abbrev", ".debug_line"])
def test_damaged_debug_information_costs_the_lines_and_says_so(tracepane, kiln, section):
    offset, size = section_span(kiln.path, section)
    with kiln.path.open("r+b") as file:
        file.seek(offset)
        file.write(b"\xf7" * size)
    path = record(kiln)
    assert tracepane.functions(path, "--no-inline") == WITHOUT_INLINES
    done = tracepane.run("report", "source", path, "--function", "cool")
    assert "damaged" in done.stdout + done.stderr


@pytest.fixture
def server(tracepane):
    """A debuginfod server on loopback: its `files` are by URL path, and `asked` lists requests."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.asked.append(unquote(self.path))
            content = self.server.files.get(unquote(self.path), b"")
            self.send_response(200 if content else 404)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    if not ctypes.util.find_library("debuginfod"):
        pytest.skip("libdebuginfod is not installed")
    os.makedirs(tracepane.env["XDG_CACHE_HOME"])
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.asked = {}, []
        tracepane.env.update(DEBUGINFOD_URLS=f"http://127.0.0.1:{server.server_port}", no_proxy="*")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_debuginfod_gives_binary_debug_file_and_source(tracepane, tmp_path, kiln, server):
    tracepane.needs("capstone")
    split(kiln, tmp_path / "kiln.debug")
    source = kiln.path.with_suffix(".c")
    for name, file in (("executable", kiln.path), ("debuginfo", tmp_path / "kiln.debug"),
                       (f"source{source}", source)):
        server.files[f"/buildid/{kiln.build_id.hex()}/{name}"] = file.read_bytes()
        file.unlink()
    path = record(kiln)
    assert tracepane.functions(path) == WHOLE
    text = tracepane.text("report", "disasm", path, "--function", "fire")
    assert "imul" in text and "return value * value" in text
    assert sorted(server.asked) == sorted(server.files)


def test_debuginfod_is_asked_only_for_what_is_lacking_and_is_not_believed(
        tracepane, tmp_path, kiln, server):
    path = record(kiln)
    assert tracepane.functions(path) == WHOLE and not server.asked
    other = compile_into(tmp_path / "other", "-O1")
    server.files[f"/buildid/{kiln.build_id.hex()}/executable"] = other.path.read_bytes()
    kiln.path.unlink()
    assert tracepane.functions(path) == NAMELESS
    assert f"executable: its build id is {other.build_id.hex()}" in problem(tracepane, path)


# ---- The kernel ----

KERNEL = 0xFFFFFFFF9A000000
LIST = """\
ffffffff81000000 T _text
ffffffff81000100 T copy_page
ffffffff81000200 t clear_page
ffffffff81000300 D some_data
ffffffffc0001000 t snd_open\t[snd_pcm]
"""


def kernel_recording(tmp_path):
    data = PerfData()
    data.mmap(0, -1, KERNEL, 0x1000000, "[kernel.kallsyms]_text", KERNEL)
    data.mmap(0, -1, 0xFFFFFFFFC0001000, 0x1000, "/lib/modules/6.1/snd-pcm.ko.xz")
    data.sample(1, PID, [], 1, kernel=[KERNEL + 0x110, KERNEL + 0x210, 0xFFFFFFFFC0001010])
    (tmp_path / "kernel.data").write_bytes(data.file())
    return tmp_path / "kernel.data"


def test_kallsyms_of_another_boot(tracepane, tmp_path):
    (tmp_path / "list").write_text(LIST)
    assert tracepane.functions(kernel_recording(tmp_path), "--kallsyms", "list") == {
        "copy_page": (1, 1), "clear_page": (0, 1), "snd_open": (0, 1)}


def test_another_machines_kernel_is_not_named_by_ours(tracepane, tmp_path):
    path = kernel_recording(tmp_path)
    assert tracepane.functions(path)["[kernel]"] == (1, 1)
    assert "--kallsyms" in problem(tracepane, path)
    (tmp_path / "list").write_text("0000000000000000 T _text\n0000000000000000 T copy_page\n")
    assert "kptr_restrict" in problem(tracepane, path, "--kallsyms", "list")


def test_vmlinux_gives_the_kernel_lines(tracepane, tmp_path):
    kiln = compile_into(tmp_path / "tree", "-no-pie", "-Wl,--defsym=_text=main")
    slide = KERNEL - kiln.at("_text" if "_text" in kiln.code else "main")
    data = PerfData()
    data.mmap(0, -1, KERNEL, 0x1000000, "[kernel.kallsyms]_text", KERNEL)
    name = b"[kernel.kallsyms]".ljust(64, b"\0")
    data.features[2] = data.framed(0, data.pack("i", -1) + kiln.build_id + bytes(4) + name, 1)
    data.sample(1, PID, [], 1, kernel=[slide + kiln.at("fire", "mul")])
    (tmp_path / "kernel.data").write_bytes(data.file())
    rows = tracepane.rows("lines", "kernel.data", "-u", "tree")
    assert (rows[0]["name"], rows[0]["line"]) == ("glow", marked_line("glow"))


# ---- Generated code ----


def jit_recording(tmp_path, dump=None):
    data = PerfData()
    data.mmap(0, PID, 0x7000, 0x1000, "//anon")
    if dump:
        data.mmap(0, PID, 0x9000, 0x1000, str(dump))
    for index, address in enumerate([0x7000, 0x7003, 0x7003, 0x7800]):
        data.sample(index + 1, PID, [address], 1)
    (tmp_path / "jit.data").write_bytes(data.file())
    return tmp_path / "jit.data"


def test_a_perf_map_in_which_the_latest_entry_counts(tracepane, tmp_path):
    (tmp_path / f"perf-{PID}.map").write_text("7000 10 old\nnonsense\n7000 10 JS:*tick a.js:1\n")
    assert tracepane.functions(jit_recording(tmp_path), "-u", tmp_path) == {
        "JS:*tick a.js:1": (3, 3), "[JIT]": (1, 1)}


def test_a_jitdump_has_lines_and_code(tracepane, tmp_path):
    tracepane.needs("capstone")
    dump = tmp_path / f"jit-{PID}.dump"
    dump.write_bytes(jitdump(0x7000, "tick", b"\x48\xff\xc0\xc3", [(0, "a.js", 4), (3, "a.js", 5)]))
    path = jit_recording(tmp_path, dump)
    lines = {row["line"]: row["self"] for row in tracepane.rows("lines", path)
             if row["name"] == "tick"}
    assert lines == {4: 1, 5: 2}
    rows = tracepane.rows("disasm", path, "--function", "tick")
    assert [(row["text"][:3], row["self"]) for row in rows] == [("inc", 1), ("ret", 2)]


@pytest.mark.parametrize("written, expected", [
    ("/srv/my shop/till.js", {4: 1, 5: 2}),
    ("\x01\x02\0\0\0\0\0\0garbage!l.js", {4: 1, 5: 2}),
    ("\x01\x02\0\0\0\0\0\0garbage!x.js", {})], ids=["whole", "freed", "another script's"])
def test_v8_shifts_its_lines_and_may_spoil_their_file(tracepane, tmp_path, written, expected):
    dump = tmp_path / f"jit-{PID}.dump"
    dump.write_bytes(jitdump(0x7000, "JS:*get tick /srv/my shop/till.js:3:9", b"\x48\xff\xc0\xc3",
                             [(64, written, 4), (67, written, 5)], padding=0xDEADBEEF))
    rows = [row for row in tracepane.rows("lines", jit_recording(tmp_path, dump)) if row["line"]]
    assert {row["line"]: row["self"] for row in rows} == expected
    assert all(row["file"] == "/srv/my shop/till.js" for row in rows)


# ---- Demangling ----

NAMES = {
    "_ZN3geo6digestEi": "geo::digest(int)",
    "_ZN3geo6digestERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE":
        "geo::digest(std::__cxx11::basic_string<char, std::char_traits<char>, "
        "std::allocator<char> > const&)",
    "_ZN3geo4stepEv.cold": "geo::step() [clone .cold]",
    "_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE": "core::ptr::drop_in_place<u8>",
    "_RNvNtCs1234_4kiln4oven4heat": "kiln::oven::heat",
    "_Znot_mangled": "_Znot_mangled",
}


def test_demangling(tracepane, tmp_path):
    tracepane.needs("libiberty")
    (tmp_path / "build").mkdir()
    source = "".join(f'void f{index}(void) __asm__("{name}"); void f{index}(void) {{}}\n'
                     for index, name in enumerate(NAMES))
    tool("gcc", "-shared", "-xc", "-", "-o", tmp_path / "build/names.so", stdin=source)
    library = Binary(tmp_path / "build/names.so")
    path = library.record(*([library.at(name)] for name in NAMES))
    assert set(tracepane.functions(path)) == set(NAMES.values())


# ---- Frame pointers ----


def test_the_callers_of_a_leaf_without_a_frame_are_unsure(tracepane, tmp_path):
    kiln = compile_into(tmp_path / "build", "-fno-omit-frame-pointer", "-momit-leaf-frame-pointer")
    path = kiln.record([kiln.at("fire", "mul")], [kiln.after("main", "<fire")])
    for name, is_unsure in ("fire", True), ("main", False):
        done = tracepane.run("report", "callers", path, "--function", name)
        assert ("are unsure" in done.stdout + done.stderr) == is_unsure
