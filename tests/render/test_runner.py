"""A check does other work while it waits for its builds."""

import os
import subprocess
import sys
from threading import Event

from gitops_guard.render.remote.fetcher import Fetcher
from gitops_guard.render.remote.settings import FetchSettings
from gitops_guard.render.runner import Runner


def test_other_work_is_done_while_a_slow_task_runs():
    other_work = Event()
    runner = Runner(os.environ, Fetcher(FetchSettings(), os.environ), None, other_work.set)
    assert runner.run({"slow": lambda sandbox: other_work.wait(30)}, has_downloads=False) == {"slow": True}


def test_the_modules_that_are_imported_ahead_were_not_already_imported():
    script = """
import importlib.util, sys
import gitops_guard.commands.check
from gitops_guard.check import guard

names = [importlib.util.resolve_name(name, guard.__package__) for name in guard._NEEDED_LATER]
print({name in sys.modules for name in names})
guard._import_ahead()
print({name in sys.modules for name in names})
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("{False}\n{True}\n", "")
