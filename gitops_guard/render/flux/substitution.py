"""Applies a Kustomization's `postBuild`: collects its variables, and substitutes them in the output."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ...kube.configmaps import has_unknown_data
from ...model.documents import Doc
from ...policy.rules import Flux
from ...read.files import read_manifests
from ...values.data import list_at, map_at
from ..applied import Applied
from ..controller import View
from ..inputs import BuildInputs, Stop
from ..plans import Blind, BlindSpot, Plan
from ..processes import Failed
from ..specs import ENCRYPTED, NAME_VARIABLES, data_of, pairs_at, text_at
from ..unknown_fields import MARK, placeholders_in, with_marks, with_placeholders_replaced
from .envsubst import Use, substituted, uses_in
from .installation import refuses_unset_variables
from .sources import first_repository
from .stops import apply_stops, build_stops, unset_variable

IN_CLUSTER = "in-cluster"  # the name, under `destination`, of the cluster that Flux runs in
_OPT_OUT = "kustomize.toolkit.fluxcd.io/substitute"
_NAME = re.compile(r"[_A-Za-z][_A-Za-z0-9]*")
# A prefix for the name of a variable that the parent substitutes. No real name starts with a digit.
_OF_PARENT = "0parent_"
_WRITTEN_INTO_OUTPUT = ("patches", "images", "targetNamespace", "namePrefix", "nameSuffix")


@dataclass(frozen=True, kw_only=True)
class AppliedByFlux(Applied):
    # The parent's `${NAME}` variables that cannot be known. Helm and kustomize receive them as text, and pass them on.
    inherited: tuple[str, ...] = ()

    def marked_text(self, text: bytes) -> bytes | None:
        if not self.inherited or b"${" not in text:
            return None
        return with_marks(text.decode(errors="replace"), self.inherited).encode(errors="replace")


@dataclass(frozen=True, kw_only=True)
class PostBuild(AppliedByFlux):
    is_on: bool = False
    variables: tuple[tuple[str, str | None], ...] = ()  # None where the value is encrypted
    has_more: bool = False  # a source that cannot be read may set any other variable
    is_strict: bool = False  # the controller is known to refuse a variable with no value and no default
    decrypts: bool = False
    defaulted: frozenset[str] = frozenset()  # the unknown variables that take their defaults in a trial build

    @cached_property
    def _values(self) -> dict[str, str | None]:
        return dict(self.variables)

    def value_of(self, name: str) -> str | None:
        if name.startswith(_OF_PARENT):
            return None
        return self._values.get(name, None if self.has_more else "")

    def protected(self, spec: dict[str, Any]) -> dict[str, Any]:
        """Returns the Kustomization's spec with the parent's unknown variables renamed, so that this step skips them.

        On the cluster, the parent has already substituted them, so this build's variables of those names do not apply.
        """
        if not self.is_on or not self.inherited:
            return spec
        options = {key: spec[key] for key in _WRITTEN_INTO_OUTPUT if key in spec}
        renamed = with_placeholders_replaced(options, lambda placeholder: "${" + _OF_PARENT + placeholder[2:])
        return spec | dict(renamed)

    def text(self, text: bytes) -> bytes:
        if self._applies_to(text):
            filled = substituted(text.decode(errors="replace"), self.value_of, defaulted=self.defaulted)
            text = filled.encode(errors="replace")
        return _unprotected(text)

    def marked_text(self, text: bytes) -> bytes | None:
        if not self._may_leave_unknowns or not self._applies_to(text):
            return super().marked_text(_unprotected(text))
        marked = substituted(
            text.decode(errors="replace"), self._marked_value_of, unknown_sign=MARK, defaulted=self.defaulted
        )
        return _unprotected(marked.encode(errors="replace"))

    def stops(self, texts: list[bytes], docs: list[Doc], inputs: BuildInputs) -> list[Stop]:
        unset = [unset_variable(use, self.is_strict) for use in self._unset_uses(texts)]
        return [*build_stops(inputs), *unset, *apply_stops(docs, self.decrypts)]

    def _unset_uses(self, texts: list[bytes]) -> list[Use]:
        """Returns the first use of each variable that has no value and no default."""
        found: dict[str, Use] = {}
        for text in filter(self._applies_to, () if self.has_more else texts):
            for use in uses_in(text.decode(errors="replace")):
                if not use.has_default and use.name not in self._values and not use.name.startswith(_OF_PARENT):
                    found.setdefault(use.name, use)
        return list(found.values())

    def unknown_defaults(self, text: str) -> list[Use]:
        """Returns the uses of unknown variables that have a default."""
        uses = uses_in(text) if self.is_on and self._may_leave_unknowns else []
        return [use for use in uses if use.has_default and self.value_of(use.name) is None]

    def _applies_to(self, text: bytes) -> bool:
        return self.is_on and b"$" in text and not _opts_out(text)

    @cached_property
    def _may_leave_unknowns(self) -> bool:
        return self.has_more or bool(self.inherited) or None in self._values.values()

    def _marked_value_of(self, name: str) -> str | None:
        value = self.value_of(name)
        return value and with_marks(value, self.inherited)

    def spelled(self, text: str) -> str:
        more = substituted(text, self.value_of, is_lenient=True) if self.is_on and "${" in text else ""
        return f"{super().spelled(text)}\n{more.replace(_OF_PARENT, '')}"

    def narrowed(self, text: str) -> "PostBuild":
        return replace(
            self,
            variables=tuple((name, value) for name, value in self.variables if name in text),
            inherited=tuple(placeholder for placeholder in self.inherited if placeholder in text),
            is_strict=self.is_strict and "${" in text,
            decrypts=self.decrypts and "sops" in text,
        )


def _unprotected(text: bytes) -> bytes:
    return text.replace(b"{" + _OF_PARENT.encode(), b"{")


def _opts_out(text: bytes) -> bool:
    docs = read_manifests(text).docs or [] if _OPT_OUT.encode() in text else []
    return any(
        map_at(doc.body, "metadata", key).get(_OPT_OUT) == "disabled"
        for doc in docs
        for key in ("labels", "annotations")
    )


def post_build(doc: Doc, source: Flux, view: View, plan: Plan) -> PostBuild:
    """Returns the substitution step of a Kustomization. Raises Blind or Failed."""
    spec = map_at(doc.body, "spec", "postBuild")
    variables: dict[str, str | None] = {}
    has_more = False
    for reference in list_at(spec, "substituteFrom"):
        kind, name = text_at(reference, "kind"), text_at(reference, "name")
        data = data_in(view, kind, doc.namespace, name)
        if data is None:
            has_more, variables = True, variables | dict(source.variables)
            plan.unknowns.append(
                BlindSpot(f"{kind}/{name}, with its variables, is not in the repository", NAME_VARIABLES)
            )
            continue
        plain = {key: value for key, value in data.items() if ENCRYPTED not in value}
        variables |= {key: dict(source.variables).get(key) for key in data} | plain
        if len(plain) < len(data):
            plan.unknowns.append(
                BlindSpot(f"the variables in {kind}/{name} are encrypted", "review the change by hand")
            )
        if kind == "Secret":
            plan.secrets |= {form for value in plain.values() for form in (value, value.replace("\n", ""))}
    variables |= pairs_at(spec, "substitute")
    if invalid := next((name for name in variables if not _NAME.fullmatch(name)), None):
        raise Failed(f"`{invalid}` is not a valid name for a variable", "use only letters, digits and underscores")
    is_on = bool(variables) or has_more or text_at(spec, "substituteStrategy") == "Always"
    pairs = sorted((name, value and value.replace("\n", "")) for name, value in variables.items())
    applied = as_applied(doc, sources=view.reads)
    return PostBuild(
        **vars(applied),
        is_on=is_on,
        variables=tuple(pairs),
        has_more=has_more,
        is_strict=is_on and not has_more and refuses_unset_variables(first_repository(view).layout, source.path),
        decrypts=bool(text_at(doc.body, "spec", "decryption", "provider")),
    )


def as_applied(doc: Doc, namespace: str = "", sources: Iterable[Doc] = ()) -> AppliedByFlux:
    """Returns how a parent applies its resources. `sources` are the objects from which it takes variables or values."""
    common = map_at(doc.body, "spec", "commonMetadata")
    return AppliedByFlux(
        inherited=tuple(sorted(placeholders_in([doc, *sources]))),
        namespace=namespace,
        labels=tuple(pairs_at(common, "labels").items()),
        annotations=tuple(pairs_at(common, "annotations").items()),
        cluster=cluster_of(doc),
    )


def cluster_of(parent: Doc) -> str:
    """Returns the cluster that a parent deploys to: the name of its kubeConfig, or else the cluster that it is in.

    The result is empty for the cluster that Flux runs in.
    """
    remote = map_at(parent.body, "spec", "kubeConfig")
    return text_at(remote, "secretRef", "name") or text_at(remote, "configMapRef", "name") or parent.cluster


def data_in(view: View, kind: str, namespace: str, name: str) -> dict[str, str] | None:
    """Returns the data of a ConfigMap or a Secret, or None if it is missing or unknown. Raises Blind or Failed."""
    if kind not in ("ConfigMap", "Secret"):
        raise Failed(f"`{kind}` is neither ConfigMap nor Secret", "name one of those kinds")
    cluster = view.parent.cluster if view.parent else ""
    copies = [copy for copy in view.copies(kind, namespace, name) if copy.cluster == cluster]
    view.reads += copies
    if any(map(has_unknown_data, copies)):
        return None
    datas = list(map(data_of, copies))
    if any(data != datas[0] for data in datas):
        raise Blind(f"{kind}/{name} is deployed twice, with different data", "deploy it once")
    return datas[0] if datas else None
