"""Runs a real Kubernetes control plane on loopback. Only the kubelet is simulated."""

import json
import re
import secrets
import subprocess
import threading
from contextlib import ExitStack, contextmanager, suppress
from http import HTTPStatus

import urllib3

from tests.support.servers import HOST, free_ports, program, wait_for

PROGRAMS = ("etcd", "kube-apiserver", "kube-controller-manager", "kubectl", "openssl")
CONTROLLERS = "deployment,replicaset,statefulset,daemonset,serviceaccount"
CLUSTER_WIDE = (
    *("ClusterRole", "CSIDriver", "CustomResourceDefinition", "Namespace", "Node", "PersistentVolume", "PriorityClass"),
    "ClusterRoleBinding",
    *("StorageClass", "MutatingWebhookConfiguration", "ValidatingAdmissionPolicy", "ValidatingWebhookConfiguration"),
)
READY = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    # A request is logged as it arrives, so none is missing once its client has ended.
    "omitStages": ["ResponseStarted", "ResponseComplete"],
    "rules": [{"level": "None", "users": ["admin", "system:apiserver"]}, {"level": "Metadata"}],
}


class NotFound(OSError):
    pass


def named(kind, name, api_version="v1", namespace=None, **more):
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **more}


class ControlPlane:
    """A running API server. Tests use it as the user `admin`, and the command under test as the user `verify`."""

    def __init__(self, folder, port):
        self.folder, self.port = folder, port
        self.tokens = {user: secrets.token_hex(16) for user in ("admin", "verify")}
        self.authority = folder / "certs/apiserver.crt"
        self.admin_kubeconfig = folder / "admin.kubeconfig"
        self.on_new_pod = {}  # by namespace; called before the pod becomes ready
        # Connections stay open, since a TLS handshake costs more than most requests.
        self._connections = urllib3.PoolManager(ca_certs=str(self.authority), maxsize=16, retries=False)

    def kubeconfig(self, file, token=None, port=None, namespace=None):
        server = {"server": f"https://{HOST}:{port or self.port}", "certificate-authority": str(self.authority)}
        context = {"cluster": "test", "user": "test"} | ({"namespace": namespace} if namespace else {})
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "clusters": [{"name": "test", "cluster": server}],
            "users": [{"name": "test", "user": {"token": token or self.tokens["verify"]}}],
            "contexts": [{"name": "test", "context": context}],
        }
        file.write_text(json.dumps(config))
        return file

    def call(self, method, path, body=None, media="application/json"):
        headers = {"Authorization": f"Bearer {self.tokens['admin']}", "Content-Type": media}
        data = None if body is None else json.dumps(body).encode()
        try:
            response = self._connections.request(method, f"https://{HOST}:{self.port}{path}", data, headers=headers)
        except urllib3.exceptions.HTTPError as error:
            raise OSError(f"{method} {path}: {error}") from None
        if response.status >= HTTPStatus.BAD_REQUEST:
            refusal = NotFound if response.status == HTTPStatus.NOT_FOUND else OSError
            raise refusal(f"{method} {path}: {response.data.decode()}")
        return json.loads(response.data) if response.data.startswith(b"{") else response.data

    def path(self, body, namespace=None):
        version, kind, metadata = body["apiVersion"], body["kind"], body["metadata"]
        scope = "" if kind in CLUSTER_WIDE else f"/namespaces/{metadata.get('namespace', namespace)}"
        plural = re.sub(r"ys$", "ies", re.sub(r"sss$", "sses", f"{kind.lower()}s"))
        return f"/{'apis' if '/' in version else 'api'}/{version}{scope}/{plural}/{metadata['name']}"

    def apply(self, body, namespace=None):
        path = f"{self.path(body, namespace)}?fieldManager=gitops&force=true"
        return self.call("PATCH", path, body, "application/apply-patch+yaml")

    def find(self, body):
        """Returns the live object, or None."""
        try:
            return self.call("GET", self.path(body))
        except NotFound:
            return None

    def merge(self, path, patch):
        return self.call("PATCH", path, patch, "application/merge-patch+json")

    def add_namespace(self, name):
        self.apply(named("Namespace", name))
        wait_for(lambda: self.call("GET", f"/api/v1/namespaces/{name}/serviceaccounts/default"), "a service account")

    def add_kind(self, group, kind, spec=None, version="v1", has_status_subresource=True):
        """Installs a custom kind whose `spec` has these properties, and keeps any others."""
        anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
        schema = anything | {"properties": {"spec": anything | {"properties": spec or {}}, "status": anything}}
        subresources = {"status": {}} if has_status_subresource else {}
        served = {"name": version, "served": True, "storage": True, "subresources": subresources}
        plural = f"{kind.lower()}s"
        definition = {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [served | {"schema": {"openAPIV3Schema": schema}}],
        }
        self.apply(named("CustomResourceDefinition", f"{plural}.{group}", "apiextensions.k8s.io/v1", spec=definition))
        for path in (f"/apis/{group}/{version}/{plural}", f"/openapi/v3/apis/{group}/{version}"):
            wait_for(lambda path=path: self.call("GET", path), kind)

    def audit_log(self):
        lines = (self.folder / "audit.log").read_text().split("\n")[:-1]
        return [json.loads(line) for line in lines]

    def play_kubelet(self, stop):
        """Simulates the kubelet: every pod becomes ready, unless its image is tagged `broken`."""
        while not stop.wait(0.1):
            with suppress(OSError):
                for pod in self.call("GET", "/api/v1/pods?fieldSelector=status.phase=Pending")["items"]:
                    if not pod["spec"]["containers"][0]["image"].endswith(":broken"):
                        self.on_new_pod.get(pod["metadata"]["namespace"], lambda pod: None)(pod)
                        self.merge(self.path(pod | {"apiVersion": "v1", "kind": "Pod"}) + "/status", {"status": READY})


