"""Generated Applications, each with the files that it reads."""

import json

import yaml

from tests.oracles.manifests import DIGEST, JOBS, WEB, marker, own_options, patches, write_components, write_workloads
from tests.support.argocd import API, CLUSTER, NAMESPACE
from tests.support.cluster import named
from tests.support.documents import stream

GLOBS = ["*.yaml", "sub/*", "{top.yaml,sub/*.yml}", "*.{json,yml}", "**/low.yaml", "[a-s]*", "[!s]*", "su?/*", "[^t]*"]
IMAGES = [
    *(f"{WEB}:2.0", f"{WEB}=other.example.com:5000/web", f"{WEB}=other.example.com/web:3", f"{JOBS}@{DIGEST}"),
    *(f"{JOBS}:4@{DIGEST}", f"{WEB}=*:5", f"{WEB}=other.example.com/web:*", f"{JOBS}:$ARGOCD_APP_NAME"),
]
PARAMETERS = [
    *("3", "true", "null", "a,b", "a\\,b", "{a,b}", "", "007", "1.10", "a=b", "$ARGOCD_APP_NAME", "$$HOME", "$UNSET"),
    "version-$KUBE_VERSION$KUBE_API_VERSIONS",
    "${ARGOCD_APP_NAMESPACE}/$ARGOCD_APP_SOURCE_PATH@$ARGOCD_APP_SOURCE_TARGET_REVISION",
]
SHOWS_ALL = """
    apiVersion: example.com/v1
    kind: Widget
    metadata: {name: {{ .Release.Name }}}
    spec:
      namespace: {{ .Release.Namespace }}
      values: {{ toJson .Values }}
      version: {{ .Capabilities.KubeVersion.Minor | quote }}
      hasWidgets: {{ .Capabilities.APIVersions.Has "example.com/v1" }}
"""


def address(repo):
    return f"file://{repo.path}"


def application(name, **spec):
    spec = {"project": "default", "destination": {"name": CLUSTER, "namespace": "target"}} | spec
    return named("Application", name, API, NAMESPACE, spec=spec)


def directory(case, repo, folder):
    for file in ("top.yaml", "sub/mid.yml", "sub/deep/low.yaml", ".hidden/dot.yaml", "notes.txt", "upper.YAML"):
        repo.write(f"{folder}/{file}", marker(file.rpartition("/")[2].partition(".")[0]))
    repo.write(f"{folder}/one.json", json.dumps(marker("json", "own")))
    files = {
        "a skip marker": "# +argocd:skip-file-rendering\n" + stream(marker("skipped")),
        "a values file": "replicas: 3\n",
        "a List": {"apiVersion": "v1", "kind": "List", "items": [marker("item")]},
        "empty documents": f"---\n# nothing\n---\n{stream(marker('after'))}---\n",
        "text that is no YAML": "{{ if .Values.on }}\n- [\n",
        "a kind with no apiVersion": f"kind: Settings\n---\n{stream(marker('beside'))}",
        "UTF-16": stream(marker("wide")).encode("utf-16"),
    }
    for index, (what, content) in enumerate(files.items()):
        if case.has(what, 0.35):
            repo.write(f"{folder}/more-{index}.yaml", content)
    if case.has("broken manifest", 0.08):
        repo.write(f"{folder}/broken.yaml", stream(marker("broken")) + "- [\n")
    if case.has("links"):
        repo.write(f"{folder}-shared/linked.yaml", marker("linked"))
        shared = f"../{folder.rpartition('/')[2]}-shared"
        repo.link(f"{folder}/link.yaml", f"{shared}/linked.yaml").link(f"{folder}/folder", shared)
        repo.link(f"{folder}/dangling.yaml", "gone.yaml")
    options = case.some(0.7, recurse=True)
    return options | {key: case.choice(GLOBS) for key in ("include", "exclude") if case.has(key, 0.35)}


def kustomize(case, repo, folder):
    name = case.one("kustomization file", ["kustomization.yaml", "kustomization.yml", "Kustomization"])
    repo.write(f"{folder}/{name}", {"resources": write_workloads(repo, folder)} | own_options(case))
    write_components(repo, f"{case.name}/parts")
    if case.has("a Chart.yaml beside the kustomization", 0.2):
        repo.write(f"{folder}/Chart.yaml", {"apiVersion": "v2", "name": "unused", "version": "1.0.0"})
    options = case.some(0.3, namePrefix="pre-", nameSuffix="-post", namespace="edited")
    if case.has("images", 0.6):
        options["images"] = case.several(IMAGES)
    if case.has("replicas"):
        options["replicas"] = case.several([{"name": "web", "count": 0}, {"name": "jobs", "count": "12"}])
    if case.has("commonLabels", 0.6):
        options["commonLabels"] = {case.choice(["team", "zone", "new"]): "of-$ARGOCD_APP_NAME"}
        options |= case.some(0.5, forceCommonLabels=True, labelWithoutSelector=True)
        options |= case.some(0.5 if "labelWithoutSelector" in options else 0.1, labelIncludeTemplates=True)
    if case.has("commonAnnotations"):
        values = ["${ARGOCD_APP_NAME}", "a: b, c", '"quoted"', "https://example.com/a"]
        options["commonAnnotations"] = {case.choice(["note", "new"]): case.choice(values), "app": "$ARGOCD_APP_NAME"}
        options |= case.some(0.5, forceCommonAnnotations=True, commonAnnotationsEnvsubst=True)
    if case.has("patches"):
        options["patches"] = patches(case)
    if case.has("components"):
        options["components"] = case.several(["../parts/volume", "../parts/large"])
        if case.has("ignoreMissingComponents"):
            options |= {"components": ["../parts/gone", *options["components"]], "ignoreMissingComponents": True}
    return options


