"""Reads a cluster's objects as documents. The only write is the restart of a workload."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from ..model.documents import Doc, DocOrigin, Identity
from ..read.files import read_manifests
from ..values.data import Path, list_at, map_at
from .api_defaults import default_in
from .kubectl import Kubectl, outage
from .managed_fields import ManagedFields, Origin

_NAMES_A_CALL = 100
_NOT_SERVED = ("doesn't have a resource type", "could not find the requested resource")
# Flux undoes the edits of any field manager whose name starts with `kubectl`, which would restart the pods again.
_FIELD_MANAGER = "--field-manager=flux-client-side-apply"


class ApiResource(NamedTuple):
    """A kind that the cluster serves."""

    plural: str
    group: str
    version: str  # the preferred one
    kind: str
    is_namespaced: bool


class Cluster:
    """A live cluster. Each method makes one attempt, and raises Outage if that fails."""

    def __init__(self, kubectl: Kubectl) -> None:
        self._kubectl, self.namespace = kubectl, kubectl.namespace
        self.kinds: dict[tuple[str, str], ApiResource] = {}
        self._undiscovered = ""
        self._schemas: dict[str, dict[str, Any]] = {}
        self._managed_fields: dict[Identity, ManagedFields] = {}

    def discover(self) -> None:
        # One broken aggregated API makes the command fail, but it still lists the other APIs.
        output, self._undiscovered = self._kubectl.attempt("api-resources", "--no-headers")
        rows = [row for line in output.decode(errors="replace").splitlines() if len(row := line.split()) >= 4]
        kinds = {}
        for row in rows:
            api_version, namespaced, kind = row[-3:]
            group, _, version = api_version.rpartition("/")
            kinds[group, kind] = ApiResource(row[0], group, version, kind, namespaced == "true")
        if ("apps", "Deployment") not in kinds:
            raise outage(self._undiscovered or "it does not list its kinds")
        self.kinds = kinds

    def served(self, doc: Doc) -> ApiResource | None:
        assert doc.identity
        group = doc.identity.group
        if (group, doc.kind) not in self.kinds and group and f" {group}/" in self._undiscovered:
            raise outage(self._undiscovered)
        return self.kinds.get((group, doc.kind))

    def address(self, doc: Doc) -> Identity:
        """Returns the document's identity in the cluster, with the default namespace filled in."""
        assert doc.identity
        served = self.kinds.get((doc.identity.group, doc.kind))
        is_namespaced = not served or served.is_namespaced
        return doc.identity._replace(namespace=(doc.namespace or self.namespace) if is_namespaced else "")

    def read(self, docs: Iterable[Doc], in_any_version: Iterable[Doc] = ()) -> dict[Identity, Doc]:
        """Returns the live objects that exist, by address. `docs` are read in their own API version."""
        wanted = [(doc, version_of(doc)) for doc in docs] + [(doc, "") for doc in in_any_version]
        if any(doc.identity and doc.identity[:2] not in self.kinds for doc, _ in wanted):
            # The change may bring its own CustomResourceDefinition.
            self.discover()
        names: dict[tuple[ApiResource, str, str], dict[str, None]] = defaultdict(dict)
        for doc, version in wanted:
            if served := self.served(doc):
                names[served, version or served.version, self.address(doc).namespace][doc.name] = None
        found = []
        for key, group in names.items():
            for start in range(0, len(group), _NAMES_A_CALL):
                found += self.fetch(*key, names=[*group][start : start + _NAMES_A_CALL])
        return {self.address(doc): doc for doc in found}

    def fetch(self, served: ApiResource, version: str, namespace: str, names: Iterable[str] = ()) -> list[Doc]:
        flags = ["--output=json", "--show-managed-fields", "--ignore-not-found"]
        flags += [f"--namespace={namespace}"] if namespace else []
        output, error = self._kubectl.attempt("get", *flags, "--", f"{served.plural}.{version}.{served.group}", *names)
        if any(phrase in error for phrase in _NOT_SERVED):
            # kubectl gives the same error if discovery has failed, so discover again before treating the kind as
            # absent.
            self.discover()
            now = self.kinds.get((served.group, served.kind))
            if f" {served.group}/" not in self._undiscovered and (not now or now.version != version):
                return []
        if error:
            raise outage(error)
        body = json.loads(output) if output.strip() else {"kind": "List"}
        return [self._document(item) for item in (list_at(body, "items") if body["kind"] == "List" else [body])]

    def _document(self, body: dict[str, Any]) -> Doc:
        managed_fields = ManagedFields(body)
        [doc] = read_manifests(json.dumps(body).encode()).docs or []
        self._managed_fields[self.address(doc)] = managed_fields
        return replace(doc, content=b"", origin=DocOrigin.LIVE)

    def origin_of(self, live: Doc, path: Path) -> Origin:
        """Returns who set the value at this path, in the object as it was last read."""
        return self._managed_fields[self.address(live)].origin_of(path)

    def restart(self, workload: Doc) -> None:
        target = f"{workload.kind.lower()}.apps/{workload.name}"
        flags = (_FIELD_MANAGER, f"--namespace={workload.namespace}")
        if error := self._kubectl.attempt("rollout", "restart", *flags, target).error:
            raise outage(error)

    def schema_default(self, doc: Doc, path: Path) -> Any:
        api_version = doc.body["apiVersion"]
        if api_version not in self._schemas:
            output, error = self._kubectl.attempt("get", f"--raw=/openapi/v3/apis/{api_version}")
            if error and "NotFound" not in error:
                raise outage(error)
            self._schemas[api_version] = {} if error else map_at(json.loads(output), "components", "schemas")
        schemas = self._schemas[api_version]
        return default_in(next((schema for name, schema in schemas.items() if name.endswith(f".{doc.kind}")), {}), path)


def version_of(doc: Doc) -> str:
    return str(doc.body["apiVersion"]).rpartition("/")[2]
