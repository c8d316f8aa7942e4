"""Compares rendered Kustomizations with `flux build kustomization`.

These features are left out, because the 2.8.8 command differs from the controller there: `substituteFrom`,
`substituteStrategy`, `buildMetadata`, links, an image that both the folder and the Kustomization name in part, a
.sourceignore above the path or over a kustomization's entries, and the files that Flux leaves out by default.
"""

import subprocess

import pytest
import yaml

from tests.oracles.cases import REFUSED, assert_agreement, rendered, seeded
from tests.oracles.manifests import DIGEST, JOBS, WEB, marker, own_options, patches, write_components, write_workloads
from tests.support.cluster import named
from tests.support.documents import stream
from tests.support.repos import clean_env

pytestmark = pytest.mark.needs("flux", "kustomize")
OPT_OUT = {"kustomize.toolkit.fluxcd.io/substitute": "disabled"}
VARIABLES = {"SIZE": "3", "ON": "true", "MAP": "{privileged: true}", "TEXT": "eu-1", "LINES": "a\nb\n", "EMPTY": ""}
USES = [
    *("${SIZE}", "${ON}", "${MAP}", "${TEXT}", "${LINES}", "${EMPTY}", "${UNSET}", "${UNSET:=8}", "$${SIZE}", "$SIZE"),
    *(
        "x: ${SIZE}",
        "${TEXT^^}",
        "first\n${SIZE}\n",
        "'${SIZE}'",
        "a long text " * 9 + "${UNSET:=with a default} and more",
    ),
]
STEPS = ["a", "b", "ab", "*", "**", "?", "a*", "*.yaml", "x.yaml", "y.*", "[ab]", "[^a]", "[!a]", "**.yaml", "\\a"]
AT_ONCE = 20
FILES = [f"{folder}{name}" for folder in ("", "a/", "b/", "a/a/b/", "a/b/", "ab/a/") for name in ("x.yaml", "y.yml")]


def kustomization(name, **spec):
    spec = {"interval": "1m", "prune": True, "sourceRef": {"kind": "GitRepository", "name": "flux-system"}} | spec
    return named("Kustomization", name, "kustomize.toolkit.fluxcd.io/v1", "flux-system", spec=spec)


def write_folder(case, repo, folder):
    """Writes a random folder, and returns the options of its kustomization."""
    files = [*write_workloads(repo, folder), "uses.yaml"]
    uses = [named("Widget", "uses", "example.com/v1", spec={"all": USES, "${TEXT:=key}": 1})]
    for place in ("labels", "annotations"):
        if case.has(f"opting out by {place}"):
            uses.append(marker(place, text="${SIZE} $${SIZE}"))
            uses[-1]["metadata"][place] = OPT_OUT
    if case.has("a variable in a name"):
        uses.append(marker("for-${TEXT:=none}"))
    if case.has("broken variable", 0.08):
        uses.append(marker("script", text="${SIZE-1}"))
    repo.write(f"{folder}/uses.yaml", stream(*uses))
    if name := case.one("kustomization file", ["", "", "kustomization.yaml", "kustomization.yml", "Kustomization"]):
        options = own_options(case)
        repo.write(f"{folder}/{name}", {"resources": files} | options)
        return options
    repo.write(f"{folder}/passed-over.json", '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "json"}}')
    repo.write(f"{folder}/deep/er/found.yaml", marker("found")).write(f"{folder}/.hidden/dot.yaml", marker("dot"))
    repo.write(f"{folder}/built/kustomization.yaml", {"resources": ["listed.yaml"], "namePrefix": "built-"})
    repo.write(f"{folder}/built/listed.yaml", marker("listed")).write(f"{folder}/built/not.yaml", marker("not"))
    repo.write(f"{folder}/list.yaml", {"apiVersion": "v1", "kind": "List", "items": [marker("item")]})
    repo.write(f"{folder}/empty.yaml", "# nothing yet\n")
    if case.has(".sourceignore", 0.5):
        repo.write(f"{folder}/.sourceignore", case.choice(["deep/", "built", "*.yml", "/list.yaml"]))
    if case.has("broken by YAML that is no resource", 0.25):
        repo.write(f"{folder}/values.yaml", "replicas: 3\n")
    return {}


