"""Fetches the remote charts and bases that a build names, and puts them where the build looks for them."""

import posixpath
import re
from dataclasses import replace
from hashlib import sha256
from typing import Any
from urllib.parse import parse_qs

from ...repo.trees import Entry
from ...values.addresses import bare_address
from ..chart_version import with_version_suffix
from ..controller import View
from ..inputs import FETCHED, BuildInputs, Layout, Remote, RenderFault
from ..nodes import Node
from ..plans import Blind, all_of
from ..processes import Failed
from ..sources import builder_of
from ..specs import as_json, inside, parsed
from .access import Routes, cure_for, is_allowed

_MOST_NESTED = 10
_GIT_URL = re.compile(
    r"((?:[a-z+]+://)?[^/]+?[:/](?:.+?\.git(?=/|$)|.+?(?=//)|.*?_git/[^/]+|(?:[0-9]+/)?[^/]+/[^/]+))/*(.*)"
)
Files = dict[str, bytes | Entry]


def vendored(node: Node, view: View) -> tuple[Layout, BuildInputs]:
    """Returns a build's files and inputs with everything remote added. Raises Blind, Pending and Failed."""
    layout, inputs = view.layout, node.inputs
    for _ in range(_MOST_NESTED):
        remotes = _without_unlocked(inputs.remotes)
        for remote in remotes:
            if not is_allowed(view.environment.remote, _address(remote), remote.name):
                return layout, replace(inputs, faults=[_not_listed(remote, node)])
        for files in all_of(lambda remote: _fetched(remote, view), remotes):
            layout = layout.with_files(files)
        for file in {remote.named_in for remote in remotes if remote.role == "source" and remote.named_in}:
            layout = layout.with_files({file: _relinked(layout, file, remotes)})
        inputs = builder_of(node.plan.build).inputs(node.plan.build, layout)
        more = (path for path in inputs.paths - node.inputs.paths if not node.inputs.is_chart_code(path))
        if any(map(view.layout.tree.entry, more)):
            raise Failed("a remote base reads files outside its own repository", "commit it to this repository")
        if inputs.faults or not inputs.remotes:
            # Only the repository's own files show which dependencies the controller finds missing.
            stops = list(dict.fromkeys([*node.inputs.stops, *inputs.stops]))
            checks = list(dict.fromkeys([*node.inputs.version_checks, *inputs.version_checks]))
            return layout, replace(inputs, stops=stops, version_checks=checks)
    raise Failed(f"remote bases are nested more than {_MOST_NESTED} deep", "commit them to this repository")


def _not_listed(remote: Remote, node: Node) -> RenderFault:
    """Returns the fault for an address that `remote` does not list. Raises Blind if the source has blind spots."""
    problem, word = f"{remote} is not in the repository", remote.name or remote.address
    if node.controller.has_blind_spots:
        pattern = bare_address(_address(remote))
        raise Blind(f"{problem}, and `remote` does not list it", cure_for(pattern), unlisted=pattern)
    cure = "commit it to this repository, list it under `remote`, or pass --allow-remote to fetch it"
    return RenderFault(problem, cure, remote.named_in, word, needs_ci=True)


def _without_unlocked(remotes: list[Remote]) -> list[Remote]:
    """Drops the dependencies from Chart.yaml that a lock file also lists, because the lock file pins their versions."""
    locked = {remote.target for remote in remotes if _is_lock(remote)}
    return list(dict.fromkeys(remote for remote in remotes if _is_lock(remote) or remote.target not in locked))


def _is_lock(remote: Remote) -> bool:
    return remote.role == "dependency" and (remote.named_in or "").endswith(".lock")


def _fetched(remote: Remote, view: View) -> Files:
    # These imports are here so that a build with nothing to fetch does not pay for them.
    from .charts import chart_files, fetch_of
    from .downloads import File
    from .git import other_repository

    if remote.role == "source" and _is_file(remote):
        return {_local_path(remote): view.result(File(Routes.of(view.environment), remote.address)).content}
    if remote.role == "source":
        url, _, revision = _git_parts(remote)
        entries = other_repository(view, url, revision).layout.tree.entries
        return {f"{_home(remote)}/{path}": entry for path, entry in entries.items()}
    archive = view.result(fetch_of(remote, view))
    if remote.role == "dependency":
        return {remote.target.removesuffix(".tgz") + f"{_home(remote)[-8:]}.tgz": archive.content}
    files = chart_files(archive.content)
    if "Chart.yaml" not in files:
        raise Failed(f"{remote} has no folder with a Chart.yaml", "publish it with `helm package` and `helm push`")
    if remote.adds_digest and archive.identity:
        files["Chart.yaml"] = with_version_suffix(files["Chart.yaml"], archive.identity.rpartition(":")[2][:12])
    return {f"{remote.target}/{path}": content for path, content in files.items()}


def _is_file(remote: Remote) -> bool:
    return bool(re.fullmatch(r"https?://[^?]*\.(ya?ml|json)(\?.*)?", remote.address))


def _git_parts(remote: Remote) -> tuple[str, str, str]:
    """Splits a kustomize remote address into the repository, the folder and the revision."""
    address, _, query = remote.address.removeprefix("git::").partition("?")
    match = _GIT_URL.fullmatch("https://" + address if address.startswith("github.com/") else address)
    options = parse_qs(query)
    revision = next(iter(options.get("ref") or options.get("version") or []), "")
    return (match[1], match[2], revision) if match else (address, "", revision)


def _address(remote: Remote) -> str:
    if remote.role != "source":
        return remote.address
    return remote.address.partition("?")[0] if _is_file(remote) else _git_parts(remote)[0]


def _home(remote: Remote) -> str:
    return FETCHED + sha256(repr((remote.address, remote.version)).encode()).hexdigest()[:16]


def _local_path(remote: Remote) -> str:
    inner = "resource.yaml" if _is_file(remote) else inside("", _git_parts(remote)[1])
    return posixpath.join(_home(remote), inner)


def _relinked(layout: Layout, file: str, remotes: list[Remote]) -> bytes:
    """Returns a kustomization with the paths of the local copies in place of their addresses."""
    up = "../" * file.count("/")
    paths = {remote.address: up + _local_path(remote) for remote in remotes if remote.role == "source"}

    def relinked(value: Any) -> Any:
        if type(value) is dict:
            return {key: relinked(child) for key, child in value.items()}
        return list(map(relinked, value)) if type(value) is list else paths.get(value, value)

    return as_json(relinked(parsed(layout.tree.read(file), file)))
