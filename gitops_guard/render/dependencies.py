"""Makes the checks that Flux and Argo CD make before they fetch a chart's missing dependencies.

`helm template` makes none of these checks.
"""

import json
import posixpath
import re
from hashlib import sha256
from typing import Any

from ..values.data import text_of
from .helm import chart_file, dependencies_in
from .helm_templates import Evaluate
from .inputs import InputFinder, Stop, VersionCheck
from .processes import Failed
from .sandbox import Sandbox
from .specs import as_json

_UPDATE_LOCK = "run `helm dependency update`, and commit the lock file"
# The fields of a dependency, in the order in which Helm writes them for the digest of a lock file.
_HASHED_FIELDS = ("name", "version", "repository", "condition", "tags", "enabled", "import-values", "alias")
_Dependency = dict[str, Any]


def check_dependencies(finder: InputFinder, chart: str, is_by_flux: bool) -> None:
    """Adds stops and version checks to `finder.inputs`, which must already hold the chart."""
    inputs = finder.inputs
    if not inputs.links and not inputs.downloads:
        return  # The chart holds all that it needs, so neither controller looks at versions.
    wanted = _listed(finder, chart, "Chart.yaml") or _listed(finder, chart, "requirements.yaml")
    lock_name = "Chart.lock" if _listed(finder, chart, "Chart.lock") else "requirements.lock"
    locked = _listed(finder, chart, lock_name)
    for dependency in locked or wanted:
        _check_local_version(finder, chart, dependency, lock_name if locked else "")
    if not locked:
        return
    lock_path = posixpath.join(chart, lock_name)
    _check_lock(finder, lock_path, wanted, locked, is_by_flux)
    # An older Helm wrote requirements.lock with another digest.
    if not is_by_flux and lock_name == "Chart.lock":
        digest = _digest_of(wanted, locked)
        if digest and digest != chart_file(finder, lock_path).get("digest"):
            problem = f"{lock_path} does not match the dependencies in Chart.yaml, so Argo CD cannot build them"
            inputs.stops.append(Stop(problem, _UPDATE_LOCK, "dependencies"))


def failed_checks(checks: list[VersionCheck], sandbox: Sandbox) -> list[Stop]:
    return [check.stop for check in checks if not _is_in_range(check, sandbox)]


def _is_in_range(check: VersionCheck, sandbox: Sandbox) -> bool:
    """Returns whether a version is in a range. Helm decides, because both controllers use the same library."""
    if check.version == check.range:
        return True
    data = as_json([{"range": check.range, "version": check.version}])
    try:
        return Evaluate(("{{ semverCompare .range .version }}",), data).run(sandbox) == [["true"]]
    except Failed as error:
        if error.is_past_limit:
            raise
        return False  # The controllers cannot read that range or that version either.


def _listed(finder: InputFinder, chart: str, name: str) -> list[_Dependency]:
    return dependencies_in(finder, posixpath.join(chart, name))


def _text(dependency: _Dependency, key: str) -> str:
    return text_of(dependency.get(key) or "")


def _check_local_version(finder: InputFinder, chart: str, dependency: _Dependency, lock_name: str) -> None:
    name, wanted = _text(dependency, "name"), _text(dependency, "version")
    folder = finder.inputs.links.get(posixpath.join(chart, "charts", name))
    metadata = chart_file(finder, posixpath.join(folder, "Chart.yaml")) if folder is not None else {}
    if not metadata:
        return
    version = _text(metadata, "version")
    # The message leaves both versions out. If the base misses the range too, a version bump is then no new stop.
    problem = f"the version of the chart in {folder} is not one that {chart or 'the chart'} accepts for `{name}`"
    cure = _UPDATE_LOCK if lock_name else f"give the dependency `{name}` a `version` range that includes {version}"
    finder.inputs.version_checks.append(VersionCheck(version, wanted, Stop(problem, cure, "version")))


def _check_lock(
    finder: InputFinder, lock_path: str, wanted: list[_Dependency], locked: list[_Dependency], is_by_flux: bool
) -> None:
    """Compares the lock file with Chart.yaml. Where they differ, Flux follows the lock file, and Argo CD fails."""
    for dependency in wanted:
        name = _text(dependency, "name")
        versions = [_text(entry, "version") for entry in locked if _text(entry, "name") == name]
        if not versions:
            result = "Flux leaves that dependency out" if is_by_flux else "Argo CD cannot build the chart"
            problem = f"{lock_path} does not list `{name}`, so {result}"
            finder.inputs.stops.append(Stop(problem, _UPDATE_LOCK, name, is_certain=not is_by_flux))
        elif len(versions) == 1 and not is_by_flux and _text(dependency, "repository"):
            problem = f"{lock_path} is behind Chart.yaml for `{name}`, so Argo CD cannot build the chart"
            check = VersionCheck(versions[0], _text(dependency, "version"), Stop(problem, _UPDATE_LOCK, name))
            finder.inputs.version_checks.append(check)


def _digest_of(wanted: list[_Dependency], locked: list[_Dependency]) -> str | None:
    """Returns the digest that Helm expects in the lock file, or None if Helm would first rewrite a field."""
    for dependency in (*wanted, *locked):
        is_alias_of_repository = _text(dependency, "repository").startswith(("@", "alias:"))
        if is_alias_of_repository or not isinstance(dependency.get("version", ""), str):
            return None
    text = json.dumps([list(map(_as_hashed, wanted)), list(map(_as_hashed, locked))], separators=(",", ":"))
    # Go's JSON encoder escapes these three characters, which occur in version ranges.
    text = re.sub("[<>&]", lambda sign: f"\\u{ord(sign[0]):04x}", text)
    return f"sha256:{sha256(text.encode()).hexdigest()}"


def _as_hashed(dependency: _Dependency) -> _Dependency:
    """Returns a dependency as Go encodes it: with sorted map keys, and no empty field except name and repository."""
    kept = (key for key in _HASHED_FIELDS if dependency.get(key) or key in ("name", "repository"))
    return {key: json.loads(json.dumps(dependency.get(key) or "", sort_keys=True)) for key in kept}
