"""The fuzz targets. Each takes any bytes, and raises if a parser crashes or disagrees with a simpler implementation."""

import json
import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from itertools import islice

from gitops_guard.agents.hook_input import read_hook_input
from gitops_guard.agents.json_text import with_member
from gitops_guard.compare.bundles import Bundle
from gitops_guard.errors import GuardError
from gitops_guard.read import kubeyaml, libyaml
from gitops_guard.read.configs import config_lines
from gitops_guard.read.faults import ReadError
from gitops_guard.read.files import decode, read_file
from gitops_guard.read.names import MANIFEST
from gitops_guard.read.settings import Settings
from gitops_guard.read.syntaxes import SYNTAXES
from gitops_guard.render.argocd.templates import Templates, flattened, normalized
from gitops_guard.render.flux.envsubst import substituted
from gitops_guard.render.plans import Blind
from gitops_guard.render.processes import Failed
from gitops_guard.repo.search import TextSearch, may_hide_words
from gitops_guard.rules.invariants.schedule.nearby_times import shifted
from gitops_guard.values.amounts import notation_of, parse_amount, parse_percent, parse_seconds
from gitops_guard.values.bounds import Bound
from gitops_guard.values.cron import parse_cron, split_zone
from gitops_guard.values.data import fingerprint, leaves, value_at
from gitops_guard.values.dated_tags import dated_order
from gitops_guard.values.fields import Field, path_text
from gitops_guard.values.globs import name_matcher, path_matcher
from gitops_guard.values.timeline import Timeline
from gitops_guard.values.versions import parse_release, release_fault
from gitops_guard.values.windows import DAY, Scheduled, parse_window
from gitops_guard.values.words import KIND, NAME, either, word_at, word_in
from tests.fuzz.terraform import terraform, terraform_edits, terraform_json, terraform_words
from tests.support.walk import is_open

DOCUMENT = {"spec": {"a.b": [1, {"name": "api", "env": [{"name": "X", "value": "1"}, {"name": "X"}]}], "n": None}}
DOCUMENT |= {"args": ["--v=1", "--n", "2", "-x"], "rules": [{"kind": "allow", "to": {"n": 1}}, {"kind": "deny"}]}
EVE_OF_SUMMER_TIME = datetime(2027, 3, 27, 12, tzinfo=UTC)


def _text(data):
    return data.decode(errors="replace")


def fields(data):
    text = _text(data)
    path = tuple(text.split("\n"))
    # Globs use NUL as their escape character, so no field names a key that holds one.
    assert "\0" in text or Field(path_text(path)).covers(path), "a printed path can be pasted into a policy"
    try:
        field = Field(text)
    except ValueError:
        return
    found = dict(field.find(DOCUMENT))
    assert all(field.depth_in(at, DOCUMENT) == len(at) and field.covers(at) for at in found)
    if not field.names_a_flag:
        assert all(value_at(DOCUMENT, at) == value for at, value in found.items())
        for at, _ in leaves(DOCUMENT):
            assert field.covers(at, DOCUMENT) == any(at[: len(above)] == above for above in found)
    assert not (found and field.word) or field.word.text in json.dumps(DOCUMENT)


def glob_matches(pattern, text, is_path):
    """Matches a glob one character at a time, as a reference for the real matcher."""

    @cache
    def rest(at, place):
        if at == len(pattern):
            return place == len(text)
        stars = len(pattern[at:]) - len(pattern[at:].lstrip("*"))
        may_step = place < len(text) and (text[place] != "/" or not is_path or stars > 1)
        if is_path and stars > 1 and pattern[at + stars :].startswith("/") and pattern[:at][-1:] in ("", "/"):
            folders = [place, *(end + 1 for end in range(place, len(text)) if text[end] == "/")]
            return any(rest(at + stars + 1, end) for end in folders)
        if stars:
            return rest(at + stars, place) or (may_step and rest(at, place + 1))
        return (may_step if pattern[at] == "?" else text[place : place + 1] == pattern[at]) and rest(at + 1, place + 1)

    return rest(0, 0)


