import pytest

from gitops_guard.read.files import read_file
from tests.support.documents import edits_between, resource, stream


@pytest.mark.parametrize(
    ("name", "text", "fields"),
    [
        ("a.toml", '[db]\npool = 5 # note\nhosts = ["a"]\n', {"db": {"pool": 5, "hosts": ["a"]}}),
        ("a.ini", "; note\ntop = 1\n[db]\npool = 5\n", {"top": "1", "db": {"pool": "5"}}),
        (
            "a.conf",
            "max_connections = 200  # note\nbuffers = '128MB'\n",
            {"max_connections": "200", "buffers": "128MB"},
        ),
        ("a.properties", "! note\ndb.pool=5\r\n", {"db.pool": "5"}),
        (".env", "\ufeff# note\nA=b # c\nB=\n", {"A": "b # c", "B": ""}),
        ("versions", "api: 1.2.3\n", {"api": "1.2.3"}),
    ],
)
def test_a_configuration_file_is_parsed_into_fields(name, text, fields):
    assert [doc.body for doc in read_file(name, text.encode()).docs] == [fields]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("nginx.conf", "server {\n  listen 80;\n}\n"),
        ("a.conf", "a = 1\ninclude other\n"),
        ("a.ini", "a = 1\na = 2\n"),
        ("a.ini", "[s]\na = 1\n[s]\nb = 2\n"),
        ("a.ini", "a = 1\n  b = 2\n"),
        ("a.properties", "a = 1\\\nb = 2\n"),
        ("a.properties", "# note\ra = 2\n"),
        (".env", 'A="one\nB=two"\n'),
        ("a.toml", "a = \n"),
        ("run", "#!/bin/sh\na: b\n"),
        ("LICENSE", "Some words.\n"),
        ("notes.txt", "a: b\n"),
    ],
)
def test_a_file_with_a_line_that_is_not_understood_is_a_plain_file(name, text):
    reading = read_file(name, text.encode())
    assert (reading.docs, reading.error) == (None, None)


def entry_edits(name, old, new):
    return edits_between(*(stream(resource("ConfigMap", "a", data={name: text})) for text in (old, new)))


@pytest.mark.parametrize(
    ("name", "text", "field"),
    [
        ("app.yaml", "db: {{pool: {}}}\n", 'data["app.yaml"].db.pool'),
        ("app.json", '{{"pool": {}}}', 'data["app.json"].pool'),
        ("app.toml", "[db]\npool = {}\n", 'data["app.toml"].db.pool'),
    ],
)
def test_a_configmap_entry_is_parsed_into_fields(name, text, field):
    assert entry_edits(name, text.format(5), text.format(6)) == [(field, 5, 6)]


def test_a_comment_in_a_configmap_entry_is_not_a_change():
    assert entry_edits("app.ini", "a = 1\n", "# why\na=1\n") == []


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("app.yaml", "a: 1\n", "a: 1\na: 1\n"),
        ("app.yaml", "a: 1\n", "a: 1\n---\nb: 2\n"),
        ("app.yaml", "a: [\n", "a: 1\n"),
        ("app.json", '{"a": 1}', '{"a": 1,}'),
        ("app.conf", "a = 1\n", "a = 1\nload evil\n"),
        ("app", "a: 1\n", "a: 2\n"),
        ("app.yaml", "a: 1\n", f"a: &a [{'1,' * 500}]\nb: [{'*a,' * 500}]\n"),
    ],
)
def test_a_configmap_entry_is_one_value_if_either_version_does_not_parse(name, old, new):
    [(_, before, after)] = entry_edits(name, old, new)
    assert (before, after) == (old, new)


def test_the_helm_values_text_of_an_argo_cd_application_is_parsed_into_fields():
    def application(replicas):
        source = {"helm": {"values": f"api:\n  replicas: {replicas}\n"}}
        return stream(resource("Application", "a", "argoproj.io/v1alpha1", spec={"sources": [source]}))

    assert edits_between(application(2), application(3)) == [("spec.sources[0].helm.values.api.replicas", 2, 3)]
