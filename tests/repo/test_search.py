import base64

import pytest

from gitops_guard.read.files import read_file
from gitops_guard.repo.search import WordSearch
from gitops_guard.repo.trees import Blobs, Tree
from gitops_guard.values.words import NAME, Word, word_at


def search(files, *clauses):
    blobs = Blobs()
    entries = {path: blobs.add(content) for path, content in files.items()}
    return sorted(WordSearch(Tree(blobs, lambda: entries)).search(clauses))


def test_a_file_must_meet_every_clause_by_any_of_its_words():
    files = {"a.yaml": b"one two", "b.yaml": b"one three", "c.yaml": b"two three", "d.sh": b"one two", "e.yaml": b""}
    assert search(files, (Word("one"),), (Word("two"), Word("three"))) == ["a.yaml", "b.yaml"]


def test_a_whole_word_may_end_the_file_or_follow_a_longer_one():
    files = {"a.yaml": b"app-10 app-1", "b.yaml": b"app-10", "c.yaml": b"app-", "d.yaml": b"1"}
    assert search(files, (Word("app-1", whole=True),)) == ["a.yaml"]


def test_words_that_start_alike_are_each_found():
    files = {"a.yaml": b"app-1", "b.yaml": b"app-12 app-2", "c.yaml": b"app-12", "d.yaml": b"db", "e.yaml": b"app"}
    words = tuple(Word(text, whole=True) for text in ("app-1", "app-2", "app", "db"))
    assert search(files, words) == ["a.yaml", "b.yaml", "d.yaml", "e.yaml"]


def test_a_kind_is_found_in_any_letter_case():
    assert search({"a.yaml": b"kind: CronJob", "b.yaml": b"kind: Job"}, (Word("cronjob", any_case=True),)) == ["a.yaml"]


@pytest.mark.parametrize(
    "content",
    [
        b'a: "\\x50OOL"',
        b'a: "\\u0050OOL"',
        b'a: "PO\\\n  OL"',
        "a: POOL".encode("utf-16"),
        b"a: !!binary " + base64.b64encode(b"POOL"),
    ],
)
def test_a_file_that_may_spell_the_word_another_way_is_a_candidate(content):
    assert search({"a.yaml": b'a: "x\\ny!"', "b.yaml": content}, (Word("POOL"),)) == ["b.yaml"]


def test_toml_may_join_a_word_over_spaces_after_a_backslash():
    content = b'a = """PO\\  \n  OL"""\n'
    assert read_file("a.toml", content).docs[0].body == {"a": "POOL"}
    assert search({"a.toml": content, "b.toml": b'a = "b"'}, (Word("POOL"),)) == ["a.toml"]


API = (word_at(NAME, "api"),)
CONTAINER = b"metadata:\n  name: web\nspec:\n  containers:\n    - name: api\n"


@pytest.mark.parametrize(
    "text",
    [
        "metadata:\n  name: web\nspec:\n  template:\n    metadata:\n      name: api\n",
        "metadata:\n  name: web\n  labels:\n    app: api\n",
        "metadata: {name: web, labels: {app: api}}\n",
        "# for api\nmetadata:\r\n  name: web\r\n",
        "metadata:\n  name: &app web\nspec:\n  selector: {app: *app, part: api}\n",
        "metadata:\n  name: web\n---\nmetadata:\n  name: db\n  annotations:\n    note: |\n      name: api\n",
        'metadata:\n  name: web\nspec:\n  args: ["\\x61pi"]\n',
        "kind: List\nitems:\n- metadata:\n    name: web\n  spec: {name: api}\n",
    ],
)
def test_a_name_is_not_found_in_containers_labels_or_comments(text):
    assert search({"web.yaml": text.encode(), "api.yaml": b"metadata:\n  name: api\n"}, API) == ["api.yaml"]


@pytest.mark.parametrize(
    "text",
    [
        "metadata: {name: api}",
        "metadata:\n  generateName: api",
        "metadata:\n  labels:\n    a: b\n\n# note\n  name: 'api'",
        "metadata:\n  name:\n    api",
        "metadata:\n  name: >-\n    api",
        'metadata:\n  name: web\n  "name": api',
        "metadata:\n  name: web\nmetadata:\n  name: api",
        "metadata:\n  labels: {a: b,\nc: d}\n  name: api",
        'metadata:\n  note: "a\nb: c"\n  name: api',
        'metadata:\n  note: "a\nspec:\n  b"\n  name: api',
        "metadata:\n  note: 'a''\nspec:\n  b'\n  name: api",
        'metadata:\n  labels:\n    a: "b\nspec:\n  c"\n  name: api',
        "metadata:\n  annotations:\n    a: |\n      labels:\n        b\n  labels:\n  name: api",
        "metadata: {a: b, #}\nspec:\n  c, name: api}",
        "spec:\n  a: b\rmetadata:\n  name: api",
        "spec:\n  a: b\u2028metadata:\n  name: api",
        "spec:\n  a: &a api\nmetadata:\n  name: *a",
        "x: &a web\nspec:\n  a: &a api\nmetadata:\n  name: *a",
        'metadata:\n  name: "\\x61pi"',
        "metadata:\n  name: !!binary YXBp",
        "<<:\n  metadata:\n    name: api",
        "metadata:\n  uid: a\r  name: api",
        "x: &name api\nmetadata:\n  name: *name",
        "x: &more\n  name: api\nmetadata:\n  <<: *more",
        "x:\n  &key metadata:\n    name: web\n*key :\n  name: api",
        "? metadata\n: name: api",
        "kind: List\nitems:\n- apiVersion: v1\n  kind: Pod\n  metadata:\n    name: api",
    ],
)
def test_a_name_is_found_however_it_is_written(text):
    content = f"apiVersion: v1\nkind: Pod\n{text}\n".encode()
    assert [doc.name for doc in read_file("a.yaml", content).docs] == ["api"]
    assert search({"a.yaml": content, "b.yaml": CONTAINER}, API) == ["a.yaml"]
