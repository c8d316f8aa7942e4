"""A hostile value, file name, branch or author never becomes markup or a command in any format."""

import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import cmarkgfm
import pytest
from cmarkgfm.cmark import Options
from hypothesis import example, given
from hypothesis import strategies as st

from gitops_guard.report import markdown_text as md
from gitops_guard.report.formats import FORMATS
from gitops_guard.report.phrases import printable

HOSTILE = [
    "` ``` `<b>x</b>",
    "</details><img src=x>",
    "@octocat",
    "::error::forged",
    "\x1b[31m\x9b2J\x07\u202e",
    "a\n::error::forged\r\n# heading",
    "##[error]forged%0A",
    "| [link](https://example.com) \\| **b** ]]> {0}",
]
OUR_TAGS = {"h2", "h3", "p", "strong", "code", "pre", "table", "thead", "tbody", "tr", "th", "td"}


class Page(HTMLParser):
    """Parses Markdown as GitHub's own parser renders it, with raw HTML allowed."""

    def __init__(self, markdown):
        super().__init__()
        self.tags, self.text, self.prose, self._in_code = [], "", "", False
        self.feed(cmarkgfm.github_flavored_markdown_to_html(markdown, Options.CMARK_OPT_UNSAFE))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self._in_code = tag == "code"

    def handle_endtag(self, tag):
        self.tags.append(tag)
        self._in_code = False

    def handle_data(self, data):
        self.text += data
        self.prose += "" if self._in_code else data


def outputs(shop, folder, where, text):
    """Returns a refusal's result and its report in every format, with the hostile text in the given place."""
    shop.policy(people=["dana"]).land()
    if where == "file":
        shop.write(f"{text.replace('/', '_')}.sh", "true\n")
    else:
        shop.replace("apps/api.yaml", '"15"', json.dumps(text if where == "value" else "1"))
    who = {"author": [f"--author={text}"], "branch": ["--author=dana", f"--branch=codex/{text}"]}.get(where, [])
    result = shop.check(*who, *(f"--output={name}={folder / name}" for name in FORMATS))
    assert result.status == 1, result.err
    return result, {name: (folder / name).read_bytes().decode() for name in FORMATS}


@pytest.mark.parametrize("where", ["value", "file", "branch", "author"])
@pytest.mark.parametrize("text", HOSTILE, ids=range(len(HOSTILE)))
def test_hostile_text_is_escaped_in_every_format(shop, tmp_path, where, text):
    result, written = outputs(shop, tmp_path, where, text)
    for name, output in written.items():
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]|##\\[", output), name
        commands = re.findall(r"^\s*::.*", output, re.MULTILINE)
        assert len(commands) == (len(result.findings) if name == "github" else 0), name
        for command in commands:
            assert re.match(r"::(error|warning) file=[^:,]+(,line=\d+)?,title=[^:,]+::", command)
            assert "%0A" not in re.sub("%0A(why:|help:|=) ", "", command)

    page = Page(written["markdown"])
    assert set(page.tags) <= OUR_TAGS
    assert (page.tags.count("h2"), page.tags.count("td")) == (2, 18 if result.json["repair"]["edits"] else 12)
    assert "@" not in page.prose
    if where in ("author", "branch"):
        assert " ".join(printable(text).lower().removeprefix("@").split()) in page.text.lower()

    assert len(ElementTree.fromstring(written["junit"]).findall(".//failure")) == len(result.errors)
    for each in json.loads(written["sarif"])["runs"][0]["results"]:
        assert not re.search(r"(?<!\\)\]\(|(?<!\{)\{0\}", each["message"]["text"])
    if where == "value":
        assert result.changes[0].new == text


PIECES = [*"`\\|*_~<>&[]()!#@:-+=.$\"' \n\ta1", "www.", "https://", "a.com", "&amp;", "```", "`permit`"]
texts = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@given(texts)
@example("_www.`")
def test_any_prose_reads_back_as_it_was_written(text):
    page = Page(md.text(text))
    assert set(page.tags) <= {"p", "code"}
    assert "@" not in page.prose
    assert [word.replace("`permit`", "permit") for word in page.text.split()] == [
        word.replace("`permit`", "permit") for word in printable(text).split()
    ]


@given(texts)
def test_any_cell_stays_one_cell(text):
    page = Page(md.table(["a", "b"], [[md.code(text), md.text(text)]]))
    assert set(page.tags) <= OUR_TAGS - {"strong"}
    assert page.tags.count("td") == 4
    assert printable(text) in page.text


@given(st.lists(texts, max_size=3))
def test_any_block_stays_one_block(lines):
    assert Page(md.block(lines)).tags == ["pre", "code", "code", "pre"]
