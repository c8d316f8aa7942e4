"""Compares the guard's ResourceSets with the Flux Operator's own test data, which it reads from a clone.

python -m benchmarks.resource_sets CLONE

CLONE is a work tree of github.com/controlplaneio-fluxcd/flux-operator. It needs kustomize and helm on PATH.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from gitops_guard.kube.flux_fields import OPERATOR_SPECS
from gitops_guard.read.files import read_manifests
from tests.support.schemas import unclassed_fields

POLICY = "version: 1\nenvironments: {cluster: {flux: cluster}}\n"
OF_BUILDER, OF_COMMAND = "internal/builder/testdata/resourceset", "cmd/cli/testdata/build_resourceset"
# For each ResourceSet of the command's tests: the file with its providers, and the one with its output.
COMMAND_CASES = {
    "rset-standalone": (None, "golden"),
    "rset-with-rsip": ("rsip", "golden"),
    "rset-with-rsip-permuted": ("rsip", "golden-permuted"),
    "rset-with-rsip-labeled": ("rsip-labeled", "golden-labeled"),
    "rset-with-rsip-named": ("rsip-named", "golden-named"),
    "rset-with-rsip-separator": ("rsip-separator", "golden-separator"),
    "rset-with-steps": (None, "golden-steps"),
    "rset-steps-and-resources": (None, None),
}
OWNER_LABELS = "resourceset.fluxcd.controlplane.io/"
# A provider's `id` comes from its UID, so the guard leaves it unknown. The command makes one up.
PROVIDER_ID = re.compile(r"\\\$\\\{id_of_provider_\w+\\\}")


class Case(NamedTuple):
    files: list[Path]
    expected: list[Any] | None  # None if the operator refuses it
    has_common_metadata: bool  # the builder's tests stop before the operator adds that


def bodies_in(file: Path) -> list[Any]:
    return [doc.body for doc in read_manifests(file.read_bytes()).docs or ()]


def cases(clone: Path) -> Iterator[Case]:
    for file in sorted((clone / OF_BUILDER).glob("*.yaml")):
        if ".golden" not in file.name:
            golden = file.with_suffix(".golden.yaml")
            refused = [] if file.stem == "empty" else None
            yield Case([file], bodies_in(golden) if golden.exists() else refused, has_common_metadata=False)
    for name, (providers, output) in COMMAND_CASES.items():
        files = [clone / OF_COMMAND / f"{stem}.yaml" for stem in (name, providers) if stem]
        yield Case(
            files, bodies_in(clone / OF_COMMAND / f"{output}.yaml") if output else None, has_common_metadata=True
        )


def expansion(case: Case) -> list[Any] | None:
    """Returns the resources that the guard renders from the ResourceSet, or None if it cannot render them."""
    bodies = [body for file in case.files for body in bodies_in(file)]
    for body in () if case.has_common_metadata else bodies:
        body["spec"].pop("commonMetadata", None)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "cluster").mkdir()
        Path(folder, "cluster/set.yaml").write_text("\n---\n".join(map(json.dumps, bodies)))
        Path(folder, ".gitops-guard.yaml").write_text(POLICY)
        subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
        command = [sys.executable, "-m", "gitops_guard", "render", "--no-cache", "--format", "json"]
        report = json.loads(subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True).stdout)
    if any(spot["resource"].startswith("ResourceSet/") for spot in report["unseen"]):
        return None
    return [found["object"] for found in report["resources"] if (found["parent"] or "").startswith("ResourceSet/")]


def comparable(body: Any) -> str:
    """Returns a resource as JSON, without the labels that mark it as the operator's own."""
    labels = {key: value for key, value in body["metadata"].get("labels", {}).items() if OWNER_LABELS not in key}
    return json.dumps(body | {"metadata": body["metadata"] | {"labels": labels}}, sort_keys=True)


def agrees(rendered: list[Any], expected: list[Any]) -> bool:
    patterns = [PROVIDER_ID.sub("[0-9]+", re.escape(comparable(body))) for body in rendered]
    are_found = (any(re.fullmatch(pattern, comparable(body)) for pattern in patterns) for body in expected)
    return len(rendered) == len(expected) and all(are_found)


def verdict(case: Case) -> str:
    rendered = expansion(case)
    if rendered is None or case.expected is None:
        return "refused by both" if rendered is case.expected else "DIFFERENT"
    return "equal" if agrees(rendered, case.expected) else "DIFFERENT"


def fields_not_in_tables(clone: Path) -> Iterator[str]:
    for kind, table in OPERATOR_SPECS.items():
        definition = yaml.safe_load(
            (clone / f"config/crd/bases/fluxcd.controlplane.io_{kind.lower()}s.yaml").read_text()
        )
        for version in definition["spec"]["versions"]:
            spec = version["schema"]["openAPIV3Schema"]["properties"]["spec"]
            yield from (f"{kind} {field}" for field in unclassed_fields(table, spec))


def main(clone: Path) -> int:
    verdicts = Counter[str]()
    for case in cases(clone):
        verdicts[found := verdict(case)] += 1
        print(f"{found:16} {case.files[0].relative_to(clone)}")
    missing = list(fields_not_in_tables(clone))
    print(", ".join(f"{count} {found}" for found, count in verdicts.items()))
    print(f"fields of the operator's CRDs that the tables lack: {', '.join(missing) or 'none'}")
    return int(bool(verdicts["DIFFERENT"] or missing))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
