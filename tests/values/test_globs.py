import pytest

from gitops_guard.values.authors import author_globs, login_of
from gitops_guard.values.globs import Globs, is_literal, path_globs
from gitops_guard.values.words import Word, either, word_in


def matching(globs, *texts):
    return [text for text in texts if globs.matches(text)]


@pytest.mark.parametrize(
    ("pattern", "matched", "others"),
    [
        ("api", ["api"], ["Api", "api-2", "my-api"]),
        ("api-*", ["api-", "api-a/b", "api-\n"], ["api", "my-api-2"]),
        ("api-?", ["api-2", "api-/"], ["api-", "api-22"]),
        ("a*b*c", ["abc", "aabbcc", "acbc"], ["acb", "ac", "abcd"]),
        ("*ab*b", ["abb", "ababb"], ["ab"]),
        ("renovate[bot]", ["renovate[bot]"], ["renovateb"]),
        ("*[bot]", ["renovate[bot]"], ["robot"]),
        ("a*b*c*d", ["abcd", "a-b-c-d"], ["acbd"]),
        ("a.*", ["a.b"], ["axb"]),
    ],
)
def test_a_name_glob_matches_whole_names(pattern, matched, others):
    assert matching(Globs([pattern]), *matched, *others) == matched


@pytest.mark.parametrize(
    ("pattern", "matched", "others"),
    [
        ("apps/*.yaml", ["apps/a.yaml", "apps/.yaml"], ["apps/x/a.yaml", "x/apps/a.yaml", "apps/a.yaml.bak"]),
        ("a?b", ["a-b"], ["a/b", "ab"]),
        ("apps/**", ["apps/a", "apps/x/y/.z", "apps/a\nb"], ["apps", "apps2/a"]),
        ("**/CODEOWNERS", ["CODEOWNERS", ".github/CODEOWNERS", "a/b/CODEOWNERS"], ["NOT-CODEOWNERS"]),
        ("a/**/***/b", ["a/b", "a/x/y/b"], ["a/xb", "ab"]),
        ("**.md", ["README.md", "docs/a.md"], ["a.mdx"]),
        ("a**/b", ["a/b", "ax/y/b"], ["ab"]),
        ("apps/", ["apps/a", "apps/x/a"], ["apps"]),
        ("./apps/a.yaml", ["apps/a.yaml"], ["x/apps/a.yaml"]),
        ("/apps/*", ["apps/a"], ["x/apps/a"]),
        ("[id]/*", ["[id]/a"], ["i/a"]),
    ],
)
def test_a_path_glob_matches_by_path_segments(pattern, matched, others):
    assert matching(path_globs([pattern]), *matched, *others) == matched


def test_an_exclamation_mark_excludes_and_alone_matches_everything_else():
    names = ("api", "api-test", "worker")
    assert matching(Globs(["!*-test", "api*"]), *names) == ["api"]
    assert matching(Globs(["!*-test", "!worker"]), *names) == ["api"]
    assert matching(Globs(["api", "worker"]), *names) == ["api", "worker"]
    assert matching(Globs(), *names, "") == []
    assert (bool(Globs()), bool(Globs([""])), str(Globs(["a", "!b"]))) == (False, True, "a, !b")
    assert repr(Globs(["a"])) != repr(Globs(["b"]))
    assert [is_literal(pattern) for pattern in ("a[b]", "a*", "a?")] == [True, False, False]


def test_many_stars_against_a_long_name_do_not_backtrack_without_end():
    assert not Globs(["*a" * 30 + "b"]).matches("a" * 200)
    assert not path_globs(["**/" * 30 + "b"]).matches("a/" * 200)


def test_authors_match_in_any_letter_case_and_a_noreply_address_is_its_login():
    people = author_globs(["@Dana", "*@Example.com", "!ci@example.com", "7+sam@users.noreply.github.com"])
    known = ["DANA", "12+dana@users.noreply.github.com", "dana@users.noreply.github.com", "kim@example.COM", "sam"]
    others = ["dana2", "ci@example.com", "dana@example.org", "dana@users.noreply.github.com.example.org"]
    assert matching(people, *known, *others) == known
    assert login_of(" 29+Renovate[bot]@users.noreply.github.com ") == "renovate[bot]"
    assert matching(author_globs(["@ops-*"]), "ops-kim", "kim") == ["ops-kim"]


def test_a_glob_over_noreply_addresses_does_not_match_every_login():
    assert not author_globs(["*@users.noreply.github.com"]).matches("dana")


def test_the_word_to_search_for_is_one_that_every_match_must_spell():
    assert word_in("Api") == Word("Api", any_case=False, whole=True)
    assert word_in("db.primary*") == Word("primary", whole=False)
    assert word_in("zz*Deploy*", any_case=True) == Word("deploy", any_case=True)
    assert [word_in(glob) for glob in ("*", "15", "true", "False", "nul*", "1e-7", "inf", "nan")] == [None] * 8
    assert word_in("edge") == Word("edge", whole=True)


def test_alternatives_narrow_a_search_only_if_each_has_a_word():
    assert either([Word("a"), Word("b")]) == ((Word("a"), Word("b")),)
    assert either([Word("a"), None]) == either([]) == ()
    assert Word("a") == ("a", False, False, "")
