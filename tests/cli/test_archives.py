"""A zip or tar archive gives what the unpacked directory would."""

import gzip
import io
import os
import struct
import tarfile
import zipfile

import pytest

LONG = "a-long-directory/" * 12 + "\N{SNOWMAN}" * 40 + ".folded"
FILES = {
    "run/rank10.folded": b"main;ten 10\n",
    "run/rank2.folded": b"main;two 2\n" * 500,
    "run/rank2.folded.old": b"main;old 1000\n",
    "run/packed.folded.gz": gzip.compress(b"main;packed 7\n"),
    "run/README": b"version 3\n",
    "run/logo.png": b"\x89PNG\r\n\x1a\n" + bytes(50),
    "run/empty": b"",
    LONG: b"main;long 5\n",
}


class Unseekable(io.BytesIO):
    """Makes zipfile put the sizes after each member, as Java and GitHub do."""

    def seek(self, *args):
        raise OSError


def zipped(files, method=zipfile.ZIP_DEFLATED, out=io.BytesIO, zip64=False):
    with zipfile.ZipFile(buffer := out(), "w", method) as archive:
        for name, contents in files.items():
            with archive.open(name, "w", force_zip64=zip64) as member:
                member.write(contents)
    return buffer.getvalue()


def tarred(files, mode="w", dialect=tarfile.PAX_FORMAT):
    """Contents are bytes, or the type of a special member and its target."""
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode=mode, format=dialect) as archive:
        for name, contents in files.items():
            member = tarfile.TarInfo(name)
            if isinstance(contents, tuple):
                (member.type, member.linkname), contents = contents, b""
            member.size = len(contents)
            archive.addfile(member, io.BytesIO(contents))
    return buffer.getvalue()


PACKERS = {
    "zip": zipped,
    "stored": lambda files: zipped(files, zipfile.ZIP_STORED),
    "streamed": lambda files: zipped(files, out=Unseekable),
    "streamed-zip64": lambda files: zipped(files, zipfile.ZIP_STORED, Unseekable, zip64=True),
    "pax": tarred,
    "gnu": lambda files: tarred(files, dialect=tarfile.GNU_FORMAT),
    "tar.gz": lambda files: tarred(files, "w:gz"),
}


def save(tracepane, name, contents):
    path = tracepane.directory / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents)
    return name


def outcome(tracepane, path):
    info = tracepane.report("info", path)
    return tracepane.functions(path), info["inputs"], info["warnings"]


def assert_same_as_directory(tracepane, files, archive):
    for name, contents in files.items():
        save(tracepane, f"input/{name}", contents)
    unpacked = outcome(tracepane, "input")
    (tracepane.directory / "input").rename(tracepane.directory / "unpacked")
    assert outcome(tracepane, save(tracepane, "input", archive)) == unpacked


@pytest.mark.parametrize("kind", PACKERS)
def test_an_archive_is_its_directory(tracepane, kind):
    assert_same_as_directory(tracepane, FILES, PACKERS[kind](FILES))
    assert tracepane.functions("input")["main"] == (0, 1022)
    assert tracepane.functions("input/run/rank10.folded")["main"] == (0, 10)


def test_zip64_directory(tracepane, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 1)
    archive = zipped(FILES, zip64=True)
    assert b"PK\6\6" in archive
    assert_same_as_directory(tracepane, FILES, archive)


@pytest.mark.parametrize("kind, folder", [("zip", "runs/tool.er/"), ("tar.gz", "")])
def test_an_experiment_is_one_input(tracepane, kind, folder):
    tracepane.needs("expat")
    top = tracepane.data / "tool.er"
    files = {folder + str(path.relative_to(top)): path.read_bytes()
             for path in top.rglob("*") if path.is_file()}
    assert_same_as_directory(tracepane, files, PACKERS[kind](files))


def test_an_archive_that_is_a_damaged_experiment_is_refused(tracepane):
    tracepane.needs("expat")
    top = tracepane.data / "tool.er"
    files = {path.name: path.read_bytes() for path in top.iterdir() if path.is_file()}
    del files["log.xml"]
    assert "log.xml" in tracepane.error("report", "info", save(tracepane, "a.tar", tarred(files)))


@pytest.mark.parametrize("kind", ["zip", "pax"])
def test_formats_that_seek(tracepane, kind):
    files = {name: (tracepane.data / name).read_bytes()
             for name in ("server.data", "share-v2.sqlite", "train.nsys.sqlite")}
    assert_same_as_directory(tracepane, files, PACKERS[kind](files))


@pytest.mark.parametrize("kind", ["streamed", "tar.gz"])
def test_from_a_pipe_and_nothing_is_left(tracepane, kind):
    (temporary := tracepane.directory / "tmp").mkdir()
    tracepane.env["TMPDIR"] = str(temporary)
    done = tracepane.run("report", "info", "-", stdin=PACKERS[kind](FILES))
    assert "standard input/run/rank10.folded" in done.stdout
    assert not os.listdir(temporary)


