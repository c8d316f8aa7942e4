import pytest

from gitops_guard.report.formats import FORMATS
from gitops_guard.report.masking import without_url_passwords

OLD, NEW = "old-tiger", "new-otter"
SECRET = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\n"
CARRIERS = {
    "stringData": ("s.yaml", SECRET + "stringData:\n  key: VALUE\n"),
    "data": ("s.yaml", SECRET + "data:\n  key: VALUE\n"),
    "a block": ("s.yaml", SECRET + "stringData:\n  app.yaml: |\n    key: VALUE\n"),
    "a List": (
        "s.json",
        '{"kind": "List", "items": [{"apiVersion": "v1", "kind": "Secret", '
        '"metadata": {"name": "db"}, "data": {"k": "VALUE"}}]}',
    ),
    "last applied": (
        "s.yaml",
        "apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\n  annotations:\n"
        "    kubectl.kubernetes.io/last-applied-configuration: VALUE\n",
    ),
    "kapp's copy": ("s.yaml", SECRET.replace("db}", "db, annotations: {kapp.k14s.io/original: VALUE}}")),
    "a nested Secret": ("values.yaml", "extraObjects:\n  - kind: Secret\n    data:\n      key: VALUE\n"),
    "a generator's literal": (
        "kustomization.yaml",
        "secretGenerator:\n  - name: db\n    literals:\n      - key=VALUE\n",
    ),
    "a generator's file": ("db.env", "key=VALUE\n"),
    "a patch": (
        "kustomization.yaml",
        "patches:\n  - target: {kind: Secret}\n    patch: '[{op: add, path: /data/k, value: VALUE}]'\n",
    ),
    "a password key": ("values.yaml", "db:\n  adminPassword: VALUE\n"),
    "a URL": ("values.yaml", "url: postgres://app:VALUE@db/shop\n"),
    "a query": ("values.yaml", "url: jdbc:postgresql://db/shop?user=app&password=VALUE\n"),
}


def outputs(repo):
    results = [repo.check(format=name) for name in FORMATS]
    assert {result.status for result in results} == {1}
    return "".join(result.out + result.err for result in results)


@pytest.fixture
def bare(repo):
    return repo.policy().write("kustomization.yaml", "secretGenerator: [{name: db, envs: [db.env]}]\n")


@pytest.mark.parametrize("carrier", CARRIERS)
def test_no_format_shows_a_changed_secret(bare, carrier):
    file, text = CARRIERS[carrier]
    output = outputs(bare.write(file, text.replace("VALUE", OLD)).land().write(file, text.replace("VALUE", NEW)))
    assert (OLD in output, NEW in output, file in output) == (False, False, True)


@pytest.mark.parametrize("carrier", CARRIERS)
def test_no_format_shows_a_secret_that_is_out_of_bounds(bare, carrier):
    file, text = CARRIERS[carrier]
    bare.policy(permit={"id": "any", "file": "**", "operation": "change", "bound": {"max": 1}})
    output = outputs(bare.write(file, text.replace("VALUE", OLD)).land().write(file, text.replace("VALUE", NEW)))
    assert (OLD in output, NEW in output, "out-of-bounds" in output) == (False, False, True)


def test_no_format_shows_a_secret_on_the_line_of_another_change(bare):
    text = f"db: {{password: {OLD}, pool: 1}}\n"
    assert OLD not in outputs(bare.write("values.yaml", text).land().replace("values.yaml", "pool: 1", "pool: 2"))


def test_no_format_shows_a_secret_on_the_line_of_a_syntax_error(bare):
    assert NEW not in outputs(bare.land().write("s.yaml", f"{SECRET}stringData:\n  key: {NEW}: x\n"))


@pytest.mark.parametrize("data", [f"{{key:{NEW}}}", f"{{key: {{{NEW}}}}}", f'{{{NEW}: "="}}'])
def test_a_secret_that_slipped_into_a_key_is_hidden_in_messages(bare, data):
    result = bare.write("s.yaml", f"{SECRET}stringData: {{}}\n").land().replace("s.yaml", "{}", data).check()
    assert ([each.kind for each in result.findings], NEW in result.out) == (["unlisted"], False)


@pytest.mark.needs("helm")
@pytest.mark.parametrize("value", [f"*{NEW}", f"{{{{{NEW}}}}}"])
def test_no_format_shows_a_secret_that_a_yaml_error_of_helm_quotes(repo, value):
    repo.policy(environments={"prod": {"helm": {"chart": "chart"}}})
    repo.write("chart/Chart.yaml", {"apiVersion": "v2", "name": "chart", "version": "1.0.0"})
    repo.write("chart/templates/s.yaml", SECRET + "stringData:\n  key: {{ .Values.token }}\n")
    repo.write("chart/values.yaml", {"token": OLD}).land()
    output = outputs(repo.write("chart/values.yaml", {"token": value}))
    assert (NEW in output, "YAML parse error" in output) == (False, True)


def test_no_format_shows_a_secret_that_is_also_written_outside_the_secret(bare):
    value = "correct-horse-battery"
    bare.write("s.yaml", f"{SECRET}stringData: {{key: old}}\n").write("values.yaml", "token: old\n").land()
    assert value not in outputs(bare.replace("s.yaml", "old", value).replace("values.yaml", "old", value))


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("redis://:p4ss@cache:6379", "redis://:***@cache:6379"),
        ("amqp://app:p@s/s:w@broker/", "amqp://app:***@broker/"),
        ("https://app:12345@example.com/", "https://app:***@example.com/"),
        ("app:p4ss@tcp(db:3306)/shop", "app:***@tcp(db:3306)/shop"),
        ("host=db password=p4ss port=1", "host=db password=*** port=1"),
        ("Password=p4ss;Server=db", "Password=***;Server=db"),
        ("host=db password='p4 ss' port=1", "host=db password=*** port=1"),
        ("https://example.com/?sslpassword=p4ss", "https://example.com/?sslpassword=***"),
        ("https://t0ken_of_some_length@example.com/", "https://***@example.com/"),
        (r"redis:\/\/:p4ss@cache", r"redis:\/\/:***@cache"),
        ("https://deployer@example.com/", None),
        ("oci://example.com:5000/app@sha256:ab", None),
        ("https://example.com:8443/path?a=b", None),
        ("ssh://git@example.com:22/repo", None),
    ],
)
def test_only_the_password_of_a_url_is_masked(text, masked):
    assert without_url_passwords(text) == (masked or text)
