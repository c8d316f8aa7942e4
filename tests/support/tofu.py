"""The real OpenTofu, which reaches no registry, and our own evaluation of the same files."""

import subprocess

from gitops_guard.policy.rules import Terraform
from gitops_guard.render.inputs import Layout
from gitops_guard.render.terraform.evaluation import evaluate
from gitops_guard.repo.trees import Blobs, Tree
from tests.support.repos import clean_env


def tofu(folder, *args, stdin="", may_fail=False):
    """Runs OpenTofu. Its only source of providers is an empty folder, so it can use only the built-in provider."""
    (mirror := folder.parent / "no-providers").mkdir(exist_ok=True)
    settings = folder.parent / "tofurc"
    settings.write_text(f'provider_installation {{\n  filesystem_mirror {{ path = "{mirror}" }}\n}}\n')
    env = clean_env(HOME=str(folder.parent), TF_CLI_CONFIG_FILE=str(settings), CHECKPOINT_DISABLE="1")
    done = subprocess.run(["tofu", *args], cwd=folder, env=env, input=stdin, capture_output=True, text=True)
    assert may_fail or done.returncode == 0, done.stderr
    return done.stdout if done.returncode == 0 else None


def layout_of(files):
    blobs = Blobs()
    entries = {path: blobs.add(text if isinstance(text, bytes) else text.encode()) for path, text in files.items()}
    return Layout(Tree(blobs, lambda: entries))


def evaluated(files, path="", **options):
    """Returns our evaluation of a Terraform root: its output, or its fault."""
    return evaluate(Terraform(path, **options), layout_of(files)).result
