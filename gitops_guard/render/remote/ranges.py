"""Finds the highest version in a range. Helm compares versions, with the library that Flux and Argo CD use too."""

import re
from collections.abc import Iterable

from ..helm_templates import Evaluate
from ..processes import Failed
from ..sandbox import Sandbox
from ..specs import as_json

_NUMBER = r"(0|[1-9][0-9]*)"
_SUFFIXES = r"(-[0-9A-Za-z-]+(\.[0-9A-Za-z-]+)*)?(\+[0-9A-Za-z.-]+)?"
_VERSION = re.compile(rf"v?{_NUMBER}(\.{_NUMBER}){{0,2}}{_SUFFIXES}")
_FULL_VERSION = re.compile(rf"v?[0-9]+\.[0-9]+\.[0-9]+{_SUFFIXES}")
_PADDED_NUMBER = re.compile(r"[-.]0[0-9]+(\.|$)")
_RANGE = re.compile(r"[*<>=~^ |]|^(v?[0-9.]+\.)?[xX](\.|$)")
_HIGHEST = """{{- $best := "" }}
{{- range .versions }}
{{- if semverCompare $.range . }}
{{- if or (not $best) (lt ((semver $best).Compare (semver .)) 0) }}{{ $best = . }}{{ end }}
{{- end }}
{{- end }}
{{- $best }}"""


def is_version(text: str) -> bool:
    """Returns whether Helm and Argo CD treat the text as one version. They accept `3.1` too."""
    return bool(_VERSION.fullmatch(text)) or is_full_version(text)


def is_full_version(text: str) -> bool:
    """Returns whether the text is a version with three numbers, which is the only form that Flux treats as one."""
    return bool(_FULL_VERSION.fullmatch(text))


def looks_like_range(text: str) -> bool:
    return bool(_RANGE.search(text))


def highest_in(wanted: str, versions: Iterable[str], sandbox: Sandbox, is_by_flux: bool = False) -> str | None:
    """Returns the highest version in a range, or None if there is none or the range is not valid.

    If versions differ only after a `+`, the first wins.
    """
    valid = [
        version
        for version in versions
        if _VERSION.fullmatch(version) and not _PADDED_NUMBER.search(version.partition("+")[0])
    ]
    valid = list(filter(is_full_version, valid)) if is_by_flux else valid
    try:
        [[highest]] = Evaluate((_HIGHEST,), as_json([{"range": wanted or "*", "versions": valid}])).run(sandbox)
    except Failed as error:
        if error.is_past_limit:
            raise
        return None
    return highest or None
