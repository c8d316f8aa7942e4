"""No code reads the guard's own messages, so rewording them all changes no verdict, field or line."""

import json
import random
import subprocess
import sys

import pytest

from tests.controllers.objects import MAILER, RELEASE, SIZES
from tests.soundness.test_properties import any_change, lay
from tests.support.repos import EXAMPLES, NOW, ROOT, Repo, Result, clean_env, guard

AS_JSON = ("--now", NOW, "--format", "json")
WORDING = {"message", "remedy", "why", "reason", "problem", "evidence", "bound", "effects", "name", "windows"}


def without_wording(value):
    if isinstance(value, dict):
        return {key: without_wording(child) for key, child in value.items() if key not in WORDING}
    return [without_wording(child) for child in value] if isinstance(value, list) else value


def assert_only_the_wording_changes(commands):
    """Returns the kinds of finding that the commands gave."""
    commands = [[str(part) for part in command] for command in commands]
    run = [sys.executable, "-m", "tests.soundness.rewording"]
    done = subprocess.run(run, input=json.dumps(commands), cwd=ROOT, env=clean_env(), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    kinds = set()
    for command, output in zip(commands, json.loads(done.stdout), strict=True):
        usual, reworded = guard(*command), Result(*output)
        assert reworded.status == usual.status, (command, reworded.err)
        assert without_wording(reworded.json) == without_wording(usual.json), command
        for old, new in zip(usual.json.get("findings", ()), reworded.json.get("findings", ()), strict=True):
            assert old["message"] != new["message"], "the rewording has missed this message"
            kinds.add(old["kind"])
    return kinds


def test_rewording_changes_no_result_for_any_change_to_plain_files(tmp_path):
    commands = []
    for seed in range(60):
        chance = random.Random(f"words {seed}")
        policy, before, after, _ = any_change(chance)
        old, new = lay(tmp_path / f"{seed}/old", before, policy), lay(tmp_path / f"{seed}/new", after, policy)
        who = chance.choice([[], [], ["--author", "dana"], ["--approved-by", "sam"]])
        commands.append([tmp_path, "check", "--before", old, "--after", new, *AS_JSON, *who])
    assert assert_only_the_wording_changes(commands) >= {"unlisted", "invariant", "unknown", "forbidden", "budget"}


def test_rewording_changes_no_result_for_the_example_proposals_or_the_hook(tmp_path):
    commands = []
    for patch in sorted((EXAMPLES / "proposals").glob("*.patch")):
        shop = Repo(tmp_path / patch.stem).lay(EXAMPLES / "shop").land()
        shop.git("switch", "--quiet", "--create", "work")
        shop.git("apply", patch)
        shop.commit()
        # The hook must recognise that HEAD already has each fault.
        shop.replace("apps/worker.yaml", "replicas: 2", "replicas: 1").git("add", "--all")
        commands += [[shop.path, "check", *AS_JSON], [shop.path, "check", "--staged", *AS_JSON]]
    commands += [[shop.path, "test", *AS_JSON], [shop.path, "lint", *AS_JSON]]
    assert assert_only_the_wording_changes(commands) >= {"unlisted", "guardrail", "invariant"}


EDITS_UNDER_FLUX = [
    (SIZES, '"3"', '"40"'),
    (RELEASE, "12", "${POOL"),
    (MAILER, "5.2.0", "6.0.0"),
    ("apps/booking/database.yaml", "100Gi", "1Gi"),
]


@pytest.mark.needs("kustomize", "helm")
def test_rewording_changes_no_result_under_flux(tmp_path):
    commands = []
    for number, edit in enumerate(EDITS_UNDER_FLUX):
        repo = Repo(tmp_path / str(number)).lay(EXAMPLES / "flux").land().replace(*edit)
        commands.append([repo.path, "check", *AS_JSON])
    assert assert_only_the_wording_changes(commands) >= {"out-of-bounds", "invariant", "unreadable", "unseen"}
