"""Finds the texts that a Flux path with `${NAME}` may expand to."""

import re
from collections.abc import Iterable
from itertools import product

from ...model.documents import Doc
from ...render.specs import data_of, pairs_at, text_at
from ...values.data import list_at, map_at
from .mentions import Doubt

_VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)(?::?[=-]([^${}]*))?\}")
# With these words, a value may be removed, or may come from a resource that does not contain the variable's name.
_ALTERS_VALUES = re.compile(r"(?i)postBuild|replacements|fieldSpecs|\$patch|/(string)?data\b(?!/)|data\W+null")
_MOST_TEXTS = 64


class Variables:
    """`data` has every ConfigMap and Secret that the cluster may have. `patches` has all texts that may alter one."""

    def __init__(self, data: Iterable[Doc], patches: Iterable[str], of_policy: dict[str, str]) -> None:
        self._data, self._patches, self._of_policy = list(data), "\n".join(patches), of_policy

    def texts_of(self, written: str, builder: Doc) -> set[str]:
        """Returns every possible expansion. `builder` is the Kustomization whose build has the text. Raises Doubt."""
        parts = _VARIABLE.split(written)
        literals, uses = parts[::3], zip(parts[1::3], parts[2::3], strict=True)
        choices = [{value or default or "" for value in self._values_of(name, builder)} for name, default in uses]
        texts = set()
        for count, values in enumerate(product(*choices)):
            text = "".join(literal + value for literal, value in zip(literals, (*values, ""), strict=True))
            # Flux parses the YAML again after substitution, so only a plain path is safe.
            if count > _MOST_TEXTS or not re.fullmatch(r"[\w./-]+", text) or text.lower() == "null":
                raise Doubt
            texts.add(text)
        return texts

    def _values_of(self, name: str, builder: Doc) -> set[str]:
        """Returns the values that a variable may have, and raises Doubt if it may be unset.

        An unset variable becomes the empty string, and `apps/${NAME}` then names all of `apps`.
        """
        if name in self._patches or _ALTERS_VALUES.search(self._patches):
            raise Doubt
        post_build = map_at(builder.body, "spec", "postBuild")
        if name in (written := pairs_at(post_build, "substitute")):
            return {written[name]}
        if not any(self._surely_sets(name, source) for source in list_at(post_build, "substituteFrom")):
            raise Doubt
        return {data[name] for data in (*map(data_of, self._data), self._of_policy) if name in data}

    def _surely_sets(self, name: str, source: object) -> bool:
        """Returns whether a source certainly sets the variable.

        If the source is not in git, the variable has the policy's value or is unknown. It is never empty.
        """
        kind, source_name = text_at(source, "kind"), text_at(source, "name")
        copies = [doc for doc in self._data if (doc.kind, doc.name) == (kind, source_name)]
        if copies:
            may_be_generated = re.search(rf"name\W+{re.escape(source_name)}(?![\w.-])", self._patches)
            return not may_be_generated and all(name in data_of(doc) for doc in copies)
        return name in self._of_policy and source_name not in self._patches
