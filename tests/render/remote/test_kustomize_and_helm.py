"""Remote bases, files and charts in a kustomization, and `remote` for sources that the policy lists directly."""

import pytest

from tests.render.remote.deployments import (
    FIRST,
    HARMLESS,
    NO_PRIVILEGE,
    PRIVILEGED,
    VERSIONS,
    api,
    blind_spot,
    deployed_version,
    findings,
    write_umbrella,
)
from tests.support.repos import PERMIT_ALL, Repo

pytestmark = pytest.mark.needs("kustomize", "helm")
FORMS = {
    "base": lambda url, version: {"resources": [f"{url}/acme/api.git//base?ref={version}"]},
    "base with one slash": lambda url, version: {"resources": [f"{url}/acme/api.git/base?version={version}"]},
    "file": lambda url, version: {"resources": [f"{url}/files/{version}.yaml"]},
    "chart": lambda url, version: {
        "helmCharts": [{"name": "api", "repo": f"{url}/charts", "version": version, "releaseName": "a"}]
    },
}


@pytest.fixture(params=FORMS)
def kustomization(request, web):
    for version in VERSIONS:
        Repo(web.folder).write(f"files/{version}.yaml", api(version))
    return lambda version: FORMS[request.param](web.url, version)


def by_hand(repo, **source):
    return repo.policy(environments={"prod": source}, permit=PERMIT_ALL, forbid=[NO_PRIVILEGE])


def test_under_a_controller_a_remote_entry_is_judged_only_if_remote_lists_it(deployer, web, kustomization):
    repo = deployer.folder("app").write("app/kustomization.yaml", kustomization(FIRST)).land()
    repo.write("app/kustomization.yaml", kustomization(PRIVILEGED))
    assert findings(repo.check("--allow-remote")) == ["unseen"]
    assert web.requests == []
    deployer.allow(web.url).repo.write("app/kustomization.yaml", kustomization(FIRST)).land()
    assert repo.write("app/kustomization.yaml", kustomization(PRIVILEGED)).check().kinds == ["forbidden"]


def test_a_directly_listed_kustomization_fetches_what_remote_lists(repo, web, kustomization):
    by_hand(repo, kustomize="app").policy(remote=[f"{web.url}/**"])
    repo.write("app/kustomization.yaml", kustomization(FIRST)).land()
    assert repo.write("app/kustomization.yaml", kustomization(HARMLESS)).check().errors == []
    assert repo.write("app/kustomization.yaml", kustomization(PRIVILEGED)).check().kinds == ["forbidden"]


def test_a_directly_listed_chart_fetches_only_the_dependencies_that_remote_lists(repo, index, other):
    by_hand(repo, helm={"chart": "all"}).policy(remote=[index.url])
    write_umbrella(repo, "Chart.yaml", index.url, FIRST).land()
    assert write_umbrella(repo, "Chart.yaml", index.url, PRIVILEGED).check().kinds == ["forbidden"]
    assert write_umbrella(repo, "Chart.yaml", f"{other.url}/charts", FIRST).check().kinds == ["unreadable"]
    assert other.requests == []


def test_a_base_of_a_remote_base_must_be_listed_too(deployer, web, other):
    web.git("acme/outer.git").write("kustomization.yaml", FORMS["base"](other.url, HARMLESS)).land()
    repo = deployer.allow(web.url).folder("app")
    repo.write("app/kustomization.yaml", {"resources": [f"{web.url}/acme/outer.git"]}).land()
    assert other.url in blind_spot(repo)
    assert other.requests == []
    assert deployed_version(deployer.allow(web.url, other.url).repo.land()) == HARMLESS


def test_a_remote_base_cannot_read_this_repository(deployer, web):
    web.git("acme/outer.git").write("kustomization.yaml", {"resources": ["../../own/api.yaml"]}).land()
    repo = deployer.allow(web.url).folder("app").write("own/api.yaml", api(FIRST))
    repo.write("app/kustomization.yaml", {"resources": [f"{web.url}/acme/outer.git"]}).land()
    assert "outside its own repository" in blind_spot(repo)
