"""Redirects and broken answers from GitHub's API."""

import pytest

from gitops_guard.github.api import Api, ApiError
from tests.support.servers import HOST, answering


@pytest.fixture
def api(monkeypatch):
    monkeypatch.setenv("no_proxy", HOST)
    return Api("the-token")


def redirect_to(location):
    return lambda request: f"HTTP/1.0 301 Moved\r\nLocation: {location}\r\n\r\n".encode()


def test_a_redirect_is_followed_without_the_token(api):
    with (
        answering(lambda request: b"HTTP/1.0 200 OK\r\n\r\n[1]") as (elsewhere, second),
        answering(redirect_to(elsewhere)) as (url, first),
    ):
        assert api.get(url) == [1]
    assert [request.headers["Authorization"] for request in (*first, *second)] == ["Bearer the-token", None]


def test_a_redirect_loop_is_an_error(api):
    with answering(redirect_to("/again")) as (url, _), pytest.raises(ApiError, match="without end"):
        api.get(url)


def test_a_redirected_post_is_an_error_and_is_not_repeated(api):
    with answering(redirect_to("/moved")) as (url, requests), pytest.raises(ApiError, match="HTTP 301"):
        api.post(url, {"body": "text"})
    assert len(requests) == 1


def test_a_malformed_token_is_not_quoted(api):
    with answering(redirect_to("/")) as (url, _), pytest.raises(ApiError, match="malformed") as caught:
        Api("the\ntoken").get(url)
    assert "token" not in str(caught.value)
