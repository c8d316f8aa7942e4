"""Recognises changes that a draft never permits, however often they were made."""

import re
from collections.abc import Collection
from enum import Enum

from ..kube.secrets import is_secret
from ..model.changes import Change
from ..model.documents import Doc
from ..values.data import ABSENT, Path
from ..values.fields import step_text
from .stored_data import holds_data
from .tooling import is_tooling


class Risk(Enum):
    DATA = "data"
    ACCESS = "access"
    TOOLING = "tooling"


_ACCESS_KINDS = re.compile(
    r"(Cluster)?Role(Binding)?|ServiceAccount|.*Secret(Store|ProviderClass)?|.*NetworkPolicy|.*SecurityPolicy"
    r"|AuthorizationPolicy|(Peer|Request)Authentication|.*WebhookConfiguration|.*AdmissionPolicy(Binding)?"
    r"|(Cluster)?Policy(Exception)?|AppProject|ReferenceGrant|SecurityContextConstraints|(Cluster)?Issuer"
    r"|.*Identity.*|IAM.*|RoleAssignment"
)
_ACCESS_STEP = re.compile(
    r"securityContext|privileg|capabilit|host(Network|Path|PID|IPC)|service_?Account|rbac|networkPolic|runAs|fsGroup"
    r"|secret|passw|passphrase|token|credential|(^|[_.-]|api|access|private)key$|(^|[_.-])(pin|pass|sops|p?[ug]id)$"
    r"|auth(?!or)|authori[sz]|oidc|admin|permission|(^|[_.-])(roles?|acl)($|[_.-])|(allow|white)_?list|sourceRange",
    re.IGNORECASE,
)
_SECRET_FILE = re.compile(r"(^|(?<!external)[._-])(secrets?|credentials|sops)\.", re.IGNORECASE)
_DATA_STEP = re.compile(
    r"persistence|persistentVolume|volumeClaim|claimName|existingClaim|storage(Class|$)|reclaimPolicy|retention"
    r"|^retain|backup|^prune$",
    re.IGNORECASE,
)


def risk_of_document(change: Change, secret_files: Collection[str]) -> Risk | None:
    """Returns the risk that comes from the changed document itself, whichever field was changed."""
    if all(doc.file and is_tooling(doc.file) for doc in change.docs):
        return Risk.TOOLING
    if holds_secret(change, secret_files) or any(_ACCESS_KINDS.fullmatch(doc.kind) for doc in change.docs):
        return Risk.ACCESS
    return Risk.DATA if change.operation == "delete" and holds_data(change.doc) else None


def risk_of_field(change: Change) -> Risk | None:
    loses_volume = change.new is ABSENT and bool({"volumes", "volumeMounts"} & set(change.path))
    return risk_of_path(change.path) or (Risk.DATA if loses_volume else None)


def risk_of_path(path: Path) -> Risk | None:
    steps = [step_text(step) for step in path]
    if any(map(_ACCESS_STEP.search, steps)):
        return Risk.ACCESS
    return Risk.DATA if any(map(_DATA_STEP.search, steps)) else None


def is_guarded(doc: Doc, secret_files: Collection[str]) -> bool:
    """Tells whether the whole document is about secrets or access rights."""
    return doc.file in secret_files or _is_named_secret(doc) or bool(_ACCESS_KINDS.fullmatch(doc.kind))


def _is_named_secret(doc: Doc) -> bool:
    name = (doc.file or "").rpartition("/")[2]
    return not doc.identity and bool(_SECRET_FILE.search(name))


def holds_secret(change: Change, secret_files: Collection[str]) -> bool:
    values = (change.old, change.new)
    return any(
        doc.file in secret_files or _is_named_secret(doc) or any(is_secret(doc, change.path, value) for value in values)
        for doc in change.docs
    )
