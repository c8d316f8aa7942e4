"""Validates the hook's input and output against the schemas that Codex publishes.

The schemas are in Codex's repository, so `make test` does not collect this file. The weekly workflow runs it by name,
with CODEX_SCHEMAS set to a copy of codex-rs/hooks/schema/generated.
"""

import json
import os
from pathlib import Path

import jsonschema
import pytest

from tests.support.agent_hooks import START, STOP, placed, run_hook


def schema(event, side):
    file = Path(os.environ["CODEX_SCHEMAS"], f"{event}.command.{side}.schema.json")
    return json.loads(file.read_text(encoding="utf-8"))


@pytest.mark.parametrize(("event", "inputs"), [("session-start", START), ("stop", STOP)])
def test_the_input_that_the_tests_send_and_the_hooks_answer_are_valid(shop, event, inputs):
    shop.replace("apps/api.yaml", '"15"', '"60"')
    given = placed("codex", inputs["codex"], shop.path)
    jsonschema.validate(given, schema(event, "input"))
    jsonschema.validate(run_hook(shop, "codex", given).json, schema(event, "output"))
