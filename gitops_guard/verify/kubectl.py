"""Runs kubectl. `verify` uses the user's own kubectl and kubeconfig, so that every kind of login works."""

import json
import os
import re
import shutil
import subprocess
from typing import NamedTuple

from ..errors import GuardError, MissingProgram
from ..values.data import list_at, map_at, text_of
from .outages import Outage

_MOST_SECONDS = 30
_REFUSED = re.compile(r"\(Forbidden\)|is forbidden")
_NO_LOGIN = re.compile(
    r"Unauthorized|must be logged in|provide credentials|getting credentials|Please enter Username|x509: "
)
_LOG_LINE = re.compile(r"[EWI]\d{4} \d\d:|Warning: ")


class KubectlResult(NamedTuple):
    output: bytes
    error: str  # empty if it succeeded


class Kubectl:
    def __init__(self, context: str | None, namespace: str | None) -> None:
        if not shutil.which("kubectl"):
            cure = "install it: `verify` reaches the cluster through it"
            raise MissingProgram("kubectl", "kubectl is not installed", cure)
        self._flags = [f"--context={context}"] if context else []
        config = self.attempt("config", "view", "--minify", "--output=json")
        is_in_pod = "KUBERNETES_SERVICE_HOST" in os.environ and not (context or os.environ.get("KUBECONFIG"))
        if config.error and not is_in_pod:
            cure = "set KUBECONFIG, or name one of `kubectl config get-contexts` with --context"
            raise GuardError(f"kubectl has no cluster to talk to: {config.error}", cure)
        contexts = [] if config.error else list_at(json.loads(config.output), "contexts")
        current = map_at(contexts[0]) if contexts else {}
        self.context = text_of(current["name"]) if current else None
        self.namespace = namespace or text_of(map_at(current, "context").get("namespace") or "default")
        # The context is pinned, so that switching it in another terminal cannot send the restart to another cluster.
        self._flags = [f"--context={self.context}"] if self.context else []

    def attempt(self, *args: str) -> KubectlResult:
        """Runs kubectl once. Raises GuardError if access is refused, and Outage if there is no answer."""
        command = ["kubectl", *self._flags, *args]
        try:
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_MOST_SECONDS)
        except subprocess.TimeoutExpired:
            raise outage(f"kubectl gave no answer in {_MOST_SECONDS}s") from None
        if not done.returncode:
            return KubectlResult(done.stdout, "")
        lines = done.stderr.decode(errors="replace").splitlines()
        error = " ".join(line.strip() for line in lines if line and not _LOG_LINE.match(line))
        if _REFUSED.search(error):
            raise GuardError(
                f"the cluster refuses access: {error}",
                "grant the access; docs/verify.md has the smallest role that works",
            )
        if _NO_LOGIN.search(error) or done.stdout.startswith(b"Please enter"):
            raise GuardError(f"kubectl cannot log in: {error}", "log in, and check that `kubectl get` works here")
        return KubectlResult(done.stdout, error or f"exit status {done.returncode}")


def outage(error: str) -> Outage:
    return Outage(f"the cluster does not answer: {error}", "check that `kubectl get` works here, and verify again")
