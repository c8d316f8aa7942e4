"""Tests the status line on a real terminal. A program on PATH makes the guard wait until the test releases it."""

import fcntl
import os
import pty
import re
import select
import shutil
import struct
import subprocess
import sys
import termios
from contextlib import contextmanager, suppress

import pytest

from tests.support.repos import NOW, clean_env

ERASE = "\r\x1b[K"
STATUS = r"\x1b\[K\[\d+:\d\d\] "
# The terminal becomes the controlling one, as under a shell. The line shows at once, unless SET_UP changes that.
GUARD = """
import fcntl, os, signal, termios, time
from gitops_guard import cli
from gitops_guard.commands import status_line
signal.signal(signal.SIGINT, signal.default_int_handler)
fcntl.ioctl(0, termios.TIOCSCTTY, 0)
status_line.QUIET_SECONDS, status_line._REDRAW_SECONDS = 0, 0.01
SET_UP
cli.main()
"""


class Terminal:
    def __init__(self, repo, folder):
        self.repo, self.folder, self.shown = repo, folder, ""
        self.screen, self.device = pty.openpty()

    def hold(self, program, before=":"):
        """Makes each run of the program wait for `release`, except a run that only asks for its version."""
        script = self.folder / program
        wait = f'until [ -e "{self.folder}/released" ]; do sleep 0.02; done'
        script.write_text(
            f'#!/bin/sh\n[ "$1" = version ] || {{ {before}; {wait}; }}\nexec "{shutil.which(program)}" "$@"\n'
        )
        script.chmod(0o755)

    def release(self):
        (self.folder / "released").touch()

    @contextmanager
    def running(self, *args, set_up="", env=None, **streams):
        command = [sys.executable, "-c", GUARD.replace("SET_UP", set_up), *args]
        env = clean_env(PATH=f"{self.folder}{os.pathsep}{os.environ['PATH']}", **env or {})
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.device) | streams
        with subprocess.Popen(command, cwd=self.repo.path, env=env, start_new_session=True, **streams) as process:
            os.close(self.device)
            try:
                yield process
            finally:
                self.release()
                while self._read():
                    pass
                process.wait()
                os.close(self.screen)

    def until(self, pattern):
        while not re.search(pattern, self.shown):
            assert self._read(), f"it ended without showing {pattern!r}: {self.shown!r}"

    def _read(self):
        assert select.select([self.screen], [], [], 120)[0], f"it hangs after {self.shown!r}"
        # Linux gives an error in place of the end of the file.
        with suppress(OSError):
            more = os.read(self.screen, 1 << 16)
            self.shown += more.decode(errors="replace")
            return more
        return b""

    @property
    def left_on_screen(self):
        return "\n".join(line.rpartition(ERASE)[2] for line in self.shown.split("\r\n"))


@pytest.fixture
def terminal(repo, tmp_path_factory):
    return Terminal(repo, tmp_path_factory.mktemp("held"))


@pytest.mark.parametrize(
    "command",
    [
        "check",
        "fix --diff",
        "render",
        "lint",
        f"scope --now {NOW}",
        "test",
        "replay",
        "init --stdout",
        "fetch",
        "agents --check",
        "verify --base nowhere --head HEAD",
        "check --base nowhere",
    ],
)
def test_each_command_shows_the_status_line_and_leaves_only_its_output(shop, terminal, command):
    terminal.hold("git")
    with terminal.running(*command.split(), env={"NO_COLOR": "1"}) as process:
        terminal.until(STATUS + r"\w+")
    piped = shop.run(*command.split())
    assert process.returncode == piped.status
    assert sorted(terminal.left_on_screen.splitlines()) == sorted((piped.err + piped.out).splitlines())


def test_the_clock_keeps_running_while_the_command_waits(shop, terminal):
    terminal.hold("git")
    with terminal.running("check"):
        terminal.until(r"(?s)\[(\d+:\d\d)\] checking.*\[(?!\1)\d+:\d\d\] checking")


