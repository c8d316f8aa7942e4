"""Compares rendered Applications with the manifests that Argo CD's own servers give.

`disableExtensionFilter` and an empty `directory` among several sources are left out, because 3.4.3 differs from the
newest version there. Features that depend on the server's settings, such as `helmCharts` and plugins, are left out too.
"""

import pytest

from tests.oracles.applications import TOOLS, address, application, with_hydrator, with_one_source, with_several_sources
from tests.oracles.cases import REFUSED, assert_agreement, rendered, seeded
from tests.support.argocd import OTHER_NAMESPACE, PROGRAMS, Refused
from tests.support.cluster import CLUSTER_WIDE

pytestmark = [pytest.mark.needs(*PROGRAMS), pytest.mark.xdist_group("argocd")]


def by_argocd(argo, body):
    """Returns Argo CD's manifests as its controller applies them: with the namespace, and only the last copy."""
    try:
        manifests = [each for each in argo.manifests(body) if "apiVersion" in each]
    except Refused as error:
        return f"{REFUSED}: {error}"
    for each in manifests:
        metadata = each["metadata"]
        metadata.get("annotations", {}).pop("argocd.argoproj.io/tracking-id", None)
        if not metadata.get("annotations"):
            metadata.pop("annotations", None)
        if each["kind"] in CLUSTER_WIDE:
            metadata.pop("namespace", None)
        else:
            metadata.setdefault("namespace", body["spec"]["destination"]["namespace"])
    return list({(e["kind"], e["metadata"].get("namespace"), e["metadata"]["name"]): e for e in manifests}.values())


def compare(argo, repo, cases, bodies):
    """Compares an app of apps. The real server is asked about the Applications that it has found itself."""
    for body in bodies:
        repo.write(f"apps/{body['metadata']['name']}.yaml", body)
    repo.write("root.yaml", root := application("root", source={"repoURL": address(repo), "path": "apps"}))
    version = argo.plane.call("GET", "/version")["gitVersion"]
    source = {"from": {"files": "root.yaml"}, "kube_version": version}
    ours = rendered(repo.policy(repository=address(repo), environments={"prod": {"argocd": source}}).land())
    children = {each["metadata"]["name"]: each for each in by_argocd(argo, root)}
    assert {each["metadata"]["name"]: each for each in ours["Application/root"]} == children
    theirs = [by_argocd(argo, children[case.name]) for case in cases]
    assert_agreement(cases, [ours[f"Application/{case.name}"] for case in cases], theirs)


@pytest.mark.generated
@pytest.mark.parametrize("tool", TOOLS)
def test_an_application_with_one_source_renders_as_in_argocd(argo, repo, tool):
    cases = seeded(16)
    compare(argo, repo, cases, [with_one_source(case, repo, tool) for case in cases])


@pytest.mark.generated
def test_an_application_with_several_sources_renders_as_in_argocd(argo, repo):
    cases = seeded(16)
    compare(argo, repo, cases, [with_several_sources(case, repo) for case in cases])


@pytest.mark.generated
def test_an_application_outside_argocds_namespace_renders_as_in_argocd(argo, repo):
    cases = seeded(16)
    bodies = [with_one_source(case, repo, "helm") for case in cases]
    for case, body in zip(cases, bodies, strict=True):
        body["metadata"]["namespace"] = OTHER_NAMESPACE
        folder, name = f"{case.name}/helm", f"{OTHER_NAMESPACE}_{case.name}"
        repo.write(f"{folder}/{name}.yaml", {"top": "by the longer name"})
        if case.has("an override by the longer name"):
            parameters = [{"name": "top", "value": "$ARGOCD_APP_NAME"}]
            repo.write(f"{folder}/.argocd-source-{name}.yaml", {"helm": {"parameters": parameters}})
    compare(argo, repo, cases, bodies)


@pytest.mark.generated
def test_a_hydrator_beside_other_sources_renders_as_in_argocd(argo, repo):
    cases = seeded(16)
    compare(argo, repo, cases, [with_hydrator(case, repo) for case in cases])
