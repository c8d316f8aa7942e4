"""The cache holds no build with an unencrypted Secret or a login."""

import json
from base64 import b64encode

import pytest

from gitops_guard.render.clear_secrets import has_clear_secret, has_login
from tests.support.documents import config_map_text
from tests.support.repos import EXAMPLES

needs_renderers = pytest.mark.needs("kustomize", "helm")

WORD = "open-sesame"
ENCODED = b64encode(WORD.encode()).decode()
ENCRYPTED = "ENC[AES256_GCM,data:Zm9v,iv:YmFy,tag:YmF6,type:str]"
SOPS = f"sops: {{version: 3.9.0, mac: '{ENCRYPTED}', age: [{{recipient: age1abc}}]}}\n"
HEAD = "apiVersion: v1\nmetadata: {name: login}\n"
SECRET = f"{HEAD}kind: Secret\ndata: {{key: {ENCODED}}}\n"
AS_JSON = json.dumps({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "login"}, "data": {"key": ENCODED}})
IN_CLEAR = {
    "data": SECRET,
    "stringData": f"{HEAD}kind: Secret\nstringData: {{key: {WORD}}}\n",
    "JSON": AS_JSON,
    "a comment after the kind": SECRET.replace("Secret", "'Secret'  # of the database"),
    "an escape": SECRET.replace("Secret", r'"\x53ecret"'),
    "binary": SECRET.replace("Secret", "!!binary U2VjcmV0"),
    "a block": SECRET.replace("Secret", ">-\n  Secret"),
    "an alias": SECRET.replace("{name: login}", "{name: login, labels: {a: &k Secret}}").replace(": Secret", ": *k"),
    "lower case": SECRET.replace("Secret", "secret"),
    "a variable for the kind": SECRET.replace("Secret", "${KIND}"),
    "CRLF": SECRET.replace("\n", "\r\n"),
    "a List": f"apiVersion: v1\nkind: List\nitems: [{AS_JSON}]\n",
    "a SecretList": f"apiVersion: v1\nkind: SecretList\nitems: [{{metadata: {{name: a}}, data: {{a: {ENCODED}}}}}]\n",
    "in another resource": f"{HEAD}kind: HelmRelease\nspec: {{values: {{extraObjects: [{AS_JSON}]}}}}\n",
    "in a text": config_map_text(json.dumps(SECRET)),
    "as JSON in a text": config_map_text(json.dumps(AS_JSON)),
    "in a patch": f"patches: [{{target: {{kind: Secret}}, patch: '[{{op: add, path: /a, value: {WORD}}}]'}}]\n",
    "a generator": f"secretGenerator: [{{name: login, literals: [key={WORD}]}}]\n",
    "a generator's plugin": f"apiVersion: builtin\nkind: SecretGenerator\nliterals: [key={WORD}]\n",
    "beside an encrypted value": f"{HEAD}kind: Secret\ndata: {{a: '{ENCRYPTED}', b: {ENCODED}}}\n{SOPS}",
    "after an encrypted value": f"{HEAD}kind: Secret\nstringData: {{a: '{ENCRYPTED} {WORD}'}}\n{SOPS}",
    "a variable's default": f"{HEAD}kind: Secret\nstringData: {{a: '${{KEY:={WORD}}}'}}\n",
    "a lost indent": f"{HEAD}kind: Secret\ndata:\nkey: {ENCODED}\n",
    "no YAML": SECRET + "}{",
    "a later document": config_map_text("a") + "---\n" + SECRET,
}
NOT_IN_CLEAR = {
    "encrypted": f"{HEAD}kind: Secret\ntype: Opaque\nstringData: {{key: '{ENCRYPTED}'}}\n{SOPS}",
    "empty": f"{HEAD}kind: Secret\ntype: kubernetes.io/service-account-token\n",
    "a variable": f"{HEAD}kind: Secret\nstringData: {{key: '${{KEY}}'}}\n",
    "a reference": f"{HEAD}kind: HelmRelease\nspec:\n  valuesFrom:\n    - kind: Secret\n      name: login\n",
    "a reference in a patch": config_map_text(json.dumps("metadata: {}\nvaluesFrom:\n- kind: Secret\n  name: a\n")),
    "an ExternalSecret": f"{HEAD}kind: ExternalSecret\nspec: {{data: [{{secretKey: key}}]}}\n",
}


@pytest.mark.parametrize("form", IN_CLEAR)
def test_a_secret_is_found_in_any_spelling(form):
    assert has_clear_secret(IN_CLEAR[form].encode())


@pytest.mark.parametrize("form", NOT_IN_CLEAR)
def test_encrypted_empty_and_referenced_secrets_are_not_found_as_clear(form):
    assert not has_clear_secret(NOT_IN_CLEAR[form].encode())


