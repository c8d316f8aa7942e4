"""Reads the Action's inputs, and writes its outputs, its summary and its report files."""

import os
import re
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import GuardError
from ..policy.rules import DEFAULT_POLICY
from ..report.manual import page_url


@dataclass(frozen=True, slots=True)
class Inputs:
    policy: str
    environments: list[str]
    base: str
    head: str
    comment: bool
    sarif_file: str
    warn_only: bool
    allow_remote: bool
    token: str = field(repr=False)


def take_inputs() -> Inputs:
    """Returns the inputs and removes them from the environment, so that no renderer inherits the token."""
    return Inputs(
        policy=_take("policy") or DEFAULT_POLICY,
        environments=re.findall(r"[^\s,]+", _take("environment")),
        base=_take("base"),
        head=_take("head"),
        comment=_take_switch("comment"),
        sarif_file=_take("sarif-file"),
        warn_only=_take_switch("warn-only"),
        allow_remote=_take_switch("allow-remote"),
        token=_take("github-token"),
    )


def manual_url() -> str:
    """Returns the address of the page on findings, in the version of the Action that the workflow uses."""
    names = ("GITHUB_SERVER_URL", "GUARD_REPOSITORY", "GUARD_REF")
    return page_url(*(os.environ.get(name, "") for name in names))


def set_outputs(**outputs: str) -> None:
    _append("GITHUB_OUTPUT", "".join(f"{name}={value}\n" for name, value in outputs.items()))


def add_summary(page: str) -> None:
    _append("GITHUB_STEP_SUMMARY", page)


def save_report(text: str) -> str:
    path = Path(tempfile.mkdtemp(prefix="gitops-guard-", dir=os.environ.get("RUNNER_TEMP") or None), "report.json")
    path.write_text(text, encoding="utf-8")
    return str(path)


def save_sarif(name: str, text: str) -> None:
    path, checkout = Path(os.path.abspath(name)), Path.cwd()
    # The change may have put a link there, to have some other file overwritten.
    if any(each.is_symlink() for each in (path, *path.parents) if checkout in each.parents):
        raise GuardError(f"`sarif-file` {name} leads through a link", "name a file under ${{ runner.temp }}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise GuardError(f"cannot write {name}: {error.strerror}", "give `sarif-file` another path") from None


def _take(name: str) -> str:
    return os.environ.pop(f"INPUT_{name.upper().replace('-', '_')}", "").strip()


def _take_switch(name: str) -> bool:
    value = _take(name)
    if value.lower() not in ("true", "false", ""):
        raise GuardError(f"the input `{name}` is `{value}`", "write true or false")
    return value.lower() == "true"


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with open(path, "a", encoding="utf-8") as file:
            file.write(text)
