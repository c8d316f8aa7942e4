"""Proposes ceilings: connection pools against `max_connections`, and workloads against a ResourceQuota."""

import re
from collections.abc import Iterator
from typing import Any

from ..kube.controllers import GROUPS
from ..kube.env import resolve_env
from ..kube.secrets import is_secret
from ..kube.served_apis import DEFINITION
from ..kube.workloads import LONG_RUNNING, containers
from ..model.documents import Doc
from ..model.states import State
from ..report.phrases import some
from ..values.data import Item, Path, as_unknown, leaves, map_at, text_of
from ..values.fields import path_text, step_text
from ..values.words import Word
from .critical import names_critical
from .survey import DraftInvariant, Survey
from .writing import is_nameable, one_or_list, slug

_LIMIT = re.compile(r"(postgres(ql)?_|mysql_|mariadb_)?max_?connections|max_client_conn", re.IGNORECASE)
_LIMIT_IN_TEXT = r"max_connections\s*=\s*(\d+)"
_POOL = re.compile(r"pool[_.-]?(size|max|max[_.-]?size)?$|max[_.-]?(pool|open[_.-]?conn\w*)$", re.IGNORECASE)
_OTHER_POOLS = re.compile(r"thread|worker|redis|http|node|buffer|min|idle", re.IGNORECASE)
LIMIT_WORDS = tuple(Word(word, any_case=True) for word in ("max_connections", "maxconnections", "max_client_conn"))
_SCALED = ("Deployment", "StatefulSet", "Rollout")
_QUOTA_KEYS = ("requests.memory", "memory", "requests.cpu", "cpu", "limits.memory", "limits.cpu")
_MOST_TERMS = 3
_MOST_QUOTAS = 2


def ceilings(state: State, survey: Survey) -> Iterator[DraftInvariant]:
    yield from _connections(state, survey)
    quotas = [doc for doc in state.candidates(None, ((Word("ResourceQuota"),),)) if doc.kind == "ResourceQuota"]
    for doc in [quota for quota in quotas if quota.namespace and is_nameable(quota.namespace)][:_MOST_QUOTAS]:
        yield from _quota(doc, state) if _can_be_read(doc, survey) else ()


def _connections(state: State, survey: Survey) -> Iterator[DraftInvariant]:
    docs = [doc for doc in state.candidates(None, (LIMIT_WORDS,)) if _can_be_read(doc, survey)]
    # Flux and Argo CD objects go last: the resource that a chart renders is better evidence than the chart's values.
    docs.sort(key=lambda doc: doc.kind in GROUPS and doc.kind != "ConfigMap")
    limits = [(doc, limit) for doc in docs for limit in _limits(doc)]
    poolers = [(doc, limit) for doc, limit in limits if "max_client_conn" in limit["field"]]
    if not limits or not (terms := _terms(state, survey)[:_MOST_TERMS]):
        return
    doc, limit = (poolers or limits)[0]
    others = [label for label in dict.fromkeys(other.label for other, _ in limits) if label != doc.label]
    note = f"Do all of these pools connect to {doc.label}, and are there others?"
    note += f" {some(others, 2)} also set a limit." if others else ""
    why = f"The database refuses logins past {'max_client_conn' if poolers else 'max_connections'}."
    ceiling = {"limit": limit, "headroom": "10%", "sum": terms}
    yield DraftInvariant({"id": "db-connections", "why": why, "ceiling": ceiling}, note)


def _quota(quota: Doc, state: State) -> Iterator[DraftInvariant]:
    docs = state.candidates(None, (tuple(map(Word, _SCALED)),))
    kinds = [f"{doc.kind}/*" for doc in docs if doc.kind in _SCALED and doc.namespace == quota.namespace]
    for key in (name for name in _QUOTA_KEYS if name in map_at(quota.body, "spec", "hard") and kinds):
        field = f"spec.template.spec.containers[*].resources.{key if '.' in key else f'requests.{key}'}"
        limit = {"resource": quota.resource, "namespace": quota.namespace, "field": path_text(("spec", "hard", key))}
        term = {"resource": one_or_list(kinds), "namespace": quota.namespace, "field": field, "times": "pods"}
        keys = {"id": slug(f"{quota.namespace} {key} quota"), "why": "Pods past the quota are never created."}
        yield DraftInvariant(
            {**keys, "ceiling": {"limit": limit, "sum": [term]}}, "Jobs and DaemonSets are not counted."
        )


def _can_be_read(doc: Doc, survey: Survey) -> bool:
    return doc.file not in survey.secret_files and doc.kind != DEFINITION and is_nameable(doc.label)


def _reference(doc: Doc, path: Path) -> dict[str, Any]:
    return {**({"resource": doc.resource} if doc.resource else {"file": doc.file}), "field": path_text(path)}


def _settings(doc: Doc) -> Iterator[tuple[Path, str, str]]:
    for path, value in leaves(doc.body):
        if path and all(is_nameable(step_text(step)) for step in path) and not is_secret(doc, path, value):
            # An environment variable and a Terraform database parameter are `{name, value}` items, so use the item's
            # name.
            is_named_item = path[-1] == "value" and len(path) > 1 and isinstance(path[-2], Item)
            yield path, step_text(path[-2] if is_named_item else path[-1]), text_of(value)


def _limits(doc: Doc) -> Iterator[dict[str, Any]]:
    for path, name, text in _settings(doc):
        # `maxConnections` in camel case is often a proxy's setting, so it counts only near the name of a database.
        is_of_database = "_" in name or names_critical(doc.name) or any(map(names_critical, map(step_text, path)))
        if _LIMIT.fullmatch(name) and text.isdigit() and is_of_database:
            yield _reference(doc, path)
        elif len(re.findall(_LIMIT_IN_TEXT, text)) == 1:
            yield _reference(doc, path) | {"extract": _LIMIT_IN_TEXT}


def _is_pool(name: str) -> bool:
    return bool(_POOL.search(name)) and not _OTHER_POOLS.search(name) and is_nameable(name)


def _replicas_near(doc: Doc, path: Path) -> Any:
    """Returns the `times` for a pool in Helm values: the nearest replica count above the pool, or else 1."""
    for end in range(len(path) - 1, -1, -1):
        for key in ("replicaCount", "replicas"):
            if type(map_at(doc.body, *path[:end]).get(key)) is int:
                return {"field": path_text((*path[:end], key))}
    return 1


def _terms(state: State, survey: Survey) -> list[dict[str, Any]]:
    kinds: dict[str, set[str]] = {}
    loose: list[dict[str, Any]] = []
    words = (Word("pool", any_case=True), Word("conn", any_case=True), Word("envFrom"))
    for doc in state.candidates(None, (words,)):
        if doc.kind in LONG_RUNNING and doc.kind != "DaemonSet":
            for path, container in containers(doc):
                for name, setting in resolve_env(state, doc, path, container, _is_pool).settings.items():
                    if not as_unknown(setting.value) and text_of(setting.value).isdigit():
                        kinds.setdefault(name, set()).add(f"{doc.kind}/*")
        elif _can_be_read(doc, survey):
            pools = [path for path, name, text in _settings(doc) if _is_pool(name) and text.isdigit()]
            loose += [_reference(doc, path) | {"times": _replicas_near(doc, path)} for path in pools]
    terms = [
        {"resource": one_or_list(found_kinds), "env": name, "times": "pods"} for name, found_kinds in kinds.items()
    ]
    return terms or loose
