"""Argo CD's API server and repository server on loopback. Nothing is synced until `controllers` runs too."""

import json
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

from tests.support.cluster import PROGRAMS as OF_CLUSTER
from tests.support.cluster import named
from tests.support.own_network import has_only_loopback
from tests.support.repos import clean_env
from tests.support.servers import HOST, LESS_GARBAGE_COLLECTION, free_ports, program, wait_for

PROGRAMS = (*OF_CLUSTER, "argocd", "redis-server", "kustomize", "helm")
API, NAMESPACE = "argoproj.io/v1alpha1", "argocd"
CLUSTER = "loopback"
OTHER_NAMESPACE = "sales"  # Applications may be in this namespace too


class Refused(Exception):
    pass


def cluster_secret(name, server, labels=None, annotations=None, **data):
    secret = named("Secret", f"cluster-{name.lower().replace('_', '-')}", namespace=NAMESPACE)
    secret["metadata"]["labels"] = {"argocd.argoproj.io/secret-type": "cluster"} | (labels or {})
    secret["metadata"] |= {"annotations": annotations} if annotations else {}
    return secret | {"stringData": {"name": name, "server": server} | data}


class ArgoCD:
    def __init__(self, folder, plane, port, redis_port, repository_port):
        self.folder, self.plane, self.port = folder, plane, port
        self.redis, self.repository_server = f"{HOST}:{redis_port}", f"{HOST}:{repository_port}"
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
        """Returns the manifests that Argo CD renders for an Application, or raises Refused."""
        stored = self.call("v1/applications?validate=false&upsert=true", application)["metadata"]
        name, in_namespace = stored["name"], f"appNamespace={stored['namespace']}"

        def is_in_cache():
            listed = self.call(f"v1/applications?name={name}&{in_namespace}")["items"] or []
            return [each["metadata"]["resourceVersion"] for each in listed] == [stored["resourceVersion"]]

        wait_for(is_in_cache, name)
        answer = self.call(f"v1/applications/{name}/manifests?{in_namespace}")
        return list(map(json.loads, answer.get("manifests") or []))

    def generate(self, applicationset):
        """Returns the Applications that Argo CD generates from an ApplicationSet, or raises Refused."""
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
    plane.add_namespace(OTHER_NAMESPACE)
    for kind in ("Application", "ApplicationSet", "AppProject"):
        plane.add_kind("argoproj.io", kind, version="v1alpha1", has_status_subresource=kind == "ApplicationSet")
    settings = named("ConfigMap", "argocd-cm", data={"cluster.inClusterEnabled": "false"})
    for each in (settings, named("Secret", "argocd-secret")):
        each["metadata"]["labels"] = {"app.kubernetes.io/part-of": "argocd"}
        plane.apply(each, NAMESPACE)
    everything = {"sourceRepos": ["*"], "destinations": [{"server": "*", "namespace": "*"}]}
    plane.apply(
        named("AppProject", "default", API, NAMESPACE, spec=everything | {"sourceNamespaces": [OTHER_NAMESPACE]})
    )
    config = {"bearerToken": plane.tokens["admin"], "tlsClientConfig": {"insecure": True}}
    plane.apply(cluster_secret(CLUSTER, server, config=json.dumps(config)))


def _component(servers, name, options):
    """Starts one of Argo CD's servers. They are all one program, and ARGOCD_BINARY_NAME selects the server."""
    folder = servers.folder
    env = clean_env(HOME=str(folder), TMPDIR=str(folder), KUBECONFIG=str(servers.plane.admin_kubeconfig))
    env |= {"ARGOCD_GPG_ENABLED": "false", "ARGOCD_PLUGINSOCKFILEPATH": str(folder / "plugins")}
    env |= {"ARGOCD_ASK_PASS_SOCK": "ask.sock", "ARGOCD_SYNC_WAVE_DELAY": "0", "ARGOCD_BINARY_NAME": name}
    env |= LESS_GARBAGE_COLLECTION
    (folder / name).mkdir()
    return program(folder / name, "argocd", *options.split(), env=env)


@contextmanager
def argocd(folder, plane):
    redis, repository, api, unused, *metrics = free_ports(6)
    servers = ArgoCD(folder, plane, api, redis, repository)
    _install(plane, servers.cluster_server)
    (folder / "plugins").mkdir()
    # By default each of them listens on every address.
    common = f"--address {HOST} --metrics-address {HOST} --redis {HOST}:{redis}"
    commands = {
        "argocd-repo-server": (repository, f"--metrics-port {metrics[0]} --disable-tls"),
        "argocd-server": (
            api,
            f"--metrics-port {metrics[1]} --namespace {NAMESPACE} --insecure --disable-auth"
            f" --repo-server {HOST}:{repository} --repo-server-plaintext --dex-server {HOST}:{unused}"
            f" --appset-enable-scm-providers=false --application-namespaces {OTHER_NAMESPACE}",
        ),
    }
    with ExitStack() as stack:
        until = stack.enter_context(program(folder, "redis-server", "--bind", HOST, "--port", redis, "--save", ""))
        waits = [(until, redis)]
        for name, (port, options) in commands.items():
            until = stack.enter_context(_component(servers, name, f"{common} --port {port} {options}"))
            waits.append((until, port))
        for until, port in waits:
            until(lambda port=port: socket.create_connection((HOST, port)).close() is None)
        wait_for(lambda: servers.call("version"), "Argo CD")
        yield servers


@contextmanager
def controllers(servers):
    """Runs the Application and ApplicationSet controllers. An Application is reconciled only on request."""
    # No option keeps the application controller's metrics off other addresses.
    assert has_only_loopback(), "start Argo CD's controllers only through tests.support.own_network"
    metrics, *ports = free_ports(4)
    set_metrics, probe, webhook = (f"{HOST}:{port}" for port in ports)
    common = f"--namespace {NAMESPACE} --repo-server-plaintext"
    of_applications = (
        f"{common} --repo-server {servers.repository_server} --redis {servers.redis} --metrics-port {metrics}"
        f" --commit-server {HOST}:1 --app-resync 3600 --operation-processors 30 --enable-k8s-event none"
    )
    of_sets = (
        f"{common} --argocd-repo-server {servers.repository_server} --enable-scm-providers=false"
        f" --metrics-addr {set_metrics} --probe-addr {probe} --webhook-addr {webhook}"
    )
    with (
        _component(servers, "argocd-application-controller", of_applications),
        _component(servers, "argocd-applicationset-controller", of_sets),
    ):
        yield
