"""How the browser treats the terminal, its settings, and text that cannot be trusted."""

import os
import re
import shlex
import signal
from pathlib import Path

import pytest
from shop_profile import write_shop
from terminal import Terminal

ROOT = Path(__file__).resolve().parents[2]


def write_config(tracepane, text):
    path = Path(tracepane.env["XDG_CONFIG_HOME"]) / "tracepane/config"
    path.parent.mkdir(parents=True)
    path.write_text(text)
    return path


def modes(screen):
    return screen.tmux("display", "-p", "#{alternate_on} #{mouse_any_flag} #{cursor_flag}").strip()


@pytest.mark.parametrize("ending, status", [("q", 0), (signal.SIGTERM, 143), (signal.SIGABRT, 134)])
def test_the_terminal_is_restored(tracepane, ending, status):
    command = shlex.join([str(tracepane.program), str(write_shop(tracepane.directory))])
    start = shlex.quote(f"echo $$ > pid; ulimit -c 0; exec {command}")
    shell = f'stty -g > before; sh -c {start}; s=$?; stty -g > after; (exit $s)'
    with Terminal(tracepane, shell=shell) as screen:
        screen.wait("Call tree")
        assert modes(screen) == "1 1 0"
        if ending == "q":
            screen.press("q")
        else:
            os.kill(int((tracepane.directory / "pid").read_text()), ending)
        screen.wait(f"exit {status}")
        assert modes(screen) == "0 0 1"
    before, after = ((tracepane.directory / name).read_text() for name in ("before", "after"))
    assert after == before


def test_suspending_gives_the_shell_its_terminal(tracepane):
    with Terminal(tracepane, shell="PS1='ready> ' bash --norc") as screen:
        screen.wait("ready>")
        screen.type(f"{tracepane.program} {write_shop(tracepane.directory).name}\r")
        screen.wait("Call tree")
        screen.press("C-z").wait("Stopped")
        assert modes(screen) == "0 0 1"
        screen.type("fg\r").wait("Call tree")
        screen.press("2").wait("Self▾")


def test_keys_work_when_the_trace_comes_on_standard_input(tracepane):
    with Terminal(tracepane, shell=f"echo 'a;b 3' | {tracepane.program} -") as screen:
        assert "─ Timeline" not in screen.wait("stdin", "a › b")
        screen.press("i").wait("▸ b")


def test_a_slow_load_shows_progress_and_can_be_cancelled(tracepane):
    os.mkfifo(tracepane.directory / "slow")
    writer = os.open(tracepane.directory / "slow", os.O_RDWR)
    with Terminal(tracepane, shell=f"trap : INT; {tracepane.program} slow") as screen:
        screen.wait("Loading slow", "Ctrl-C cancels")
        screen.press("C-c").wait("exit ")
        assert modes(screen) == "0 0 1"
    os.close(writer)


def test_a_bad_input_leaves_one_line(tracepane):
    with Terminal(tracepane, "missing.data") as screen:
        lines = screen.wait("exit 1").strip().splitlines()
        assert len(lines) == 2 and lines[0].startswith("tracepane: missing.data: ")


def test_names_cannot_command_the_terminal(tracepane):
    path = tracepane.directory / "names.folded"
    path.write_text("main;a\x1b]2Title\x07\x1b[2J;日本語\u202e;leaf 5\n")
    with Terminal(tracepane, path) as screen:
        screen.wait("a?]2Title??[2J", "日本語?")
        screen.press("Up", "Up", "y").wait("Copied")
        assert "\x1b" not in screen.clipboard()


