"""Chart repositories and OCI artifacts as they are really published."""

import json

import pytest
import yaml

from gitops_guard.render.archives import as_tar, packed
from tests.render.remote.deployments import (
    CHART,
    FIRST,
    HARMLESS,
    PRIVILEGED,
    ArgoCD,
    Flux,
    api,
    blind_spot,
    deployed_version,
    findings,
)
from tests.support.cluster import named

pytestmark = pytest.mark.needs("kustomize", "helm")
needs_registry = pytest.mark.needs("docker-registry")
OF_FLUX = "application/vnd.cncf.flux.content.v1.tar+gzip"


def relink(web, link_of, dump=yaml.safe_dump):
    path = web.folder / "charts/index.yaml"
    index = yaml.safe_load(path.read_text())
    for entry in index["entries"]["api"]:
        entry.update(urls=[link_of(entry["version"])], description="Fast \N{ROCKET}")
    path.write_text(dump(index))


def archive(published, version):
    return (published / f"charts/api-{version}.tgz").read_bytes()


def manifests(version, path="api.yaml"):
    return {path: yaml.safe_dump(api(version)).encode()}


@needs_registry
def test_argo_cd_follows_an_oci_link_in_an_index_once_remote_lists_it(repo, index, oci, web):
    relink(web, lambda version: f"{oci.url}/api:{version}")
    deployer = ArgoCD(repo).allow(index.url)
    deployer.chart(index, FIRST).land()
    [unseen] = deployer.chart(index, HARMLESS).check().warnings
    deployer.chart(index, FIRST).policy(remote=[index.url, unseen.detail["unlisted"]]).land()
    assert deployer.chart(index, PRIVILEGED).check().kinds == ["forbidden"]


@needs_registry
def test_flux_follows_no_oci_link_in_an_index_and_the_advice_names_the_oci_url(repo, index, oci, web):
    relink(web, lambda version: f"api-{FIRST}.tgz" if version == FIRST else f"{oci.url}/api:{version}")
    deployer = Flux(repo).allow(index.url, oci.url)
    deployer.chart(index, FIRST).land()
    [error] = deployer.chart(index, HARMLESS).check().errors
    assert (error.kind, f"`type: oci` and the URL {oci.url}" in error.remedy) == ("unreadable", True)


def test_the_advice_for_a_release_and_its_redirect_holds_for_the_next_version(deployer, index, web, other):
    relink(web, lambda version: f"{web.url}/acme/k8s/releases/download/api-{version}/api-{version}.tgz")
    for number, version in enumerate((FIRST, HARMLESS, PRIVILEGED)):
        (other.folder / f"asset-{number}").write_bytes(archive(web.folder, version))
        link = f"/acme/k8s/releases/download/api-{version}/api-{version}.tgz"
        web.redirects[link] = f"{other.url}/asset-{number}?signature=let-me-in"
    repo, listed = deployer.allow(index.url).chart(index, FIRST).land(), [index.url]
    for _ in range(2):
        result = repo.run("lint", "--format", "json")
        assert "let-me-in" not in result.out
        listed += [each.detail["unlisted"] for each in result.findings if each.kind == "unseen"]
        repo.policy(remote=listed).land()
    assert listed[1:] == [f"{web.url}/acme/k8s/releases/download/**", f"{other.url}/**"]
    assert deployer.chart(index, PRIVILEGED).check().kinds == ["forbidden"]


def test_init_lists_the_releases_behind_an_index_on_github_pages(repo, index):
    Flux(repo).chart(index._replace(url="https://acme.github.io/charts"), FIRST).land()
    draft = repo.run("init", "--stdout").out
    assert "https://github.com/acme/charts/releases/download/**" in draft
    assert "https://release-assets.githubusercontent.com/**" in draft


def test_an_index_in_json_with_an_emoji_is_read(deployer, index, web):
    relink(web, lambda version: f"api-{version}.tgz", json.dumps)
    assert deployed_version(deployer.allow(index.url).chart(index, "1.x").land()) == HARMLESS


def test_a_chart_link_with_a_space_is_followed(deployer, index, web):
    relink(web, lambda version: f"old charts/api-{version}.tgz")
    (web.folder / "charts/old charts").symlink_to(".")
    assert deployed_version(deployer.allow(index.url).chart(index, FIRST).land()) == FIRST


def test_a_query_in_the_repositorys_url_is_kept_and_never_shown(deployer, index, web):
    repo = deployer.chart(index._replace(url=f"{index.url}/?token=let-me-in"), FIRST).land()
    assert "let-me-in" not in repo.run("lint").out
    assert deployed_version(repo.policy(remote=[index.url]).land()) == FIRST
    assert web.requests == [f"/charts/{file}?token=let-me-in" for file in ("index.yaml", f"api-{FIRST}.tgz")]


