"""The blocks of docs/remote.md that fetch a chart. A server on loopback is the mirror of the address that they name."""

import shutil

import pytest

from tests.manual.steps import Example
from tests.support.manual import Block, named_blocks
from tests.support.remotes import helm, web_server
from tests.support.repos import EXAMPLES, ROOT

pytestmark = pytest.mark.needs("bash", "kustomize", "helm")


@pytest.fixture
def vendor(tmp_path):
    """Serves the chart that `mailer` in examples/flux names, below `/upstream`."""
    chart = shutil.copytree(EXAMPLES / "flux/charts/service", tmp_path / "mailer")
    (chart / "Chart.yaml").write_text("{apiVersion: v2, name: mailer, version: 5.2.0}\n")
    with web_server(tmp_path / "site") as site:
        helm(tmp_path, "package", chart, "--destination", site.folder / "upstream")
        helm(tmp_path, "repo", "index", site.folder / "upstream")
        yield site


def block(language, text):
    return Block(ROOT / "docs/remote.md", 1, language, text)


def flux_example_with_a_mirror(repo, vendor):
    [policy] = named_blocks("remote-mirrors")
    assert "https://cache.example.com" in policy
    example = Example(repo, "flux")
    example.run(block("yaml", policy.replace("https://cache.example.com", vendor.url)))
    return example


def test_a_listed_chart_is_fetched_from_its_mirror_and_rendered(repo, vendor):
    [policy, commands] = named_blocks("remote-list")
    example = flux_example_with_a_mirror(repo, vendor)
    example.run(block("yaml", policy))
    example.run(block("console", commands))
    assert "/upstream/mailer-5.2.0.tgz" in vendor.requests


def test_after_fetch_an_offline_check_sees_the_chart_and_makes_no_request(repo, vendor):
    [commands] = named_blocks("remote-offline")
    example = flux_example_with_a_mirror(repo, vendor)
    repo.replace("clusters/prod/sizes.yaml", '"3"', '"4"')
    example.run(block("console", commands))
    vendor.requests.clear()
    example.run(block("run", "gitops-guard check --offline"))
    example.run(block("run", "gitops-guard render --offline --format tree | grep Deployment/mailer"))
    assert vendor.requests == []
