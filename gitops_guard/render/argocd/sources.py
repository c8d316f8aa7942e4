"""From a `repoURL` to the files behind it, and the variables that Argo CD offers a build."""

import re
from collections.abc import Callable
from typing import Any

from ...model.documents import Doc, Place
from ...values.addresses import repository_key
from ..controller import View
from ..plans import Artifact, Blind, Revision
from ..processes import FetchFailed
from ..specs import text_at
from .instance_names import instance_name

# The real one differs on every commit, and would make every change look like an edit.
_PINNED_REVISION = "f" * 40
_VARIABLE = re.compile(r"\$(?:\{([^}]*)\}|([$*#@!?0-9-])|(\w+))", re.ASCII)
_VERSION = re.compile(r"v?[0-9]+(\.[0-9]+){0,2}(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?")
_RANGE = re.compile(r"[*<>=~^ |]|^(v?[0-9.]+\.)?[xX](\.|$)")

Expand = Callable[[str], str]


def artifact_of(view: View, url: str, revision: str, place: Place, tag_prefix: str = "") -> Artifact:
    """Raises Blind, Pending and Failed."""
    # Argo CD looks a branch or a commit up without the prefix.
    if not _VERSION.fullmatch(revision) and not _RANGE.search(revision):
        tag_prefix = ""
    if repository_key(url) in view.environment.repository:
        name = tag_prefix + revision.removeprefix("refs/heads/") or "HEAD"
        return Artifact(view.layout, revision=Revision(name, place))
    if url.startswith("oci://"):
        cure = "if it holds this repository's files as they are, list its address under `repository`"
        raise Blind(f"its files come from {url}, and only charts and git repositories are fetched", cure)
    from ..remote.git import other_repository

    try:
        return other_repository(view, url, _prefixed_tag(view, url, revision, tag_prefix) if tag_prefix else revision)
    except Blind as blind:
        cure = f"if that is this repository, list it under `repository`; else, {blind.spot.cure}"
        raise Blind(blind.spot.reason, cure) from None


def _prefixed_tag(view: View, url: str, wanted: str, prefix: str) -> str:
    """The tag that is the prefix and the wanted version, or the highest such tag in a range."""
    from ..remote.access import require_allowed
    from ..remote.git import Tags
    from ..remote.ranges import highest_in

    if _VERSION.fullmatch(wanted):
        return prefix + wanted
    require_allowed(view.environment.remote, url, "its source")
    versions = [tag.removeprefix(prefix) for tag in view.result(Tags(url)) if tag.startswith(prefix)]
    if not (version := highest_in(view, wanted, versions)):
        raise FetchFailed(f"{url} has no tag of {prefix} in the range {wanted}", "name a version that it has")
    return f"refs/tags/{prefix}{version}"


def build_environment(application: Doc, source: Any, view: View) -> Expand:
    """Expands `$ARGOCD_APP_NAME` and its kin. Any other variable is empty: only a plugin gets `$KUBE_VERSION`."""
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