def test_the_cache_follows_the_archive(tracepane):
    save(tracepane, "ci.tgz", tarred({"a.folded": b"main 1\n"}, "w:gz"))
    tracepane.run("index", "ci.tgz")
    tracepane.env["TMPDIR"] = "/nonexistent"  # so it cannot be unpacked again
    assert tracepane.functions("ci.tgz") == {"main": (1, 1)}
    del tracepane.env["TMPDIR"]
    save(tracepane, "ci.tgz", tarred({"a.folded": b"main 2\n"}, "w:gz"))
    assert tracepane.functions("ci.tgz") == {"main": (2, 2)}


@pytest.mark.parametrize("kind", PACKERS)
def test_a_cut_off_archive_keeps_what_it_holds(tracepane, kind):
    lines = b"".join(b"main;f%d 1\n" % (i * 7919 % 10007) for i in range(9000))
    archive = PACKERS[kind]({"a.folded": b"first 3\n", "b.folded": lines})
    functions = tracepane.functions(save(tracepane, "cut", archive[:len(archive) // 2]))
    assert functions["first"] == (3, 3)
    assert 3000 < functions["main"][1] < 6000
    assert any(text.startswith("cut: ") and "cut off" in text for text in tracepane.warnings("cut"))


def test_tar_goes_on_after_a_damaged_header(tracepane):
    archive = bytearray(tarred({name: b"%s 1\n" % name.encode() for name in "abc"}))
    archive[1024] ^= 1
    assert set(tracepane.functions(save(tracepane, "x.tar", archive))) == {"a", "c"}
    assert "x.tar: the archive is damaged" in "".join(tracepane.warnings("x.tar"))


def test_a_wrong_checksum_is_told(tracepane):
    archive = bytearray(zipped({"a.folded": b"main 1\n"}))
    archive[archive.index(b"PK\1\2") + 16] ^= 1
    done = tracepane.run("report", "info", save(tracepane, "x.zip", archive), status=None)
    assert "x.zip/a.folded: the compressed data is damaged" in done.stdout + done.stderr


def test_paths_and_links_stay_inside(tracepane):
    outside = tracepane.directory / save(tracepane, "outside.folded", b"outside 100\n")
    save(tracepane, "x.tar", tarred({
        "../../up.folded": b"up 1\n",
        f"{tracepane.directory}/absolute.folded": b"absolute 1\n",
        "link1": (tarfile.SYMTYPE, str(outside)),
        "link2": (tarfile.SYMTYPE, "../outside.folded"),
        "link3": (tarfile.LNKTYPE, str(outside)),
        "latest": (tarfile.SYMTYPE, "up.folded"),
        "loop": (tarfile.SYMTYPE, "loop"),
        "fifo": (tarfile.FIFOTYPE, ""),
    }))
    assert tracepane.functions("x.tar") == {"up": (1, 1), "absolute": (1, 1)}
    assert "(first: x.tar/latest)" in "".join(tracepane.warnings("x.tar"))
    assert set(os.listdir(tracepane.directory)) <= {"x.tar", "outside.folded", ".xdg"}


def test_archives_are_entered_only_where_there_is_no_trace(tracepane):
    inner = tarred({"a.folded": b"main 1\n"}, "w:gz")
    save(tracepane, "ci.zip", zipped({"a.tgz": inner, "log.txt": b"all done\n"}))
    assert tracepane.functions("ci.zip") == {"main": (1, 1)}
    save(tracepane, "both/a.tgz", inner)
    save(tracepane, "both/a.folded", b"main 1\n")
    assert tracepane.functions("both") == {"main": (1, 1)}
    assert "both/a.tgz: an archive beside traces" in "".join(tracepane.warnings("both"))


def with_entry_field(archive, offset, layout, value):
    changed = bytearray(archive)
    struct.pack_into(layout, changed, archive.index(b"PK\1\2") + offset, value)
    return changed


def nested(depth):
    return zipped({"a.zip": nested(depth - 1)} if depth else {"a.folded": b"main 1\n"})


def overlapping():
    archive = zipped({"a": b"main 1\n" * 1000}, zipfile.ZIP_STORED)
    start, end = archive.index(b"PK\1\2"), archive.index(b"PK\5\6")
    directory = archive[start:end] * 10
    return archive[:start] + directory + b"PK\5\6" + struct.pack("<8xII2x", len(directory), start)


ONE = zipped({"a.folded": b"main 1\n"})


@pytest.mark.parametrize("message, archive", [
    ("x/a.folded: it is encrypted",
     with_entry_field(zipped({"a.folded": b"main 1\n", "notes": b"hello\n"}), 8, "<H", 1)),
    ("x/a.folded: it is compressed by another method", with_entry_field(ONE, 10, "<H", 12)),
    ("x: the compressed data expands more than 1000", with_entry_field(ONE, 24, "<I", 1 << 30)),
    ("x: the archive is damaged: its members overlap", overlapping()),
    ("x: the archive holds no files", zipped({})),
    ("x: the archive is cut off", ONE[:20]),
    ("no file in the archive is a trace", zipped({"notes.txt": b"nothing here\n"})),
    ("archives nest more than 4 deep", nested(6)),
], ids=lambda value: value if isinstance(value, str) else "")
def test_refusals(tracepane, message, archive):
    assert message in tracepane.error("report", "summary", save(tracepane, "x", archive))
