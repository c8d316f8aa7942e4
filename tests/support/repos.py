"""Real git repositories, and the real command run on them."""

import io
import json
import os
import shutil
import subprocess
import textwrap
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import yaml

from gitops_guard.cli import run

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"
POLICY = ".gitops-guard.yaml"
NOW = "2026-12-25T12:00:00Z"  # a Friday
LONG_AGO = "2026-10-01T12:00:00Z"
PERMIT_ALL = [
    {"id": "resources", "resource": "*/*", "operation": "any"},
    {"id": "files", "file": "**", "operation": "any"},
]


def clean_env(**more):
    """Returns an environment without the caller's git configuration, CI variables or signs of an agent."""
    kept = ("PATH", "HOME", "LANG", "TMPDIR", "GITOPS_GUARD_CACHE")
    env = {name: os.environ[name] for name in kept if name in os.environ}
    env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GITOPS_GUARD_DEBUG": "1"}
    for role in ("AUTHOR", "COMMITTER"):
        env |= {f"GIT_{role}_NAME": "Test", f"GIT_{role}_EMAIL": "test@example.com"}
    return env | more


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status != 2, self.err
        return json.loads(self.out)

    @property
    def changes(self):
        return [SimpleNamespace(**change) for change in self.json["changes"]]

    @property
    def findings(self):
        return [SimpleNamespace(**finding) for finding in self.json["findings"]]

    @property
    def errors(self):
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def warnings(self):
        return [finding for finding in self.findings if finding.severity == "warning"]

    @property
    def kinds(self):
        """The errors' kinds, sorted. Also asserts that the exit code agrees with them."""
        assert self.status == (1 if self.errors else 0)
        return sorted(finding.kind for finding in self.errors)


def guard(folder, *args, env=None, stdin=b""):
    """Runs the command line in this process, which spares each test the imports."""
    out, err = io.StringIO(), io.StringIO()
    environment = patch.dict(os.environ, clean_env(**env or {}), clear=True)
    typed = patch("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin)))
    with environment, typed, chdir(folder), redirect_stdout(out), redirect_stderr(err):
        status = run([str(arg) for arg in args])
    return Result(status, out.getvalue(), err.getvalue())


class Repo:
    """Edits go to the work tree. `land` makes them the base; `check` judges what has not landed."""

    def __init__(self, path):
        self.path = Path(path)
        self.path.mkdir(parents=True, exist_ok=True)
        if not (self.path / ".git").exists():
            self.git("init", "--quiet", "--initial-branch=main", "--template=")

    def git(self, *args, at=NOW, env=None):
        env = clean_env(GIT_AUTHOR_DATE=at, GIT_COMMITTER_DATE=at, **env or {})
        command = ["git", "-c", "maintenance.auto=false", *map(str, args)]
        done = subprocess.run(command, cwd=self.path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def lay(self, folder):
        shutil.copytree(folder, self.path, dirs_exist_ok=True)
        return self

    def read(self, file):
        return (self.path / file).read_text(encoding="utf-8")

    def write(self, file, content):
        """Text is dedented, bytes are kept, and anything else is written as YAML."""
        if not isinstance(content, str | bytes):
            content = yaml.safe_dump(content, sort_keys=False)
        if isinstance(content, str):
            content = textwrap.dedent(content).lstrip("\n").encode()
        (self.path / file).parent.mkdir(parents=True, exist_ok=True)
        (self.path / file).write_bytes(content)
        return self

    def replace(self, file, old, new):
        text = self.read(file)
        assert text.count(old) == 1, f"{old!r} is in {file} {text.count(old)} times"
        return self.write(file, text.replace(old, new).encode())

    def append(self, file, text):
        return self.write(file, (self.read(file) + text).encode())

    def delete(self, file):
        (self.path / file).unlink()
        return self

    def move(self, file, to):
        (self.path / to).parent.mkdir(parents=True, exist_ok=True)
        (self.path / file).rename(self.path / to)
        return self

    def link(self, file, target):
        (self.path / file).parent.mkdir(parents=True, exist_ok=True)
        (self.path / file).unlink(missing_ok=True)
        (self.path / file).symlink_to(target)
        return self

    def policy(self, **keys):
        """Replaces top-level keys of the policy; None removes one."""
        old = yaml.safe_load(self.read(POLICY)) if (self.path / POLICY).exists() else {"version": 1}
        return self.write(POLICY, {key: value for key, value in (old | keys).items() if value is not None})

    def commit(self, message="Change", at=NOW, env=None):
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message, at=at, env=env)
        return self.git("rev-parse", "HEAD")

    def land(self, at=LONG_AGO, message="Landed"):
        self.commit(message, at)
        return self

    def propose(self, message="Proposal", branch="proposal", env=None):
        """Commits the edits on a new branch, and goes back to main."""
        self.git("switch", "--quiet", "--create", branch)
        commit = self.commit(message, env=env)
        self.git("switch", "--quiet", "main")
        return commit

    def run(self, *args, env=None):
        return guard(self.path, *args, env=env)

    def check(self, *args, format="json", env=None):
        return self.run("check", "--now", NOW, "--format", format, *args, env=env)
