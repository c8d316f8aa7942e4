"""The ways for a value to get into a Secret, or into a URL as its password. Each route returns files and a source."""

import json
from base64 import b64encode

CHART = {"c/Chart.yaml": "apiVersion: v2\nname: c\nversion: 1.0.0\n"}
SECRET = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: a\n"
FILES, KUSTOMIZE = {"files": "k/**"}, {"kustomize": "k"}
HELM = {"helm": {"chart": "c", "values": "v.yaml"}}


def encoded(value):
    return b64encode(value.encode()).decode()


def in_env(url):
    container = {"name": "a", "env": [{"name": "DB", "value": url}]}
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": {"containers": [container]}}
    return {"k/a.yaml": json.dumps(pod, indent=1)}, FILES


def kustomized(text, **files):
    return {"k/kustomization.yaml": text} | {
        name.replace("_", "/").replace("DOT", "."): content for name, content in files.items()
    }, KUSTOMIZE


def templated(value, data):
    return CHART | {"c/templates/a.yaml": SECRET + data, "v.yaml": f"size: 1\nlogin: {value}\n"}, HELM


PLUGIN = "apiVersion: builtin\nkind: SecretGenerator\nmetadata: {name: a}\n"
ROUTES = {
    "data": lambda value: ({"k/a.yaml": f"{SECRET}data:\n  a: {encoded(value)}\n"}, FILES),
    "stringData": lambda value: ({"k/a.yaml": f"{SECRET}stringData:\n  a: {value}\n"}, FILES),
    "a line of stringData": lambda value: ({"k/a.yaml": f"{SECRET}stringData:\n  a: |\n    b=1\n    {value}\n"}, FILES),
    "a lost indent": lambda value: ({"k/a.yaml": f"{SECRET}stringData: {{}}\na: {value}\n"}, FILES),
    "under metadata": lambda value: ({"k/a.yaml": f"{SECRET}  a: {value}\n"}, FILES),
    "a user with an at sign": lambda value: in_env(f"postgres://app@server:{value}@db.example.com/a"),
    "JDBC": lambda value: in_env(f"jdbc:oracle:thin:scott/{value}@db:1521/a"),
    "SQL*Plus": lambda value: in_env(f"scott/{value}@//db:1521/a"),
    "a literal": lambda value: kustomized(f"secretGenerator:\n- name: a\n  literals:\n  - a={value}\n"),
    "an env file": lambda value: kustomized(
        "secretGenerator: [{name: a, envs: [../s/a.env]}]", s_aDOTenv=f"A={value}\n"
    ),
    "a file": lambda value: kustomized(
        "secretGenerator: [{name: a, files: [a=../s/a.yaml]}]", s_aDOTyaml=f"a: {value}\n"
    ),
    "a plugin's file": lambda value: kustomized(
        "generators: [g.yaml]", k_gDOTyaml=f"{PLUGIN}envs: [a.env]", k_aDOTenv=f"A={value}\n"
    ),
    "a plugin's literal": lambda value: kustomized(
        "generators: [g.yaml]", k_gDOTyaml=f"{PLUGIN}literals:\n- a={value}\n"
    ),
    "a patch": lambda value: kustomized(
        "resources: [a.yaml]\npatches:\n- target: {kind: Secret}\n  patch: |\n"
        f"    - {{op: add, path: /stringData, value: {{a: {value}}}}}\n",
        k_aDOTyaml=SECRET,
    ),
    "a value": lambda value: templated(value, "data:\n  a: {{ .Values.login | b64enc }}\n"),
    "a part of a value": lambda value: templated(value, "stringData:\n  a: key={{ .Values.login }};\n"),
    "a hashed value": lambda value: templated(value, 'stringData:\n  a: {{ htpasswd "a" .Values.login | quote }}\n'),
}
