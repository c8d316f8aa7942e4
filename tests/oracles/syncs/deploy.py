"""Deploys each scenario's base and then its change with the real programs, in a separate network namespace.

`python -m tests.oracles.syncs.deploy FOLDER` writes the watched object, before and after, to each site's folder.
"""

import json
import subprocess
import sys
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import yaml

from gitops_guard.values.data import value_at
from tests.oracles.syncs import argocd_scenarios, helm_scenarios
from tests.oracles.syncs.scenarios import PARENTS, Site
from tests.support.argocd import API, NAMESPACE, argocd, controllers
from tests.support.cluster import control_plane, controller_manager, named
from tests.support.own_network import start_loopback
from tests.support.repos import clean_env
from tests.support.servers import LESS_GARBAGE_COLLECTION, wait_for

SCENARIOS = {"flux": helm_scenarios.SCENARIOS, "argocd": argocd_scenarios.SCENARIOS | argocd_scenarios.RAISED_LIMITS}
ANSWER = "answer.json"
_REFRESH = "argocd.argoproj.io/refresh"
_MOST_LOOKS = 5
_SECONDS_BETWEEN_REMINDERS = 5
# Flux takes over existing resources too. Validation would only take time.
_UPGRADE_FLAGS = ("--take-ownership", "--create-namespace", "--disable-openapi-validation")
# Many scenarios share the processor, so one step may take long.
_wait_for = partial(wait_for, seconds=300)


def sites_in(folder):
    """Returns a site for each scenario, by the kind of source and the scenario's name."""
    keys = [(source, name) for source, scenarios in SCENARIOS.items() for name in scenarios]
    return {(source, name): Site(folder, number, SCENARIOS[source][name]) for number, (source, name) in enumerate(keys)}


class Deployer:
    """Applies the first folder, as a root parent would. The real programs deploy everything below it."""

    def __init__(self, site, plane):
        self.site, self.plane = site, plane

    def answer(self):
        self.plane.apply(named("Namespace", self.site.tenant))
        self.site.repo.git("clone", "--quiet", "--template=", ".", self.site.served)
        base = self._first_objects()
        self.deploy({}, base)
        before = self.plane.find(self.site.watched)
        self._git("merge", "--quiet", "--ff-only", "origin/proposal")
        self.deploy(base, self._first_objects())
        return {"before": before, "after": self.plane.find(self.site.watched)}

    def _git(self, *args):
        return self.site.repo.git("-C", self.site.served, *args)

    def _first_objects(self):
        """Returns the objects in the first folder, by name."""
        bodies = (yaml.safe_load(file.read_text()) for file in (self.site.served / PARENTS).iterdir())
        return {body["metadata"]["name"]: body for body in bodies}

    def in_order(self, names):
        """Sorts parents so that those which the scenario lets go first come first."""
        return sorted(names, key=lambda name: (self.site.scenario.first not in name, name))

    def deploy(self, old, new):
        """Replaces the first objects `old` with `new`, and returns once the cluster is at rest."""
        raise NotImplementedError


