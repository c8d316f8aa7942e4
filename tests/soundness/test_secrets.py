"""A value that gets into a Secret, by any route, appears in no output of any command."""

import random
import string

import pytest

from gitops_guard.report.formats import FORMATS
from tests.soundness.secret_routes import HELM, ROUTES, encoded
from tests.support.seeds import seeds

pytestmark = pytest.mark.needs("kustomize", "helm")

EVERY_FILE = {"id": "files", "file": "**", "why": "Leave it."}
POLICIES = [
    {},
    {"forbid": [EVERY_FILE]},
    {"permit": [{"id": "a", "file": "**", "operation": "change", "bound": {"max": 1}}]},
    {"permit": [{"id": "a", "resource": "*/*", "operation": "any", "bound": {"one_of": "a"}}]},
]


@seeds(1)
@pytest.mark.parametrize("edit", ["rotate", "create", "break"])
@pytest.mark.parametrize("route", ROUTES)
def test_no_command_prints_a_secret_value(repo, tmp_path, route, edit, seed):
    chance = random.Random(f"{route} {edit} {seed}")
    old, new = ("".join(chance.choices(string.ascii_lowercase, k=chance.choice([7, 16]))) for _ in range(2))
    (before, source), (after, _) = ROUTES[route](old), ROUTES[route](new)
    is_rendered = source is HELM or chance.random() < 0.6
    repo.policy(environments={"prod": source} if is_rendered else None, **chance.choice(POLICIES))
    for file, text in before.items() if edit != "create" else ():
        repo.write(file, text)
    repo.land()
    for file, text in after.items():
        for spelling in (new, encoded(new)) if edit == "break" and text != before[file] else ():
            text = text.replace(spelling, spelling + ('"][' if text.startswith("{") else ": ["))
        repo.write(file, text)
    outputs = [argument for name in FORMATS for argument in ("--output", f"{name}={tmp_path / name}")]
    results = [repo.check(*outputs), repo.run("lint"), repo.run("scope"), repo.run("scope", "--format", "json")]
    repo.land(message=f"Rotate it to {new}" if edit != "break" else "Rotate it")
    results += [repo.run("replay", "--format", "json"), repo.run("replay"), repo.run("init", "--stdout")]
    printed = [result.out + result.err for result in results] + [(tmp_path / name).read_text() for name in FORMATS]
    markers = [old, new, encoded(old), encoded(new)]
    assert [text for text in printed if any(marker in text for marker in markers)] == []
    assert [result.err for result in results if "Traceback" in result.err or "No such option" in result.err] == []
