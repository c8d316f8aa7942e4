"""Shapes that real repositories have, each measured against itself at another size."""

from collections.abc import Callable
from pathlib import Path

from benchmarks.measure import AGAINST_CONFTEST, Table, conftest, costs, guard, run
from benchmarks.repositories import CEILING, PERMIT_POOLS, POLICY, Files, build, deployment, fleet, path_of, stage

# The commits of main, and then the proposal.
Shape = Callable[[int], list[Files]]

_ANY_POOL = CEILING.replace("{resource: Cluster/pg, field: spec.postgresql.parameters.max_connections}", "999999")
_SETTINGS = "  - {id: settings, resource: ConfigMap/*, operation: change, field: data.DB_POOL_SIZE}\n"
_READS_SETTINGS = "          envFrom:\n            - configMapRef:\n                name: settings\n"
_POD_METADATA = (
    "      labels:\n        app: NAME\n        component: app\n",
    "      labels: {app: NAME, component: app}\n",
    '      labels:\n        app: NAME\n        app.kubernetes.io/name: "app"\n',
    "      labels:\n        app: NAME\n      annotations:\n        purpose: |\n          It serves the app\n",
)
_APPLICATIONS_POLICY = """version: 1
repository: https://git.example.com/shop/fleet
environments: {prod: {argocd: applications.yaml}}
permit: {id: scale, resource: Deployment/*, operation: scale, bound: {max: 8}}
"""
_APPLICATION_SET = """apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: services, namespace: argocd}
spec:
  generators: [{list: {elements: [ELEMENTS]}}]
  template:
    metadata: {name: "{{app}}"}
    spec:
      project: default
      destination: {name: prod, namespace: shop}
      source:
        repoURL: https://git.example.com/shop/fleet
        path: service
        helm: {valueFiles: ["../values/{{app}}.yaml"]}
"""


def _resource(api: str, kind: str, name: str, body: str) -> str:
    return f"apiVersion: {api}\nkind: {kind}\nmetadata:\n  name: {name}\n  namespace: shop\n{body}"


def _settings(pool: int, keys: int = 0) -> str:
    flags = "".join(f"  FLAG_{number}: 'on'\n" for number in range(keys))
    return _resource("v1", "ConfigMap", "settings", f"data:\n  DB_POOL_SIZE: '{pool}'\n{flags}")


def _overlay(size: int, policy: str) -> Files:
    files = {f"prod/{number}.yaml": deployment(number) for number in range(size)}
    listed = f"resources: [{', '.join(path.removeprefix('prod/') for path in files)}]\n"
    return files | {"prod/kustomization.yaml": listed, POLICY: policy + "environments: {prod: {kustomize: prod}}\n"}


def _named_app(pool: int) -> Files:
    """Returns the edited workload, with a container name that every other workload has too."""
    return {path_of(0): deployment(0, pool).replace("name: app-0", "name: app")}


def _inputs(size: int) -> list[Files]:
    return [_overlay(size, PERMIT_POOLS), {f"prod/{n}.yaml": deployment(n, tag="1.4.3") for n in range(size)}]


def _clusters(size: int) -> list[Files]:
    target = "spec:\n  scaleTargetRef: {kind: Deployment, name: app-0}\n  maxReplicas: 5\n"
    beside = f"{_settings(10)}---\n{_resource('autoscaling/v2', 'HorizontalPodAutoscaler', 'app-0', target)}---\n"
    files = {f"clusters/{n}/app.yaml": beside + deployment(0, more=_READS_SETTINGS) for n in range(size)}
    release = {"clusters/0/app.yaml": beside + deployment(0, tag="1.4.3", more=_READS_SETTINGS)}
    return [files | {POLICY: PERMIT_POOLS + _ANY_POOL}, release]


