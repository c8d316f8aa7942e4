"""A `.yaml.gotmpl` file with no template action is read as YAML."""

import pytest

from gitops_guard.read.files import read_file

FILE, VALUES = "helmfile/web.yaml.gotmpl", "image:\n  tag: 1.4.1  # the web server\npool: 10\n"
TAGS = {"id": "tags", "file": "helmfile/**", "operation": "image", "field": "image.tag", "bound": {"semver": "patch"}}
WHOLE = {"id": "whole", "file": "helmfile/**", "operation": "change"}
DEPLOYMENT = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 1 } }\n"
EDITS = [VALUES.replace("10", "11"), VALUES + "---\nmore: 1\n", "", VALUES + "a: {{ .b }}\n", VALUES + "a: [\n"]


@pytest.mark.parametrize("name", ["a.yaml.gotmpl", "a.values.YML.gotmpl"])
def test_a_gotmpl_file_without_actions_has_fields(name):
    assert [doc.body for doc in read_file(name, b"a: {b: 1}").docs] == [{"a": {"b": 1}}]


@pytest.mark.parametrize(("name", "content"), [("a.gotmpl", b"a: 1"), (FILE, b"a: 1\na: 2"), (FILE, b"- a")])
def test_a_gotmpl_file_that_is_not_one_clean_yaml_map_is_a_plain_file(name, content):
    reading = read_file(name, content)
    assert (reading.docs, reading.error) == (None, None)


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ("1.4.2  # the web server", []),
        ('1.4.2  # {{ "\\nhostNetwork: true" }}', ["unlisted"]),
        ("'1.4.2{{ .Values.more }}'", ["unlisted"]),
    ],
)
def test_a_template_action_does_not_pass_under_a_permit_for_a_field(repo, new, expected):
    repo.policy(permit=[TAGS]).write(FILE, VALUES).land()
    assert repo.replace(FILE, "1.4.1  # the web server", new).check().kinds == expected


@pytest.mark.parametrize("edited", EDITS)
def test_a_rule_for_the_whole_file_still_covers_every_edit(repo, edited):
    repo.policy(permit=[WHOLE]).write(FILE, VALUES).land()
    assert repo.write(FILE, edited).check().kinds == []
    repo.write(FILE, VALUES).policy(forbid=[WHOLE | {"id": "frozen", "why": "It is frozen."}]).land()
    assert set(repo.write(FILE, edited).check().kinds) == {"forbidden"}


def test_a_resource_permit_does_not_match_a_resource_in_a_gotmpl_file(repo):
    repo.policy(permit=[{"id": "scale", "resource": "Deployment/*", "operation": "change"}]).write(
        FILE, DEPLOYMENT
    ).land()
    assert repo.replace(FILE, "replicas: 1", "replicas: 2").check().kinds == ["unlisted"]


def test_a_secret_in_a_gotmpl_file_is_masked(repo):
    secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\ndata: {key: Zmlyc3QtdmFsdWU=}\n"
    repo.policy(permit=[TAGS]).write(FILE, secret).land().replace(FILE, "Zmlyc3Qt", "b3RoZXIt")
    result = repo.check(format="text")
    assert "data.key" in result.out
    assert "dmFsdWU" not in result.out + repo.check().out


@pytest.fixture
def pools(repo):
    ceiling = {"limit": 30, "sum": {"file": "helmfile/**", "field": "pool"}}
    repo.policy(permit=[WHOLE], invariants=[{"id": "pools", "why": "The database takes 30.", "ceiling": ceiling}])
    return repo.write(FILE, VALUES).write("helmfile/jobs.yml.gotmpl", "pool: 5\n").land()


def test_an_invariant_reads_the_fields_of_gotmpl_files_and_fix_repairs_them(pools):
    [error] = pools.replace(FILE, "pool: 10", "pool: 40").check().errors
    assert (error.detail["total"], error.file, error.line) == (45, FILE, 3)
    pools.run("fix")
    assert pools.read(FILE) == VALUES.replace("10", "25")


def test_a_template_action_does_not_hide_a_value_from_an_invariant(pools):
    assert pools.replace(FILE, "pool: 10", "pool: 40 # {{ 1 }}").check().kinds == ["unknown"]
