"""The source keeps to the layers and the table of libraries in doc/architecture.md."""

import re
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2] / "src"

# A folder includes only itself and the folders after it.
LAYERS = "cli ui record export sql report analysis load formats symbols model proto base".split()

LIBRARIES = {
    r"n?curses|term\.h": {"ui"},
    r"sqlite3": {"sql", "export", "formats/share"},
    r"protobuf-c|proto/": {"proto", "formats", "export"},
    r"elfutils/|libelf|gelf|dwarf\.h|demangle|capstone": {"symbols"},
    r"zlib|zstd|lzma|isa-l/": {"base"},
    r"expat": {"formats"},
}


def includes():
    for path in sorted(SOURCE.glob("*/**/*.[ch]")):
        for quote, name in re.findall(r'^#\s*include ([<"])(.+)[>"]', path.read_text(), re.M):
            if ".pb-c." not in path.name:
                yield str(path.relative_to(SOURCE)), quote == '"', name


def test_protobuf_is_decoded_with_the_allocator_that_reports_a_lack_of_memory():
    assert [path.name for path in SOURCE.rglob("*.c")
            if "__unpack(" in path.read_text("utf-8") and ".pb-c" not in path.name] == []


def test_folders_include_only_lower_layers():
    own = [(path, name) for path, is_own, name in includes() if is_own]
    assert len(own) > 100
    upward = [
        (path, name)
        for path, name in own
        if LAYERS.index(name.split("/")[0]) < LAYERS.index(path.split("/")[0])
    ]
    assert not upward


def test_libraries_stay_in_their_folders():
    for pattern, folders in LIBRARIES.items():
        users = {
            path for path, _, name in includes() if re.match(f"(libiberty/)?({pattern})", name)
        }
        assert users, pattern
        assert not {path for path in users if not path.startswith(tuple(folders))}, pattern
