"""A remote chart may yield the ConfigMap or Secret that another release takes its values from."""

import pytest

from tests.render.remote.deployments import FIRST, Flux, write_chart
from tests.support.cluster import named
from tests.support.remotes import helm
from tests.support.repos import Repo

pytestmark = pytest.mark.needs("kustomize", "helm")
OWN_SOURCE = {"kind": "GitRepository", "name": "flux-system"}


def publish(web, tmp_path, body):
    source = write_chart(Repo(tmp_path / "source"), "api", FIRST).write("api/templates/values.yaml", body)
    helm(web.folder, "package", source.path / "api", "--destination", "charts")
    helm(web.folder, "repo", "index", "charts")


def deploy_a_reader(repo, index, kind, name):
    """Deploys a release that reads values. The remote release is in another build, which no change reaches."""
    deployer = Flux(repo).allow(index.url)
    deployer.chart(index, FIRST).move("cluster/api.yaml", "apps/api.yaml")
    deployer.folder("apps")
    repo.write("reader/Chart.yaml", {"apiVersion": "v2", "name": "reader", "version": "1.0.0"})
    repo.write("reader/templates/a.yaml", named("Service", "a", spec={"type": "{{ .Values.a }}-{{ .Values.b }}"}))
    spec = {
        "chart": {"spec": {"chart": "reader", "sourceRef": OWN_SOURCE}},
        "valuesFrom": [{"kind": kind, "name": name, "optional": True}],
        "values": {"b": "old"},
    }
    release = named("HelmRelease", "reader", "helm.toolkit.fluxcd.io/v2", "flux-system", spec=spec)
    return repo.write("cluster/reader.yaml", release).policy(forbid=[]).land()


def new_type(repo):
    changes = repo.replace("cluster/reader.yaml", "b: old", "b: new").check().changes
    return [change.new for change in changes if change.resource == "Service/a"]


@pytest.mark.parametrize(
    ("kind", "key", "written", "name"),
    [("ConfigMap", "data", "shared", "shared"), ("Secret", "stringData", "{{ .Release.Name }}-login", "api-login")],
)
def test_a_remote_chart_is_fetched_if_it_may_yield_the_values_of_another_release(
    repo, web, index, tmp_path, kind, key, written, name
):
    publish(web, tmp_path, named(kind, written, **{key: {"values.yaml": "a: found"}}))
    [value] = new_type(deploy_a_reader(repo, index, kind, name))
    # Had nothing been found, it would be `-new`. A value from a Secret is masked, so it cannot be compared whole.
    assert value != "-new"


def test_a_secret_that_git_lacks_fetches_no_chart_of_another_name(repo, web, index):
    assert new_type(deploy_a_reader(repo, index, "Secret", "cluster-secrets")) == ["-new"]
    assert web.requests == []
