import json
import random
import re

import pytest
from jsonschema import Draft202012Validator

from gitops_guard.errors import PolicyError
from gitops_guard.policy.located import load_located
from gitops_guard.policy.schema import validate
from gitops_guard.policy.schema_files import load_schema
from tests.policy.loading import V1, load_beside_v1, v1_data
from tests.soundness.shops import REMOVE, Edit, places
from tests.support.repos import EXAMPLES, POLICY

SCHEMA = load_schema("policy")
ODD = [REMOVE, None, True, 0, -1, 1.0, 1.5, "", "x", "!", "1e999", "99999d", [], [""], [None], [[]], ["x"], [{}], {}]
ODD += [{"x": 1}, {"field": "x"}, {"resource": "A/b", "env": "X"}, {"pods": "x"}]


def damaged_policies(count):
    """Yields parts of the policy that uses every key, each with one value replaced by an odd one."""
    whole, chance = v1_data(), random.Random(count)
    paths = [path for path, _ in places(whole) if path]
    for _ in range(count):
        path = chance.choice(paths)
        policy = Edit(path[0], path[1:], chance.choice(ODD)).on(whole)
        if path[0] in ("permit", "invariants") and len(path) > 2:
            policy[path[0]] = [policy[path[0]][path[1]]]
        yield {key: policy[key] for key in policy if key in (path[0], "version", "environments", "windows")}


def test_the_schema_is_a_valid_one_and_describes_every_key():
    Draft202012Validator.check_schema(SCHEMA)
    described = {path: "description" in value for path, value in places(SCHEMA) if path[-2:-1] == ("properties",)}
    assert len(described) > 100
    assert [path for path, has_one in described.items() if not has_one] == []


def test_no_map_with_known_keys_takes_unknown_ones():
    maps = [value for _, value in places(SCHEMA) if isinstance(value, dict) and "properties" in value]
    assert {each.get("additionalProperties") for each in maps} == {False}


@pytest.mark.parametrize("name", ["policy", "test"])
def test_a_reference_has_only_a_description_beside_it_and_leads_to_no_other_reference(name):
    """`validate` inlines each `$ref`. That keeps the schema's meaning only if every `$ref` has this form."""
    schema = load_schema(name)
    references = [value for _, value in places(schema) if isinstance(value, dict) and "$ref" in value]
    assert {key for reference in references for key in reference} == {"$ref", "description"}
    assert [key for key, definition in schema["$defs"].items() if "$ref" in definition] == []


def located(policy):
    return load_located(POLICY, json.dumps(policy).encode())


def is_accepted(policy):
    try:
        validate(located(policy), "policy")
    except PolicyError:
        return False
    return True


def test_ordinary_policies_are_valid():
    files = [*V1.rglob("*.yaml"), *EXAMPLES.rglob(POLICY)]
    assert len(files) > 3
    assert [file for file in files if not is_accepted(load_located(file.name, file.read_bytes()).value)] == []


def test_the_guard_accepts_exactly_what_the_published_schema_does():
    published = Draft202012Validator(SCHEMA)
    verdicts = [(policy, is_accepted(policy)) for policy in damaged_policies(300)]
    assert 35 < sum(verdict for _, verdict in verdicts) < 180
    assert [policy for policy, verdict in verdicts if verdict != published.is_valid(policy)] == []


def test_a_policy_that_is_loaded_again_is_validated_once(monkeypatch):
    validated = []
    monkeypatch.setattr("gitops_guard.policy.load.validate", lambda document, _: validated.append(document.file))
    for _ in range(2):
        load_beside_v1(b"version: 1\nowner: whoever loads twice\n")
    assert validated == ["policy.yaml"]


def damaged_texts(count):
    text, chance = (V1 / "teams/data.yaml").read_bytes(), random.Random(count)
    bits = [b"\t", b"\n", b"\xff", b"\x00", b"\r", b"&a ", b"*a ", b"<<: ", b"? ", b"- ", b"\n---\n", b'"\\ud800"']
    bits += [b"!!set ", b"!!omap ", b"!!binary ", b"!!int ", b"!!float ", b"!!bool ", b"!x ", b"{", b"]", b"0x", b"1: "]
    starts = [match.end() for match in re.finditer(rb"[ {\n]", text)]
    for _ in range(count):
        at = chance.choice(starts)
        yield text[:at] + chance.choice(bits) + text[at + chance.choice([0, 0, 3]) :]


def test_a_damaged_policy_loads_or_is_refused_with_a_line_and_a_cure():
    refused = 0
    for content in [*(json.dumps(policy, indent=1).encode() for policy in damaged_policies(150)), *damaged_texts(200)]:
        try:
            load_beside_v1(content)
        except PolicyError as error:
            refused += 1
            assert error.cause.startswith(f"{error.file}:{error.line}: ") and error.line >= 1
            assert error.cure, error.cause
    assert refused > 200