def globs(data):
    pattern, _, text = _text(data[:120]).partition("\n")
    matches = bool(name_matcher.__wrapped__(pattern)(text))
    assert matches == glob_matches(pattern, text, is_path=False)
    assert not (matches and (word := word_in(pattern))) or word.text in text
    if not pattern.startswith(("/", "./")) and not pattern.endswith("/"):
        assert bool(path_matcher.__wrapped__(pattern)(text)) == glob_matches(pattern, text, is_path=True)


def amounts(data):
    text, _, other = _text(data).partition("\n")
    assert (parse_percent(text) or 0) >= 0
    for milli in (False, True):
        amount = parse_amount(text, milli)
        Bound(min=other, step=other, direction="up").fault(other, text, milli)
        assert (Bound(max=0).lone_fault(text, milli) is None) == (amount is not None and amount.number <= 0)
        if amount and abs(amount.number) < 2**53:
            notation = notation_of(text, milli)
            near = amount.number // notation.unit * notation.unit
            assert parse_amount(notation.text(near), milli).number == near, "an offered value reads back as meant"
    try:
        assert parse_seconds(text, bare=True) == parse_amount(text).number
    except ValueError as error:
        assert text in str(error)


def cron(data):
    for of_cronjob, seconds_first in ((True, False), (False, False), (False, True)):
        text = _text(data) if of_cronjob else split_zone(_text(data))[1]
        try:
            parsed = parse_cron.__wrapped__(text, of_cronjob, seconds_first)
        except ValueError as error:
            assert "not a usable cron schedule" in str(error)
            continue
        spelled_out = " ".join(",".join(map(str, values)) + "," for values in (parsed.seconds, *parsed[:5]))
        again = parse_cron.__wrapped__(spelled_out, False)
        assert again._replace(either_day=parsed.either_day) == parsed
        is_misread = seconds_first and len(text.split()) == 5  # then it is offered as it was most likely meant
        for _, moved in islice(shifted("cron", {"cron": text, "seconds": seconds_first}, 1), 0 if is_misread else 2):
            assert parse_cron.__wrapped__(moved, of_cronjob, seconds_first)[2:] == parsed[2:]


def windows(data):
    values = dict(line.partition("=")[::2] for line in _text(data).split("\n"))
    try:
        window = parse_window(values)
    except ValueError as error:
        assert "`" in str(error) or "window" in str(error), "the error is ours, not Python's"
        return
    for key in values.keys() & {"range", "offset"}:
        for _, moved in islice(shifted(key, values, -1), 2):
            parse_window(values | {key: moved})
    if isinstance(window.shape, Scheduled) and window.shape.duration > DAY // 4:
        return
    timeline = Timeline(EVE_OF_SUMMER_TIME, [window], DAY)
    bits = timeline.lay(window).open
    first = timeline.first(bits) or timeline.now
    for instant in (first, max(timeline.now, first - 1), *range(timeline.now, timeline.now + DAY, 9973)):
        assert timeline.has(bits, instant) == is_open(window, instant)


def configs(data):
    for syntax in (name for name, entry in SYNTAXES.items() if isinstance(entry, Settings)):
        for doc in read_file(f"app.{syntax}", data).docs or ():
            json.dumps(doc.body, allow_nan=False)
            text = decode(data)
            lines = config_lines(text, syntax)
            if syntax != "toml":
                said = {n for n, line in enumerate(text.split("\n"), 1) if line.strip()[:1] not in ("", *"#;!")}
                assert said <= set(lines.values()), "every line is accounted for"
                assert set(lines) >= {path for path, _ in leaves(doc.body) if path}


def yaml(data):
    reading = read_file("app.yaml", data)
    assert (reading.docs is None) != (reading.error is None)
    for doc in reading.docs or ():
        as_json = json.dumps({"wrapped": doc.body}, allow_nan=False, ensure_ascii=False)
        again = read_file("app.json", as_json.encode(errors="backslashreplace"))
        if not again.error:  # the wrapper may take it past the limit of levels
            assert fingerprint(again.docs[0].body["wrapped"]) == fingerprint(doc.body)
        if not may_hide_words(data):
            for word in filter(None, map(word_in, re.findall(r"[\w-]+", re.sub(r"\\(u....|.)", " ", as_json)))):
                assert word.text.encode() in data or word.text in ("wrapped", "apiVersion"), "a search would miss it"


