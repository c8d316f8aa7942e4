import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitops_guard.values.data import Item
from gitops_guard.values.fields import Field, Variable, path_text, short_text, variable_at
from gitops_guard.values.words import Word

API = ("spec", "template", "spec", "containers", Item("api"))
POOL = (*API, "env", Item("POOL"), "value")


def test_a_dot_brackets_and_quoted_brackets_are_the_same_step():
    spellings = ["a.b.c", "a[b].c", 'a["b"]["c"]', "['a'].[b][c]", ".a.b.c"]
    assert {Field(text).steps for text in spellings} == {("a", "b", "c")}
    assert Field(r'data["app.yaml"]["a\"]\u0062"][x.y][""]').steps == ("data", "app.yaml", 'a"]b', "x.y", "")
    assert Field('["a\tb"]').steps == ("a\tb",)
    assert Field("a['']").steps == ("a", "")


def test_a_pattern_covers_what_it_matches_and_all_below():
    for text in ("spec", "spec.template.spec.containers[api]", "**.env[POOL].value", "**", "**.**.value", "*.*"):
        assert Field(text).covers(POOL), text
    for text in ("template", "*.containers", "**.env[POOL].value.x", "**.env[POO]", "**.env[POO?]", "**[0]", "spe"):
        assert not Field(text).covers(POOL), text
    assert Field("spec.**.replicas").covers(("spec", "replicas"))
    assert Field("**.env[P*L]").depth_in(POOL) == 7
    assert Field("**.spec").depth_in(POOL) == 1
    assert Field("**").covers(()) and not Field("*").covers(())
    assert not Field("a*?").covers(("abc",))


def test_a_repeated_name_is_matched_by_its_number_and_by_the_name():
    first, second = ("env", Item("A")), ("env", Item("A", 2))
    assert [Field("env[A]").covers(path) for path in (first, second)] == [True, True]
    assert [Field("env[A#2]").covers(path) for path in (first, second)] == [False, True]


def test_find_gives_the_outermost_matches_and_counts_nameless_items_apart():
    body = {"a": {"a": 1}, "list": ["x", {"name": "n", "a": 2}, "y", {"a": 3}]}
    assert dict(Field("**.a").find(body)) == {("a",): {"a": 1}, ("list", Item("n"), "a"): 2, ("list", 2, "a"): 3}
    assert list(Field("list[1]").find(body, ("in",))) == [(("in", "list", 1), "y")]
    assert list(Field("a.a.a").find(body)) == []


def test_reports_print_keys_bare_only_if_they_are_plain():
    assert path_text(POOL) == "spec.template.spec.containers[api].env[POOL].value"
    assert path_text(("data", "app.yaml", "db", "pool_size-2")) == 'data["app.yaml"].db.pool_size-2'
    assert path_text(("args", 0, Item("A", 2), Item("a.b", 2), "é")) == 'args[0][A#2]["a.b#2"]["é"]'
    assert [short_text(path) for path in (POOL, (*API, "image"), API)] == ["POOL", "image", path_text(API)]
    assert short_text(("initContainers", Item("a"), "args", 0)) == "args[0]"


names = st.text("a0_-.*#[]\"'\\/!$, é\n", max_size=6)


@given(st.lists(names | st.integers(0, 9) | st.builds(Item, names, st.integers(1, 3)), min_size=1))
def test_a_printed_path_can_be_pasted_into_a_policy(path):
    assert Field(path_text(path)).covers(tuple(path))


@pytest.mark.parametrize("text", ["", "a..b", "a.", "a[b", "a[]", "a]b", "a[0]b", 'a["b]', r'a["\q"]', 'a."b"'])
def test_a_malformed_field_is_refused(text):
    with pytest.raises(ValueError, match="is not a field"):
        Field(text)


@pytest.mark.parametrize(
    ("text", "cure"),
    [
        ("!spec.replicas", "a `forbid` rule"),
        ("spec.schedule, spec.timeZone", "as a list"),
        ("/spec/replicas", "with dots"),
        ("$.spec.replicas", "with dots"),
        ("{.spec.replicas}", "with dots"),
        ("spec.syncWindows[kind==allow]", "a plain `=`"),
        ("spec.syncWindows[kind!=deny]", "a plain `=`"),
        ("spec.containers[?(@.name=='api')].image", "JSONPath filter"),
        (r"metadata.labels.app\.io/name", "in brackets"),
    ],
)
def test_another_tools_syntax_is_refused_since_it_would_match_nothing(text, cure):
    with pytest.raises(ValueError, match=cure):
        Field(text)
    assert Field(path_text((text,))).covers((text,))


def test_a_field_names_the_word_to_search_for_and_can_be_split():
    assert Field("spec.env[POOL#2].*").word == Word("POOL")
    assert Field("env[DB#suffix]").word == Word("DB")
    assert Field("spec.replicas").word == Word("replicas")
    assert Field("*[0]").word is None
    assert [part.steps for part in Field('**.containers[*]["a.b"]').split(3)] == [("**", "containers", "*"), ("a.b",)]
    assert (repr(Field("a[b]")), repr(Variable("A*"))) == ("a[b]", "A*")


def test_env_is_the_value_of_a_list_entry_or_the_key_of_a_map():
    pool = Variable("PO*")
    entry = ("env", Item("POOL"))
    covered = [POOL, (*entry, "value"), ("env", "POOL"), ("x", "extraEnv", "POOL"), ("environment", "POOL", "value")]
    assert [path for path in covered if not pool.covers(path)] == []
    assert pool.covers(("x", "env", "POOL", "value"))
    others = [(), ("POOL",), entry, (*entry, "name"), (*entry, "valueFrom", "key"), ("env", "OTHER"), ("env", 0)]
    others += [("args", Item("POOL"), "value"), ("env", "POOL", "valueFrom"), ("data", "POOL"), ("POOL", "value")]
    others += [(Item("POOL"), "value"), ("env", 0, "value"), ("value",), ("env", "x", "y", "value")]
    others += [POOL[:-1]]
    assert [path for path in others if pool.covers(path)] == []
    assert variable_at(("env", "POOL", "value")) is None
    assert Variable("value").covers(("spec", "env", "value"))
    assert not Variable("POO?").covers(POOL)


def test_covers_entry_includes_value_from():
    pool = Variable("POOL")
    assert pool.covers_entry((*API, "env", Item("POOL", 2), "valueFrom", "secretKeyRef", "key"))
    assert pool.covers_entry(("extraEnv", "POOL"))
    assert not any(map(pool.covers_entry, [("env",), ("env", Item("A"), "POOL"), ("data", "POOL")]))


def test_a_variable_with_an_exclamation_mark_is_refused():
    with pytest.raises(ValueError, match="is not a valid variable"):
        Variable("!SECRET")
