"""The guard uses the logins and certificates that Helm and Docker have saved."""

import base64
import json
import os
import ssl
import subprocess

import pytest

from tests.render.remote.deployments import FIRST, Flux, deployed_version
from tests.support.remotes import helm, raw_answer
from tests.support.repos import Repo
from tests.support.servers import HOST, answering

pytestmark = pytest.mark.needs("kustomize", "helm")
needs_registry = pytest.mark.needs("docker-registry")
LOGIN = "reader:open/sesame"
BASIC = base64.b64encode(LOGIN.encode()).decode()


@pytest.fixture
def home(tmp_path):
    return {"HOME": str(tmp_path)}


def test_a_login_in_the_url_is_sent_and_never_shown(deployer, index, web):
    web.login = LOGIN
    repo = deployer.allow(index.url).chart(
        index._replace(url=index.url.replace("//", "//reader:open%2Fsesame@")), FIRST
    )
    assert deployed_version(repo.land()) == FIRST
    web.login = "reader:other"
    result = repo.run("render", "--no-cache")
    assert (result.status, "401" in result.err, "sesame" in result.err) == (2, True, False)


def test_pass_credentials_sends_the_login_to_a_linked_server(repo, index, web, other, tmp_path, home):
    web.login = other.login = LOGIN
    helm(web.folder, "repo", "index", "charts", "--url", f"{other.url}/charts")
    Flux(repo).allow(index.url, other.url).chart(index, FIRST).land()
    add = ("repo", "add", "--force-update", "acme", index.url, "--username", "reader", "--password", "open/sesame")
    helm(tmp_path, *add)
    assert (repo.run("render", env=home).status, other.with_password) == (2, [])
    helm(tmp_path, *add, "--pass-credentials")
    assert deployed_version(repo, env=home) == FIRST


@pytest.mark.needs("openssl")
def test_the_ca_and_the_client_certificate_from_helm_repo_add_are_used(repo, index, published, tmp_path, home):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    subject = ["-subj", "/CN=charts", "-addext", f"subjectAltName=IP:{HOST}"]
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject, "-out", cert, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=cert)
    tls.load_cert_chain(cert, key)
    tls.verify_mode = ssl.CERT_REQUIRED
    with answering(lambda request: raw_answer(200, (published / request.path[1:]).read_bytes()), tls) as (url, _):
        Flux(repo).allow(url).chart(index._replace(url=f"{url}/charts"), FIRST).land()
        assert "CERTIFICATE_VERIFY_FAILED" in repo.run("render", env=home).err
        for trust in (["--ca-file", cert], ["--insecure-skip-tls-verify"]):
            files = ("--cert-file", cert, "--key-file", key)
            helm(tmp_path, "repo", "add", "--force-update", "acme", f"{url}/charts", *trust, *files)
            result = repo.run("render", "--no-cache", env=home)
            assert (result.status, result.err) == (0, "")


@needs_registry
@pytest.mark.parametrize("saved_by", ["helm", "docker", "a helper"])
def test_a_saved_registry_login_is_used(repo, oci, web, tmp_path, home, saved_by):
    web.login, web.challenge, host = LOGIN, 'Basic realm="charts"', web.url.removeprefix("http://")
    Flux(repo).allow(oci.url).chart(oci, FIRST).land()
    assert "401" in repo.run("render", env=home).err
    files = Repo(tmp_path)
    if saved_by == "helm":
        config = helm(tmp_path, "env", "HELM_REGISTRY_CONFIG").strip()
        files.write(config, json.dumps({"auths": {host: {"auth": BASIC}}}))
    elif saved_by == "docker":
        files.write(".docker/config.json", json.dumps({"auths": {f"http://{host}/v2/": {"auth": BASIC}}}))
    else:
        files.write(".docker/config.json", json.dumps({"credHelpers": {host: "test"}}))
        assert "docker-credential-test" in repo.run("render", env=home).err
        answer = json.dumps({"Username": "reader", "Secret": "open/sesame"})
        files.write("bin/docker-credential-test", f"#!/bin/sh\n[ \"$1 $(cat)\" = 'get {host}' ] && echo '{answer}'\n")
        (tmp_path / "bin/docker-credential-test").chmod(0o700)
        home["PATH"] = f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"
    assert deployed_version(repo, env=home) == FIRST


@needs_registry
@pytest.mark.parametrize(
    ("entry", "method", "authorization"),
    [({}, "GET", None), ({"auth": BASIC}, "GET", f"Basic {BASIC}"), ({"identitytoken": "refresh"}, "POST", None)],
)
def test_a_token_goes_to_the_registry_and_not_to_its_storage(
    repo, oci, other, pushed, tmp_path, home, entry, method, authorization
):
    other.registry_port = pushed[0].port
    with answering(lambda request: raw_answer(200, b'{"access_token": "granted"}')) as (service, asked):

        def registry(request):
            if request.headers["Authorization"] != "Bearer granted":
                return raw_answer(401, WWW_Authenticate=f'Bearer realm="{service}/token",service="charts"')
            return raw_answer(307, Location=other.url + request.path)

        with answering(registry) as (url, _):
            origin = oci._replace(url=url.replace("http:", "oci:") + "/charts")
            Repo(tmp_path).write(".docker/config.json", json.dumps({"auths": {url.removeprefix("http://"): entry}}))
            assert deployed_version(Flux(repo).allow(origin.url).chart(origin, FIRST).land(), env=home) == FIRST
    assert [(request.command, request.headers["Authorization"]) for request in asked] == [(method, authorization)]
    assert (len(other.requests), other.with_password) == (2, [])