def generated(case, repo):
    folder = f"{case.name}/app"
    own = write_folder(case, repo, folder)
    write_components(repo, f"{case.name}/parts")
    spec = case.some(targetNamespace="target", namePrefix="pre-", nameSuffix="-post")
    if case.has("patches", 0.6):
        spec["patches"] = patches(case)
    if case.has("components"):
        spec["components"] = ["../parts/volume"]
        if case.has("ignoreMissingComponents"):
            spec |= {"components": ["../parts/gone", "../parts/volume"], "ignoreMissingComponents": True}
    if case.has("images", 0.6):
        image = {"newName": "other.example.com/jobs", "newTag": "2.0", "digest": DIGEST}
        whole = {"name": WEB, "newName": "other.example.com/web", "newTag": "3"}
        spec["images"] = [{"name": JOBS} | case.some(0.6, **image), *[whole] * ("images" in own)]
    if case.has("commonMetadata", 0.5):
        spec["commonMetadata"] = case.some(
            0.7, labels={"team": "common", "size": "${SIZE}"}, annotations={"note": "common"}
        )
    if case.has("postBuild", 0.7):
        spec["postBuild"] = {"substitute": {} if case.has("no variables", 0.2) else VARIABLES}
    return kustomization(case.name, path=case.one("path", ["./{}", "{}", "./{}/"]).format(folder), **spec)


def by_flux(repo, body):
    name = body["metadata"]["name"]
    command = ["flux", "build", "kustomization", name, "--dry-run", f"--path={body['spec']['path']}"]
    command.append(f"--kustomization-file=cluster/{name}.yaml")
    done = subprocess.run(command, cwd=repo.path, env=clean_env(KUBECONFIG="/dev/null"), capture_output=True, text=True)
    if done.returncode:
        return f"{REFUSED}: {done.stderr}"
    return [without_owner(each) for each in yaml.load_all(done.stdout, yaml.CSafeLoader) if each]


def without_owner(body):
    labels = body["metadata"].pop("labels")
    del labels["kustomize.toolkit.fluxcd.io/name"], labels["kustomize.toolkit.fluxcd.io/namespace"]
    body["metadata"] |= {"labels": labels} if labels else {}
    return body


@pytest.mark.generated
def test_generated_kustomizations_render_as_in_flux(repo):
    cases = seeded(16)
    bodies = [generated(case, repo) for case in cases]
    for case, body in zip(cases, bodies, strict=True):
        repo.write(f"cluster/{case.name}.yaml", body)
    ours = rendered(repo.policy(environments={"prod": {"flux": "cluster"}}).land())
    theirs = [by_flux(repo, body) for body in bodies]
    assert_agreement(cases, [ours[f"Kustomization/{case.name}"] for case in cases], theirs)


def ignore_lines(case):
    def pattern():
        steps = "/".join(case.one("step", STEPS) for _ in range(case.choice([1, 1, 2, 2, 3])))
        return case.one("start", ["", "", "/", "!", "!/", "#"]) + steps + case.one("end", ["", "", "/", " ", "\r"])

    return "".join(pattern() + "\n" for _ in range(case.randint(1, 4))).encode()


@pytest.mark.generated
def test_generated_sourceignore_files_exclude_the_same_files_as_in_flux(repo):
    cases = seeded(40)
    for number, case in enumerate(cases):
        folder = f"group-{number // AT_ONCE}/{case.name}"
        for index, file in enumerate(FILES):
            repo.write(f"{folder}/{file}", marker(f"file-{index}", case.name, file=file))
        repo.write(f"{folder}/.sourceignore", ignore_lines(case))
        if case.has("another in a subfolder"):
            repo.write(f"{folder}/a/.sourceignore", ignore_lines(case))
    # Several cases share one build, because the command is slow to start.
    bodies = [kustomization(f"group-{index}", path=f"group-{index}") for index in range(len(cases) // AT_ONCE)]
    for body in bodies:
        repo.write(f"cluster/{body['metadata']['name']}.yaml", body)
    ours = rendered(repo.policy(environments={"prod": {"flux": "cluster"}}).land())
    sides = [ours[f"Kustomization/{body['metadata']['name']}"] for body in bodies], [by_flux(repo, b) for b in bodies]
    own, real = (
        [[doc for doc in side[at // AT_ONCE] if doc["metadata"]["namespace"] == c.name] for at, c in enumerate(cases)]
        for side in sides
    )
    assert_agreement(cases, own, real)
