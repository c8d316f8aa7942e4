"""A change points at the line where its value is written."""

import pytest

from gitops_guard.read import boundaries, spans
from tests.support.repos import PERMIT_ALL

CONFIG_MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("name", "text", "lines"),
    [
        ("a.yaml", "x: 1\n---\n# é\nlist:\n  - name: a\n  - name: b\n    size: 41\n", [7]),
        ("a.yaml", "base: &base\n  size: 41\none: *base\ntwo:\n  <<: *base\n", [2, 2, 2]),
        ("a.yaml", "kind: List\nitems:\n  - a: 1\n  - a: 41\n", [4]),
        ("a.json", '{\n\t"a": "\\ud83d\\ude00",\n\t"b": 41\n}\n', [3]),
        ("a.json", '{"a": 1}\n{\n"b": 41}\n', [3]),
        ("a.toml", "[[s]]\nsize = 1\n[[s]]\nsize = 41\n", [4]),
        ("a.ini", "[a]\nsize = 1\n\n[b]\nsize = 41\n", [5]),
        ("a.yaml", CONFIG_MAP + "  app.yaml: |\n    # note\n    db:\n      size: 41\n", [8]),
        ("a.yaml", CONFIG_MAP + "  app.env: |-\n\n    A=1\n    B=41\n", [8]),
        ("a.yaml", CONFIG_MAP + '  app.yaml: "a: 1\\nb: 41\\n"\n', [5]),
    ],
)
def test_a_change_points_at_the_line_of_the_edited_value(repo, name, text, lines, newline):
    text = text.replace("\n", newline)
    repo.policy(permit=PERMIT_ALL).write(name, text.encode()).land()
    repo.write(name, text.replace("41", "42").encode())
    assert [change.line for change in repo.check().changes] == lines


def test_a_removed_value_points_at_its_parent(repo):
    repo.policy(permit=PERMIT_ALL).write("a.yaml", "x: 1\ndb:\n  host: a\n  pool: 5\n").land()
    [change] = repo.replace("a.yaml", "  pool: 5\n", "").check().changes
    assert (change.field, change.line) == ("db.pool", 2)


def test_a_large_document_is_decoded_once_for_all_its_changes(repo, monkeypatch):
    def hosts(domain):
        return "hosts:\n" + "".join(f"  - host-{n}.{domain if n < 20 else 'example.com'}\n" for n in range(2000))

    decoded, decode = [], spans.decode
    monkeypatch.setattr(spans, "decode", lambda content: decoded.append(1) or decode(content))
    repo.policy(permit=PERMIT_ALL).write("a.yaml", hosts("example.com")).land()
    result = repo.write("a.yaml", hosts("example.org")).check()
    assert max(change.line for change in result.changes) == 21
    assert 0 < len(decoded) <= 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("first", "last"), [("", "z: 1"), ("# notice\n---\n", "z: 1\n"), ("---\n", "")])
def test_each_line_of_a_large_file_is_found_through_its_document(first, last, newline, encoding):
    text = first + "".join(f"a: {n}\n\nb: é{'x' * 4_000}\n--- # {n}\n" + "---\n" * (n == 3) for n in range(10)) + last
    content, lines = text.replace("\n", newline).encode(encoding), text.split("\n")
    assert bool(boundaries.document_spans(content)) == (encoding == "utf-8")
    assert [spans.line_at(content, number) for number in range(1, len(lines) + 2)] == [*lines, ""]
