"""A download is refused if it differs from what was published, is too large, or does not end."""

import itertools
import threading
import time

import pytest

from gitops_guard.render import processes
from gitops_guard.render.remote import http
from tests.render.remote.deployments import FIRST, PRIVILEGED, Flux, deployed_version
from tests.support.remotes import raw_answer

pytestmark = pytest.mark.needs("kustomize", "helm")
MEGABYTE = 1024 * 1024
ENDLESS = raw_answer(200, Content_Length=None)


@pytest.fixture(params=["index", pytest.param("oci", marks=pytest.mark.needs("docker-registry"))])
def refusal(request, repo, web, cache):
    """Returns a function that renders a chart whose download gets the given answer, and returns the error."""
    origin = request.getfixturevalue(request.param)
    Flux(repo).allow(origin.url).chart(origin, FIRST).land()

    def render(make_parts):
        web.on_request = lambda path: make_parts() if ".tgz" in path or "/blobs/" in path else None
        result = repo.run("render")
        assert (result.status, web.url.removeprefix("http://") in result.err) == (2, True), result
        assert list(cache.glob("downloads/*")) == []
        web.on_request = lambda path: None
        assert deployed_version(repo) == FIRST
        return result.err

    return render


def test_a_chart_that_does_not_match_its_digest_is_never_used(refusal, published):
    other = (published / f"charts/api-{PRIVILEGED}.tgz").read_bytes()
    assert "does not match its digest" in refusal(lambda: [raw_answer(200, other)])


def test_a_truncated_download_is_refused(refusal, published):
    whole = (published / f"charts/api-{FIRST}.tgz").read_bytes()
    assert "the connection closed early" in refusal(lambda: [raw_answer(200, whole)[:-50]])


def test_a_download_that_announces_too_many_bytes_is_not_read(refusal):
    assert "past the limit of 200 MB" in refusal(lambda: [raw_answer(200, Content_Length=201 * MEGABYTE)])


def test_an_endless_download_stops_at_the_size_limit(refusal, monkeypatch):
    monkeypatch.setattr(processes, "MOST_OUTPUT", 8 * MEGABYTE)
    assert "limit of 8 MB" in refusal(lambda: itertools.chain([ENDLESS], itertools.repeat(bytes(MEGABYTE))))


def test_a_stalled_download_times_out(refusal, monkeypatch):
    monkeypatch.setattr(http, "SECONDS_OF_SILENCE", 2)
    is_over = threading.Event()

    def stall():
        yield raw_answer(200, Content_Length=100)
        is_over.wait(60)

    assert "it sent nothing for 2 s" in refusal(stall)
    is_over.set()


def test_a_very_slow_download_stops_at_the_time_limit(refusal, monkeypatch):
    monkeypatch.setattr(http, "MOST_SECONDS", 1)

    def drip():
        yield b"HTTP/1.0 200 OK\r\nServer: "
        for _ in range(600):
            time.sleep(0.1)
            yield b"x"

    assert "past the limit of 1 s" in refusal(drip)


def test_with_no_digest_in_the_index_a_cut_archive_is_still_refused(repo, index, web, cache):
    (web.folder / "charts/index.yaml").write_text(f"entries: {{api: [{{version: {FIRST}, urls: [api-{FIRST}.tgz]}}]}}")
    archive = web.folder / f"charts/api-{FIRST}.tgz"
    archive.write_bytes(archive.read_bytes()[:-50])
    result = Flux(repo).allow(index.url).chart(index, FIRST).land().run("render")
    assert (result.status, "not a complete chart archive" in result.err) == (2, True)
    assert list(cache.glob("downloads/*")) == []


@pytest.mark.needs("docker-registry")
def test_a_manifest_that_is_not_the_pinned_one_is_never_used(deployer, oci, web, pushed):
    web.redirects[f"/v2/charts/api/manifests/{pushed[1][FIRST]}"] = f"/v2/charts/api/manifests/{PRIVILEGED}"
    result = deployer.allow(oci.url).chart(oci, pushed[1][FIRST]).land().run("render")
    assert (result.status, "does not match its digest" in result.err) == (2, True)
