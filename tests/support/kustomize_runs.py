"""Runs kustomize through the guard and directly, so that a test can compare the two outputs."""

import subprocess
from unittest.mock import patch

from gitops_guard.render import sandbox


def plain_build(folder):
    command = ["kustomize", "build", "--load-restrictor=LoadRestrictionsNone", folder]
    return subprocess.run(command, capture_output=True)


def guards_build(repo, folder):
    """Returns kustomize's last output during `render`, whether that run had the small schema, and the result."""
    runs, run_limited = [], sandbox.run_limited

    def watched(command, *args):
        is_build = command[1] == "build" and command[-1].endswith(f"/{folder}")
        if is_build:
            with open(f"{command[-1]}/kustomization.yaml", "rb") as file:
                runs.append([b"", b"/schema.json" in file.read()])
        output = run_limited(command, *args)
        if is_build:
            runs[-1][0] = output
        return output

    repo.policy(environments={"prod": {"kustomize": folder}})
    with patch.object(sandbox, "run_limited", watched):
        result = repo.run("render", env={"GITOPS_GUARD_CACHE": str(repo.path.parent / f"cache-{id(runs)}")})
    output, has_small_schema = runs[-1]
    return output, has_small_schema, result
