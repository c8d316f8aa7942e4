"""Runs an ApplicationSet's generators. Each generator gives rows of parameters, one row for each Application."""

from typing import Any

from ...model.documents import Doc, Place
from ...policy.rules import ArgoCD
from ...values.data import Path, fingerprint, list_at, map_at
from ..controller import View
from ..graph import refuse_too_many_builds
from ..plans import Blind, Plan, all_of
from ..processes import Failed
from ..selectors import selects
from ..specs import merged, pairs_at, parsed, text_at, texts_at
from .clusters import IN_CLUSTER, Known, known_clusters
from .git_generator import git_rows
from .sources import artifact_of
from .templates import Parameters, Templates, flattened, normalized

_MOST_NESTED = 2


def kind_of(generator: Any) -> str:
    """Returns the kind of a generator, such as `list` or `git`. Raises Failed."""
    kinds = [key for key, value in map_at(generator).items() if key != "selector" and value is not None]
    if len(kinds) != 1:
        raise Failed(f"an entry of `generators` has {len(kinds)} generators", "give each entry one")
    return kinds[0]


class Generators:
    """The generators of one ApplicationSet. The methods raise Blind, Pending and Failed."""

    def __init__(self, doc: Doc, source: ArgoCD, view: View, templates: Templates, plan: Plan) -> None:
        self._doc, self._source, self._view, self._templates, self._plan = doc, source, view, templates, plan
        self.has_unmatched_selector = False  # a clusters generator has matched no known cluster

    def rows(self, generator: Any, path: Path, outer: Parameters, depth: int = 0) -> list[Parameters]:
        """Returns a generator's rows of parameters.

        `path` is where the generator is written. Inside a matrix, `outer` is the current row of the first generator.
        """
        kind = kind_of(generator)
        spec = map_at(generator, kind)
        if kind in ("matrix", "merge"):
            if depth >= _MOST_NESTED:
                raise Failed("matrix and merge generators are nested more than two deep", "flatten them")
            rows = (self._matrix if kind == "matrix" else self._merge)(spec, (*path, kind, "generators"), depth + 1)
        elif kind == "list":
            rows = self._list(spec)
        elif kind == "git":
            place = Place(self._doc, (*path, kind, "revision"))
            artifact = artifact_of(self._view, text_at(spec, "repoURL"), text_at(spec, "revision"), place)
            rows = self._with_values(git_rows(spec, artifact, self._templates.is_go, self._plan), spec, outer)
        elif kind == "clusters":
            rows = self._with_values(self._clusters(map_at(spec, "selector")), spec, outer)
            rows = [{"clusters": rows}] if rows and spec.get("flatList") is True else rows
        else:
            raise Blind(f"its {kind} generator asks a service", "review changes to it by hand")
        refuse_too_many_builds(len(rows), self._doc.label)
        selector = map_at(generator, "selector")
        return [row for row in rows if not selector or selects(selector, flattened(row))]

    def _list(self, spec: dict[str, Any]) -> list[Parameters]:
        elements = list_at(spec, "elements")
        more = parsed(text_at(spec, "elementsYaml").encode(errors="replace"), "elementsYaml") or []
        if type(more) is not list or any(type(element) is not dict for element in (*elements, *more)):
            raise Failed("an element of a list generator is not a map", "write each element as key: value")
        if not self._templates.is_go:
            elements = list(map(_as_flat_row, elements))
            not_text = (key for element in elements for key, value in element.items() if not isinstance(value, str))
            if key := next(not_text, None):
                raise Failed(f"without `goTemplate`, {key} in a list generator must be text", "put it in quotes")
        return [*elements, *more]

    def _clusters(self, selector: dict[str, Any]) -> list[Parameters]:
        known = known_clusters(self._source, self._view)
        self._view.reads += [entry.secret for entry in known if entry.secret]
        found = [candidate for candidate in known if selects(selector, dict(candidate.cluster.labels))]
        # Argo CD's own cluster needs no Secret. Without one it has no labels, and only an empty selector matches it.
        if not any(selector.values()) and all(other.cluster.server != IN_CLUSTER.server for other in known):
            found.append(Known(IN_CLUSTER))
        self.has_unmatched_selector |= not found
        rows = []
        for cluster, project, _ in found:
            names = {"name": cluster.name, "nameNormalized": normalized(cluster.name), "server": cluster.server}
            metadata = {key: dict(pairs) for key in ("labels", "annotations") if (pairs := getattr(cluster, key))}
            row = {**names, "project": project} | ({"metadata": metadata} if metadata else {})
            rows.append(row if self._templates.is_go else flattened(row))
        return rows

    def _with_values(self, rows: list[Parameters], spec: dict[str, Any], outer: Parameters) -> list[Parameters]:
        if not (values := pairs_at(spec, "values")):
            return rows
        if outer:
            texts = all_of(lambda text: self._templates.rendered_if_complete(text, outer), values.values())
            values = dict(zip(values, texts, strict=True))
        rendered = self._templates.rendered(values, rows)
        added = ({"values": own} if self._templates.is_go else flattened(own, "values") for own in rendered)
        return [row | more for row, more in zip(rows, added, strict=True)]

    def _matrix(self, spec: dict[str, Any], path: Path, depth: int) -> list[Parameters]:
        if len(generators := list_at(spec, "generators")) != 2:
            raise Failed("a matrix generator needs exactly two generators", "nest another matrix for more")
        outers, kind = self.rows(generators[0], (*path, 0), {}, depth), kind_of(generators[1])
        # The second generator's `values` may use its own parameters too, so they are rendered later.
        values = {"values": own} if (own := map_at(generators[1], kind, "values")) else {}
        bare = generators[1] | {kind: map_at(generators[1], kind) | {key: {} for key in values}}
        seconds = [second | {kind: second[kind] | values} for second in self._templates.rendered(bare, outers)]
        inners = all_of(lambda index: self.rows(seconds[index], (*path, 1), outers[index], depth), range(len(outers)))
        refuse_too_many_builds(sum(map(len, inners)), self._doc.label)
        return [self._combined(outer, inner) for outer, own in zip(outers, inners, strict=True) for inner in own]

    def _combined(self, first: Parameters, second: Parameters) -> Parameters:
        if self._templates.is_go:
            return dict(merged(second, first))
        # Only here does a number from `elementsYaml` become text.
        first, second = flattened(first), flattened(second)
        if key := next((key for key in first if second.get(key, first[key]) != first[key]), None):
            raise Failed(f"both generators of a matrix give {key}, with different values", "rename it in one")
        return first | second

    def _merge(self, spec: dict[str, Any], path: Path, depth: int) -> list[Parameters]:
        keys, generators = texts_at(spec, "mergeKeys"), list_at(spec, "generators")
        if not keys or len(generators) < 2:
            raise Failed(
                "a merge generator needs `mergeKeys` and at least two generators",
                "add `mergeKeys`, and list two or more generators",
            )
        tables = all_of(lambda index: self.rows(generators[index], (*path, index), {}, depth), range(len(generators)))
        first, *others = (_by_keys(rows, keys) for rows in tables)
        for other in others:
            first = {key: merged(row, other.get(key, {})) for key, row in first.items()}
        return list(first.values())


def _as_flat_row(element: dict[str, Any]) -> Parameters:
    """Returns a list generator's element as it is read without `goTemplate`."""
    values = {f"values.{key}": value for key, value in map_at(element, "values").items()}
    return {key: value for key, value in element.items() if key != "values"} | values


def _by_keys(rows: list[Parameters], keys: list[str]) -> dict[str, Parameters]:
    found = {fingerprint([row.get(key) for key in keys]): row for row in rows}
    if len(found) < len(rows):
        raise Failed(
            f"two parameter sets of a merge generator have the same {', '.join(keys)}", "make its `mergeKeys` unique"
        )
    return found
