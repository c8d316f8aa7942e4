"""Defines a scenario: a repository with a base and a change, and one watched object that may get deleted.

All scenarios share one cluster. So where a name must be unique to a scenario, its files say `TENANT`.
"""

from typing import NamedTuple

import yaml

from tests.support.cluster import named
from tests.support.repos import PERMIT_ALL, Repo

TENANT, ADDRESS = "TENANT", "ADDRESS"
PERSON = "dana"
PARENTS = "cluster"  # the folder that holds the parents
# Reasons for which the guard's answer differs from the real one.
NOT_DEPLOYED = "a resource that nothing deploys afterwards is deleted, marked or not"
AT_EVERY_SYNC = "every sync makes it again, so this change is not what loses it"


def data(annotations=None, limit="100", namespace=TENANT):
    """Returns the usual object to watch: a ConfigMap, because Argo CD would wait for a claim to get a volume."""
    return annotated(named("ConfigMap", "data", namespace=namespace, data={"limit": limit}), annotations)


def claim(annotations=None, size="20Gi"):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}}
    return annotated(named("PersistentVolumeClaim", "data", namespace=TENANT, spec=spec), annotations)


def bystander(name, load="50"):
    """Returns a ConfigMap that keeps a parent from becoming empty. An edit to it starts a sync."""
    return named("ConfigMap", name, namespace=TENANT, data={"load": load})


def annotated(body, annotations):
    return body | {"metadata": body["metadata"] | {"annotations": annotations}} if annotations else body


class Scenario(NamedTuple):
    base: dict  # by path
    change: dict  # None deletes a file
    survives: bool  # whether the watched object keeps its UID
    watched: dict = data()
    # If several parents act, those with this text in their names go first. In a real cluster that is a race.
    first: str = ""
    # Why the guard counts the object as deleted, though it survives here.
    counted_as_deleted: str = ""
    # Why the guard does not count it as deleted, though it does not survive.
    not_counted: str = ""
    invariants: tuple = ()


class Site:
    """The folders of one scenario: its repository, with the change on a branch, and the clone that is deployed."""

    def __init__(self, folder, number, scenario):
        self.scenario, self.tenant = scenario, f"tenant{number}"
        self.folder = folder / self.tenant
        self.repo = Repo(self.folder / "repo")
        self.served = self.folder / "served"
        self.address = f"file://{self.served}"
        self.watched = yaml.safe_load(self._text(scenario.watched))

    def lay_out(self, source):
        resource = f"{self.watched['kind']}/data"
        keep = {"id": "keep-data", "resource": resource, "operation": "delete", "why": "It holds the orders."}
        self.repo.policy(
            repository=self.address,
            environments={"prod": {source: PARENTS}},
            people=[PERSON],
            permit=PERMIT_ALL,
            forbid=[keep],
            invariants=list(self.scenario.invariants) or None,
        )
        self._write(self.scenario.base).land()
        self._write(self.scenario.change).propose()

    def _write(self, files):
        for path, body in files.items():
            if body is None:
                self.repo.delete(path)
            else:
                self.repo.write(path, self._text(body))
        return self.repo

    def _text(self, body):
        return yaml.safe_dump(body, sort_keys=False).replace(TENANT, self.tenant).replace(ADDRESS, self.address)
