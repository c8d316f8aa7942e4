"""Argo CD's API server and repository server on loopback. No controller runs, so nothing is ever synced."""

import json
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

from tests.support.cluster import PROGRAMS as OF_CLUSTER
from tests.support.cluster import named
from tests.support.repos import clean_env
from tests.support.servers import HOST, free_ports, program, wait_for

PROGRAMS = (*OF_CLUSTER, "argocd", "redis-server", "kustomize", "helm")
API, NAMESPACE = "argoproj.io/v1alpha1", "argocd"
CLUSTER = "loopback"


class Refused(Exception):
    pass


def cluster_secret(name, server, labels=None, annotations=None, **data):
    secret = named("Secret", f"cluster-{name.lower().replace('_', '-')}", namespace=NAMESPACE)
    secret["metadata"]["labels"] = {"argocd.argoproj.io/secret-type": "cluster"} | (labels or {})
    secret["metadata"] |= {"annotations": annotations} if annotations else {}
    return secret | {"stringData": {"name": name, "server": server} | data}


class ArgoCD:
    def __init__(self, folder, plane, port):
        self.folder, self.plane, self.port = folder, plane, port
        self.cluster_server = f"https://{HOST}:{plane.port}"

    def call(self, path, body=None):
        return self._request(f"api/{path}", body)

    def api_description(self):
        return self._request("swagger.json")

    def _request(self, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        request = Request(f"http://{HOST}:{self.port}/{path}", data, {"Content-Type": "application/json"})
        try:
            with build_opener(ProxyHandler({})).open(request) as response:
                return json.load(response)
        except HTTPError as error:
            with error:
                raise Refused(error.read().decode()) from None

    def manifests(self, application):
        """Raises Refused."""
        stored = self.call("v1/applications?validate=false&upsert=true", application)["metadata"]

        def is_in_cache():
            listed = self.call(f"v1/applications?name={stored['name']}")["items"] or []
            return [each["metadata"]["resourceVersion"] for each in listed] == [stored["resourceVersion"]]

        wait_for(is_in_cache, stored["name"])
        return list(map(json.loads, self.call(f"v1/applications/{stored['name']}/manifests").get("manifests") or []))

    def generate(self, applicationset):
        """Raises Refused."""
        (self.folder / "set.json").write_text(json.dumps(applicationset))
        command = f"argocd appset generate set.json -o json --plaintext --server {HOST}:{self.port}"
        env = clean_env(HOME=str(self.folder))
        done = subprocess.run(command.split(), cwd=self.folder, env=env, capture_output=True, text=True)
        if done.returncode:
            raise Refused(done.stderr)
        found = json.loads(done.stdout) or []
        return [found] if isinstance(found, dict) else found


def _install(plane, server):
    plane.add_namespace(NAMESPACE)
    for kind in ("Application", "ApplicationSet", "AppProject"):
        plane.add_kind("argoproj.io", kind, version="v1alpha1")
    settings = named("ConfigMap", "argocd-cm", data={"cluster.inClusterEnabled": "false"})
    for each in (settings, named("Secret", "argocd-secret")):
        each["metadata"]["labels"] = {"app.kubernetes.io/part-of": "argocd"}
        plane.apply(each, NAMESPACE)
    everything = {"sourceRepos": ["*"], "destinations": [{"server": "*", "namespace": "*"}]}
    plane.apply(named("AppProject", "default", API, NAMESPACE, spec=everything))
    config = {"bearerToken": plane.tokens["admin"], "tlsClientConfig": {"insecure": True}}
    plane.apply(cluster_secret(CLUSTER, server, config=json.dumps(config)))


@contextmanager
def argocd(folder, plane):
    redis, repository, api, unused, *metrics = free_ports(6)
    servers = ArgoCD(folder, plane, api)
    _install(plane, servers.cluster_server)
    (folder / "plugins").mkdir()
    env = clean_env(HOME=str(folder), TMPDIR=str(folder), KUBECONFIG=str(plane.folder / "admin.kubeconfig"))
    env |= {"ARGOCD_GPG_ENABLED": "false", "ARGOCD_PLUGINSOCKFILEPATH": str(folder / "plugins")}
    env |= {"ARGOCD_ASK_PASS_SOCK": "ask.sock"}
    # By default each of them listens on every address.
    common = f"--address {HOST} --metrics-address {HOST} --redis {HOST}:{redis}"
    commands = {
        "argocd-repo-server": (repository, f"--metrics-port {metrics[0]} --disable-tls"),
        "argocd-server": (
            api,
            f"--metrics-port {metrics[1]} --namespace {NAMESPACE} --insecure --disable-auth"
            f" --repo-server {HOST}:{repository} --repo-server-plaintext --dex-server {HOST}:{unused}"
            " --appset-enable-scm-providers=false",
        ),
    }
    with ExitStack() as stack:
        until = stack.enter_context(program(folder, "redis-server", "--bind", HOST, "--port", redis, "--save", ""))
        waits = [(until, redis)]
        for name, (port, options) in commands.items():
            (folder / name).mkdir()
            command = f"argocd {common} --port {port} {options}".split()
            until = stack.enter_context(program(folder / name, *command, env=env | {"ARGOCD_BINARY_NAME": name}))
            waits.append((until, port))
        for until, port in waits:
            until(lambda port=port: socket.create_connection((HOST, port)).close() is None)
        wait_for(lambda: servers.call("version"), "Argo CD")
        yield servers
