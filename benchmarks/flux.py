"""A Flux repository of 80 Kustomizations, beside flux-local."""

import shutil
import subprocess
from pathlib import Path

from measure import Command, Table, costs, run
from repositories import CEILING, ENV, PERMIT_POOLS, POLICY, Files, build, deployment, fleet

_APPS = 79  # and the Kustomization that syncs the cluster's own folder
_HOLDERS = 10
_SOURCE = """apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: flux-system, namespace: flux-system}
spec: {interval: 1m, url: "https://git.example.com/shop/fleet", ref: {branch: main}}
"""
_SETTINGS = (
    "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings, namespace: flux-system}\ndata: {DOMAIN: example.com}\n"
)


def kustomization(name: str, path: str, more: str = "") -> str:
    return f"""apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {{name: {name}, namespace: flux-system}}
spec:
  interval: 10m
  prune: true
  path: ./{path}
  sourceRef: {{kind: GitRepository, name: flux-system}}
{more}"""


def _app(number: int) -> Files:
    name, folder = f"app-{number}", f"apps/app-{number}"
    head = f"metadata: {{name: {name}}}\n"
    options = "  targetNamespace: shop\n  postBuild: {substituteFrom: [{kind: ConfigMap, name: settings}]}\n"
    return {
        f"clusters/prod/{name}.yaml": kustomization(name, folder, options),
        f"{folder}/kustomization.yaml": "resources: [deployment.yaml, service.yaml, route.yaml, account.yaml]\n",
        f"{folder}/deployment.yaml": deployment(number, 10 if number < _HOLDERS else None),
        f"{folder}/service.yaml": f"apiVersion: v1\nkind: Service\n{head}spec: {{selector: {{app: {name}}}}}\n",
        f"{folder}/route.yaml": f"apiVersion: gateway.networking.k8s.io/v1\nkind: HTTPRoute\n{head}"
        f'spec: {{hostnames: ["{name}.${{DOMAIN}}"]}}\n',
        f"{folder}/account.yaml": f"apiVersion: v1\nkind: ServiceAccount\n{head}",
    }


def flux(root: Path, table: Table) -> None:
    if not shutil.which("flux-local"):
        raise SystemExit("flux-local must be on PATH: run this through `make bench`")
    files = {path: text for number in range(_APPS) for path, text in _app(number).items()}
    files["clusters/prod/sync.yaml"] = "---\n".join((_SOURCE, kustomization("flux-system", "clusters/prod"), _SETTINGS))
    files["clusters/prod/pg.yaml"] = fleet(0, _HOLDERS)["data/pg.yaml"]
    files[POLICY] = PERMIT_POOLS + "environments: {prod: {flux: clusters/prod}}\n" + CEILING
    edits = {"release": deployment(0, 10, "1.4.3"), "pool": deployment(0, 20), "excess": deployment(0, 21)}
    folder = build(root / "flux", files, **{name: {"apps/app-0/deployment.yaml": text} for name, text in edits.items()})

    def check(branch: str, status: int = 0) -> Command:
        return Command(folder, ("gitops-guard", "check", "--base", "main", "--head", branch), status)

    commands = [
        Command(folder, ("gitops-guard", "render")),
        Command(folder, ("flux-local", "build", "all", "clusters/prod", "--no-enable-helm")),
    ]
    run(check("excess", status=1))
    for command in commands:
        printed = subprocess.run(command.args, cwd=folder, env=ENV, capture_output=True, text=True).stdout
        if printed.count("\nkind: Deployment") != _APPS:
            raise SystemExit(f"{command.args[0]} does not print every Deployment")
    render, theirs, release, pool = costs(*commands, check("release"), check("pool"), rounds=3)
    table.times("`render` of 80 Flux Kustomizations, against flux-local", render, theirs, 1 / 5)
    table.times("a new image tag among them", release, theirs, 1 / 12, 1 / 30)
    table.times("a pool among them, under a ceiling over ten", pool, theirs, 1 / 12, 1 / 30)
