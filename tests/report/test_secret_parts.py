"""A value that is a part of a Secret's text is hidden. Names, our own words and ordinary values are not."""

from base64 import b64encode

import pytest

from gitops_guard.model.documents import Doc, identity_of
from gitops_guard.model.secrets import Secrets
from gitops_guard.report.formats import FORMATS
from gitops_guard.report.masking import Mask
from tests.controllers.objects import THIS, deployment, kustomization, rendered, resource
from tests.support.repos import NOW

TOKEN, RELEASE = "tok-Zq81hhAA77x", "apps/release.yaml"
TEMPLATE = """
{{- with .Values.auth }}
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {dsn: "user={{ .user }} key={{ .key }} port={{ .port }}"}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {pool: "{{ .Values.pool }}"}
"""


def secret(**data):
    return resource("v1", "Secret", "login", stringData=data)


def mask_of(text):
    return Mask(Secrets(holders=[Doc(secret(dsn=text), identity=identity_of(secret()))]))


@pytest.mark.parametrize(
    ("text", "key", "value", "is_hidden"),
    [
        (f"user=app key={TOKEN}", "other", TOKEN, True),
        (f"Bearer{TOKEN}", "other", TOKEN, True),
        ("app:hunter2@db", "other", "hunter2", True),
        ("key=swordfish;", "apiKey", "swordfish", True),
        ("pin=4711", "pin", 4711, True),
        ("say correct-horse-battery", "other", "correct-horse-battery", True),
        ("db://app:p%40ss+w%2Frd@db", "other", "p@ss w/rd", True),
        (f'{{"auth": "{b64encode(f"app:{TOKEN}".encode()).decode()}"}}', "other", TOKEN, True),
        ("cert: |\n  first line\n  second line", "other", "first line\nsecond line\n", True),
        ("user=app", "user", "app", False),
        ("tls=true", "auth", "true", False),
        ("port=5432", "port", 5432, False),
        ("stage=production", "stage", "production", False),
        ("image=api:1.14.22", "tag", "1.14.22", False),
        ("cache=512Mi", "memory", "512Mi", False),
        ("DATABASE_URL=x", "key", "DATABASE_URL", False),
        ("host=db.example.com", "domain", "example.com", False),
        ("password=x", "key", "password", False),
        (f"key={TOKEN}", "key", "tok-Pw52kkBB99y", False),
    ],
)
def test_a_part_of_a_secret_is_hidden_unless_it_is_an_ordinary_value(text, key, value, is_hidden):
    assert mask_of(text).hides(Doc({key: value}), (key,), value) == is_hidden


def test_a_part_of_a_secret_is_hidden_inside_a_longer_text():
    mask = mask_of(f"user=app key={TOKEN} host=db.example.com")
    assert mask.value(f"--user=app --key={TOKEN}") == "--user=app --key=(hidden)"
    assert mask.foreign(f"a: {{host: db.example.com}} # was {TOKEN}") == "a: {host: (hidden)} # was (hidden)"


@pytest.fixture
def release(repo):
    """Returns a function that writes a HelmRelease, whose chart puts `auth` into a Secret."""
    repo.policy(
        environments={"prod": {"flux": "cluster"}},
        permit=[
            {"id": "values", "resource": "HelmRelease/*", "operation": "change", "bound": {"max": 9}},
            {"id": "scale", "resource": "Deployment/*", "operation": "scale", "bound": {"max": 9}},
        ],
    )
    repo.write("cluster/apps.yaml", kustomization("apps", "./apps", targetNamespace="shop"))
    repo.write("chart/Chart.yaml", {"apiVersion": "v2", "name": "shop", "version": "1.0.0"})
    repo.write("chart/templates/all.yaml", TEMPLATE)

    def write(pool=1, key=TOKEN, replicas=1):
        auth = f", auth: {{user: app, key: {key}, port: 5432}}" if key else ""
        chart = {"spec": {"chart": "./chart", "reconcileStrategy": "Revision", "sourceRef": THIS}}
        repo.write(RELEASE, resource("helm.toolkit.fluxcd.io/v2", "HelmRelease", "shop", spec={"chart": chart}))
        repo.append(RELEASE, f"  values: {{pool: {pool}{auth}}}\n")
        worker = (
            f"{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: worker}},\n spec: {{replicas: {replicas}}}}}"
        )
        return repo.append(RELEASE, f"---\n{worker}\n")

    return write


