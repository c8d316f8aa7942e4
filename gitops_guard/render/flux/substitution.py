"""A Kustomization's `postBuild`: its variables, and what they do to the output."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from ...model.documents import Doc
from ...policy.rows import Flux
from ...read.files import read_manifests
from ...values.data import list_at, map_at
from ..applied import Applied
from ..controller import View
from ..plans import Blind, BlindSpot, Plan
from ..processes import Failed
from ..specs import ENCRYPTED, NAME_VARIABLES, data_of, pairs_at, text_at
from ..unknown_fields import MARK, placeholders_in, with_marks
from .envsubst import substituted

_OPT_OUT = "kustomize.toolkit.fluxcd.io/substitute"
_NAME = re.compile(r"[_A-Za-z][_A-Za-z0-9]*")


@dataclass(frozen=True, kw_only=True)
class AppliedByFlux(Applied):
    # The parent's `${NAME}`s that cannot be known. Helm and kustomize get them as text, and pass them on as text.
    inherited: tuple[str, ...] = ()

    def marked_text(self, text: bytes) -> bytes | None:
        if not self.inherited or b"${" not in text:
            return None
        return with_marks(text.decode(errors="replace"), self.inherited).encode(errors="replace")


@dataclass(frozen=True, kw_only=True)
class PostBuild(AppliedByFlux):
    is_on: bool = False
    variables: tuple[tuple[str, str | None], ...] = ()  # None where the value is encrypted
    has_more: bool = False  # something that cannot be read may set any other variable

    @cached_property
    def _values(self) -> dict[str, str | None]:
        return dict(self.variables)

    def value_of(self, name: str) -> str | None:
        return self._values.get(name, None if self.has_more else "")

    def text(self, text: bytes) -> bytes:
        if not self._applies_to(text):
            return text
        return substituted(text.decode(errors="replace"), self.value_of).encode(errors="replace")

    def marked_text(self, text: bytes) -> bytes | None:
        if not self._may_leave_unknowns or not self._applies_to(text):
            return super().marked_text(text)
        marked = substituted(text.decode(errors="replace"), self._marked_value_of, unknown_sign=MARK)
        return marked.encode(errors="replace")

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
        return f"{super().spelled(text)}\n{more}"

    def narrowed(self, text: str) -> "PostBuild":
        variables = tuple((name, value) for name, value in self.variables if name in text)
        inherited = tuple(placeholder for placeholder in self.inherited if placeholder in text)
        return replace(self, variables=variables, inherited=inherited)


def _opts_out(text: bytes) -> bool:
    docs = read_manifests(text).docs or [] if _OPT_OUT.encode() in text else []
    return any(
        map_at(doc.body, "metadata", key).get(_OPT_OUT) == "disabled"
        for doc in docs
        for key in ("labels", "annotations")
    )


def post_build(doc: Doc, source: Flux, view: View, plan: Plan) -> PostBuild:
    """Raises Blind and Failed."""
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
            plan.secrets |= {each for value in plain.values() for each in (value, value.replace("\n", ""))}
    variables |= pairs_at(spec, "substitute")
    if invalid := next((name for name in variables if not _NAME.fullmatch(name)), None):
        raise Failed(f"`{invalid}` is no name for a variable", "use only letters, digits and underscores")
    is_on = bool(variables) or has_more or text_at(spec, "substituteStrategy") == "Always"
    pairs = sorted((name, value and value.replace("\n", "")) for name, value in variables.items())
    applied = as_applied(doc, sources=view.reads)
    return PostBuild(**vars(applied), is_on=is_on, variables=tuple(pairs), has_more=has_more)


def as_applied(doc: Doc, namespace: str = "", sources: Iterable[Doc] = ()) -> AppliedByFlux:
    """By a Kustomization or a HelmRelease, which takes variables or values from `sources`."""
    common, remote = (map_at(doc.body, "spec", key) for key in ("commonMetadata", "kubeConfig"))
    return AppliedByFlux(
        inherited=tuple(sorted(placeholders_in([doc, *sources]))),
        namespace=namespace,
        labels=tuple(pairs_at(common, "labels").items()),
        annotations=tuple(pairs_at(common, "annotations").items()),
        cluster=text_at(remote, "secretRef", "name") or text_at(remote, "configMapRef", "name") or doc.cluster,
    )


def data_in(view: View, kind: str, namespace: str, name: str) -> dict[str, str] | None:
    """Of a ConfigMap or a Secret. None if the environment lacks it. Raises Blind and Failed."""
    if kind not in ("ConfigMap", "Secret"):
        raise Failed(f"`{kind}` is neither ConfigMap nor Secret", "name one of those kinds")
    copies = view.copies(kind, namespace, name)
    view.reads += copies
    datas = list(map(data_of, copies))
    if any(data != datas[0] for data in datas):
        raise Blind(f"{kind}/{name} is deployed twice, with different data", "deploy it once")
    return datas[0] if datas else None
