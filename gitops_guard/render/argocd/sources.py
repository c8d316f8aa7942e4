"""Finds the files behind a `repoURL`, and expands the variables that Argo CD offers to a build."""

import re
from collections.abc import Callable
from typing import Any

from ...model.documents import Doc, Place
from ...values.addresses import repository_key
from ..controller import View
from ..inputs import Remote
from ..plans import Artifact, Blind, Revision
from ..release import REMOTE_CHART
from ..remote.access import unless_own
from ..remote.ranges import is_version, looks_like_range
from ..specs import text_at
from .instance_names import instance_name

# The real revision differs on every commit, so every change would seem to edit the fields that use it.
_PINNED_REVISION = "f" * 40
_VARIABLE = re.compile(r"\$(?:\{([^}]*)\}|([$*#@!?0-9-])|(\w+))", re.ASCII)

Expand = Callable[[str], str]


def artifact_of(view: View, url: str, revision: str, place: Place, tag_prefix: str = "") -> Artifact:
    """Returns the files behind a `repoURL` at a revision. Raises Blind, Pending and Failed."""
    # Argo CD uses `tagPrefix` only for a version or a range, and not for a branch or a commit.
    if not is_version(revision) and not looks_like_range(revision):
        tag_prefix = ""
    if repository_key(url) in view.environment.repository:
        name = tag_prefix + revision.removeprefix("refs/heads/") or "HEAD"
        return Artifact(view.layout, revision=Revision(name, place))
    if url.startswith("oci://"):
        from ..remote.charts import artifact_in_registry

        return artifact_in_registry(registry_artifact(url, revision), view)
    from ..remote.git import other_repository

    try:
        if tag_prefix and not is_version(revision):
            return other_repository(view, url, revision, is_range=True, tag_prefix=tag_prefix)
        return other_repository(view, url, tag_prefix + revision)
    except Blind as blind:
        raise unless_own(blind) from None


def registry_artifact(url: str, revision: str) -> Remote:
    """Returns the artifact that a source with an `oci://` address and no `chart` names."""
    address, _, name = url.rstrip("/").rpartition("/")
    return Remote("chart", address, None, REMOTE_CHART, name, revision, is_range=looks_like_range(revision or "*"))


def build_environment(application: Doc, source: Any, view: View) -> Expand:
    """Returns a function that expands `$ARGOCD_APP_NAME` and the other `$ARGOCD_APP_*` variables.

    Any other variable becomes empty. Only a plugin gets `$KUBE_VERSION`.
    """
    spec = application.body.get("spec")
    own = {
        "NAMESPACE": text_at(spec, "destination", "namespace"),
        "PROJECT_NAME": text_at(spec, "project"),
        "REVISION": _PINNED_REVISION,
        "REVISION_SHORT": _PINNED_REVISION[:7],
        "REVISION_SHORT_8": _PINNED_REVISION[:8],
        "SOURCE_REPO_URL": text_at(source, "repoURL"),
        "SOURCE_PATH": text_at(source, "path"),
        "SOURCE_TARGET_REVISION": text_at(source, "targetRevision"),
    }
    variables = {f"ARGOCD_APP_{name}": value for name, value in own.items()} | {"$": "$"}

    def value_of(match: re.Match[str]) -> str:
        name = match[1] or match[2] or match[3]
        return instance_name(application, view) if name == "ARGOCD_APP_NAME" else variables.get(name, "")

    return lambda text: _VARIABLE.sub(value_of, text)
