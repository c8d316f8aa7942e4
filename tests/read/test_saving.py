"""The way an editor saves a manifest or a policy does not change the verdict."""

import re

import pytest

from tests.support.repos import POLICY

WAYS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "trailing blanks": lambda text: text.replace("\n", "  \n").encode() + b"\n\n",
    "no last newline": lambda text: text.rstrip().encode(),
    "accents": lambda text: (text + "# café, naïve, 東京\n").encode(),
    "indented whole": lambda text: re.sub(r"(?m)^(?!---)(?=.)", "    ", text).encode(),
    "deeper indentation": lambda text: re.sub(r"(?m)^( *)(- )?", _doubled, text).encode(),
}


def _doubled(match):
    return match[1] * 2 + ("-   " if match[2] else "")


def verdict(repo):
    result = repo.check()
    return result.status, [(finding.kind, finding.rule, finding.field, finding.line) for finding in result.findings]


@pytest.mark.parametrize("way", WAYS)
def test_the_way_a_file_is_saved_does_not_change_the_verdict(shop, way):
    clean = shop.read("apps/api.yaml")
    edited = clean.replace('"15"', '"50"')
    expected = verdict(shop.write("apps/api.yaml", edited))
    assert expected[0] == 1
    shop.write("apps/api.yaml", clean).write(POLICY, WAYS[way](shop.read(POLICY))).land()
    assert verdict(shop.write("apps/api.yaml", WAYS[way](edited))) == expected
    assert shop.write("apps/api.yaml", WAYS[way](clean)).check().changes == []


@pytest.mark.parametrize(
    ("save", "cause"),
    [
        (lambda text: (text + "# café\n").encode("cp1252"), "save it as UTF-8"),
        (lambda text: text.encode("utf-16-le"), "save it as UTF-8"),
        (lambda text: text.replace("\n  ", "\n\t").encode(), "indent with spaces"),
    ],
)
def test_a_manifest_that_cannot_be_read_names_the_cause(shop, save, cause):
    [finding] = shop.write("apps/api.yaml", save(shop.read("apps/api.yaml"))).check().errors
    assert (finding.kind, finding.file, finding.remedy) == ("unreadable", "apps/api.yaml", cause)
