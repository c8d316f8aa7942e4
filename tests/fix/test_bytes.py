"""`fix` changes only the bytes of the values that it names, in any encoding and under any conversion by git.

Each expected file comes from the same template, with other values in the same places. The guard's readers play no part
in making it.
"""

import codecs
import random
import re
from typing import NamedTuple

import pytest

from tests.support.repos import NOW
from tests.support.seeds import seeds

# A `§` becomes unusual characters, and a `¶` becomes a comment or nothing. A line that starts with `?key:` is written
# only if that key is set, and `<key>` is a value. A permit limits each pool to 40. No permit covers the other keys.
YAML = """\
# §
apiVersion: v1
kind: ConfigMap ¶
metadata: {name: app, annotations: {owner: "§"}}
data: ¶
  first: {note: "§", pool: <pool>, after: "§"} ¶
?gone:  gone: x
  level: <level> ¶
  # §
?added:  added: x
  app.properties: |
    # §
    pool=<inner>
    mode=<mode>
  last:
    pool: '<last>' ¶"""
JSON = """\
{
  "owner": "§",
  "first": {"note": "§", "pool": <pool>, "after": "§"},
?gone:  "gone": "x",
  "level": "<level>", "team": "§",
?added:  "added": "x",
  "inner": {"note": "§", "pool": "<inner>", "mode": "<mode>"},
  "last": {"pool": <last>}}"""
ENV = """\
# §
NOTE=§
first.pool=<pool>
?gone:gone=x
level=<level>
# §
?added:added=x
inner.pool=<inner>
mode=<mode>
last.pool=<last>"""
TERRAFORM = """\
# §
resource "app" "main" { ¶
  first = { note = "§", pool = <pool>, after = "§" } ¶
?gone:  gone = "x"
  level = "<level>" ¶
  /* § */
?added:  added = "x"
  inner {
    /* § */ pool = <inner> ¶
    mode = "<mode>"
  }
  last = { pool = "<last>" }
} ¶"""
TEMPLATES = {"app.yaml": YAML, "app.json": JSON, "app.env": ENV, "infra/main.tf": TERRAFORM}
POOLS = ("pool", "inner", "last")
BASE = {"pool": 15, "inner": 15, "last": 15, "level": "info", "mode": "safe", "gone": True}
UNICODE = ["é", "😀", "🎉 ü", "日本", "e\u0301"]


class Encoding(NamedTuple):
    codec: str
    mark: bytes = b""
    odd: list[str] = UNICODE
    attribute: str = ""  # its name as a `working-tree-encoding`


UTF8 = [Encoding("utf-8"), Encoding("utf-8", codecs.BOM_UTF8)]
UTF16 = [Encoding("utf-16-le", codecs.BOM_UTF16_LE), Encoding("utf-16-be", codecs.BOM_UTF16_BE)]
# Each surrogate is written as one byte that is not valid UTF-8: Latin-1, a character cut short, and noise.
INVALID = [Encoding("utf-8", odd=["caf\udce9", "\udcf0\udc9f\udc98", "\udcff\udcfe 😀"])]
CONVERTED = [
    *(encoding._replace(attribute="UTF-16") for encoding in UTF16),
    Encoding("utf-16-le", codecs.BOM_UTF16_LE, attribute="UTF-16LE-BOM"),
    Encoding("utf-16-be", attribute="UTF-16BE"),
    Encoding("utf-32-be", codecs.BOM_UTF32_BE, attribute="UTF-32"),
    Encoding("latin-1", odd=["é", "ÿ¿"], attribute="ISO-8859-1"),
    Encoding("shift_jis", odd=["日本", "表"], attribute="SHIFT-JIS"),
]
# Terraform accepts only UTF-8, and a settings file with invalid bytes has no fields.
READABLE = {"app.yaml": UTF8 + UTF16 + INVALID, "app.json": UTF8 + UTF16 + INVALID, "app.env": UTF8 + UTF16}


class Layout(NamedTuple):
    """Everything about a file except its values."""

    file: str
    encoding: Encoding
    lines: list[str]  # with their line endings
    last_end: str

    def content(self, values):
        text = ""
        for line in self.lines:
            optional = re.match(r"\?(\w+):", line)
            if not optional or values.get(optional[1]):
                text += re.sub(r"<(\w+)>", lambda key: str(values[key[1]]), line[optional.end() if optional else 0 :])
        errors = "surrogateescape" if self.encoding.codec == "utf-8" else "strict"
        return self.encoding.mark + (text + self.last_end).encode(self.encoding.codec, errors)