@pytest.mark.parametrize(
    ("text", "is_login"),
    [
        (f"url: postgres://app:{WORD}@db/app", True),
        (f"url: https://{WORD}@git.example.com/ops", True),
        (f"url: https://charts.example.com/?a=1&private_token={WORD}", True),
        (f"adminPassword: {WORD}", True),
        (f'- name: DB_PASSWORD\n  value: "{WORD}"', True),
        ("url: ssh://git@git.example.com:22/ops", False),
        ("url: postgres://app:$(PASSWORD)@db/app?sslmode=require", False),
        ("password: '{{ .password }}'\nadminPassword: ${PASSWORD}\nusePassword: true\nrootPassword: ''", False),
        (f"password: {ENCRYPTED}", False),
        ("password: app-{{PASSWORD}}", False),
        (f"url: postgres://app:{WORD}@${{HOST}}/app", True),
        ("- name: DB_PASSWORD\n  valueFrom: {secretKeyRef: {key: password, name: db}}", False),
    ],
)
def test_a_login_counts_only_if_its_value_is_written_out(text, is_login):
    assert has_login(text.encode()) == is_login


@needs_renderers
class TestABuild:
    def assert_stays_out(self, site):
        assert site.built_again()
        assert (WORD in site.stored(), ENCODED in site.stored()) == (False, False)

    def test_a_build_with_a_written_secret_is_not_cached(self, site):
        self.assert_stays_out(site.kustomize(SECRET))

    def test_a_build_with_a_generated_secret_is_not_cached(self, site):
        site.repo.write("app/login.env", f"key={WORD}\n")
        generator = {"name": "login", "envs": ["login.env"]}
        self.assert_stays_out(site.kustomize(config_map_text("a"), secretGenerator=[generator]))

    def test_a_chart_that_prints_a_secret_is_not_cached(self, site):
        template = SECRET.replace("Secret", '{{ print "Sec" "ret" }}').replace(ENCODED, "{{ b64enc .Values.key }} ")
        self.assert_stays_out(site.helm(template.replace("{key: {{", "{ key: {{"), f"key: {WORD}"))

    @pytest.mark.parametrize("origin", ["written", "generated"])
    def test_a_build_that_copies_from_a_secret_without_printing_it_is_not_cached(self, site, origin):
        local = {"annotations": {"config.kubernetes.io/local-config": "true"}}
        source = {"kind": "Secret", "name": "login", "fieldPath": "data.key"}
        more = {
            "replacements": [{"source": source, "targets": [{"select": {"name": "a"}, "fieldPaths": ["data.key"]}]}]
        }
        manifest = config_map_text("a", "a")
        if origin == "written":
            manifest += "---\n" + SECRET.replace("{name: login}", json.dumps({"name": "login", **local}))
        else:
            more["secretGenerator"] = [{"name": "login", "literals": [f"key={WORD}"], "options": local}]
        assert site.kustomize(manifest, **more).value() == ENCODED
        self.assert_stays_out(site)

    def test_a_build_with_an_encrypted_secret_is_cached(self, site):
        assert site.kustomize(NOT_IN_CLEAR["encrypted"]).built_again() == []


@needs_renderers
class TestAValueThatFluxTakesFromASecret:
    RELEASE = "apps/booking/release.yaml"

    @pytest.fixture
    def flux(self, site):
        """The Flux example, whose chart now prints a value in hexadecimal, where no search would find it."""
        site.repo.lay(EXAMPLES / "flux")
        return site.repo.write("charts/service/templates/key.yaml", config_map_text('{{ printf "a%x" .Values.key }}'))

    def secret(self, key, value):
        metadata = {"name": "login", "namespace": "flux-system"}
        return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {key: value}}

    def assert_stays_out(self, site):
        assert WORD.encode().hex() in site.render().out
        assert "Release" in [type(build).__name__ for build in site.built_again()]
        assert (WORD in site.stored(), WORD.encode().hex() in site.stored()) == (False, False)

    def test_a_release_with_a_secret_in_values_from_is_not_cached(self, site, flux):
        flux.write("apps/booking/login.yaml", self.secret("values.yaml", f"key: {WORD}"))
        flux.append(self.RELEASE, "  valuesFrom: [{kind: Secret, name: login}]\n").land()
        self.assert_stays_out(site)

    def test_a_release_whose_parent_substitutes_a_secret_is_not_cached(self, site, flux):
        flux.write("clusters/prod/login.yaml", self.secret("KEY", WORD)).append(self.RELEASE, "    key: ${KEY}\n")
        flux.append("clusters/prod/booking.yaml", "      - {kind: Secret, name: login}\n").land()
        self.assert_stays_out(site)

    def test_a_release_that_gets_a_secret_through_a_config_map_of_another_build_is_not_cached(self, site, flux):
        other = flux.read("clusters/prod/booking.yaml").replace("booking", "other").partition("  components:")[0]
        flux.write("clusters/prod/other.yaml", other + "  postBuild: {substituteFrom: [{kind: Secret, name: login}]}\n")
        flux.write("clusters/prod/login.yaml", self.secret("KEY", WORD))
        flux.write("apps/other/values.yaml", config_map_text("'key: ${KEY}'", "other"))
        flux.append(self.RELEASE, "  valuesFrom: [{kind: ConfigMap, name: other, valuesKey: key}]\n").land()
        self.assert_stays_out(site)
        assert "apps/booking" not in [getattr(build, "folder", None) for build in site.built_again()]
