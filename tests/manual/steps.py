"""Runs the blocks of one example of the manual, in order, in a real git repository."""

import re
import subprocess
import textwrap
from pathlib import Path

from tests.support.manual import read
from tests.support.repos import EXAMPLES, LONG_AGO, NOW, POLICY, clean_env

# An example starts from one of `examples/`, or from a folder here that only the manual uses.
REPOSITORIES = Path(__file__).parent / "repositories"
ELLIPSIS = "..."

_FILE_NAME = re.compile(r"(?:#|//) (\S+)\n")
_TOP_LEVEL_KEY = re.compile(r"^(\w+):.*\n(?:(?:[ -].*)?\n)*", re.MULTILINE)


class Example:
    def __init__(self, repo, start, renew=False):
        """With `renew`, an output that differs is written to the page, unless the page shortens it with `...`."""
        self._repo = repo
        self._renew = renew
        self.output = ""  # all that its commands have printed
        if start != "empty":
            repo.lay(EXAMPLES / start if (EXAMPLES / start).is_dir() else REPOSITORIES / start)
        repo.land()

    def run(self, block):
        if block.language == "run":
            status, output = self._shell(block.text)
            assert status == 0, f"{block.place}: {output}"
        elif block.language == "console":
            self._run_commands(block)
        elif block.language == "diff":
            self._edit_work_tree(block)
        else:
            self._commit_file(block)

    def _commit_file(self, block):
        named = _FILE_NAME.match(block.text)
        assert named, f"{block.place}: start this block with a comment that names its file, such as `# {POLICY}`"
        file, text = named[1], block.text[named.end() :]
        if file == POLICY and not re.search(r"^version:", text, re.MULTILINE):
            text = self._policy_with(text)
        self._repo.write(file, text.encode())
        self._repo.git("add", file)
        self._repo.git("commit", "--quiet", "--allow-empty", "--message", f"Write {file}", file, at=LONG_AGO)

    def _policy_with(self, part):
        """The keys of `part` replace those of the policy. They come first, so that line numbers stay small."""
        replaced = {"version", *(key[1] for key in _TOP_LEVEL_KEY.finditer(part))}
        old = self._repo.read(POLICY) if (self._repo.path / POLICY).exists() else ""
        kept = [key[0] for key in _TOP_LEVEL_KEY.finditer(old) if key[1] not in replaced]
        return "".join(["version: 1\n", part, *kept])

    def _edit_work_tree(self, block):
        before_any_name, *parts = re.split(r"^# (\S+)\n", block.text, flags=re.MULTILINE)
        assert not before_any_name, f"{block.place}: start this diff with a comment that names its file"
        for file, hunk in zip(parts[::2], parts[1::2], strict=True):
            lines = [line or " " for line in hunk.rstrip("\n").split("\n")]
            old = "".join(f"{line[1:]}\n" for line in lines if line[0] in " -")
            new = "".join(f"{line[1:]}\n" for line in lines if line[0] in " +")
            exists = (self._repo.path / file).exists()
            if old:
                self._repo.replace(file, old, new)
            else:
                self._repo.write(file, ((self._repo.read(file) if exists else "") + new).encode())

    def _run_commands(self, block):
        before_any_command, *parts = re.split(r"^\$ ((?:.*\\\n)*.*)\n", block.text, flags=re.MULTILINE)
        assert not before_any_command, f"{block.place}: start this block with `$ ` and a command"
        commands, shown_outputs = parts[::2], parts[1::2]
        status, renewed = 0, ""
        for command, shown, next_command in zip(commands, shown_outputs, [*commands[1:], ""], strict=True):
            status, output = self._shell(f"(exit {status}); {command}")
            assert status < 2 or next_command == "echo $?", f"{block.place}: exit {status}\n{output}"
            is_renewed = self._renew and ELLIPSIS not in map(str.strip, shown.splitlines())
            assert is_renewed or shows(shown, output), f"{block.place}: `{command}` prints\n{output}"
            renewed += f"$ {command}\n{output if is_renewed else shown}"
        if renewed != block.text:
            _rewrite(block, renewed)

    def _shell(self, script):
        env = clean_env(GIT_AUTHOR_DATE=NOW, GIT_COMMITTER_DATE=NOW)
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run(["bash", "-c", script], cwd=self._repo.path, env=env, encoding="utf-8", **pipes)
        self.output += done.stdout
        return done.returncode, done.stdout


def shows(shown, output):
    """Whether the page shows this output. A line of `...` stands for any number of lines."""
    parts = [
        r"(?:.*\n)*" if line.strip() == ELLIPSIS else re.escape(line.rstrip()) + r"\n" for line in shown.splitlines()
    ]
    return bool(re.fullmatch("".join(parts), "".join(f"{line.rstrip()}\n" for line in output.splitlines())))


def _rewrite(block, text):
    page = read(block.page)
    # Earlier blocks of the page may have been renewed, so the block is found by its text and not by its line.
    indent = next(" " * width for width in range(9) if textwrap.indent(block.text, " " * width) in page)
    old, new = (textwrap.indent(f"```console\n{each}```\n", indent) for each in (block.text, text))
    assert page.count(old) == 1, f"{block.place}: the page has this block twice, so fill in one at a time"
    block.page.write_text(page.replace(old, new), encoding="utf-8")