@pytest.mark.parametrize(
    "env, is_ascii, has_colour",
    [
        ({"TERM": "screen"}, False, True),
        ({"TERM": "linux"}, False, True),
        ({"TERM": "vt100"}, True, False),
        ({"TERM": "vte-256color"}, False, True),
        ({"TERM": "unheard-of"}, False, True),
        ({"LC_ALL": "C"}, True, True),
        ({"LC_ALL": "xx_XX.UTF-8"}, False, True),
        ({"NO_COLOR": "1"}, False, False),
    ],
)
def test_lesser_terminals_get_what_they_can_show(tracepane, env, is_ascii, has_colour):
    with Terminal(tracepane, write_shop(tracepane.directory), env=env) as screen:
        screen.wait("sum += price")
        assert screen.press("Down").wait("JSON.parse").isascii() == is_ascii
        assert bool(re.search(r"\x1b\[[34][0-8][;m]", screen.styled())) == has_colour


def test_the_config_file_rebinds_keys_and_names_a_wrong_line(tracepane):
    write_config(tracepane, "bind X nonsense\nbind ! invert\nstyle cursor on 88\n")
    with Terminal(tracepane, write_shop(tracepane.directory), size=(200, 30)) as screen:
        screen.wait("config:1: 'nonsense' is no action", "! invert")
        assert "48;5;88m" in screen.styled()
        screen.press("!").wait("inverted")


def test_a_function_colour_is_kept_beside_the_users_own_lines(tracepane):
    config = write_config(tracepane, "# mine\nfunction blue total\nset mouse off")
    with Terminal(tracepane, write_shop(tracepane.directory)) as screen:
        screen.wait("sum += price")
        screen.type("c1cd").type("cp\x15pa*\r2c").wait("[x] dim the rest", "██ total", "██ pa*")
        screen.press("q", "3").until(lambda text: "48;5;40m" in text, "green", screen.styled)
    assert config.read_text().splitlines() == [
        "# mine",
        "set mouse off",
        "function 196 total",
        "set dim-others on",
        "function 40 pa*",
    ]


def test_the_manual_lists_every_key_and_every_style():
    table, manual, roles, config = (
        (ROOT / name).read_text()
        for name in ("src/ui/action.h", "doc/browser.md", "src/ui/term/theme.h", "doc/config.md")
    )
    actions = re.findall(r'X\(\w+, "(.+?)", "(.+?)", "(.+?)"\)', table)
    rows = re.findall(r"^\| (`.+`) \| `(.+)` \| (.+) \|$", manual, re.MULTILINE)
    assert [(name, keys.replace("`", ""), text) for keys, name, text in rows] == actions
    styles = re.findall(r'X\(\w+, "(.+?)"', roles)
    assert [name for name in styles if f"`{name}`" not in config] == []


@pytest.mark.parametrize("name", ["unheard-of", "unheard-of-256color"])
def test_a_terminal_without_terminfo(tracepane, name):
    with Terminal(tracepane, write_shop(tracepane.directory), env={"TERM": name}) as screen:
        screen.wait("Call tree", "checkout")
        assert ("48;5;" in screen.styled()) == ("256" in name)
        screen.press("2").wait("Self▾")
        screen.press("Q").wait("exit 0")


def test_the_start_of_a_pipe_shows_before_its_end(tracepane):
    name = "early" + "_" * 1000
    (tracepane.directory / "start").write_text(f"main;{name} 1\n" * 20_000)
    os.mkfifo(tracepane.directory / "rest")
    command = f"cat start rest | {shlex.quote(str(tracepane.program))} -"
    with Terminal(tracepane, shell=command) as screen:
        screen.wait("partial", "early__")
        (tracepane.directory / "rest").write_text("main;late 30000\n")
        screen.wait("late", "50,000")
        screen.wait_gone("partial")


def test_a_slow_report_shows_its_progress_and_then_clears_it(tracepane):
    os.mkfifo(tracepane.directory / "slow")
    command = f"cat slow | {shlex.quote(str(tracepane.program))} report functions -"
    with Terminal(tracepane, shell=command) as screen:
        screen.wait("loading 0 B")
        (tracepane.directory / "slow").write_text("main;work 3\n")
        assert "loading" not in screen.wait("work", "exit 0")
