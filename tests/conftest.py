import gc
import os
import sys
import uuid
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from gitops_guard.render import runner
from gitops_guard.render.remote.fetcher import Fetcher
from tests.support.repos import EXAMPLES, ROOT, Repo
from tests.support.seeds import FIRST_SEED

# Hypothesis derives its examples from each test's code, unless `.ci/fuzz` gives it a seed.
settings.register_profile(
    "seeded", derandomize=not FIRST_SEED, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

pytest_plugins = ["tests.support.needs"]

# The order is the Makefile's, so pytest alone finds the same programs as `make test`.
TOOLS, RENDERERS = str(ROOT / ".tools/bin"), str(ROOT / ".renderers/bin")
os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), TOOLS, os.environ["PATH"], RENDERERS])


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    config.addinivalue_line("markers", "generated: makes its cases from seeds, so `.ci/fuzz` runs it with new ones")
    if FIRST_SEED:
        config.option.hypothesis_seed = FIRST_SEED


def pytest_collection_finish():
    # Looking for garbage among thousands of collected tests only takes time.
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item, nextitem):
    """Stops a group's servers once a worker is done with that group: they use the processor even when idle."""
    groups = [each and each.get_closest_marker("xdist_group") for each in (item, nextitem)]
    if "PYTEST_XDIST_WORKER" in os.environ and nextitem and groups[0] and not groups[1]:
        return item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
    return None


def pytest_xdist_auto_num_workers():
    """One more than the cores, since the tests of `verify` mostly wait."""
    return min(os.cpu_count() or 1, 7) + 1


@pytest.fixture(autouse=True)
def _hide_programs_from_a_test_that_needs_none(request, monkeypatch):
    """A test that forgets its `needs` would pass where make has installed them, and fail on a fresh machine."""
    if not request.node.get_closest_marker("needs"):
        folders = [folder for folder in os.environ["PATH"].split(os.pathsep) if folder not in (TOOLS, RENDERERS)]
        monkeypatch.setenv("PATH", os.pathsep.join(folders))


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    """Each test has its own. Another test's server may have had the same port, and the user's own is left alone."""
    folder = tmp_path_factory.getbasetemp() / "caches" / uuid.uuid4().hex
    monkeypatch.setenv("GITOPS_GUARD_CACHE", str(folder))
    return folder


@pytest.fixture
def repo(tmp_path):
    """An empty git repository."""
    return Repo(tmp_path / "repo")


@pytest.fixture
def shop(repo):
    """The example shop, committed on main. 4 × 15 + 2 × 10 = 80 connections of 180."""
    return repo.lay(EXAMPLES / "shop").land()


@pytest.fixture
def overlays(repo):
    """The Kustomize example, committed. prod runs 4 pods of 8 consumers, and staging 1; 60 are allowed."""
    return repo.lay(EXAMPLES / "kustomize").land()


@pytest.fixture
def chart(repo):
    """The Helm example, committed. prod runs 3 pods of 2Gi; 8Gi are allowed."""
    return repo.lay(EXAMPLES / "helm").land()


@pytest.fixture
def builds(cache_misses, monkeypatch):
    """Each build that a run needs. No build is cached, so an earlier run in the same test hides none."""
    monkeypatch.setattr(Fetcher, "cache_of_builds", None)
    return cache_misses


@pytest.fixture
def cache_misses(monkeypatch):
    """Each build that is handed to a real renderer."""
    seen, run_build = [], runner.run_build

    def counted(build, *args):
        seen.append(build)
        return run_build(build, *args)

    monkeypatch.setattr(runner, "run_build", counted)
    return seen
