"""How well `init` drafts on real history: `python -m benchmarks.drafts CLONE [--commits 60] [--open FOLDER]`.

It finds the newest commits by bots that touch only manifests and are not marked breaking, drafts from the 20 commits
before the first of them, and replays each under the unedited draft. Then it tries dangerous edits. Nothing is fetched.
With `--open`, the commits are those by coding agents that touch only that folder.
"""

import argparse
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.dangers import try_dangers
from benchmarks.measure import empty_cache
from gitops_guard.commands.options import open_guard
from gitops_guard.replay.page import Replayed
from gitops_guard.workspace.workspace import Workspace
from tests.support.repos import POLICY, Repo, clean_env

# The benchmark has its own patterns, so that `init` does not choose the commits that it is measured on.
BOT = re.compile(r"\[bot\]|bot@|bot\b|-ci@|renovate", re.IGNORECASE)
MERGE_OF_BOT = re.compile(r"Merge .*/renovate/")
BREAKING = re.compile(r"^\S+!:|BREAKING|\(major\)")
MANIFEST = re.compile(r"(?!\.|renovate\.json|tasks/|.*Dockerfile)(.*\.(ya?ml|json)|.*/[^./]+)")
AGENTS = "claude|copilot|codex|cursor|devin|gemini|opencode"
AGENT = re.compile(rf"(?im)^(co-authored|assisted|generated)-by: *({AGENTS})|^Merge .*/({AGENTS})/|\A({AGENTS})\b")


def routine_commits(repo, most, folder, by_branch):
    """Returns the commits to replay, newest first."""
    options = ("--first-parent", "--diff-merges=first-parent", "--name-only", "--no-renames", "--max-count=4000")
    found = []
    for entry in repo.git("log", *options, "--format=%x00%H%x01%an %ae%x01%B%x01").split("\0")[1:]:
        commit, author, message, names = entry.split("\1")
        files = names.strip().splitlines()
        if folder:
            is_by_agent = AGENT.search(f"{author}\n{message}") and "renovate" not in author.lower()
            is_wanted = is_by_agent and all(file.startswith(f"{folder}/") for file in files)
        else:
            is_by_bot = MERGE_OF_BOT.match(message) if by_branch else BOT.search(author)
            is_routine = is_by_bot and not BREAKING.search(message.partition("\n")[0])
            is_wanted = is_routine and all(map(MANIFEST.fullmatch, files))
        found += [commit] if files and is_wanted else []
    return found[:most]


def timed(repo, *args):
    """Runs the guard. Returns its exit status, its wall time, and its CPU time including that of its children."""

    def spent():
        return time.monotonic(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before, command = spent(), [sys.executable, "-m", "gitops_guard", *args]
    with empty_cache() as cache:
        done = subprocess.run(command, cwd=repo.path, env=clean_env(**cache), capture_output=True, text=True)
    assert done.returncode != 2, done.stderr
    wall, cpu = (after - start for after, start in zip(spent(), before, strict=True))
    return f"exit {done.returncode}, {wall:.1f} s, {cpu:.1f} s of CPU, load {os.getloadavg()[0]:.1f}"


def replay(commits):
    """Judges these commits as `replay` does, but skips the commits between them."""
    passed = 0
    with open_guard(POLICY, shows_renders=False) as guard:
        policy = Workspace(guard).policy
        for commit in guard.repository.log("--no-walk", *commits):
            replayed = Replayed.of(commit, policy, guard)
            passed += replayed.report.verdict == "pass"
            if replayed.reasons:
                reasons = (f"\n    {reason[:230]}" for reason in replayed.reasons)
                print(f"  {commit.id[:10]} {commit.subject[:70]}{''.join(reasons)}", flush=True)
    return passed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone")
    parser.add_argument("--commits", type=int, default=60)
    parser.add_argument("--open", metavar="FOLDER", help="measure the draft for coding agents")
    parser.add_argument("--by-branch", action="store_true", help="for a bot whose branches a person merges")
    parser.add_argument("--places", type=int, default=1, help="in how many files each dangerous edit is made")
    parser.add_argument("--keep", type=lambda path: Path(path).resolve(), help="also write the draft there")
    parser.add_argument("--skip", action="append", default=[], choices=("lint", "replay", "dangers"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, empty_cache() as cache:
        os.environ.update(cache)
        subprocess.run(["git", "clone", "--quiet", "--shared", options.clone, folder], check=True)
        repo = Repo(folder)
        os.chdir(folder)
        commits = routine_commits(repo, options.commits, options.open, options.by_branch)
        tip = repo.git("rev-parse", "--short=10", "HEAD")
        repo.git("checkout", "--detach", f"{commits[-1]}^" if commits else "HEAD")
        print(f"up to {tip}, drafted at {repo.git('rev-parse', '--short=10', 'HEAD')}")
        print("init:", timed(repo, "init", *(("--open", options.open) if options.open else ())))
        draft = repo.read(POLICY)
        is_rendered = "\nenvironments:" in draft
        lines = draft.splitlines()
        print(
            f"{len(lines)} lines of up to {max(map(len, lines))} columns; environments in force: {is_rendered}",
            flush=True,
        )
        if options.keep:
            options.keep.write_text(draft)
        if "lint" not in options.skip:
            print("lint:", timed(repo, "lint"), flush=True)
        if "replay" not in options.skip and commits:
            print(f"passed: {replay(commits)} of {len(commits)}", flush=True)
        if "dangers" not in options.skip:
            try_dangers(repo, options.places)


if __name__ == "__main__":
    main()
