"""Runs kustomize, or the one inside kubectl, on a folder in a sandbox."""

import os
import posixpath
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..errors import MachineFault, MissingProgram
from ..kube.merge_keys import SCHEMA_VERSION
from ..policy.rules import Capabilities
from ..read.kustomization import NAMES
from .blame import nonsense_from
from .output import SEPARATOR
from .processes import Failed
from .sandbox import Sandbox
from .small_schema import may_refer_to_schema, naming_schema, small_schema

# Kustomize refuses a resource without a kind, and writes each key at the start of a line.
_KIND = re.compile(rb"^kind: ", re.MULTILINE)
_PROBE = b"configMapGenerator: [{name: probe}]\n"


class KustomizeProgram:
    """The kustomize program of one sandbox. Its methods raise Failed, MachineFault and MissingProgram."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self.name = sandbox.program("kustomize", "kubectl")
        self._command = [self.name, "build" if self.name == "kustomize" else "kustomize"]

    def capability_flags(self, capabilities: Capabilities) -> list[str]:
        """Returns the flags that tell the charts of all nested kustomizations about the cluster.

        A chart's own `kubeVersion` and `apiVersions` win over these flags.
        """
        flags = [f"--helm-api-versions={version}" for version in capabilities.api_versions]
        flags += [f"--helm-kube-version={capabilities.kube_version}"] if capabilities.kube_version else []
        # An unknown flag would fail the base and the proposal, which would look like a fault of the repository.
        if flags and b"--helm-api-versions" not in self._sandbox.ask([*self._command, "--help"]):
            cause = f"`{self.name}` on PATH cannot tell `helmCharts` about the cluster, which needs kustomize 5.3"
            cure = "install a newer kustomize, ideally the one that your controller runs"
            raise MissingProgram("kustomize", cause, cure)
        return flags

    def build(self, folder: str, flags: list[str], manifests: Iterable[bytes] | None) -> bytes:
        """Builds a folder, and returns the output.

        `manifests` are the contents of its resources and patches. With None, the small schema is never used.
        """
        # The load restrictor is not needed: every path has been checked, and the sandbox holds only the inputs.
        command = [*self._command, "--load-restrictor=LoadRestrictionsNone", *flags, folder]
        is_quick = manifests is not None and not any(map(may_refer_to_schema, manifests)) and self._has_known_schema()
        output = (is_quick and self._with_small_schema(command, folder)) or self._sandbox.run(command)
        # An empty output may be correct. A probe that must yield something then shows whether the program works.
        sample = output or self._probe()
        if not all(map(_KIND.search, SEPARATOR.split(sample))):
            raise nonsense_from(self.name)
        return output

    def _probe(self) -> bytes:
        folder = posixpath.dirname(self._sandbox.write("probe/kustomization.yaml", _PROBE))
        return self._sandbox.run([*self._command, folder])

    def _has_known_schema(self) -> bool:
        """Returns whether the small schema was derived from this program's schema. kubectl does not report its own."""
        with suppress(Failed, MachineFault):
            if self.name == "kustomize":
                return f"version:{SCHEMA_VERSION}}}".encode() in self._sandbox.ask([self.name, "openapi", "info"])
        return False

    def _with_small_schema(self, command: list[str], folder: str) -> bytes:
        """Builds with the small schema, and returns b"" if that fails.

        The caller then builds the kustomization as it is written, so that no error message mentions the guard's edit.
        """
        file = next((Path(folder, name) for name in NAMES if os.path.lexists(Path(folder, name))), None)
        if not file or file.is_symlink() or not file.is_file():
            return b""
        written = file.read_bytes()
        if not (edited := naming_schema(written, self._sandbox.write("schema.json", small_schema()))):
            return b""
        file.write_bytes(edited)
        try:
            return self._sandbox.run(command)
        except Failed as error:
            if error.is_past_limit:
                raise
            return b""
        finally:
            file.write_bytes(written)
