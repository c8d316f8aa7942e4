"""Commits each of proposals/ on a branch of its example, and shows what the guard says of it.

Exits 0 if every verdict is the one that the proposal states.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from email import message_from_string
from pathlib import Path

HERE = Path(__file__).resolve().parent
ENV = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")} | {
    "GIT_CONFIG_GLOBAL": os.devnull
}


def git(folder: str, *args: str) -> None:
    identity = ("-c", "user.name=Demo", "-c", "user.email=agent@example.com")
    subprocess.run(["git", *identity, *args], cwd=folder, env=ENV, check=True, stdout=subprocess.DEVNULL)


def show(folder: str, patch: Path) -> bool:
    """Whether the verdict is the stated one."""
    header = message_from_string(patch.read_text(encoding="utf-8"))
    git(folder, "switch", "--quiet", "--create", patch.stem, "main")
    git(folder, "apply", str(patch))
    git(folder, "commit", "--all", "--message", header["Subject"])
    command = ["gitops-guard", "check", "--base", "main", "--head", patch.stem]
    print(f"\n=== {header['Subject']}\n$ {' '.join(command)}\n", flush=True)
    return subprocess.run(command, cwd=folder, env=ENV).returncode == {"pass": 0, "fail": 1}[header["Verdict"]]


def show_fix(folder: str) -> bool:
    """Whether `fix` makes an eager change pass."""
    git(folder, "switch", "--quiet", "--create", "eager", "main")
    api = Path(folder, "apps/api.yaml")
    api.write_bytes(api.read_bytes().replace(b"replicas: 4", b"replicas: 12").replace(b'"15"', b'"50"'))
    print(
        "\n=== From 4 pods of 15 connections to 12 pods of 50, and one repair for both\n$ gitops-guard fix\n",
        flush=True,
    )
    return subprocess.run(["gitops-guard", "fix"], cwd=folder, env=ENV).returncode == 0


def surprises_in(example: str, patches: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(HERE / example, folder, dirs_exist_ok=True)
        git(folder, "init", "--quiet", "--initial-branch=main")
        git(folder, "add", "--all")
        git(folder, "commit", "--message", "The example")
        surprises = [patch.name for patch in sorted(patches.glob("*.patch")) if not show(folder, patch)]
        return surprises + (["fix"] if example == "shop" and not show_fix(folder) else [])


def main() -> int:
    surprises = surprises_in("shop", HERE / "proposals")
    if missing := [name for name in ("kustomize", "helm") if not shutil.which(name)]:
        print(f"\nThe examples with Flux and Argo CD are left out: they need {' and '.join(missing)} on PATH.")
    for example in () if missing else ("flux", "argocd", "terraform"):
        surprises += surprises_in(example, HERE / "proposals" / example)
    if surprises:
        print(f"\nThese did not get their stated verdict: {', '.join(surprises)}", file=sys.stderr)
        return 1
    print("\nEach proposal got the verdict that it should. Each example's policy is its .gitops-guard.yaml.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
