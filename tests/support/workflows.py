"""Runs the programs that check and run workflows."""

import subprocess

from tests.support.repos import ROOT, clean_env


def run(*command, cwd=ROOT, env=None):
    """Returns the exit code, and both streams as one text."""
    done = subprocess.run(
        command, cwd=cwd, env=env or clean_env(), text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    return done.returncode, done.stdout


def assert_zizmor_finds_nothing(*files):
    status, output = run("zizmor", "--offline", "--strict-collection", "--config", ".github/zizmor.yml", *files)
    assert status == 0, output
    assert output.count("completed") == len(files)


def actionlint_with_the_action(repo, workflows):
    """Lints workflows, given by file name. actionlint knows an action's inputs and outputs only if it is local."""
    repo.write("guard/action.yml", (ROOT / "action.yml").read_bytes())
    for name, text in workflows.items():
        repo.write(f".github/workflows/{name}", text.replace("OWNER/gitops-guard@v1", "./guard"))
    return run("actionlint", cwd=repo.path)
