"""The pytest plugin that skips a test whose needs this machine does not meet, and sums the skips up in one line."""

import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from importlib.util import find_spec

import pytest

from tests.support.installs import pip_env

PACKAGE_INDEX = "a package index"
CEL_ENGINE = "the CEL engine"
NO_CEL_ENGINE = "the CEL engine has no wheels for this Python (use 3.11 to 3.14)"
_NEEDS_OF_KEY = {
    "kustomize": ["kustomize"],
    "helm": ["helm"],
    "flux": ["kustomize", "helm"],
    "argocd": ["kustomize", "helm"],
    "cel": [CEL_ENGINE],
}


def needs_of_policy(text):
    """Returns the mark for a test that runs this policy."""
    return pytest.mark.needs(*(need for key, needs in _NEEDS_OF_KEY.items() if f"{key}:" in text for need in needs))


def pytest_configure(config):
    config.addinivalue_line("markers", "needs(*names): is skipped without these programs, PACKAGE_INDEX or CEL_ENGINE")


def pytest_runtest_setup(item):
    needs = {need for marker in item.iter_markers("needs") for need in marker.args}
    missing = sorted(need for need in needs if not _is_available(need))
    if missing:
        # xdist carries these properties from a worker to the process that prints the summary.
        item.user_properties.append(("missing", missing))
        pytest.skip(f"needs {', '.join(missing)}")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _with_skips_refused((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    """A whole module may be skipped while it is collected, as by `importorskip`."""
    return _with_skips_refused((yield))


def _with_skips_refused(report):
    if report.skipped and os.environ.get("GITOPS_GUARD_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"a skipped test is a failure here: {report.longrepr}"
    return report


def pytest_terminal_summary(terminalreporter):
    if skipped := terminalreporter.stats.get("skipped"):
        terminalreporter.write_line(_summary(skipped), yellow=True)


def _is_available(need):
    if need == PACKAGE_INDEX:
        return _pip_can_download()
    if need == CEL_ENGINE:
        return find_spec("cel_expr_python") is not None
    return shutil.which(need) is not None


@cache
def _pip_can_download():
    """Whether pip can fetch this project's build backend, which every install of the project needs."""
    with tempfile.TemporaryDirectory() as folder:
        options = ("--no-deps", "--no-cache-dir", "--retries=1", "--timeout=15", f"--dest={folder}")
        command = [sys.executable, "-m", "pip", "download", *options, "hatchling"]
        return subprocess.run(command, env=pip_env(), capture_output=True).returncode == 0


def _summary(skipped):
    missing, other_reasons = set(), set()
    for report in skipped:
        properties = dict(getattr(report, "user_properties", ()))  # the report on a whole module has none
        if "missing" in properties:
            missing.update(properties["missing"])
        else:
            _file, _line, reason = report.longrepr
            other_reasons.add(reason.removeprefix("Skipped: "))

    reasons = []
    if programs := sorted(missing - {PACKAGE_INDEX, CEL_ENGINE}):
        reasons.append(f"no {', '.join(programs)} on PATH (with micromamba, `make tools registry` installs them)")
    if PACKAGE_INDEX in missing:
        reasons.append("pip reaches no package index (run them again online)")
    if CEL_ENGINE in missing:
        reasons.append(NO_CEL_ENGINE)
    reasons += sorted(other_reasons.difference(reasons))
    noun = "test" if len(skipped) == 1 else "tests"
    return f"Skipped {len(skipped)} {noun}: {'; '.join(reasons)}."
