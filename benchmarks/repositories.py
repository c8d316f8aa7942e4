"""Generated git repositories to measure on. Each has a `main` branch, checked out, and a `proposal` branch."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

POLICY = ".gitops-guard.yaml"
# Where nothing on PATH has a program, this Python's own folder or that of `make tools` may have it.
_PATH = [*os.get_exec_path(), os.path.dirname(sys.executable), str(Path(__file__).resolve().parents[1] / ".tools/bin")]
ENV = {name: os.environ[name] for name in ("HOME", "TMPDIR") if name in os.environ} | {
    "PATH": os.pathsep.join(_PATH),
    "GIT_CONFIG_GLOBAL": os.devnull,
}

Files = dict[str, str]

PERMIT_POOLS = """version: 1
permit:
  - {id: pools, resource: Deployment/*, operation: change, env: DB_POOL_SIZE, bound: {min: 5}}
  - {id: releases, resource: Deployment/*, operation: image, bound: {semver: patch}}
"""
CEILING = """invariants:
  - id: db-connections
    why: Postgres refuses logins past max_connections.
    ceiling:
      limit: {resource: Cluster/pg, field: spec.postgresql.parameters.max_connections}
      headroom: 20
      sum: {resource: Deployment/*, env: DB_POOL_SIZE, times: pods}
"""


def deployment(number: int, pool: int | None = None, tag: str = "1.4.2", more: str = "") -> str:
    pool_entry = f'            - name: DB_POOL_SIZE\n              value: "{pool}"\n' if pool else ""
    return f"""apiVersion: apps/v1
kind: Deployment
metadata:
  name: app-{number}
  namespace: shop
  labels:
    app: app-{number}
spec:
  replicas: 2
  selector:
    matchLabels:
      app: app-{number}
  template:
    metadata:
      labels:
        app: app-{number}
    spec:
      containers:
        - name: app
          image: images.example.com/shop/app-{number}:{tag}
          ports:
            - containerPort: 8080
          resources:
            limits:
              cpu: 500m
              memory: 512Mi
          env:
            - name: LOG_LEVEL
              value: info
{pool_entry}{more}"""


def path_of(number: int) -> str:
    return f"apps/team-{number // 100}/app-{number}.yaml"


def fleet(size: int, holders: int) -> Files:
    """Returns `size` Deployments, of which `holders` have a pool of 10.

    The ceiling leaves room for 20 more connections.
    """
    files = {path_of(number): deployment(number, 10 if number < holders else None) for number in range(size)}
    files["data/pg.yaml"] = f"""apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {{name: pg, namespace: shop}}
spec: {{postgresql: {{parameters: {{max_connections: "{holders * 20 + 40}"}}}}}}
"""
    return files | {POLICY: PERMIT_POOLS + CEILING}


def is_installed(program: str) -> bool:
    return shutil.which(program, path=ENV["PATH"]) is not None


def git(folder: Path, *args: str, stdin: bytes = b"") -> None:
    subprocess.run(["git", *args], cwd=folder, env=ENV, input=stdin, check=True, capture_output=True)


def build(folder: Path, base: Files, *later: Files, **branches: Files) -> Path:
    """Builds a packed repository, like a clone.

    Each item of `later` is one more commit on main. Each item of `branches` is one commit on top of main.
    """

    def commit(branch: str, files: Files, parent: str) -> list[str]:
        head = f"commit refs/heads/{branch}\ncommitter Bench <bench@example.com> {now} +0000\ndata 0\n{parent}"
        return [head, *(f"M 100644 inline {path}\ndata {len(text.encode())}\n{text}\n" for path, text in files.items())]

    folder.mkdir(parents=True)
    git(folder, "init", "--initial-branch=main")
    now = int(time.time())
    stream = [line for files in (base, *later) for line in commit("main", files, "")]
    for name, files in branches.items():
        stream += commit(name, files, "from refs/heads/main\n")
    git(folder, "fast-import", stdin="".join(stream).encode())
    git(folder, "repack", "-adf")
    git(folder, "reset", "--hard", "main")
    return folder


def stage(folder: Path, branch: str) -> None:
    """Puts a branch's files in the index and the work tree, with HEAD still on main."""
    git(folder, "read-tree", "-u", "--reset", branch)
    git(folder, "update-index", "--refresh")
