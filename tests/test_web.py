"""Tests of the HTTP client, against real servers on loopback."""

import gzip
import os
import socket
import ssl
import subprocess
import sys

import pytest

from gitops_guard import web
from tests.support.servers import HOST, answering, free_ports


@pytest.fixture(autouse=True)
def no_proxy_of_this_machine(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


def hello(request):
    return b"HTTP/1.0 200 OK\r\nContent-Length: 5\r\n\r\nhello"


def get(url, seconds=30):
    with web.request("GET", url, {}, seconds) as reply:
        return reply.status, reply.read()


def problem_of(url, seconds=30):
    with pytest.raises(web.NoAnswer) as caught:
        get(url, seconds)
    return caught.value


def test_a_login_in_the_url_is_not_sent():
    with answering(hello) as (url, requests):
        assert get(url.replace("//", "//ann:secret@") + "/a?b=c") == (200, b"hello")
    [request] = requests
    assert (request.path, request.headers["User-Agent"]) == ("/a?b=c", "gitops-guard")
    assert "secret" not in str(request.headers) and "Authorization" not in request.headers


@pytest.mark.parametrize(("status", "redirect"), [(302, "/next"), (503, None)])
def test_there_is_one_attempt_and_no_redirect_is_followed(status, redirect):
    answer = b"HTTP/1.0 %d No\r\nlocation: /next\r\nRetry-After: 0\r\n\r\n" % status
    with answering(lambda request: answer) as (url, requests), web.request("GET", url, {}, 30) as reply:
        assert (reply.status, reply.redirect, len(requests)) == (status, redirect, 1)


def test_an_archive_stays_packed():
    archive = gzip.compress(b"chart")
    with answering(lambda request: b"HTTP/1.0 200 OK\r\nContent-Encoding: gzip\r\n\r\n" + archive) as (url, _):
        assert get(url) == (200, archive)


@pytest.mark.parametrize("framing", [b"Content-Length: 9\r\n\r\nhalf", b"Transfer-Encoding: chunked\r\n\r\n9\r\nhalf"])
def test_half_an_answer_is_no_answer(framing):
    with answering(lambda request: b"HTTP/1.1 200 OK\r\n" + framing) as (url, _):
        assert str(problem_of(url)) == "the connection closed early"


def test_the_reason_of_a_failure_is_the_error_of_the_operating_system():
    assert isinstance(problem_of(f"http://{HOST}:{free_ports(1)[0]}").reason, ConnectionRefusedError)
    with socket.create_server((HOST, 0)) as silent:
        assert str(problem_of(f"http://{HOST}:{silent.getsockname()[1]}", seconds=0.1)) == "timed out"


@pytest.mark.parametrize("form", ["ftp://{}", "{}", "http://{}\\.a/"])
def test_a_url_that_is_not_http_reaches_no_server(form):
    with answering(hello) as (url, requests):
        assert isinstance(problem_of(form.format(url.removeprefix("http://"))).reason, ValueError)
    assert requests == []


@pytest.mark.parametrize("scheme", ["http://", ""])
def test_the_proxy_of_the_environment_is_used_with_its_login(monkeypatch, scheme):
    with answering(hello) as (proxy, proxied), answering(hello) as (url, direct):
        monkeypatch.setenv("http_proxy", proxy.replace("http://", f"{scheme}ann:a%40b@"))
        get(f"{url}/a")
        assert [(each.path, each.headers["Proxy-Authorization"]) for each in proxied] == [
            (f"{url}/a", "Basic YW5uOmFAYg==")
        ]
        monkeypatch.setenv("no_proxy", HOST)
        get(f"{url}/b")
    assert [(request.path, request.headers["Proxy-Authorization"]) for request in direct] == [("/b", None)]


def test_https_goes_through_a_tunnel_that_hides_the_token(monkeypatch):
    with answering(lambda request: b"HTTP/1.0 403 No\r\n\r\n") as (proxy, proxied):
        monkeypatch.setenv("https_proxy", proxy)
        url = f"https://{HOST}:{free_ports(1)[0]}/a"
        with pytest.raises(web.NoAnswer, match="403"), web.request("GET", url, {"Authorization": "token"}, 30):
            pass
    assert [(request.command, request.headers["Authorization"]) for request in proxied] == [("CONNECT", None)]


@pytest.mark.needs("openssl")
def test_a_private_authority_is_trusted_only_through_ssl_cert_file(tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    names = ("-subj", "/CN=test", "-addext", f"subjectAltName=IP:{HOST}")
    command = ("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *names, "-keyout", key, "-out", certificate)
    subprocess.run(command, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with answering(hello, tls) as (url, _):
        assert isinstance(problem_of(url).reason, ssl.SSLCertVerificationError)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert get(url) == (200, b"hello")


def test_urllib3_is_not_imported_before_a_request():
    clients = "gitops_guard.github.api, gitops_guard.verify.prometheus, gitops_guard.render.remote.http"
    assert (
        subprocess.run([sys.executable, "-c", f"import sys, {clients}; sys.exit('urllib3' in sys.modules)"]).returncode
        == 0
    )