def quick_yaml(data):
    """Checks that the quick parser gives the same values, ambiguities, counts and errors as libyaml."""

    def outcome(parse):
        try:
            return repr(parse(_text(data), None))
        except ReadError as error:
            return error.problem, error.line

    assert outcome(kubeyaml.parse_yaml) == outcome(libyaml.parse_with_libyaml)


def identities(data):
    """Checks that a search by name or kind finds every resource."""
    reading = read_file("app.yaml", data)
    search = TextSearch([data], SYNTAXES[MANIFEST], (NAME, KIND))
    for doc in reading.docs or reading.good_docs:
        if doc.identity and doc.name.isprintable() and not re.search("[*?]", doc.label):
            # Names that start alike are looked for together.
            names = either(word_at(NAME, name) for name in (f"{doc.name}-other", doc.name))
            clauses = names + either([word_at(KIND, doc.kind)])
            assert list(search.search(clauses)) == [0], "a search would miss it"


def bundles(data):
    """Checks that a document parsed alone equals the same document parsed with its whole file."""
    docs = read_file("app.yaml", data).docs or []
    if docs and (parts := Bundle("app.yaml", data).meeting(())) is not None:
        assert [(each.address, repr(each.body)) for each in parts] == [(each.address, repr(each.body)) for each in docs]


def substitution(data):
    text, _, value = _text(data).partition("\n")
    values = {"A": value, "B": "", "unknown": None}
    lenient = substituted(text, lambda name: values.get(name, "b.c/d"), is_lenient=True)
    assert "$" in text or lenient == text
    assert substituted(text.replace("$", "$$"), values.get) == text, "a doubled sign is a plain one"
    with suppress(Failed):
        assert substituted(text, lambda name: values.get(name, "b.c/d")) == lenient


class _NoHelm:
    """Replaces Helm, and returns the templates that Helm would be asked to evaluate."""

    def result(self, job):
        return [list(job.templates)]


def templates(data):
    text, row = _text(data), {"name": "a", "path": {"basename": "b"}, "values": {"n": 1.5e9}}
    assert re.fullmatch(r"([a-z0-9]([-a-z0-9.]*[a-z0-9])?)?", normalized(text))
    for spec in (
        {},
        *({"goTemplate": True, "goTemplateOptions": [f"missingkey={each}"]} for each in ("zero", "error", "")),
    ):
        engine = Templates(spec, _NoHelm())
        with suppress(Blind):
            [[rendered]] = engine.rendered([text], [row if spec else flattened(row)])
            assert "{{" in text or rendered == text
            assert rendered.startswith(text.partition("{{")[0]), "text outside the tags stays"
            engine.rendered_if_complete(text, row)


def versions(data):
    one, _, other = _text(data).partition("\n")
    if (order := dated_order(one, other)) is not None:
        assert dated_order(other, one) == -order
    if not (old := parse_release(one)) or not (new := parse_release(other)):
        return
    passing = [not release_fault(old, new, [level]) for level in ("patch", "compatible", "minor", "major")]
    assert passing == sorted(passing), "a wider level passes what a narrower one does"
    assert not passing[-1] or old.repository == new.repository
    assert old.digest != new.digest or not passing[-1] or release_fault(new, old, ["major"]), "only one way is up"
    assert not Bound(semver="digest").image_fault(old, new) or Bound(semver="digest").fault(one, other)


def hook_input(data):
    try:
        given = read_hook_input(data)
    except GuardError as error:
        assert error.cure
        return
    assert given.folders and all(type(each) is str and each.isprintable() for each in given.folders)
    text = data.decode(errors="replace")
    with suppress(json.JSONDecodeError):
        assert repr(json.loads(with_member(text, (), "added", [1]))) == repr(json.loads(text) | {"added": [1]})


_OF_POLICIES = (fields, globs, amounts, cron, windows, versions)
_OF_FILES = (configs, yaml, quick_yaml, identities, bundles, substitution, templates, hook_input)
_OF_TERRAFORM = (terraform, terraform_words, terraform_json, terraform_edits)
TARGETS = {target.__name__: target for target in (*_OF_POLICIES, *_OF_FILES, *_OF_TERRAFORM)}