def _secrets(size: int) -> list[Files]:
    def files(turn: int) -> Files:
        def secret(number: int) -> str:
            keys = (f"  key{k}: ENC[AES256_GCM,data:{hash((number, k, turn)):x},type:str]\n" for k in range(5))
            return _resource("v1", "Secret", f"app-{number}", "stringData:\n" + "".join(keys))

        return {path_of(n): f"{deployment(n, tag=f'1.4.{turn}')}---\n{secret(n)}" for n in range(size)}

    return [files(1) | {POLICY: PERMIT_POOLS}, files(2)]


def _shared_config(size: int) -> list[Files]:
    forbid = "forbid: {id: flag, resource: Deployment/*, env: FLAG_0, why: It is set by hand.}\n"
    files = {path_of(number): deployment(number, more=_READS_SETTINGS) for number in range(size)}
    files |= {POLICY: PERMIT_POOLS + _SETTINGS + forbid + _ANY_POOL, "settings.yaml": _settings(10, size // 4)}
    return [files, {"settings.yaml": _settings(11, size // 4)}]


def _environments(size: int) -> list[Files]:
    listed = "environments:\n" + "".join(f"  shop-{n}: {{files: shops/{n}/**}}\n" for n in range(size))
    files = {f"shops/{n}/{app}.yaml": deployment(app, 10) for n in range(size) for app in range(30)}
    change = {f"shops/{n}/0.yaml": deployment(0, 11) for n in range(size)}
    return [files | {POLICY: PERMIT_POOLS + _ANY_POOL + listed}, change]


def _bundles(size: int) -> list[Files]:
    """Returns operator bundles of 2.5 MB each.

    The CRDs mention `envFrom` and Deployments; the operator has an `envFrom`.
    """
    text = "        description: What the operator sets on each Deployment.\n        type: string\n"
    schema = "spec:\n  schema:\n    properties:\n      envFrom:\n" + text
    schema += "".join(f"      field{number}:\n{text}" for number in range(2_400))

    def bundle(number: int) -> str:
        names = (f"kind{each}.operator{number}.example.com" for each in range(11))
        definitions = [_resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", name, schema) for name in names]
        return "---\n".join([*definitions, deployment(1_000 + number, more=_READS_SETTINGS)])

    operators = {f"operators/{number}.yaml": bundle(number) for number in range(size)}
    return [fleet(10, 10) | operators, {path_of(0): deployment(0, 11)}]


def _rate(size: int) -> list[Files]:
    policy = PERMIT_POOLS.replace("{semver: patch}", "{semver: patch}, rate: {max: 2, per: 24h}")
    earlier = [{f"prod/{1 + n % 99}.yaml": deployment(1 + n % 99, tag=f"1.4.{3 + n}")} for n in range(size)]
    return [_overlay(100, policy), *earlier, {"prod/0.yaml": deployment(0, tag="1.4.3")}]


def _seconds(period: int) -> list[Files]:
    window = f"{{period: {period}, duration: {period // 8}, offset: {{file: values.yaml, field: offset}}}}"
    peak = f"{{period: {period}, duration: {period // 3}, offset: {period // 3}}}"
    policy = "version: 1\npermit: {id: values, file: values.yaml, operation: change}\n"
    policy += f"invariants: {{id: peak, why: Writes stall., schedule: {{window: {window}, avoid: {peak}}}}}\n"
    return [
        {POLICY: policy, "values.yaml": f"offset: {period * 5 // 6}\n"},
        {"values.yaml": f"offset: {period // 4}\n"},
    ]


# For each measurement: its title, its shape, its two sizes, the exit code, the ratio that it must reach, and the aim.
_ROWS: list[tuple[str, Shape, int, int, int, float, float]] = [
    ("one edit in each of 200 inputs of an overlay, against 20", _inputs, 200, 20, 0, 8, 3),
    ("the same resources in 100 clusters' folders, against 10", _clusters, 100, 10, 0, 4, 2),
    ("1,000 Secrets rotated and refused, against 100", _secrets, 1_000, 100, 1, 10, 6),
    ("a ConfigMap that 2,000 workloads read, against 200", _shared_config, 2_000, 200, 0, 8, 4),
    ("one line in each of 200 environments, against 20", _environments, 200, 20, 0, 10, 6),
    ("one line beside 10 operators' bundles, against none", _bundles, 10, 0, 0, 4, 2),
    ("a `rate` after 100 commits to an overlay, against 10", _rate, 100, 10, 0, 5, 2),
]


def _built(root: Path, shape: Shape, size: int) -> Path:
    *commits, proposal = shape(size)
    return build(root / f"{shape.__name__}-{size}", *commits, proposal=proposal)


def _among_namesakes(root: Path, work: str, others: Callable[[int], Files], table: Table) -> None:
    small, large = (
        build(root / str(size), others(size) | _named_app(10), proposal=_named_app(20), excess=_named_app(21))
        for size in (1_000, 10_000)
    )
    stage(large, "excess")
    run(guard(large, "excess", status=1))
    run(conftest(large, status=1))
    stage(large, "proposal")
    ours, fewer, theirs = costs(guard(large), guard(small), conftest(large), rounds=7)
    table.times(f"{work}, against conftest", ours, theirs, *AGAINST_CONFTEST)
    table.growth("the same, against 1,000", ours, fewer, 1.75, 1.2)


def names(root: Path, table: Table) -> None:
    work = "one line among 10,000 whose containers all have its resource's name"
    _among_namesakes(root, work, lambda size: fleet(size, 10), table)


def _labelled_fleet(size: int) -> Files:
    """The pods of every workload mention `app`, which is the name of the edited one, in one of several layouts."""
    files = fleet(size, 10)
    for number in range(size):
        plain = f"    metadata:\n      labels:\n        app: app-{number}\n"
        mention = _POD_METADATA[number % len(_POD_METADATA)].replace("NAME", f"app-{number}")
        files[path_of(number)] = files[path_of(number)].replace(plain, f"    metadata:\n{mention}")
    return files


def labels(root: Path, table: Table) -> None:
    _among_namesakes(root, "one line among 10,000 whose pods all have its name as a label", _labelled_fleet, table)


def _application_set(size: int) -> Files:
    """Returns one chart, and a values file for each Application that is made from it."""
    template = (
        deployment(0).replace("app-0", "{{ .Release.Name }}").replace("replicas: 2", "replicas: {{ .Values.pods }}")
    )
    elements = ", ".join(f"{{app: app-{number}}}" for number in range(size))
    return {f"values/app-{number}.yaml": "pods: 2\n" for number in range(size)} | {
        POLICY: _APPLICATIONS_POLICY,
        "applications.yaml": _APPLICATION_SET.replace("ELEMENTS", elements),
        "service/Chart.yaml": "{apiVersion: v2, name: service, version: 1.0.0}\n",
        "service/templates/deployment.yaml": template,
    }


def applications(root: Path, table: Table) -> None:
    edits = {name: {"values/app-7.yaml": f"pods: {pods}\n"} for name, pods in (("proposal", 8), ("excess", 9))}
    large, small = (build(root / str(size), _application_set(size), **edits) for size in (300, 30))
    run(guard(large, "excess", status=1))
    work = "the replicas of one Application among 300 of one chart, against 30"
    table.times(work, *costs(guard(large), guard(small)), 2.5, 1.5)


def shapes(root: Path, table: Table) -> None:
    for work, shape, size, other, status, most, aim in _ROWS:
        commands = (guard(_built(root, shape, each), status=status) for each in (size, other))
        table.growth(work, *costs(*commands, rounds=3), most, aim)
    ordinary = guard(build(root / "ordinary", fleet(10, 10), proposal={path_of(0): deployment(0, 11)}))
    for period in (600, 86_400):
        refusal, other = costs(guard(_built(root, _seconds, period), status=1), ordinary)
        table.growth(
            f"a window in every {period:,} s moved onto the peak, against an ordinary check", refusal, other, 3, 1.5
        )
