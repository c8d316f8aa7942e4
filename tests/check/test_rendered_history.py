"""`rate` renders only the past commits that may have altered the resource, and misses none."""

import pytest

from gitops_guard.check.history import History
from tests.support.histories import deployment

pytestmark = pytest.mark.needs("kustomize")

TODAY = "2026-12-25T09:00:00Z"
RULE = {"id": "scale", "resource": "Deployment/*", "operation": "scale", "rate": {"max": 2, "per": "24h"}}
SOURCE, TARGET = ({"kind": "Deployment", "name": name} for name in ("web", "api"))
COPY = {
    "source": SOURCE | {"fieldPath": "spec.replicas"},
    "targets": [{"select": TARGET, "fieldPaths": ["spec.replicas"]}],
}


def overlay(repo, **kustomization):
    repo.policy(environments={"prod": {"kustomize": "prod"}}, permit=[RULE])
    repo.write("prod/api.yaml", deployment("api")).write("prod/web.yaml", deployment("web"))
    return repo.write("prod/kustomization.yaml", {"resources": ["api.yaml", "web.yaml"]} | kustomization).land()


def scaled(repo, name, *counts):
    for count in counts:
        repo.write(f"prod/{name}.yaml", deployment(name, replicas=count)).land(TODAY)
    return repo


def over_rate(repo, name):
    result = repo.write(f"prod/{name}.yaml", deployment(name, replicas=9)).check()
    return sorted(finding.resource for finding in result.errors if finding.kind == "rate")


def test_commits_to_other_resources_are_not_rendered(repo, monkeypatch):
    rendered, compared = [], History._compared
    monkeypatch.setattr(History, "_compared", lambda *args: rendered.append(args[2].id) or compared(*args))
    scaled(scaled(overlay(repo), "api", 3), "web", 3, 4, 5)
    assert over_rate(repo, "api") == []
    assert len(rendered) == 1


def test_a_change_and_its_undoing_both_count_under_a_prefix(repo):
    scaled(scaled(overlay(repo, namePrefix="prod-"), "api", 3, 2), "web", 3)
    assert over_rate(repo, "api") == ["Deployment/prod-api"]


def test_a_value_that_is_copied_from_another_resource_counts_even_if_the_copying_has_stopped(repo):
    scaled(overlay(repo, replacements=[COPY]), "web", 3, 2)
    repo.write("prod/kustomization.yaml", {"resources": ["api.yaml", "web.yaml"]}).land(TODAY)
    assert over_rate(scaled(repo, "web", 5), "api") == ["Deployment/api"]


def test_a_resource_that_a_patch_renames_keeps_its_history(repo):
    rename = {"target": SOURCE, "patch": "- {op: replace, path: /metadata/name, value: shop}"}
    assert over_rate(scaled(overlay(repo, patches=[rename]), "web", 3, 4), "web") == ["Deployment/shop"]


def test_a_patch_counts_for_its_target_whatever_name_the_patch_has(repo):
    def patch(count):
        return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "any"}, "spec": {"replicas": count}}

    overlay(repo.write("prod/patch.yaml", patch(2)), patches=[{"path": "patch.yaml", "target": TARGET}])
    for count in (3, 4):
        repo.write("prod/patch.yaml", patch(count)).land(TODAY)
    assert repo.write("prod/patch.yaml", patch(5)).check().kinds == ["rate"]
