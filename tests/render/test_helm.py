import pytest

from tests.support.documents import config_map_text
from tests.support.repos import PERMIT_ALL

pytestmark = pytest.mark.needs("helm")

VALUES, DEFAULTS, TEMPLATES = "values/prod.yaml", "charts/search/values.yaml", "charts/search/templates/"


@pytest.fixture
def prod(chart):
    """The chart example with only the prod environment, which halves the number of renders."""
    return chart.policy(environments={"prod": {"helm": BUILD}}).land()


BUILD = {"chart": "charts/search", "values": [VALUES], "release": "search", "namespace": "search"}


def test_a_value_is_judged_by_what_it_renders_in_the_namespace_of_the_release(chart):
    [change] = chart.replace(VALUES, "replicas: 3", "replicas: 4").check().changes
    assert (change.resource, change.namespace, change.rule) == ("Deployment/search", "search", "scale")
    assert (change.environment, change.file, change.line) == ("prod", VALUES, 1)


def test_a_default_value_that_makes_containers_privileged_is_refused_in_each_environment(chart):
    errors = chart.replace(DEFAULTS, "debug: false", "debug: true").check().errors
    assert [(each.rule, each.environment, each.line) for each in errors] == [
        ("no-privilege", "staging", 7),
        ("no-privilege", "prod", 7),
    ]


def test_a_checksum_is_no_change(prod):
    [change] = prod.replace(VALUES, "20000", "30000").check().changes
    assert (change.field, change.rule) == ('data["search.yaml"].cache.entries', "cache-size")


def test_a_value_that_no_template_reads_is_judged_as_written(prod):
    [finding] = prod.append(VALUES, "replica: 4\n").check().errors
    assert (finding.kind, finding.resource, finding.field) == ("unlisted", None, "replica")


def test_a_template_needs_a_file_permit_as_well_as_one_for_its_effect(prod):
    prod.replace(TEMPLATES + "deployment.yaml", "{{ .Values.replicas }}", "2")
    assert [(each.resource, each.kind) for each in prod.check().errors] == [(None, "unlisted")]
    prod.git("checkout", ".")
    prod.policy(permit=[{"id": "code", "file": "charts/**", "operation": "any"}]).land()
    prod.replace(TEMPLATES + "deployment.yaml", "{{ .Values.replicas }}", "2")
    assert [(each.resource, each.kind) for each in prod.check().errors] == [("Deployment/search", "unlisted")]


def test_a_value_spelt_out_in_a_template_is_found_at_its_line(prod):
    prod.replace(TEMPLATES + "deployment.yaml", "{{ .Values.replicas }}", "7")
    [finding] = [each for each in prod.check().errors if each.rule == "scale"]
    assert (finding.file, finding.line) == (TEMPLATES + "deployment.yaml", 6)
    assert "replicas: 7" in prod.check(format="text").out


def test_a_template_behind_a_link_needs_a_file_permit_too(prod):
    prod.move(TEMPLATES + "deployment.yaml", "shared/deployment.tpl")
    prod.link(TEMPLATES + "deployment.yaml", "../../../shared/deployment.tpl").land()
    [finding] = prod.replace("shared/deployment.tpl", "{{ .Values.replicas }}", "2").check().errors
    assert (finding.kind, finding.resource, finding.file) == ("unlisted", None, "shared/deployment.tpl")


def test_random_values_and_names_are_no_change(prod):
    prod.write(TEMPLATES + "key.yaml", config_map_text("{{ randAlpha 20 }}"))
    prod.write(TEMPLATES + "clock.yaml", config_map_text("{{ now | quote }}", "clock"))
    prod.write(TEMPLATES + "hook.yaml", config_map_text("a", "hook-{{ randAlpha 8 | lower }}"))
    prod.write(TEMPLATES + "cert.yaml", config_map_text('{{ genPrivateKey "ecdsa" | quote }}', "cert")).land()
    assert [each.field for each in prod.replace(VALUES, "replicas: 3", "replicas: 4").check().changes] == [
        "spec.replicas"
    ]


def test_a_value_that_turns_random_is_a_change(prod):
    prod.write(TEMPLATES + "key.yaml", config_map_text("{{ .Values.key | default (randAlpha 20) }}"))
    [finding] = prod.append(VALUES, "key: fixed\n").land().replace(VALUES, "key: fixed\n", "").check().errors
    assert (finding.resource, finding.field) == ("ConfigMap/settings", "data.key")


def test_a_random_word_does_not_hide_an_edit_beside_it(prod):
    prod.write(TEMPLATES + "key.yaml", config_map_text("host={{ .Values.host }} nonce={{ randAlpha 20 }}"))
    prod.append(VALUES, "host: db\n").land().replace(VALUES, "host: db", "host: elsewhere")
    [finding] = prod.replace(VALUES, "replicas: 3", "replicas: 4").check().errors
    assert (finding.resource, finding.line) == ("ConfigMap/settings", 4)


def test_crds_and_capabilities_are_rendered(prod):
    data = '{{ .Capabilities.KubeVersion.Minor }}-{{ .Capabilities.APIVersions.Has "example.com/v1" }}'
    build = BUILD | {"kube_version": "1.29.0", "api_versions": ["example.com/v1"]}
    prod.write(TEMPLATES + "more.yaml", config_map_text("a")).write(
        "charts/search/crds/a.yaml", config_map_text("a", "crd")
    )
    prod.policy(environments={"prod": {"helm": build}}, permit=PERMIT_ALL).land()
    prod.write(TEMPLATES + "more.yaml", config_map_text(data)).write(
        "charts/search/crds/a.yaml", config_map_text("b", "crd")
    )
    assert {each.new for each in prod.check().changes if each.environment} == {"29-true", "b"}


def test_a_local_dependency_is_an_input(prod):
    prod.write("charts/cache/Chart.yaml", {"apiVersion": "v2", "name": "cache", "version": "1.0.0"})
    prod.write("charts/cache/values.yaml", "size: a\n").write(
        "charts/cache/templates/a.yaml", config_map_text("{{ .Values.size }}")
    )
    prod.append(
        "charts/search/Chart.yaml", "dependencies: [{name: cache, version: 1.0.0, repository: file://../cache}]\n"
    )
    [change] = prod.land().write("charts/cache/values.yaml", "size: b\n").check().changes
    assert (change.resource, change.new, change.file) == ("ConfigMap/settings", "b", "charts/cache/values.yaml")


def test_a_repeated_key_that_a_value_injects_is_unreadable(prod):
    [finding] = prod.replace(VALUES, "replicas: 3", 'replicas: "3\\n  replicas: 4"').check().errors
    assert finding.kind == "unreadable"
    assert "`replicas` is repeated" in finding.message


@pytest.mark.needs("kustomize")
def test_a_chart_inside_a_kustomization_is_judged_by_its_effect(chart):
    release = {"name": "search", "releaseName": "search", "valuesFile": VALUES}
    chart.write("kustomization.yaml", {"helmCharts": [release]}).policy(environments={"prod": {"kustomize": "."}})
    [change] = chart.land().replace(VALUES, "replicas: 3", "replicas: 4").check().changes
    assert (change.rule, change.file, change.line) == ("scale", VALUES, 1)
