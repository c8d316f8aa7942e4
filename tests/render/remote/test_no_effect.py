"""For a mistyped value, the guard suggests a key from the remote chart's own files."""

import pytest
import yaml

from tests.render.remote.deployments import write_chart
from tests.support.documents import stream
from tests.support.remotes import helm
from tests.support.repos import Repo

pytestmark = pytest.mark.needs("kustomize", "helm")


def test_the_nearest_key_comes_from_the_download_with_no_more_requests(deployer, index, web, tmp_path):
    source = write_chart(Repo(tmp_path / "source"), "api", "3.0.0").write("api/values.yaml", {"replicas": 1})
    helm(web.folder, "package", source.path / "api", "--destination", "charts")
    helm(web.folder, "repo", "index", "charts")
    repo = deployer.allow(index.url).chart(index, "3.0.0").land()
    *others, parent = yaml.safe_load_all(repo.read("cluster/api.yaml"))
    if deployer.key == "flux":
        parent["spec"]["values"] = {"replicaCount": 3}
    else:
        parent["spec"]["source"]["helm"] = {"valuesObject": {"replicaCount": 3}}
    [warning] = repo.write("cluster/api.yaml", stream(*others, parent)).check().findings
    assert (warning.kind, warning.remedy) == ("fragile", "did you mean `replicas`?")
    assert len([request for request in index.requests if ".tgz" in str(request)]) == 1