def controller_manager(folder, plane, controllers):
    options = (
        f"--controllers={controllers} --secure-port=0 --leader-elect=false --kube-api-qps=200 --kube-api-burst=200"
    )
    return program(folder, "kube-controller-manager", f"--kubeconfig={plane.admin_kubeconfig}", *options.split())


@contextmanager
def control_plane(folder):
    client, peer, port = free_ports(3)
    plane, etcd = ControlPlane(folder, port), f"http://{HOST}:{client}"
    subprocess.run(["openssl", "genrsa", "-out", "sa.key", "2048"], cwd=folder, check=True, capture_output=True)
    (folder / "tokens.csv").write_text(
        "".join(f"{t},{user},{user},system:masters\n" for user, t in plane.tokens.items())
    )
    (folder / "audit.json").write_text(json.dumps(AUDIT_POLICY))
    with ExitStack() as stack:

        def start(command):
            return stack.enter_context(program(folder, *command.split()))

        start(
            f"etcd --data-dir=data --unsafe-no-fsync --listen-client-urls={etcd} --advertise-client-urls={etcd}"
            f" --listen-peer-urls=http://{HOST}:{peer}"
        )
        until = start(
            f"kube-apiserver --etcd-servers={etcd} --bind-address={HOST} --advertise-address={HOST}"
            f" --secure-port={port} --cert-dir=certs --token-auth-file=tokens.csv --authorization-mode=RBAC"
            " --service-account-issuer=test --service-account-key-file=sa.key --service-account-signing-key-file=sa.key"
            " --audit-policy-file=audit.json --audit-log-path=audit.log --endpoint-reconciler-type=none"
            " --disable-admission-plugins=TaintNodesByCondition"
        )
        until(lambda: plane.call("GET", "/readyz"))
        plane.kubeconfig(plane.admin_kubeconfig, plane.tokens["admin"])
        until = stack.enter_context(controller_manager(folder, plane, CONTROLLERS))
        until(lambda: plane.call("GET", "/api/v1/namespaces/default/serviceaccounts/default"))
        plane.apply(named("Node", "only"))
        stop = threading.Event()
        kubelet = threading.Thread(target=plane.play_kubelet, args=(stop,), daemon=True)
        kubelet.start()
        stack.callback(kubelet.join)
        stack.callback(stop.set)
        yield plane
