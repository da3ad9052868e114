"""Completion knows all that the help lists, and works in each shell."""

import os
import re
import shutil
from pathlib import Path

import pytest

from terminal import Terminal

SCRIPTS = Path(__file__).resolve().parents[2] / "contrib/completions"


def complete(tracepane, *words):
    extra, *lines = tracepane.text("complete", "--", *words).splitlines()
    return extra, [line.split("\t")[0] for line in lines]


def section(text, title):
    return re.findall(r"^  \[?([a-z]+)", text.split(title + ":\n")[1].split("\n\n")[0], re.M)


def test_commands_views_and_flags_are_those_of_the_help(tracepane):
    overview = tracepane.text("--help")
    commands, views = section(overview, "Commands"), section(overview, "Views of report")
    assert complete(tracepane, "") == ("files", commands)
    assert complete(tracepane, "report", "") == ("nothing", views)
    for words in [[command] for command in commands] + [["report", view] for view in views]:
        listed = re.findall(r"^  (?:-\w, )?(--[\w-]+)", tracepane.text("help", *words), re.M)
        assert sorted(complete(tracepane, *words, "-")[1]) == sorted(set(listed)), words


@pytest.mark.parametrize("line, extra, words", [
    ("export a --to ", "nothing", "folded pprof firefox chrome svg sqlite callgrind dot"),
    ("export a --to=s", "nothing", "--to=svg --to=sqlite"),
    ("--color ", "nothing", "auto always never"),
    ("--screen t", "nothing", "timeline threads"),
    ("--format j", "nothing", "json"),
    ("record --call-graph ", "nothing", "unwind dwarf fp none"),
    ("record -z ", "programs", ""),
    ("record make -", "files", ""),
    ("--focus ", "nothing", ""),
    ("--time wrong report tr", "nothing", "tree"),
    ("--exclude report exp", "files", "export"),
    ("export -o ", "files", ""),
    ("a.data ", "files", ""),
])
def test_values(tracepane, line, extra, words):
    assert complete(tracepane, *line.split(" ")) == (extra, words.split())


SHELLS = {
    "bash": ("bash --noprofile --rcfile rc -i", "PS1='ready '; . {}/tracepane"),
    "zsh": ("zsh -i", "PS1='ready '; fpath+=({}); autoload -U compinit; compinit -u -D"),
    "fish": ("fish -N -i -C '. ./rc'", "function fish_prompt; echo 'ready '; end\n"
             "set fish_autosuggestion_enabled 0; . {}/tracepane.fish"),
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_in_a_shell(tracepane, tmp_path, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    command, setup = SHELLS[shell]
    for name in ("rc", ".zshrc"):
        (tmp_path / name).write_text(setup.format(SCRIPTS))
    (tmp_path / "my traces").mkdir()
    (tmp_path / "my traces/app.data").touch()
    (tmp_path / "tracepane").symlink_to(tracepane.program)
    env = {"HOME": tmp_path, "ZDOTDIR": tmp_path, "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    with Terminal(tracepane, shell=command, env=env, size=(120, 24)) as screen:
        screen.wait("ready")
        screen.type("tracepane expo\t").wait("tracepane export")
        screen.type("my\t").wait(r"export my\ traces/")
        screen.type("\t").wait(r"export my\ traces/app.data")
        screen.type("--no-s\t").wait("app.data --no-source")
        screen.type("--to=sv\t").wait("--no-source --to=svg")
        screen.type("--color al\t").wait("--to=svg --color always")
        screen.type("--kallsyms=my\t").wait(r"always --kallsyms=my\ traces/")
