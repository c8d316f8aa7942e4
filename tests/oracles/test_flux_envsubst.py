"""Compares the substitution of variables with `flux envsubst`."""

import shutil
import subprocess

import pytest

from gitops_guard.render.flux.envsubst import substituted
from gitops_guard.render.processes import Failed
from tests.oracles.cases import REFUSED, assert_every_option_used, seeded

pytestmark = pytest.mark.needs("flux")
VARIABLES = {"A": "abcabc", "B": "Eu-West.1", "DIR": "a/b/c.tar.gz", "N": "2", "EMPTY": "", "U": "éaßǆ", "S": "${A} *"}
WORDS = ["a", "abc", "bc", "c", "Eu", ".1", "x y", "-", "é", "$A", "$$", ":", "/", "\\/", "\\\\", "\\", "{", "=", "1"]
GLOBS = ["*", "a*", "*c", "*.", ".*", "*/", "/*", "?", "??", "[a-c]", "[^a]", "[!a]", "]c-a[", "[", "a", "abc", "\\a"]
NUMBERS = ["0", "1", "2", "5", "40", " -1", "-2", "+1", "x", "${N}"]
FORMS = [
    *("", ",", ",,", "^", "^^", "length", "=W", ":=W", ":-W", ":?W", ":+W", ":N", ":N:N"),
    *("#G", "##G", "%G", "%%G", "/W/W", "//W/W", "/#W/W", "/%W/W", "/W/", "//W/", "/#W/"),
]


def expression(case, depth=0):
    def part(sign):
        if sign == "W" and depth < 2 and case.has("nested", 0.2):
            return case.choice(["", "x"]) + expression(case, depth + 1)
        return case.choice({"W": WORDS, "G": GLOBS, "N": NUMBERS}.get(sign, [sign]))

    name, form = case.one("variable", [*VARIABLES, "UNSET"]), case.one("form", FORMS)
    # In a value that is not ASCII, Flux may trim half a character, which would break any manifest.
    name = "B" if name == "U" and "G" in form else name
    return f"${{#{name}}}" if form == "length" else f"${{{name}{''.join(map(part, form))}}}"


def line(case):
    text = "".join(case.choice(["", "", "$", "$$", "$A ", "\\", "\\\\", "}", "a: "]) + expression(case) for _ in "12")
    if case.has("broken by a slip", 0.05):
        at = case.randrange(len(text))
        text = text[:at] + case.choice(["", "-", "+", "?", " ", "}", "${", ".", "#"]) + text[at + 1 :]
    return text


def by_guard(text):
    try:
        return substituted(text, lambda name: VARIABLES.get(name, ""))
    except Failed:
        return REFUSED


def by_flux(lines):
    """Returns Flux's result for each line. Flux stops at a line that it refuses, so it is then started again."""
    results = []
    while len(results) < len(lines):
        text = "".join(each + "\n" for each in lines[len(results) :])
        done = subprocess.run(
            [shutil.which("flux"), "envsubst"], input=text.encode(), env=VARIABLES, capture_output=True
        )
        results += done.stdout.decode(errors="replace").splitlines() + [REFUSED] * bool(done.returncode)
    return results


@pytest.mark.generated
def test_generated_lines_are_substituted_as_in_flux():
    cases = seeded(2000)
    lines = {case: line(case) for case in cases}
    # Each refusal costs another start of the program, so only a few refused lines are kept.
    refused = [case for case in cases if by_guard(lines[case]) == REFUSED]
    kept = [case for case in cases if case not in refused[len(cases) // 160 :]]
    texts = [lines[case] for case in kept]
    results = by_flux(texts)
    faults = [(text, own, real) for text, real in zip(texts, results, strict=True) if (own := by_guard(text)) != real]
    assert not faults, f"{len(faults)} differ:\n" + "\n".join(map(repr, faults[:30]))
    print(f"{len(kept)} lines agree: {results.count(REFUSED)} refused")
    assert REFUSED in results
    assert_every_option_used(cases, {case for case, real in zip(kept, results, strict=True) if real != REFUSED})


def test_forms_that_bash_has_and_flux_lacks_are_refused():
    lines = ["${A-d}", "${A+d}", "${A?d}", "${A[0]}", "${!A}", "${A/b}"]
    assert list(map(by_guard, lines)) == by_flux(lines) == [REFUSED] * len(lines)