@needs_registry
@pytest.mark.parametrize("listed", ["", "/**", "/charts/api"])
def test_for_flux_a_charts_name_in_a_registry_may_be_a_path(repo, oci_index, listed):
    host = oci_index.url.removesuffix("/charts")
    Flux(repo).chart(oci_index._replace(url=host), FIRST).replace("cluster/api.yaml", "chart: api", "chart: charts/api")
    assert deployed_version(repo.policy(remote=[host + listed]).land()) == FIRST
    assert "does not list" in blind_spot(repo.policy(remote=[host + listed, f"!{host}/charts"]).land())


@needs_registry
def test_a_registry_on_this_machine_needs_no_tls(repo, oci, pushed):
    origin = oci._replace(url=f"{pushed[0].url}/charts")
    assert deployed_version(ArgoCD(repo).allow(origin.url).chart(origin, pushed[1][FIRST]).land()) == FIRST


@needs_registry
def test_flux_takes_the_first_layer_or_the_one_that_is_selected(repo, oci, pushed, published):
    layers = (OF_FLUX, archive(published, FIRST)), (CHART, archive(published, PRIVILEGED))
    pushed[0].push_layers("layers/api", FIRST, *layers)
    origin = oci._replace(url=oci.url.replace("charts", "layers"))
    assert deployed_version(Flux(repo).allow(origin.url).chart(origin, FIRST).land()) == FIRST
    repo.replace("cluster/api.yaml", "  ref:\n", f"  layerSelector: {{mediaType: {CHART}}}\n  ref:\n")
    assert repo.check().kinds == ["forbidden"]
    assert repo.replace("cluster/api.yaml", CHART, "application/x-none").check().kinds == ["unreadable"]


@needs_registry
def test_ignore_on_a_charts_source_blinds_the_guard(repo, oci):
    Flux(repo).allow(oci.url).chart(oci, FIRST).land()
    assert repo.replace("cluster/api.yaml", "  ref:\n", "  ignore: api.yaml\n  ref:\n").check().kinds == ["unseen"]


@needs_registry
@pytest.mark.parametrize(
    ("folder", "media_type", "pack"),
    [
        (".", "application/vnd.oci.image.layer.v1.tar+gzip", packed),
        ("deploy", "application/vnd.oci.image.layer.v1.tar", as_tar),
    ],
)
def test_argo_cd_takes_plain_manifests_from_an_artifact(repo, oci, pushed, folder, media_type, pack):
    name = f"plain-{len(folder)}"
    for version in (FIRST, PRIVILEGED):
        pushed[0].push_layers(name, version, (media_type, pack(manifests(version, f"{folder}/api.yaml"))))
    url = oci.url.replace("charts", name)
    deployer = ArgoCD(repo).allow(url)
    assert deployed_version(deployer.folder(folder, url, FIRST).land()) == FIRST
    assert deployer.folder(folder, url, PRIVILEGED).check().kinds == ["forbidden"]


@needs_registry
def test_a_flux_kustomization_takes_plain_manifests_from_an_artifact(repo, oci, pushed):
    url, deployer = oci.url.replace("charts", "manifests"), Flux(repo)

    def deploy(version):
        pushed[0].push_layers("manifests", version, (OF_FLUX, packed(manifests(version))))
        source = named("OCIRepository", "a", "source.toolkit.fluxcd.io/v1", spec={"url": url, "ref": {"tag": version}})
        spec = {"path": ".", "sourceRef": {"kind": "OCIRepository", "name": "a"}}
        repo.write("cluster/source.yaml", source)
        return repo.write("cluster/a.yaml", named("Kustomization", "a", "kustomize.toolkit.fluxcd.io/v1", spec=spec))

    deploy(FIRST).land()
    assert (findings(deploy(PRIVILEGED).check()), oci.requests) == (["unseen"], [])
    deployer.allow(url)
    deploy(FIRST).land()
    assert deploy(PRIVILEGED).check().kinds == ["forbidden"]


@pytest.mark.parametrize(
    ("start", "between", "end"),
    [("", "", ""), ("", "# old\n", "\n"), ("", "  # old\n\n", "\n"), ("notes:\n  api:\n    a: b\n", "", "\n")],
    ids=["no last line break", "a comment", "an indented comment", "the name under another key"],
)
def test_an_index_with_an_unusual_layout_is_read(repo, index, web, start, between, end):
    new, old = (f"  - urls: [api-{version}.tgz]\n    version: {version}" for version in (HARMLESS, FIRST))
    (web.folder / "charts/index.yaml").write_text(f"{start}entries:\n  api:\n{new}\n{between}{old}{end}")
    assert deployed_version(Flux(repo).allow(index.url).chart(index, FIRST).land()) == FIRST
