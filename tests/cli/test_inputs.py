"""What all formats share: compression, encodings, directories and refusals."""

import gzip
import lzma
import os
import shutil
import subprocess

import pytest
from perfetto_writer import encode
from trace_events import complete, write_chrome

FOLDED = "main;parse 3\nmain;résumé 😀 2\n"
WEIGHTS = {"main": (0, 5), "parse": (3, 3), "résumé 😀": (2, 2)}


def zstd(data):
    if not shutil.which("zstd"):
        pytest.skip("zstd is not installed")
    return subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout


FORMS = {
    "gzip": lambda text: gzip.compress(text.encode()),
    "gzip members": lambda text: b"".join(gzip.compress(bytes([b])) for b in text.encode()),
    "gzip padded": lambda text: gzip.compress(text.encode()) + bytes(512),
    "gzip twice": lambda text: gzip.compress(gzip.compress(text.encode())),
    "xz": lambda text: lzma.compress(text.encode()),
    "zstd": lambda text: zstd(text.encode()),
    "byte order mark": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "utf-16 in gzip": lambda text: gzip.compress(text.encode("utf-16")),
    "blank lines": lambda text: ("\n\n" + text.replace("\n", "\n \n")).encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_wrappers_and_encodings_change_nothing(tracepane, tmp_path, form):
    if form in ("xz", "zstd"):
        tracepane.needs({"xz": "lzma"}.get(form, form))
    (tmp_path / "any name.bin").write_bytes(FORMS[form](FOLDED))
    assert tracepane.functions("any name.bin") == WEIGHTS
    assert not [message for message in tracepane.warnings("any name.bin") if "few" not in message]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_with_pairs_and_stray_surrogates(tracepane, tmp_path, encoding):
    text = "\ufeff" + "é語😀x 1\n" * 70_000 + "a\ud800b\udc00 2\n"
    (tmp_path / "stacks").write_bytes(text.encode(encoding, "surrogatepass"))
    assert tracepane.functions("stacks") == {"é語😀x": (70_000, 70_000), "a\ufffdb\ufffd": (2, 2)}


@pytest.mark.parametrize("encoding", ["UTF-16LE", "UTF-16BE"])
def test_utf16_without_a_mark_is_refused(tracepane, tmp_path, encoding):
    (tmp_path / "stacks").write_bytes(FOLDED.encode(encoding))
    assert f"`iconv -f {encoding} -t UTF-8`" in tracepane.error("report", "functions", "stacks")


TEXT_FILES = ["build.folded", "server.perf.txt", "android.systrace", "training.pfw", "shop.json",
              "page.gecko.json", "app.cpuprofile", "script.speedscope.json"]
SAVED = {
    "by Windows": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "through adb on Windows": lambda text: text.replace("\n", "\r\r\n").encode(),
    "from a terminal": lambda text: text.replace("\n", "   \n").expandtabs().encode("utf-8-sig"),
}


@pytest.mark.parametrize("name", TEXT_FILES)
def test_every_text_format_as_people_save_it(tracepane, tmp_path, name):
    text = (tracepane.data / name).read_text("utf-8")
    weights = tracepane.functions(tracepane.data / name)
    warnings = tracepane.warnings(tracepane.data / name)
    tracepane.env["LC_ALL"] = "de_DE.ISO-8859-1"
    path = tmp_path / "kopie (é).gz"
    for form, save in SAVED.items():
        path.write_bytes(save(text))
        assert (tracepane.functions(path), tracepane.warnings(path)) == (weights, warnings), form

    path.write_text("me@box:~$ cat profile\n\n" + text, "utf-8")
    assert tracepane.functions(path) == weights
    (added,) = tracepane.warnings(path).keys() - warnings.keys()
    assert "line 1" in added or "above the JSON" in added


def test_standard_input(tracepane):
    done = tracepane.run("report", "functions", "-", stdin=gzip.compress(FOLDED.encode()))
    assert "parse" in done.stdout


def test_cut_off_gzip_gives_what_it_holds_and_a_warning(tracepane, tmp_path):
    whole = gzip.compress("".join(f"main;f{i} 1\n" for i in range(5000)).encode())
    (tmp_path / "cut.gz").write_bytes(whole[: len(whole) // 2])
    assert 1000 < tracepane.functions("cut.gz")["main"][1] < 5000
    assert any("cut off" in message for message in tracepane.warnings("cut.gz"))


@pytest.mark.parametrize(
    "content, cause",
    [
        (None, "No such file"),
        (b"", "empty"),
        (b"Dear diary,\nnothing ran slowly today.\n", "known format"),
        (b"\x7fELF" + bytes(100), "a program"),
        (b"main;parse 3\rmain;emit 2\r", "end in CR alone"),
        (b"heap profile: 1: 8 [1: 8] @ heap/1048576\n1: 8 [1: 8] @ 0x420cef\n", "pprof -proto"),
        (b"1: 8 [1: 8] @ 0x420cef\n2: 8 [3: 8] @ 0x420cef\n", "known format"),
        (b"\x1f\x8b\x08" + b"\xff" * 40, "compressed data"),
        (encode({1: encode({1: 3, 2: "/device:GPU:0"})}) * 2, "XPlane"),
        (encode({1: encode({1: encode({1: encode({1: "service.name"})})})}), "OTLP"),
        (encode({1: encode({1: "weights", 2: "Const"})}) * 3, "known format"),
    ],
)
def test_unusable_input_gets_one_line(tracepane, tmp_path, content, cause):
    if content is not None:
        (tmp_path / "input").write_bytes(content)
    line = tracepane.error("report", "info", "input")
    assert "input" in line and cause in line


def test_a_directory_is_one_trace_and_names_its_bad_files(tracepane, tmp_path):
    (tmp_path / "run/node").mkdir(parents=True)
    for name in (".hidden", "a", "node/b"):
        (tmp_path / "run" / name).write_text(FOLDED)
    (tmp_path / "run/notes.txt").write_text("nothing to see\n")
    os.mkfifo(tmp_path / "run/pipe")
    assert tracepane.functions("run")["main"] == (0, 15)
    warnings = " ".join(tracepane.warnings("run"))
    assert "run/notes.txt" in warnings and "run/pipe: not a regular file" in warnings


def test_a_directory_without_traces_is_refused(tracepane, tmp_path):
    (tmp_path / "empty").mkdir()
    assert "no files" in tracepane.error("report", "info", "empty")
    (tmp_path / "empty/notes.txt").write_text("nothing to see\n")
    assert "no file in the directory" in tracepane.error("report", "info", "empty")


def test_a_named_bad_file_is_an_error_beside_a_good_one(tracepane, tmp_path):
    (tmp_path / "good").write_text(FOLDED)
    (tmp_path / "bad").write_text("nothing to see\n")
    assert "bad" in tracepane.error("report", "info", "good", "bad")


@pytest.fixture
def run(tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run/p.txt").write_text(FOLDED)
    return tmp_path / "run"


def paths_read(tracepane, *paths):
    return [row["path"] for row in tracepane.report("info", *paths)["inputs"]]


@pytest.mark.parametrize(
    "name", ["p.txt.old", "p.txt~", "p.txt.~2~", "#p.txt#", "p.txt.bak", "p.txt.part", "._p.txt"]
)
def test_a_backup_counts_only_if_it_is_alone_or_named(tracepane, run, name):
    (run / name).write_text("main 1\n")
    assert tracepane.functions("run") == WEIGHTS
    assert any(name in message for message in tracepane.warnings("run"))
    assert tracepane.functions("run", run / name)["main"] == (1, 6)
    (run / "p.txt").unlink()
    assert tracepane.functions("run") == {"main": (1, 1)}


def test_a_file_counts_once_under_any_name(tracepane, run):
    (run / "latest").symlink_to("p.txt")
    (run / "loop").symlink_to(".")
    os.link(run / "p.txt", run / "q.txt")
    for paths in ["run"], ["run", "run"], ["run/p.txt", "run"], ["run/p.txt", "./run/p.txt"]:
        assert paths_read(tracepane, *paths) == ["run/p.txt"]
        assert tracepane.functions(*paths) == WEIGHTS


def test_a_link_does_not_make_its_target_a_backup(tracepane, run):
    (run / "p.txt").rename(run / "p.txt.old")
    (run / "p.txt").symlink_to("p.txt.old")
    assert tracepane.functions("run") == WEIGHTS


def test_a_compressed_neighbour_counts_if_it_differs(tracepane, run):
    (run / "p.txt.gz").write_bytes(gzip.compress(FOLDED.encode()))
    assert paths_read(tracepane, "run") == ["run/p.txt"]
    (run / "p.txt.gz").write_bytes(gzip.compress(b"main 1\n"))
    assert tracepane.functions("run")["main"] == (1, 6)


def test_inputs_that_the_metric_leaves_out_are_named(tracepane, run):
    write_chrome(run / "trace.json", [complete("draw", 0, 10)])
    for view in "functions", "summary", "info":
        notes = tracepane.report(view, "run")["notes"]
        assert "run/trace.json is left out, as it has no samples: --metric slices shows it" in notes
    assert "run/p.txt is left out" in tracepane.text("report", "tree", "run", "--metric", "slices")


@pytest.mark.parametrize("name, data, status", [
    ("README.md", b"# Results\n\nTaken on the build machine, run 12\n", 0),
    ("job.log", b"started\nall went well\n", 0), ("sizes.json", b"[1, 2]", 0),
    (".gitkeep", b"", 0), ("app", b"\177ELF\2\1\1" + bytes(99), 0),
    ("machine.json", b'{"cpus": 4}\n', 0),
    ("perf.data", b"", 1), ("perf.data.2", bytes(4096), 1), ("rank1.json", b'{"tra', 1),
    ("nameless", b"PERFILE2" + bytes(9), 1), ("packed", gzip.compress(b"a;b 1\n")[:12], 1),
], ids=lambda value: value if isinstance(value, str) else "")
def test_the_gate_minds_damaged_recordings_but_not_stray_files(tracepane, name, data, status):
    run = tracepane.directory / "run"
    run.mkdir()
    (run / "stacks").write_text(FOLDED)
    (run / name).write_bytes(data)
    tracepane.run("report", "functions", run, "--base", run / "stacks", "--fail-above", "5%",
                  status=status)
    assert name == "README.md" or any(name in message for message in tracepane.warnings(run))


def test_directories_nest_32_deep(tracepane):
    deepest = tracepane.directory / ("run" + "/d" * 32)
    deepest.mkdir(parents=True)
    (deepest / "stacks").write_text(FOLDED)
    assert tracepane.functions("run") == WEIGHTS
    assert "lies in" in tracepane.run("export", "run", "-o", deepest / "a.svg", status=1).stderr
    (deepest / "d").mkdir()
    assert "more than 32 deep" in tracepane.run("report", "info", "run", status=1).stderr