class HelmDeployer(Deployer):
    """Calls Helm as Flux's helm-controller does: a release that gets another name or namespace is uninstalled first."""

    def deploy(self, old, new):
        releases = [name for name, body in new.items() if body["kind"] == "HelmRelease"]
        for name in self.in_order(releases):
            if name in old and _target(old[name]) != _target(new[name]):
                self._helm("uninstall", *_target(old[name]))
                self._wait_for_deletions()
            spec = new[name]["spec"]
            forced = ["--force-replace", "--server-side=false"] if spec.get("upgrade", {}).get("force") else []
            chart = spec["chart"]["spec"]["chart"]
            self._helm("upgrade", "--install", *_target(new[name]), chart, *_UPGRADE_FLAGS, *forced)
            self._wait_for_deletions()
        for name in new.keys() - releases - old.keys():
            _wait_for(partial(self.plane.apply, new[name]), name)

    def _helm(self, *args):
        env = clean_env(
            HOME=str(self.site.folder), KUBECONFIG=str(self.plane.admin_kubeconfig), **LESS_GARBAGE_COLLECTION
        )
        done = subprocess.run(["helm", *args], cwd=self.site.served, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr

    def _wait_for_deletions(self):
        """Waits for finalizers, which Helm does not. The API server's own one deletes a deleted kind's objects."""
        kind = named("CustomResourceDefinition", f"databases.{self.site.tenant}.example.com", "apiextensions.k8s.io/v1")

        def is_being_deleted(body):
            return "deletionTimestamp" in (self.plane.find(body) or body)["metadata"]

        _wait_for(lambda: not is_being_deleted(kind) and not is_being_deleted(self.site.watched), "deletions")


def _target(release):
    metadata, spec = release["metadata"], release["spec"]
    return spec.get("releaseName", metadata["name"]), "--namespace", spec.get("targetNamespace", metadata["namespace"])


class ArgoCDDeployer(Deployer):
    def deploy(self, old, new):
        for name in self.in_order(old | new):
            if name in new:
                self.plane.apply(new[name])
            else:
                self.plane.call("DELETE", self.plane.path(old[name]))
            wanted = _applications_of(new.get(name))
            for gone in _applications_of(old.get(name)) - wanted:
                self._wait_until(_application(gone), lambda live: live is None)
            for application in wanted:
                self._settle(_application(application))

    def _settle(self, application):
        """Waits until an Application has handled the latest commit.

        The controller decides whether a commit leads to a sync, and some Applications stay OutOfSync afterwards.
        """
        path, commit = self.plane.path(application), self._git("rev-parse", "main")
        live = self._wait_until(application, lambda live: live is not None)
        policy = live["spec"]["syncPolicy"]
        if "automated" not in policy:
            by_hand = {"revision": commit, "prune": True, "syncOptions": policy["syncOptions"]}
            self.plane.merge(path, {"operation": {"sync": by_hand}})
        for _ in range(_MOST_LOOKS):
            had_synced = value_at(live, ("status", "operationState", "syncResult", "revision")) == commit
            # This makes Argo CD read git again, as a webhook does.
            self.plane.merge(path, {"metadata": {"annotations": {_REFRESH: "normal"}}})
            live = self._wait_until(application, partial(_is_at_rest, commit))
            status = live["status"]
            # A sync that fails may leave everything alone, which would look like a survival.
            has_failed = value_at(status, ("operationState", "phase")) in ("Failed", "Error")
            assert not (has_failed and self.site.scenario.survives), status
            if had_synced or status["sync"]["status"] == "Synced":
                return
        raise AssertionError(f"Argo CD does not sync {path}: {status}")

    def _wait_until(self, application, condition):
        """Returns the live Application, or None.

        The controller may miss an edit that arrives while it writes the status. Any later edit makes it read again.
        """
        path, live, reminded = self.plane.path(application), None, time.monotonic()

        def is_met():
            nonlocal live, reminded
            live = self.plane.find(application)
            if time.monotonic() > reminded + _SECONDS_BETWEEN_REMINDERS:
                reminded = time.monotonic()
                self.plane.merge(path, {"metadata": {"annotations": {"example.com/reminded": str(reminded)}}})
            return condition(live)

        _wait_for(is_met, path)
        return live


def _is_at_rest(commit, live):
    has_looked = _REFRESH not in live["metadata"].get("annotations", {})
    return has_looked and value_at(live, ("status", "sync", "revision")) == commit and "operation" not in live


def _application(name):
    return named("Application", name, API, NAMESPACE)


def _applications_of(parent):
    if parent and parent["kind"] == "ApplicationSet":
        return {element["name"] for element in parent["spec"]["generators"][0]["list"]["elements"]}
    return {parent["metadata"]["name"]} if parent else set()


def _write_answer(deployer):
    try:
        answer = deployer.answer()
    except (AssertionError, OSError):
        # One scenario's failure should not hide the answers of the others.
        answer = {"failure": traceback.format_exc()}
    (deployer.site.folder / ANSWER).write_text(json.dumps(answer))


def main(folder):
    start_loopback()
    folders = [folder / name for name in ("cluster", "argocd", "collector")]
    for server_folder in folders:
        server_folder.mkdir()
    deployers = {"flux": HelmDeployer, "argocd": ArgoCDDeployer}
    with (
        control_plane(folders[0]) as plane,
        argocd(folders[1], plane) as servers,
        # These controllers complete deletions. They start last, because the garbage collector looks for new kinds only
        # twice a minute.
        controller_manager(folders[2], plane, "garbagecollector,pvc-protection"),
        controllers(servers),
        ThreadPoolExecutor(12) as pool,
    ):
        sites = sites_in(folder)
        list(pool.map(_write_answer, [deployers[source](site, plane) for (source, _), site in sites.items()]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
