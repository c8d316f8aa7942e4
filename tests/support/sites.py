"""A repository, and the namespace that it is deployed to."""

import subprocess
import sys
from contextlib import contextmanager

import pytest
import yaml

from tests.support.cluster import PROGRAMS
from tests.support.metrics import TOKEN
from tests.support.repos import Result, clean_env

LIVE = [pytest.mark.needs(*PROGRAMS, "prometheus"), pytest.mark.xdist_group("cluster")]
ERROR_RATE = {
    "id": "error-rate",
    "query": "sum(rate(http_errors_total[5m])) / sum(rate(http_requests_total[5m]))",
    "bound": {"max": 0.01},
}


def workload(name, kind="Deployment", pod=None, spec=None, **container):
    labels = {"app": name}
    containers = [{"name": name, "image": f"images.example.com/{name}:1.0.0"} | container]
    template = {"metadata": {"labels": labels}, "spec": {"containers": containers} | (pod or {})}
    spec = {"selector": {"matchLabels": dict(labels)}, "template": template} | (spec or {})
    return {"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name}, "spec": spec}


def outcomes(result):
    return {stage["name"]: stage["outcome"] for stage in result.json["stages"]}


def stage(result, name):
    return next(each for each in result.json["stages"] if each["name"] == name)


class Site:
    def __init__(self, repo, plane, metrics, namespace):
        self.repo, self.plane, self.metrics, self.namespace = repo, plane, metrics, namespace
        self.kubeconfig = repo.path.parent / "kubeconfig"
        self.log_in()
        plane.add_namespace(namespace)

    def log_in(self, **how):
        self.plane.kubeconfig(self.kubeconfig, **{"namespace": self.namespace} | how)

    def sync(self, *files):
        """Applies the work tree's manifests, as a GitOps controller would."""
        paths = [self.repo.path / file for file in files] or sorted(self.repo.path.rglob("*.yaml"))
        for path in (path for path in paths if not path.name.startswith(".")):
            self.apply(*yaml.safe_load_all(path.read_text()))
        return self

    def apply(self, *bodies):
        for body in bodies:
            self.plane.apply(body, self.namespace)

    def path(self, body):
        return self.plane.path(body, self.namespace)

    def land(self):
        self.repo.land()
        return self.sync()

    def verify(self, *args, format="json", env=None):
        """Runs `verify` on the last commit."""
        return self.repo.run(*self._arguments(format), *args, env=self._env() | (env or {}))

    @contextmanager
    def start(self, *args):
        """Starts `verify` in its own process, for tests that act while it waits."""
        # A shell starts a background job with SIGINT ignored, and the guard would inherit that from the tests.
        command = ["env", "--default-signal", sys.executable, "-m", "gitops_guard", *self._arguments("json"), *args]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, cwd=self.repo.path, env=clean_env(**self._env()), **pipes) as process:
            try:
                yield Running(process)
            finally:
                process.kill()

    def _arguments(self, format):
        revisions = ("--base", "HEAD^", "--head", "HEAD")
        return ["verify", *revisions, "--prometheus", self.metrics.url, "--timeout", "2m", "--format", format]

    def _env(self):
        return {"KUBECONFIG": str(self.kubeconfig), "HOME": str(self.plane.folder), "PROMETHEUS_TOKEN": TOKEN}


class Running:
    def __init__(self, process):
        self.process, self._progress = process, ""

    def until(self, news):
        for line in self.process.stderr:
            self._progress += line
            if news in line:
                return
        pytest.fail(f"it ended without saying {news!r}:\n{self._progress}{self.process.stdout.read()}")

    def result(self):
        progress, report = self._progress + self.process.stderr.read(), self.process.stdout.read()
        return Result(self.process.wait(), report, progress)
