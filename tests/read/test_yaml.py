import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitops_guard.read.faults import ReadError
from gitops_guard.read.files import read_file, read_manifests

HEAD = "apiVersion: v1\nkind: Thing\nmetadata: {name: a}\n"


def bodies(text, encoding="utf-8"):
    reading = read_manifests(text.encode(encoding))
    assert not reading.ambiguities
    return [doc.body for doc in reading.docs]


@pytest.mark.parametrize(
    ("written", "value"),
    [
        *((word, True) for word in ("y", "Y", "yes", "On", "TRUE")),
        *((word, False) for word in ("n", "No", "OFF", "false")),
        *(("010", 8), ("0o10", 8), ("0x10", 16), ("0b11", 3), ("1_000", 1000), ("+5", 5)),
        *(("08", 8), ("1e3", 1000), ("1.10", 1.1), ("1.0", 1)),
        *((word, word) for word in ("22:30", "2026-12-25", "=", "yEs", "1.2.3", "${POOL}")),
        *((word, None) for word in ("~", "null", "")),
        *(("!foo 5", "5"), ("!!str 5", "5"), ("!!int '5'", 5), ("'yes'", "yes")),
    ],
)
def test_a_scalar_is_read_as_kubectl_reads_it(written, value):
    [body] = bodies(f"a: {written}\n")
    assert (body["a"], type(body["a"])) == (value, type(value))


def test_keys_become_text():
    assert bodies("on: 1\nN: 2\n010: 3\n1.50: 4\n") == [{"true": 1, "false": 2, "8": 3, "1.5": 4}]


def test_an_alias_refers_to_the_latest_anchor_with_its_name():
    assert bodies("[&a 1, *a, &a 2, *a]") == [[1, 1, 2, 2]]


def test_a_key_after_a_merge_wins_and_the_first_merged_map_wins_over_later_ones():
    [body] = bodies("a: &a {x: 1, z: 1}\nb: &b {z: 2, w: 2}\nc: {<<: [*a, *b], x: 3}\n")
    assert body["c"] == {"x": 3, "z": 1, "w": 2}


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffa: 1\n",
        "a: 1\r\n",
        "--- # comment\na: 1\n",
        "---\n---\n# nothing\n---\na: 1\n---\n",
        "a: 1",
        "a: 1  \n\n\n",
        '{\n\t"a": 1\n}',
        "a: 1\n...\n",
        "# joined with cat\n---\n\ufeffa: 1\n",
    ],
)
def test_common_ways_to_save_a_file_give_the_same_document(text):
    assert bodies(text) == [{"a": 1}]


def test_one_document_in_utf_16_is_read_in_either_byte_order():
    assert bodies("a: é\n", "utf-16") == bodies("\ufeffa: é\n", "utf-16-be") == [{"a": "é"}]


def test_a_block_scalar_at_the_end_of_a_file_gets_its_newline():
    assert bodies("a: |\n  text") == [{"a": "text\n"}]


def test_a_directive_after_the_end_of_a_document_is_ignored():
    assert bodies("a: 1\n...\n%YAML 1.2\n---\na: 2\n") == [{"a": 1}, {"a": 2}]


@pytest.mark.parametrize(
    ("content", "problem", "line"),
    [
        (b"a: 1\nb: 2\na: 3\n", "`a` is repeated", 3),
        (b"on: 1\nyes: 2\n", "`true` is repeated", 2),
        (b'{\n"a": 1,\n"a": 2}', "`a` is repeated", 3),
        (b"a: &a {x: 1}\nb:\n  x: 2\n  <<: *a\n", "`<<` comes after the key `x`", 4),
        (HEAD.encode() + b"items: [{a: 1}]\n", "`items` of Thing/a", None),
        ("a: 1\n---\na: 2\n".encode("utf-16"), "UTF-16", None),
        (b"a: 1\n--- {a: 2}\n", "split documents", 2),
        (b"a: 1\r---\ra: 2\r", "split documents", 1),
        ("a: 1\nb: café\n".encode("latin-1"), "not valid UTF-8", 2),
    ],
)
def test_yaml_that_tools_read_differently_is_ambiguous(content, problem, line):
    [ambiguity] = read_manifests(content).ambiguities
    assert problem in ambiguity.problem
    assert ambiguity.line == line


@pytest.mark.parametrize(
    ("text", "problem", "line"),
    [
        ("a: .nan\n", "no JSON form", 1),
        ("a: 1\nb: -.inf\n", "no JSON form", 2),
        ("# c\n%YAML 1.2\n---\na: 1\n", "directive", 2),
        ("a: 1\n...\nb: 2\n", "follows `...`", 3),
        ("```yaml\na: 1\n```\n", "code fence", 1),
        ("a:\xa01\nb: 2\n", "no-break space", 1),
        ("a:\n\tb: 1\n", "tab", 2),
        ("a: 1\n b: 2\n", "not valid YAML", 2),
        ("a: &a 1\n---\nb: *a\n", "anchor", 3),
        ("a: &a [*a]\n", "anchor", 1),
        ("a: {{ .Values.a }}\n", "{{ }}", 1),
        ("a: 1\nb: \x07\n", "control character", 2),
        ("a: 1\n<<<<<<< HEAD\nb: 1\n=======\nb: 2\n>>>>>>> x\n", "merge conflict", 2),
        ("a\0:\0 \x001\0", "UTF-16 without a BOM", 1),
    ],
)
def test_an_error_names_its_cause_and_line(text, problem, line):
    with pytest.raises(ReadError) as caught:
        read_manifests(text.encode())
    assert problem in caught.value.problem
    assert caught.value.line == line


def test_nested_list_resources_are_expanded_at_any_depth():
    text = """
    apiVersion: v1
    kind: List
    items:
      - {apiVersion: v1, kind: Service, metadata: {name: a}}
      - {apiVersion: v1, kind: ConfigMapList, items: [{metadata: {name: b}}]}
    """
    assert [doc.label for doc in read_manifests(text.encode()).docs] == ["Service/a", "ConfigMap/b"]


def test_other_keys_beside_the_items_of_a_list_resource_are_kept():
    assert bodies("kind: PriceList\nitems: []\ncurrency: EUR\n") == [{"kind": "PriceList", "currency": "EUR"}]


def test_consecutive_json_values_are_separate_documents():
    assert bodies('{"a": 1.0}\n{"a": "\\ud83d\\ude00"}') == [{"a": 1}, {"a": "😀"}]


PIECES = ["a", ":", " ", "\n", "\r", "\t", "- ", "&a ", "*a", "<<", "{", "}", "[", "]", ",", '"', "'", "|", "#", "?"]
PIECES += ["---", "...", "%", "!!int ", "!!binary ", "=", "1e999", "\\u", "d800", "\ufeff", "\x85", HEAD, "items"]
texts = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


@pytest.mark.parametrize("ending", ["", ".yaml", ".json", ".toml", ".ini", ".conf", ".properties", ".env"])
@given(content=st.binary() | texts.map(str.encode) | texts.map(lambda text: text.encode("utf-16")))
def test_no_bytes_make_a_reader_raise(ending, content):
    reading = read_file("file" + ending, content)
    assert reading.error is None or (isinstance(reading.error, ReadError) and reading.docs is None)