def layer(case, name):
    """Returns values that show which layer has won."""
    values = {"top": name, "map": {name: 1, "top": name}, "list": [name], "dropped": None, "big": 10000000}
    return {key: values[key] for key in case.several(list(values), 2, 4)}


def helm(case, repo, folder, has_ref=False):
    repo.write(f"{folder}/Chart.yaml", {"apiVersion": "v2", "name": "all", "version": "1.0.0"})
    repo.write(f"{folder}/values.yaml", {"top": "chart", "map": {"chart": 1}, "list": [1, 2], "dropped": "chart"})
    repo.write(f"{folder}/templates/all.yaml", SHOWS_ALL)
    test = marker("test")
    test["metadata"]["annotations"] = {"helm.sh/hook": "test"}
    repo.write(f"{folder}/templates/test.yaml", test)
    repo.write(f"{folder}/crds/one.yaml", named("CustomResourceDefinition", "a.example.com", "apiextensions.k8s.io/v1"))
    options = case.some(0.3, releaseName="named", skipCrds=True, skipTests=True, passCredentials=True)
    options |= case.some(0.3, kubeVersion="1.29.3", apiVersions=["example.com/v1"])
    options |= {"namespace": "of-helm"} if case.has("the release's namespace", 0.3) else {}
    files = {
        "own.yaml": f"{folder}/own.yaml",
        "../beside.yaml": f"{case.name}/beside.yaml",
        "/{}/rooted.yaml": f"{case.name}/rooted.yaml",
        "$ARGOCD_APP_NAME.yaml": f"{folder}/{case.name}.yaml",
        "../env/*.yaml": f"{case.name}/env/globbed.yaml",
    }
    for path in (*files.values(), f"{case.name}/env/also.yaml", f"{case.name}/lent.yaml"):
        repo.write(path, layer(case, path.rpartition("/")[2]))
    if case.has("valueFiles", 0.7):
        options["valueFiles"] = [case.one("values file", files).format(case.name) for _ in range(case.randint(1, 3))]
        if case.has("a missing values file", 0.3):
            options["valueFiles"].append("gone.yaml")
            options |= case.some(0.8, ignoreMissingValueFiles=True)
    if has_ref:
        options.setdefault("valueFiles", []).insert(case.randint(0, 1), f"$lent/{case.name}/lent.yaml")
    options |= case.some(values=yaml.safe_dump(layer(case, "text")), valuesObject=layer(case, "object"))
    if case.has("parameters", 0.7):
        options["parameters"] = [
            {"name": name, "value": case.choice(PARAMETERS)} | case.some(0.3, forceString=True)
            for name in case.choices(["top", "map.top", "list[1]", "dotted\\.key", "new"], k=4)
        ]
    if case.has("fileParameters"):
        path = f"$lent/{case.name}/lent.yaml" if has_ref else "../beside.yaml"
        options["fileParameters"] = [{"name": case.choice(["top", "map.file"]), "path": path}]
    if case.has("a schema that refuses the values", 0.25):
        repo.write(f"{folder}/values.schema.json", '{"required": ["never"]}')
        options |= case.some(0.8, skipSchemaValidation=True)
    return options


TOOLS = {"directory": directory, "kustomize": kustomize, "helm": helm}


def source(case, repo, tool, is_alone=False, **how):
    folder = f"{case.name}/{tool}"
    options = TOOLS[tool](case, repo, folder, **how)
    found = {"repoURL": address(repo), "path": folder, "targetRevision": "main"}
    if case.has(f"{tool}, found by its files", 0.15):
        is_emptied = is_alone and case.has("an empty `directory`", 0.5)
        return found | ({"directory": {"recurse": False, "jsonnet": {}}} if is_emptied else {})
    for file in (".argocd-source.yaml", ".argocd-source-{}.yaml"):
        if options and case.has(file, 0.3):
            # One option moves into the file, and the file sets another to null.
            moved, *dropped = case.several(sorted(options), 1, 2)
            patch = {moved: options.pop(moved)} | dict.fromkeys(dropped)
            if "parameters" in options and case.has("parameters in both places", 0.7):
                patch["parameters"] = [{"name": "top", "value": "5"}, {"name": "new", "value": "true"}]
            if "valuesObject" in options and case.has("valuesObject in both places", 0.7):
                patch["valuesObject"] = {"top": None, "map": {"file": 1}}
            repo.write(f"{folder}/{file.format(case.name)}", {tool: patch, "path": "elsewhere"})
    return found | {tool: options}


def with_one_source(case, repo, tool):
    return application(case.name, source=source(case, repo, tool, is_alone=True))


def with_several_sources(case, repo):
    lender = {"repoURL": address(repo), "targetRevision": "main", "ref": "lent"}
    if case.has("a source that both lends files and deploys", 0.5):
        repo.write(f"{case.name}/again/top.yaml", marker("top", again="true"))
        lender["path"] = f"{case.name}/again"
    sources = [source(case, repo, "helm", has_ref=True), source(case, repo, "directory"), lender]
    case.shuffle(sources)
    return application(case.name, sources=sources)


def with_hydrator(case, repo):
    repo.write(f"{case.name}/decoy/decoy.yaml", marker("decoy"))
    decoy = {"repoURL": address(repo), "targetRevision": "main", "path": f"{case.name}/decoy"}
    dry = source(case, repo, "helm")
    hydrator = {"drySource": dry, "syncSource": {"targetBranch": "hydrated", "path": case.name}}
    return application(case.name, sourceHydrator=hydrator, **case.some(0.5, source=decoy, sources=[decoy]))
