"""Tests of which version of a remote chart is judged."""

import json

import pytest
import yaml

from tests.render.remote.deployments import (
    CHART,
    FIRST,
    HARMLESS,
    PRIVILEGED,
    Flux,
    Origin,
    deployed_version,
    page,
    write_umbrella,
)
from tests.support.remotes import helm, raw_answer

pytestmark = pytest.mark.needs("kustomize", "helm")


def test_a_harmless_bump_passes_and_one_that_turns_a_container_privileged_is_forbidden(deployer, origin):
    deployer.allow(origin.url).chart(origin, FIRST).land()
    result = deployer.chart(origin, HARMLESS).check()
    assert (result.status, result.findings) == (0, [])
    assert f"images.example.com/api:{HARMLESS}" in [each.new for each in result.changes]
    result = deployer.chart(origin, PRIVILEGED).check()
    assert result.kinds == ["forbidden"]
    assert [(each.resource, each.file) for each in result.errors] == [("Deployment/api", "cluster/api.yaml")]


def test_a_range_takes_its_highest_version(deployer, origin):
    assert deployed_version(deployer.allow(origin.url).chart(origin, ">=1.0.0 <2.0.0").land()) == HARMLESS


def test_a_range_is_resolved_once_for_both_sides(deployer, index, web):
    def publish_more(path):
        if path.endswith(".tgz"):
            (web.folder / "later.tgz").rename(web.folder / f"charts/api-{PRIVILEGED}.tgz")
            helm(web.folder, "repo", "index", "charts")

    (web.folder / f"charts/api-{PRIVILEGED}.tgz").rename(web.folder / "later.tgz")
    helm(web.folder, "repo", "index", "charts")
    repo = deployer.allow(index.url).chart(index, ">=1.0.0").land()
    web.on_request = publish_more
    option = (
        ("  chart:\n", "  values: {a: 1}\n")
        if deployer.key == "flux"
        else ("    chart: api\n", "    helm: {values: 'a: 1'}\n")
    )
    result = repo.replace("cluster/api.yaml", "\n" + option[0], "\n" + option[1] + option[0]).check()
    assert (result.kinds, len(result.changes)) == ([], 1)
    assert web.requests == ["/charts/index.yaml", f"/charts/api-{HARMLESS}.tgz"]
    web.on_request = lambda path: None
    assert deployed_version(repo) == PRIVILEGED


@pytest.mark.needs("docker-registry")
def test_a_chart_that_is_pinned_by_digest_is_judged(deployer, oci, pushed):
    deployer.allow(oci.url).chart(oci, pushed[1][FIRST]).land()
    assert deployer.chart(oci, pushed[1][PRIVILEGED]).check().kinds == ["forbidden"]


@pytest.mark.needs("docker-registry")
def test_flux_prefers_a_digest_to_a_tag_and_adds_it_to_the_version(repo, oci, pushed):
    digest = pushed[1][HARMLESS]
    Flux(repo).allow(oci.url).chart(oci, digest).replace("cluster/api.yaml", "  ref:\n", f"  ref:\n    tag: {FIRST}\n")
    about = [each["object"].get("data") for each in page(repo.land())["resources"]]
    assert {"version": f"{HARMLESS}+{digest[7:19]}"} in about


@pytest.mark.parametrize("length", [40, 10])
def test_another_repository_is_read_at_a_full_or_short_commit_id(deployer, git, web, length):
    commit = web.git("acme/api.git").git("rev-parse", HARMLESS)[:length]
    assert deployed_version(deployer.allow(git.url).folder("base", git.url, commit).land()) == HARMLESS


@pytest.mark.parametrize("kind", ["index", pytest.param("oci", marks=pytest.mark.needs("docker-registry"))])
def test_a_lock_file_pins_a_dependency(deployer, kind, request):
    url = request.getfixturevalue(kind).url
    repo = write_umbrella(deployer.allow(url).own_chart("all"), "Chart.yaml", url, ">=1.0.0").land()
    assert deployed_version(repo) == PRIVILEGED
    assert deployed_version(write_umbrella(repo, "Chart.lock", url, FIRST).land()) == FIRST
    assert write_umbrella(repo, "Chart.lock", url, PRIVILEGED).check().kinds == ["forbidden"]


@pytest.mark.parametrize("branch", ["release-1.x", "7.x"])
def test_a_branch_that_looks_like_a_range_is_read_as_a_branch(deployer, git, web, branch):
    web.git("acme/api.git").git("branch", branch, FIRST)
    repo = deployer.allow(git.url).folder("base", git.url, "main")
    repo.write("cluster/api.yaml", repo.read("cluster/api.yaml").replace("commit:", "branch:").replace("main", branch))
    assert deployed_version(repo.land()) == FIRST


@pytest.mark.needs("docker-registry")
@pytest.mark.parametrize("tag", ["latest", "7f3a9c1", "2.0.0_b7", "3.1"])
def test_a_tag_is_taken_as_it_is_written(deployer, oci, pushed, published, tag):
    for each, version in ((tag, HARMLESS), ("3.1.5", PRIVILEGED)):
        pushed[0].push_layers("tags/api", each, (CHART, (published / f"charts/api-{version}.tgz").read_bytes()))
    origin = oci._replace(url=oci.url.replace("/charts", "/tags"))
    assert deployed_version(deployer.allow(origin.url).chart(origin, tag).land()) == HARMLESS


@pytest.mark.needs("docker-registry")
@pytest.mark.parametrize("kind", ["oci", "index"])
def test_for_flux_two_numbers_are_a_range_even_beside_such_a_tag(repo, oci, pushed, published, kind):
    for tag, version in (("3.1", FIRST), ("3.1.5_b7", HARMLESS), ("3.2.0", PRIVILEGED)):
        pushed[0].push_layers("short/api", tag, (CHART, (published / f"charts/api-{version}.tgz").read_bytes()))
    origin = Origin(kind, oci.url.replace("/charts", "/short"), [])
    Flux(repo).allow(origin.url).chart(origin, "3.1")
    repo.write("cluster/api.yaml", repo.read("cluster/api.yaml").replace("tag:", "semver:"))
    assert deployed_version(repo.land()) == HARMLESS


@pytest.mark.needs("docker-registry")
def test_a_range_sees_every_page_of_tags(deployer, oci, web):
    web.redirects["/v2/charts/api/tags/list"] = "/v2/charts/api/first-page"
    link = '</v2/charts/api/tags/list/?n=9>; rel="next"'
    pages = {"first-page": ([FIRST], {"Link": link}), "?n=9": ([HARMLESS], {})}

    def page_of(path):
        tags, headers = pages.get(path.rpartition("/")[2], (None, {}))
        return [raw_answer(200, json.dumps({"tags": tags}).encode(), **headers)] if tags else None

    web.on_request = page_of
    assert deployed_version(deployer.allow(oci.url).chart(oci, ">=1.0.0").land()) == HARMLESS


@pytest.mark.parametrize("order", [1, -1])
def test_a_range_takes_the_newest_of_versions_that_differ_only_after_the_plus(deployer, index, web, order):
    entries = [
        {"version": "1.0.0+z", "created": "2026-01-01T00:00:00.123456789Z", "urls": [f"api-{FIRST}.tgz"]},
        {"version": "1.0.0+a", "created": "2026-02-01T00:00:00+01:00", "urls": [f"api-{HARMLESS}.tgz"]},
    ]
    (web.folder / "charts/index.yaml").write_text(yaml.safe_dump({"entries": {"api": entries[::order]}}))
    assert deployed_version(deployer.allow(index.url).chart(index, "1.x").land()) == HARMLESS