@pytest.mark.needs("kustomize")
@pytest.mark.parametrize(
    ("command", "count"),
    [("render", "rendering: 0 of 2"), ("replay", "replaying: 0 of 1"), ("test", r"testing: \d+ of \d")],
)
def test_the_status_line_counts_builds_commits_and_tests(overlays, terminal, command, count):
    overlays.append("overlays/prod/kustomization.yaml", "commonAnnotations: {team: shop}\n").land()
    terminal.hold("kustomize")
    with terminal.running(command, "--no-cache"):
        terminal.until(STATUS + count)


def test_the_status_line_never_wraps(shop, terminal):
    fcntl.ioctl(terminal.device, termios.TIOCSWINSZ, struct.pack("4H", 24, 12, 0, 0))
    terminal.hold("git")
    with terminal.running("check"):
        terminal.until(STATUS + "chec")
    assert "checki" not in terminal.shown


def test_ctrl_c_erases_the_status_line(shop, terminal):
    # The kernel sends the signal before it drops pending output and echoes `^C`, so the guard may be first.
    modes = termios.tcgetattr(terminal.device)
    modes[3] |= termios.NOFLSH
    termios.tcsetattr(terminal.device, termios.TCSANOW, modes)
    # Here the line shows at once, possibly before the command has begun. So git prints a word when it starts.
    terminal.hold("git", before="printf begun >/dev/tty")
    with terminal.running("check") as process:
        terminal.until("begun")
        terminal.until(STATUS)
        os.write(terminal.screen, b"\x03")
        process.wait(120)
    assert (process.returncode, terminal.left_on_screen.strip().removesuffix("^C")) == (130, "")


@pytest.mark.parametrize(
    ("set_up", "env"),
    [
        ("status_line.QUIET_SECONDS = 3600", {}),
        ("", {"TERM": "dumb"}),
        ("os.system('stty -echo')", {}),
        ("if job := os.fork(): os._exit(os.waitstatus_to_exitcode(os.waitpid(job, 0)[1]))\nos.setpgid(0, 0)", {}),
    ],
    ids=["a quick command", "a dumb terminal", "a prompt for a password", "a background job"],
)
def test_no_status_line_is_drawn_where_it_would_disturb(shop, terminal, set_up, env):
    with terminal.running("check", set_up=set_up, env=env) as process:
        pass
    assert (process.returncode, ERASE in terminal.shown) == (0, False)


def test_no_status_line_is_drawn_when_stderr_is_a_pipe(shop, terminal):
    with terminal.running("check", stderr=subprocess.PIPE) as process:
        assert process.stderr.read() == b""
    assert (process.returncode, ERASE in terminal.shown) == (0, False)


@pytest.mark.parametrize("command", ["agent-hook claude", "mcp", "action"])
def test_a_command_that_talks_to_a_program_has_no_status_line(shop, terminal, command):
    with terminal.running(*command.split(), set_up="os.dup2(os.open(os.devnull, os.O_RDONLY), 0)"):
        pass
    assert ERASE not in terminal.shown
    assert "Traceback" not in terminal.shown


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells that a process waits for the terminal")
def test_a_question_of_another_program_stays_on_the_screen(shop, terminal):
    # The first git asks. The line becomes due only after that, and would have been drawn many times before the answer.
    asked = terminal.folder / "asked"
    terminal.hold("git", f'[ -e "{asked}" ] || {{ : >"{asked}"; printf "Name: " >/dev/tty; head -n 1 /dev/tty >&2; }}')
    counting = f"""
is_free, looks = status_line._is_terminal_free, []
def is_free_once_asked():
    while not looks and not (os.path.exists({str(asked)!r}) and status_line._is_waiting_for_an_answer()):
        time.sleep(0.01)
    looks.append(is_free())
    if len(looks) == 5:
        os.write(2, b"(five looks)")
    return looks[-1]
status_line._is_terminal_free = is_free_once_asked
"""
    with terminal.running("check", set_up=counting) as process:
        terminal.until("five looks")
        os.write(terminal.screen, b"ada\n")
        terminal.until(STATUS)
    assert (process.returncode, terminal.left_on_screen.splitlines()[0]) == (0, "Name: (five looks)ada")
