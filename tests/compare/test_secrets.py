"""A renderer's message, and a line of an input, never show a Secret's value."""

import base64

import pytest

pytestmark = pytest.mark.needs("kustomize", "helm")

PROD, VALUES = "overlays/prod/kustomization.yaml", "values/prod.yaml"
VALUE = 'qzxwvu"k<9>\\j&mplrst'
SECRET = f"apiVersion: v1\nkind: Secret\nmetadata: {{name: a}}\nstringData:\n  key: {VALUE}\n"
JSON_PATCH = f"- op: add\n  path: /stringData/key\n  value: {VALUE}\n"
TO_SECRET = "  - target: {kind: Secret}\n"


def assert_hidden(repo):
    result = repo.check("--environment", "prod", "--output", f"text={repo.path.parent / 'report'}")
    assert result.status == 1
    printed = result.out + result.err + (repo.path.parent / "report").read_text()
    traces = ["qzxwvu", "mplrst", "113 122 120", base64.b64encode(VALUE.encode()).decode()[:12]]
    assert [each for each in traces if each in printed] == [], result.out
    return result


def inline(text):
    return "    patch: |\n" + "".join(f"      {line}\n" for line in text.splitlines())


# Each entry has the text to add to the kustomization, and the content of the file `input`.
BROKEN = {
    "a literal with no key": (f"secretGenerator:\n  - name: b\n    literals:\n      - {VALUE}\n", ""),
    "a repeated literal": (f"secretGenerator:\n  - name: b\n    literals:\n      - k={VALUE}\n      - k=b\n", ""),
    "literals that are no list": (f"secretGenerator:\n  - name: b\n    literals: k={VALUE}\n", ""),
    "an env file that is no UTF-8": ("secretGenerator: [{name: b, envs: [input]}]\n", f"k={VALUE}".encode() + b"\xff"),
    "a Secret with no name": ("  - path: input\n", SECRET.replace("{name: a}", "{}")),
    "a Secret with no kind": ("  - path: input\n", SECRET.replace("kind: Secret\n", "")),
    "a Secret that does not parse": ("  - path: input\n", SECRET + "oops: [\n"),
    "a Secret with a repeated key": ("  - path: input\n", SECRET + "  key: b\n"),
    "a Secret as a resource with no name": ("bases: [input]\n", SECRET.replace("{name: a}", "{}")),
    "an inline Secret that does not parse": (TO_SECRET + inline(SECRET + "oops: ["), ""),
    "an inline JSON patch that does not parse": (TO_SECRET + inline(JSON_PATCH + "oops: ["), ""),
    "an inline JSON patch with no target": ("  -\n" + inline(JSON_PATCH), ""),
    "a JSON patch that does not parse": (TO_SECRET + "    path: input\n", JSON_PATCH + "oops: [\n"),
    "a JSON patch with no target": ("  - path: input\n", JSON_PATCH),
}


@pytest.mark.parametrize("case", BROKEN)
def test_a_message_of_kustomize_shows_no_secret(overlays, case):
    text, content = BROKEN[case]
    if content:
        overlays.write("overlays/prod/input", content).land()
    assert assert_hidden(overlays.append(PROD, text)).kinds == ["unreadable"]


def test_the_message_for_a_base_that_does_not_render_shows_no_secret(overlays):
    whole = overlays.read(PROD)
    overlays.append(PROD, BROKEN["a repeated literal"][0]).land()
    assert "on the base" in assert_hidden(overlays.write(PROD, whole)).out


@pytest.mark.parametrize(
    ("text", "content"),
    [
        ("secretGenerator: [{name: b, envs: [input]}]\n", f"k={VALUE}\n"),
        ("secretGenerator: [{name: b, files: [input]}]\n", f"k: {VALUE}\n"),
        (
            "secretGenerator: [{name: b, literals: [k=v]}]\n".replace(
                "secretG", TO_SECRET + "    path: input\nsecretG"
            ),
            JSON_PATCH.replace("stringData", "data"),
        ),
    ],
)
@pytest.mark.parametrize("is_rendered", [True, False])
def test_an_edit_to_a_file_that_feeds_a_secret_is_masked(overlays, text, content, is_rendered):
    if not is_rendered:
        overlays.policy(environments={"prod": {"files": "overlays/**"}}, permit=None)
    overlays.append(PROD, text).write("overlays/prod/input", content).land()
    assert assert_hidden(overlays.replace("overlays/prod/input", "mplrst", "mplrst2")).changes


@pytest.fixture
def with_token(chart):
    template = SECRET.replace(VALUE, "{{ .Values.token | quote }}")
    template += '{{ if gt (len .Values.token) 12 }}{{ fail (printf "too long: %q" .Values.token) }}{{ end }}\n'
    return chart.write("charts/search/templates/secret.yaml", template).append(VALUES, "token: old-token\n").land()


def test_a_message_of_helm_shows_no_secret(with_token):
    assert "too long" in assert_hidden(with_token.replace(VALUES, "old-token", VALUE)).out


def test_a_secret_in_the_line_of_a_values_file_is_masked(with_token):
    assert assert_hidden(with_token.replace(VALUES, "old-token", "qzxwvu")).kinds == ["unlisted"]


def test_a_value_that_is_only_part_of_a_secret_is_masked(chart):
    chart.write("charts/search/templates/secret.yaml", SECRET.replace(VALUE, "Bearer {{ .Values.token }}"))
    chart.policy(forbid=[{"id": "token", "file": VALUES, "field": "token", "why": "Rotated by a job."}])
    chart.append(VALUES, "token: old-token\n").land()
    assert "forbidden" in assert_hidden(chart.replace(VALUES, "old-token", "qzxwvu-mplrst")).kinds
