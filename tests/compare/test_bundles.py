"""If a change leaves a large file alone, only the documents that a rule may read are parsed."""

import pytest
import yaml

from gitops_guard.compare import bundles, file_state
from tests.support.histories import deployment, resource

SCHEMA = {f"field{n}": {"description": "The envFrom of a Deployment, such as POOL."} for n in range(400)}
DEFINITION = yaml.safe_dump(resource("CustomResourceDefinition", "a.example.com", spec=SCHEMA))
OPERATOR = yaml.safe_dump(deployment("operator", env={"POOL": "x"}))
POOLS = {
    "id": "pools",
    "why": "Logins fail.",
    "ceiling": {"limit": 99, "sum": {"resource": "Deployment/*", "env": "POOL"}},
}


def check_beside(repo, bundle):
    repo.policy(invariants=[POOLS], permit=[{"id": "all", "file": "**", "operation": "any"}])
    repo.write("bundle.yaml", bundle).write("api.yaml", deployment("api", env={"POOL": "5"})).land()
    return repo.write("api.yaml", deployment("api", env={"POOL": "6"})).check()


@pytest.mark.parametrize("start", ["", "---\n", "# Vendored.\n--- # here\n---\n"])
def test_a_bundles_definitions_are_not_parsed_but_its_deployment_is(repo, monkeypatch, start):
    parsed = []
    for module, name, at in ((bundles, "read_manifests", 0), (file_state, "read_file", 1)):
        read = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *args, read=read, at=at: parsed.append(args[at]) or read(*args))
    bundle = start + "---\n".join([DEFINITION, DEFINITION, OPERATOR, DEFINITION])
    [finding] = check_beside(repo, bundle).errors
    assert 'POOL of Deployment/operator is "x"' in finding.message
    assert not [content for content in parsed if b"CustomResourceDefinition" in content]


def test_a_document_that_does_not_parse_is_still_reported(repo):
    result = check_beside(repo, "---\n".join([DEFINITION, DEFINITION, OPERATOR + "  : [\n"]))
    assert "bundle.yaml has a document that does not parse" in result.warnings[0].message


def test_a_line_in_a_large_file_is_found(repo):
    before = "---\n".join([DEFINITION, DEFINITION, OPERATOR])
    repo.policy().write("bundle.yaml", before).land()
    [finding] = repo.write("bundle.yaml", after := before.replace("replicas: 2", "replicas: 3")).check().errors
    assert after.splitlines()[finding.line - 1] == "  replicas: 3"