def any_layout(chance, file):
    encoding = chance.choice(CONVERTED if chance.random() < 0.3 else READABLE.get(file, UTF8))
    ends = chance.choice([["\n"], ["\r\n"], ["\n", "\r\n"], ["\n", "\r\n"]])
    if file in ("app.yaml", "app.json") and encoding not in INVALID and chance.random() < 0.25:
        ends = chance.choice([["\r"], ["\n", "\r\n", "\r"]])
    # YAML treats these characters as line breaks too. The other syntaxes treat them as letters.
    breaks = ["\x85", "\u2028", "\u2029"] if encoding.odd is UNICODE and chance.random() < 0.4 else []

    def odd(match):
        return chance.choice([*encoding.odd, "$Id$", "$Id: 0123abc $", *(breaks if file != "app.yaml" else [])])

    def comment(match):
        return chance.choice(["", " # 60 §", *(f" # §{line_break}# §" for line_break in breaks)])

    def filled(line):
        # `check` refuses an edit to a line with invalid bytes, so no value is written on such a line.
        must_be_valid = encoding in INVALID and re.search("[<?]", line)
        return re.sub("§", "é" if must_be_valid else odd, re.sub(" ¶", comment, line))

    *lines, last = map(filled, TEMPLATES[file].split("\n"))
    return Layout(file, encoding, [*(line + chance.choice(ends) for line in lines), last], chance.choice(["", *ends]))


def set_up(repo, chance, file):
    layout = any_layout(chance, file)
    attributes = [chance.choice(["", "", "text", "text=auto", "text eol=crlf", "eol=lf", "-text"])]
    attributes += ["ident"] * (chance.random() < 0.4)
    attributes += [f"working-tree-encoding={layout.encoding.attribute}"] * bool(layout.encoding.attribute)
    if layout.encoding in UTF16:
        # If git is told that UTF-16 is text, it cuts a byte out of a character.
        attributes[0] = chance.choice(["", "text=auto"])
    repo.git("config", "core.autocrlf", chance.choice(["false", "true", "input"]))
    selector = {"resource": "app/main"} if file.endswith(".tf") else {"file": file}
    pools = {"id": "pools", **selector, "operation": "change", "field": ["**.pool", "*pool"], "bound": {"max": 40}}
    environments = {"prod": {"terraform": "infra"}} if file.endswith(".tf") else None
    repo.policy(permit=[pools], environments=environments).write(".gitattributes", f"{file} {' '.join(attributes)}\n")
    repo.write(file, layout.content(BASE)).land()
    return layout


def any_pools(chance):
    """Returns random pool sizes, at least one of which is above the bound."""
    return {key: chance.choice([15, 20, 60, 1000]) for key in POOLS} | {chance.choice(POOLS): chance.choice([41, 600])}


def repaired(pools):
    return {key: min(value, 40) for key, value in pools.items()}


@seeds(10)
@pytest.mark.parametrize("file", TEMPLATES)
def test_a_repair_alters_only_the_values_that_it_names(repo, file, seed):
    chance = random.Random(f"repair {file} {seed}")
    layout, pools = set_up(repo, chance, file), any_pools(chance)
    result = repo.write(file, layout.content(BASE | pools)).run("fix", "--now", NOW)
    assert result.status == 0, result.out + result.err
    assert (repo.path / file).read_bytes() == layout.content(BASE | repaired(pools))
    assert f"repaired {sum(value > 40 for value in pools.values())} value" in result.out


@seeds(10)
@pytest.mark.parametrize("file", TEMPLATES)
def test_an_undo_keeps_the_bytes_that_it_does_not_take_back(repo, file, seed):
    chance = random.Random(f"undo {file} {seed}")
    layout, pools = set_up(repo, chance, file), any_pools(chance)
    unlisted = chance.sample(
        [("level", "debug"), ("mode", "x"), ("gone", False), ("added", True)], chance.randint(1, 4)
    )
    result = repo.write(file, layout.content(BASE | pools | dict(unlisted))).run("fix", "--undo", "--now", NOW)
    assert result.status == 0, result.out + result.err
    expected = [layout]
    if ("gone", False) in unlisted:
        # The file on disk no longer shows how this line ended, so any ending that the file uses is accepted.
        ends = {re.search(r"[\r\n]+\Z", line)[0] for line in layout.lines[:-1]} | {layout.last_end} - {""}
        expected = [with_end(layout, "?gone", end) for end in sorted(ends)]
    assert (repo.path / file).read_bytes() in [each.content(BASE | repaired(pools)) for each in expected]


def with_end(layout, start, end):
    lines = [line.rstrip("\r\n") + end if line.startswith(start) else line for line in layout.lines]
    return layout._replace(lines=lines)
