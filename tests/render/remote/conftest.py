import shutil
import time
from types import SimpleNamespace

import pytest

from gitops_guard.render.remote import fetcher, retries
from tests.render.remote.deployments import VERSIONS, ArgoCD, Flux, Origin, api, write_chart
from tests.support.remotes import helm, registry, web_server
from tests.support.repos import Repo


@pytest.fixture(scope="session")
def published(tmp_path_factory):
    """A folder in which `charts` is a Helm repository, and `acme/api.git` has a tag for each version."""
    folder = tmp_path_factory.mktemp("published")
    source = Repo(folder / "acme/api.git")
    for version in VERSIONS:
        write_chart(source, "charts/api", version).write("base/api.yaml", api(version))
        source.write("base/kustomization.yaml", {"resources": ["api.yaml"]}).land().git("tag", version)
        helm(folder, "package", source.path / "charts/api", "--destination", "charts")
    helm(folder, "repo", "index", "charts")
    return folder


@pytest.fixture(scope="session")
def pushed(published, tmp_path_factory):
    """The registry, and each version's digest."""
    with registry(tmp_path_factory.mktemp("registry")) as server:
        yield server, {each: server.push(published / f"charts/api-{each}.tgz", "charts") for each in VERSIONS}


@pytest.fixture
def web(published, tmp_path):
    with web_server(tmp_path / "web") as server:
        shutil.copytree(published, server.folder, dirs_exist_ok=True)
        yield server


@pytest.fixture
def other(published, tmp_path):
    """Another server with the same files."""
    with web_server(tmp_path / "other") as server:
        shutil.copytree(published, server.folder, dirs_exist_ok=True)
        yield server


@pytest.fixture
def index(web):
    return Origin("index", f"{web.url}/charts", web.requests)


@pytest.fixture
def git(web):
    return Origin("git", f"{web.url}/acme/api.git", web.requests)


@pytest.fixture
def oci(pushed, web):
    """The real registry, behind the web server, which counts its requests and can spoil its answers."""
    web.registry_port = pushed[0].port
    return Origin("oci", web.url.replace("http:", "oci:") + "/charts", web.requests)


@pytest.fixture
def oci_index(oci):
    """A registry that is named as a Helm repository."""
    return oci._replace(kind="index")


@pytest.fixture(
    params=[
        "index",
        "git",
        *(pytest.param(e, marks=pytest.mark.needs("docker-registry")) for e in ("oci", "oci_index")),
    ]
)
def origin(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=[Flux, ArgoCD])
def deployer(request, repo):
    return request.param(repo)


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr(retries, "PAUSES", [pause / 100 for pause in retries.PAUSES])


@pytest.fixture
def later(monkeypatch):
    """Moves the cache's clock that many hours past the real one."""

    def move(hours):
        monkeypatch.setattr(fetcher, "time", SimpleNamespace(time=lambda: time.time() + hours * 3600))

    return move
