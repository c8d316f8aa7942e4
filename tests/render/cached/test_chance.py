"""A chart that uses random values or the clock is rendered in each run. Any other chart is cached."""

from datetime import UTC, datetime

import pytest

from gitops_guard.render import renderer
from gitops_guard.render.archives import packed
from tests.support.documents import config_map_text
from tests.support.repos import EXAMPLES

pytestmark = pytest.mark.needs("kustomize", "helm")

VALUES = "{one: {a: 1}, two: {a: 1, b: 2}, name: randAlpha, size: 1}"
SIZE = "---\n" + config_map_text("s{{ .Values.size }}", "size")


@pytest.mark.parametrize(
    "action",
    [
        "randAlphaNum 8",
        "8 | randAlpha",
        "min 0 (randInt 0 1000)",
        "uuidv4",
        '(genCA "a" 1).Cert | sha1sum',
        "now.Year",
        'date "2006" .Values.missing',
        "keys .Values.two | first",
        ".Values.two | keys | first",
        "keys .Values.one .Values.two | first",
        ".Values.two | keys .Values.one | first",
        "sortAlpha (keys .Values.two | first)",
        "values .Values.two | first",
        'tpl "{{ now.Year }}" .',
        'tpl (printf "{{ %s 8 }}" .Values.name) .',
        '"}}" | cat (randAlpha 8)',
    ],
)
def test_a_chart_that_calls_a_random_or_clock_function_is_rendered_once_in_each_run(site, action):
    site.helm(config_map_text(f"{{{{ {action} | quote }}}}"), VALUES)
    assert (len(site.built_again()), "ConfigMap" in site.stored()) == (1, False)


@pytest.mark.parametrize(
    "template",
    [
        "{{ if .Values.missing }}{{ randAlpha 8 }}{{ now.Year }}{{ 8 | randAlpha }}{{ else }}a{{ end }}",
        '{{ define "unused" }}{{ uuidv4 }}{{ end }}a',
        '{{/* now */}}{{ "now" }} date {{ .Values.now }}',
        "{{ keys .Values.two | sortAlpha | first }} {{ .Values.two | keys | len }}",
        '{{ has "a" (keys .Values.two) }} {{ first (sortAlpha (keys .Values.two)) }}',
        "{{ range keys .Values.one }}{{ . }}{{ end }} {{ (.Values.one | keys | first) }}",
        '{{ tpl "{{ .Values.name }}" . }}',
        """a{{ print '"' }} date {{ "b" }}""",
    ],
)
def test_a_chart_that_never_runs_a_random_or_clock_function_is_cached(site, template):
    site.helm(config_map_text(template), VALUES)
    assert (site.built_again(), site.render()) == ([], site.render("--no-cache"))


@pytest.mark.parametrize("text", ["'{{ now.Year }}'", r'"{{ printf \"%s\"\nnow }}"'])
def test_a_chart_whose_values_read_the_clock_through_tpl_is_not_cached(site, text):
    assert site.helm(config_map_text("{{ tpl .Values.text . | quote }}"), f"text: {text}").built_again()


def test_a_function_that_helm_lacks_is_a_fault_even_where_it_is_not_called(site):
    cold = site.helm(config_map_text("a{{ if false }}{{ randWord }}{{ end }}")).render("--no-cache")
    assert ("randWord" in cold.out + cold.err, site.render()) == (True, cold)


def test_a_release_whose_inline_values_read_the_clock_through_tpl_is_not_cached(site):
    site.repo.lay(EXAMPLES / "flux").append("apps/booking/release.yaml", "    text: '{{ now.Year }}'\n")
    site.repo.write("charts/service/templates/key.yaml", config_map_text("{{ tpl .Values.text . | quote }}")).land()
    assert [type(build).__name__ for build in site.built_again()] == ["Release"]


def test_a_file_that_only_looks_like_a_template_is_printed_as_it_is(site):
    site.repo.write("chart/files/templates/page", "{{ uuidv4 }}")
    assert site.helm(config_map_text('{{ .Files.Get "files/templates/page" | quote }}')).value() == "{{ uuidv4 }}"


@pytest.mark.parametrize(("target", "is_stored"), [("../templates/_unused.tpl", False), ("../Chart.yaml", True)])
def test_a_template_that_a_link_exposes_as_a_file_is_printed_unchanged(site, target, is_stored):
    site.repo.write("chart/templates/_unused.tpl", '{{ define "a" }}{{ uuidv4 }}{{ end }}').link(
        "chart/files/a", target
    )
    site.helm(config_map_text('{{ .Files.Get "files/a" | quote }}'))
    assert (site.built_again() == [], site.value()) == (is_stored, site.value("--no-cache"))


@pytest.mark.parametrize(("condition", "is_stored"), [("true", False), ("false", True)])
def test_a_packed_subchart_is_cached_only_if_it_runs_no_random_function(site, condition, is_stored):
    template = config_map_text(f"a{{{{ if {condition} }}}}{{{{ randAlpha 8 }}}}{{{{ end }}}}", "inner")
    files = {"in/Chart.yaml": b"{apiVersion: v2, name: in, version: 1.0.0}", "in/templates/a.yaml": template.encode()}
    site.repo.write("chart/charts/in-1.0.0.tgz", packed(files))
    assert (site.helm(config_map_text("a")).built_again() == []) == is_stored


def test_a_random_chart_below_a_kustomization_is_not_cached(site):
    site.helm(config_map_text("a{{ randAlpha 20 }}"))
    site.kustomize("", helmGlobals={"chartHome": ".."}, helmCharts=[{"name": "chart", "valuesFile": "../prod.yaml"}])
    assert site.value() != site.value()


def test_a_random_call_that_only_an_upgrade_makes_does_not_turn_the_upgrade_into_an_install(site):
    template = config_map_text("a{{ if .Release.IsUpgrade }}{{ .Values.connections }}{{ $_ := randAlpha 8 }}{{ end }}")
    repo = site.repo.lay(EXAMPLES / "flux").write("charts/service/templates/key.yaml", template).land()
    repo.replace("apps/booking/release.yaml", "connections: 12", "connections: 13")
    cold = repo.check("--no-cache")
    assert "a13" in cold.out
    assert [repo.check(), repo.check()] == [cold, cold]


def test_yesterdays_date_is_not_in_todays_report(site, monkeypatch):
    def on(day):
        clock = type("Clock", (), {"now": lambda zone: datetime(2027, 3, day, 12, tzinfo=UTC)})
        monkeypatch.setattr(renderer, "datetime", clock)

    site.helm(config_map_text('{{ now | date "Jan 2" }}') + SIZE, VALUES)
    on(1)
    assert site.value() == "Mar 1"
    on(2)
    assert site.value() == "Mar 2"
    report = site.repo.replace("prod.yaml", "size: 1", "size: 2").check()
    assert [change.resource for change in report.changes if change.environment] == ["ConfigMap/size"]


def test_an_encoded_random_call_is_detected_by_the_second_render(site):
    site.helm(config_map_text("a{{ tpl (b64dec .Values.text) . }}") + SIZE, "{text: e3sgcmFuZEFscGhhIDIwIH19, size: 1}")
    site.render()
    cold = site.repo.replace("prod.yaml", "size: 1", "size: 2").check("--no-cache")
    assert [change.resource for change in cold.changes if change.environment] == ["ConfigMap/size"]
    assert [site.repo.check(), site.repo.check()] == [cold, cold]
    assert site.value() != site.value()