@pytest.mark.needs("kustomize", "helm")
class TestThroughAChart:
    @pytest.mark.parametrize(("old", "new"), [(None, TOKEN), (TOKEN, None), (TOKEN, TOKEN), (None, "swordfish")])
    def test_no_format_of_check_shows_the_token(self, release, tmp_path, old, new):
        release(key=old).land()
        outputs = [argument for name in FORMATS for argument in ("--output", f"{name}={tmp_path / name}")]
        assert release(pool=50, key=new).check(*outputs).status == 1
        assert [name for name in FORMATS if (old or new) in (tmp_path / name).read_text()] == []

    def test_render_and_scope_hide_the_token_and_show_the_ordinary_values(self, release):
        repo = release().land()
        auth = rendered(repo)["HelmRelease/shop"]["spec"]["values"]["auth"]
        assert auth == {"user": "app", "key": "(hidden)", "port": 5432}
        for command in (["render"], ["scope", "HelmRelease/shop"], ["scope", "--format", "json", "HelmRelease/shop"]):
            printed = repo.run(*command).out
            assert (TOKEN in printed, "5432" in printed) == (False, True)

    @pytest.mark.parametrize("edit", [{"pool": 50}, {"replicas": 50}], ids=["the release", "a neighbour"])
    def test_the_context_lines_of_a_repair_hide_the_token(self, release, edit):
        release().land()
        printed = release(**edit).run("fix", "--now", NOW, "--diff").out
        assert (TOKEN in printed, "(hidden)" in printed) == (False, True)


def test_scope_and_fix_hide_a_part_of_a_written_secret(repo):
    def api(replicas):
        return f"apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: api}}\nspec:\n  a: {TOKEN}\n  b: {replicas}\n"

    repo.policy(permit={"id": "all", "resource": "Deployment/*", "operation": "change", "bound": {"max": 9}})
    repo.write("secret.yaml", secret(dsn=f"key={TOKEN}")).write("api.yaml", api(1)).land()
    for printed in (repo.run("scope", "Deployment/api").out, repo.write("api.yaml", api(50)).run("fix", "--diff").out):
        assert (TOKEN in printed, "(hidden)" in printed) == (False, True)


def test_a_name_is_shown_though_a_secret_holds_it(repo):
    worker = deployment("order-bridge-2-worker", env=[{"name": "USER", "value": "order-bridge-2"}])
    worker["metadata"]["namespace"] = worker["spec"]["template"]["spec"]["serviceAccountName"] = "order-bridge-2"
    repo.policy().land().write("secret.yaml", secret(user="order-bridge-2", kind="Deployment")).write("a.yaml", worker)
    shown = rendered(repo)
    assert shown["Secret/login"]["stringData"] == {"user": "(hidden)", "kind": "(hidden)"}
    worker["spec"]["template"]["spec"]["containers"][0]["env"][0]["value"] = "(hidden)"
    assert shown["Deployment/order-bridge-2-worker"] == worker
    assert "Deployment/order-bridge-2-worker (order-bridge-2)" in repo.run("render", "--format", "tree").out
    [error] = [error for error in repo.check().errors if error.namespace == "order-bridge-2"]
    assert error.resource == "Deployment/order-bridge-2-worker"
    assert (error.resource in error.message, "(hidden)" in str(error)) == (True, False)


@pytest.mark.parametrize("word", ["list", "not on the list", "gitops-guard", "change"])
def test_our_own_words_are_shown_though_a_secret_holds_them(word):
    mask = Mask(Secrets(carried={word}))
    ours = "this change is not on the list; run `gitops-guard fix`"
    assert mask.message(f'{ours} for "{word}" or [{word}]') == f'{ours} for "(hidden)" or [(hidden)]'


def test_a_secret_that_is_a_plain_word_is_hidden_in_a_renderers_error():
    mask = Mask(Secrets(carried={"swordfish", "rendered"}, build_faults={"bad value swordfish"}))
    assert mask.fault("prod cannot be rendered: bad value swordfish") == "prod cannot be rendered: bad value (hidden)"


def test_the_default_of_an_unknown_variable_in_a_secret_is_hidden():
    mask = mask_of("key=${ID} port=${PORT}")
    line = f"a: ${{ID:={TOKEN}}} ${{PORT:=5432}} ${{OTHER:=tok-Pw52kkBB99y}}"
    assert mask.foreign(line) == "a: ${ID:=(hidden)} ${PORT:=5432} ${OTHER:=tok-Pw52kkBB99y}"
