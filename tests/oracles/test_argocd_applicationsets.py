"""Compares rendered ApplicationSets with `argocd appset generate`.

In a matrix, `values` that use the first generator's parameters are left out, because 3.4.3 differs from the newest
version there. A list element's `values` with `goTemplate` are left out too, because Argo CD panics when it merges them
with a generator's.
"""

import json

import pytest

from gitops_guard.rules.wording import HIDDEN
from tests.oracles.applications import address
from tests.oracles.applicationsets import applicationset, write_files
from tests.oracles.cases import REFUSED, assert_agreement, rendered, seeded
from tests.support.argocd import CLUSTER, PROGRAMS, Refused, cluster_secret
from tests.support.documents import stream

pytestmark = [pytest.mark.needs(*PROGRAMS), pytest.mark.xdist_group("argocd")]


def server_in_git(argo):
    """Returns an address that contains no other cluster's, because `render` masks parts of a Secret's text too."""
    return f"https://localhost:{argo.plane.port}/us"


def add_clusters(argo, repo):
    """Adds clusters to Argo CD. One is a Secret in the repository, and the others are returned for the policy."""
    owner = {"example.com/owner": "shop"}
    listed = {"name": "eu-1", "server": f"{argo.cluster_server}/eu", "labels": {"tier": "prod"}, "annotations": owner}
    in_git = cluster_secret("US_2", server_in_git(argo), {"tier": "test"}, project="shop")
    repo.write("sets/cluster.yaml", in_git)
    for secret in (cluster_secret(**listed), in_git):
        argo.plane.apply(secret)
    return [listed, {"name": CLUSTER, "server": argo.cluster_server}]


def by_argocd(argo, body):
    try:
        generated = argo.generate(body)
    except Refused as error:
        return f"{REFUSED}: {error}"
    for each in generated:
        # The command leaves the namespace to the controller.
        each["metadata"]["namespace"] = body["metadata"]["namespace"]
    # `render` masks what comes from a Secret.
    return json.loads(json.dumps(generated).replace(server_in_git(argo), HIDDEN))


@pytest.mark.generated
@pytest.mark.parametrize("is_go", [False, True], ids=["flat", "goTemplate"])
def test_generated_applicationsets_give_the_same_applications_as_argocd(argo, repo, is_go):
    cases = seeded(40)
    bodies = [applicationset(case, address(repo), is_go) for case in cases]
    write_files(repo.write("sets/all.yaml", stream(*bodies)))
    source = {"from": {"files": "sets"}, "clusters": add_clusters(argo, repo)}
    ours = rendered(repo.policy(repository=address(repo), environments={"prod": {"argocd": source}}).land())
    theirs = [by_argocd(argo, body) for body in bodies]
    assert_agreement(cases, [ours[f"ApplicationSet/{case.name}"] for case in cases], theirs)
