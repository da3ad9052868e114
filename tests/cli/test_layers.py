"""The source keeps to the layers and the table of libraries in doc/architecture.md."""

import re
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2] / "src"

# A folder includes only itself and the folders after it.
LAYERS = "cli ui record export sql report analysis load formats symbols model proto base".split()

LIBRARIES = {
    r"n?curses|term\.h": {"ui"},
    r"sqlite3": {"sql", "export", "formats/share", "formats/common/db_file"},
    r"protobuf-c|proto/": {"proto", "formats", "export"},
    r"elfutils/|libelf|gelf|dwarf\.h|demangle|capstone": {"symbols"},
    r"zlib|zstd|lzma|isa-l/": {"base"},
    r"expat": {"formats"},
}

# What producers write: categories, names, the keys of arguments, and metrics.
PRODUCERS_WORDS = re.compile(
    r"^(POSIX|STDIO)$|^\*compute|ai_framework|^args\.\w|\b(pread|fwrite|fsync)\b"
    r"|^[Bb]inder|[Ss]urface[Ff]linger|RenderThread|^launching|TX - |Jank type|Layer name"
    r"|^\((idle|program|garbage collector)\)|GC / CC|M(in|aj)orGC|RunTask|DisplayList"
    r"|^Instantiate|^nccl|^MPI_"
    r"|^(wall|thread-time|cpu-time|off-cpu|cpu-clock|task-clock|cycles|(alloc|inuse|leak)[-_]\w+)$"
)

# The files that may have such words, and why.
SPEAKERS = (
    "model/heap_builder.c",  # the names of the metrics that it derives
    "record/",  # the kernel's events
    "report/views/why.c",  # the released name of a kind of row, in JSON
    "sql/tables/slices.c",  # Perfetto's tables of frames, whose columns are arguments
    "ui/term/theme.c",  # the colours that Firefox's users know its categories by
)


def producers_words(code):
    tokens = re.findall(r"""/\*.*?\*/|'(?:\\.|[^'\\])+'|"((?:\\.|[^"\\])*)\"""", code, re.S)
    return [text for text in tokens if PRODUCERS_WORDS.search(text)]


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


def test_only_readers_know_the_words_of_producers():
    found = {str(path.relative_to(SOURCE)): producers_words(path.read_text("utf-8"))
             for path in SOURCE.glob("*/**/*.[ch]")}
    assert {path: words for path, words in found.items()
            if words and not path.startswith(("formats/", "proto/", *SPEAKERS))} == {}
    for place in ("formats/", *SPEAKERS):
        assert any(words for path, words in found.items() if path.startswith(place)), place


def test_the_words_of_producers_are_found_in_literals_alone():
    code = """/* "POSIX" */ c == '"' && text_is(category, "binder") && binder; f("a \\" wall");
              trace_find_metric(trace, "wall");"""
    assert producers_words(code) == ["binder", "wall"]
