"""How the browser treats the terminal, its settings, and text that cannot be trusted."""

import os
import random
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
        assert "─ Timeline" not in screen.wait("stdin", "▾ a")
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
        for name in ("src/ui/action.h", "doc/browser.md", "src/ui/theme.h", "doc/config.md")
    )
    actions = re.findall(r'X\(\w+, "(.+?)", "(.+?)", "(.+?)"\)', table)
    rows = re.findall(r"^\| (`.+`) \| `(.+)` \| (.+) \|$", manual, re.MULTILINE)
    assert [(name, keys.replace("`", ""), text) for keys, name, text in rows] == actions
    styles = re.findall(r'X\(\w+, "(.+?)"', roles)
    assert [name for name in styles if f"`{name}`" not in config] == []


MONKEY_KEYS = [
    *"123456712367:\t\t\t\r\r\r   jjjkkhlgGnN*HioOb+-fxmrFLJIRMDuuUwsad0.vV[]{}()KCpWzZ<>?AyYc",
    *("\x1b[5~", "\x1b[6~", "\x03", "\x03", "\x03", "/a\r", "&a\r"),
]


@pytest.mark.parametrize("name", sorted(path.name for path in (ROOT / "tests/data").iterdir()))
def test_a_monkey_cannot_break_it(tracepane, name):
    chance = random.Random(f"{name} {os.environ.get('MONKEY_SEED', '')}")
    path = tracepane.data / name
    if tracepane.run("report", "info", path, status=None).returncode:
        pytest.skip("this build cannot read it")
    write_config(tracepane, "bind F12 quit")
    with Terminal(tracepane, path) as screen:
        screen.wait("Call tree")
        for _ in range(int(os.environ.get("MONKEY_ROUNDS", 4))):
            size = chance.choice([1, 7, 30, 80, 150]), chance.choice([1, 3, 7, 24, 50])
            screen.resize(*size)
            events = chance.choices(MONKEY_KEYS, k=60)
            for button in chance.choices([0, 0, 0, 32, 16, 64, 65], k=12):
                place = f"{chance.randint(1, size[0])};{chance.randint(1, size[1])}"
                events.insert(chance.randrange(60), f"\x1b[<{button};{place}{chance.choice('MMm')}")
            screen.type("".join(events))
        screen.resize(80, 24).press("C-g", "F12", "F12").wait("exit 0")
