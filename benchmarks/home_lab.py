"""The files of a Flux repository that is laid out as the public home labs are.

One root Kustomization builds a folder for each namespace, and patches `spec.patches` into every child that it finds
there. So each build has a patch, a namespace and custom kinds, which is what makes kustomize slow on real repositories.
"""

from hashlib import sha256

from benchmarks.repositories import Files, deployment

ENTRY_POINT = "kubernetes/cluster"
RELEASES = 66
WORKLOADS = 5
MEBIBYTES = 256  # the memory limit of each HelmRelease
_NAMESPACES = 12
_DASHBOARD_EVERY = 9  # these applications have a second Kustomization, which waits for the first
# These read their variables from a ConfigMap. flux-local builds such a Kustomization twice, so more would flatter us.
_SETTINGS_EVERY = 14
_SETTINGS = ("DOMAIN: lab.example.com", "TIMEZONE: Europe/Amsterdam")

_KUSTOMIZATION = "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n"
_COMPONENT = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n"
_SOURCE_REF = "  sourceRef:\n    kind: GitRepository\n    name: flux-system\n    namespace: flux-system\n"
_ROOT = f"""---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: flux-system
  namespace: flux-system
spec:
  interval: 1h
  url: https://git.example.com/lab/cluster
  ref:
    branch: main
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: applications
  namespace: flux-system
spec:
  interval: 1h
  path: ./kubernetes/apps
  prune: true
{_SOURCE_REF}  patches:
    - target:
        group: kustomize.toolkit.fluxcd.io
        kind: Kustomization
      patch: |-
        apiVersion: kustomize.toolkit.fluxcd.io/v1
        kind: Kustomization
        metadata:
          name: any
        spec:
          decryption:
            provider: sops
          patches:
            - target:
                group: helm.toolkit.fluxcd.io
                kind: HelmRelease
              patch: |-
                apiVersion: helm.toolkit.fluxcd.io/v2
                kind: HelmRelease
                metadata:
                  name: any
                spec:
                  maxHistory: 3
                  install:
                    remediation:
                      retries: 3
                  upgrade:
                    crds: CreateReplace
                    remediation:
                      retries: 3
"""
_RELEASE_SPEC = """spec:
  interval: 1h
  chartRef:
    kind: OCIRepository
    name: NAME
  values:
    controllers:
      NAME:
        strategy: Recreate
        pod:
          labels:
            app.kubernetes.io/part-of: lab
        containers:
          app:
            image:
              repository: images.example.com/lab/NAME
              tag: 2.3.1@sha256:DIGEST
            env:
              TZ: ${TIMEZONE}
              LOG_LEVEL: info
              PUBLIC_URL: https://NAME.${DOMAIN}
              METRICS_ENABLED: "true"
              PORT: &port 8080
            envFrom:
              - secretRef:
                  name: NAME
            probes:
              liveness: &probe
                enabled: true
                custom: true
                spec:
                  httpGet:
                    path: /healthz
                    port: *port
                  periodSeconds: 15
                  failureThreshold: 3
              readiness: *probe
            securityContext:
              allowPrivilegeEscalation: false
              capabilities: {drop: [ALL]}
            resources:
              requests:
                cpu: 20m
              limits:
                memory: MEMORY
    defaultPodOptions:
      securityContext:
        runAsNonRoot: true
        runAsUser: 2000
        fsGroup: 2000
    service:
      app:
        ports:
          http:
            port: *port
    route:
      app:
        hostnames: ["{{ .Release.Name }}.${DOMAIN}"]
        parentRefs:
          - name: internal
            namespace: team-0
    persistence:
      data:
        existingClaim: NAME
        globalMounts:
          - path: /data
      scratch:
        type: emptyDir
"""
_WORKLOAD_PATCH = """spec:
  template:
    spec:
      containers:
        - name: app
          env:
            - name: TZ
              value: ${TIMEZONE}
"""


def _resource(api: str, kind: str, name: str, body: str = "") -> str:
    return f"---\napiVersion: {api}\nkind: {kind}\nmetadata:\n  name: {name}\n{body}"


def _listed(key: str, entries: list[str]) -> str:
    return f"{key}:\n" + "".join(f"  - {entry}\n" for entry in entries)


def _folder(path: str, resources: Files, more: str = "", head: str = _KUSTOMIZATION) -> Files:
    """Returns the resources' files, and a kustomization that lists them."""
    files = resources | {"kustomization.yaml": head + _listed("resources", [f"./{name}" for name in resources]) + more}
    return {f"{path}/{name}": text for name, text in files.items()}


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()


def _external_secret(name: str) -> str:
    spec = "spec:\n  secretStoreRef:\n    kind: ClusterSecretStore\n    name: vault\n"
    spec += f"  target:\n    name: {name}\n    template:\n      data:\n        TOKEN: '{{{{ .token }}}}'\n"
    return _resource(
        "external-secrets.io/v1", "ExternalSecret", name, f"{spec}  dataFrom:\n    - extract:\n        key: {name}\n"
    )


def _sops_secret(name: str) -> str:
    def encrypted(key: str) -> str:
        digest = _digest(name + key)
        return f"ENC[AES256_GCM,data:{digest[:24]},iv:{digest[:43]}=,tag:{digest[:22]}==,type:str]"

    body = f"stringData:\n  PASSWORD: {encrypted('password')}\n  API_KEY: {encrypted('key')}\n"
    body += f"sops:\n  age:\n    - recipient: age1{_digest('recipient')[:58]}\n  mac: {encrypted('mac')}\n"
    return _resource("v1", "Secret", name, body + "  encrypted_regex: ^(data|stringData)$\n  version: 3.10.2\n")


def _alert_rules(name: str) -> str:
    rules = "".join(
        f"        - alert: Queue{queue}IsLong\n          expr: queue_length{{job='{name}', queue='{queue}'}} > 100\n"
        "          for: 15m\n          labels:\n            severity: warning\n"
        "          annotations:\n            summary: The queue has been long for a quarter of an hour.\n"
        for queue in range(20)
    )
    spec = f"spec:\n  groups:\n    - name: {name}\n      rules:\n{rules}"
    return _resource("monitoring.coreos.com/v1", "PrometheusRule", name, spec)


def _components() -> Files:
    settings = "data:\n" + "".join(f"  {setting}\n" for setting in _SETTINGS)
    alert = "spec:\n  providerRef:\n    name: chat\n  eventSources:\n    - kind: HelmRelease\n      name: '*'\n"
    provider = "spec:\n  type: generic\n  secretRef:\n    name: chat\n"
    common = {
        "settings.yaml": _resource("v1", "ConfigMap", "settings", settings),
        "alert.yaml": _resource("notification.toolkit.fluxcd.io/v1beta3", "Alert", "chat", alert),
        "provider.yaml": _resource("notification.toolkit.fluxcd.io/v1beta3", "Provider", "chat", provider),
        "externalsecret.yaml": _external_secret("chat"),
        "backup-login.yaml": _external_secret("backup-login"),
    }
    claim = "spec:\n  accessModes: [ReadWriteOnce]\n  resources:\n    requests:\n      storage: ${CAPACITY:=5Gi}\n"
    copy = "spec:\n  sourcePVC: ${APP}\n  trigger:\n    schedule: 0 3 * * *\n  restic:\n    repository: ${APP}-backup\n"
    backup = {
        "claim.yaml": _resource("v1", "PersistentVolumeClaim", "${APP}", claim),
        "source.yaml": _resource("volsync.backube/v1alpha1", "ReplicationSource", "${APP}", copy),
        "externalsecret.yaml": _external_secret("${APP}-backup"),
    }
    folders = {"kubernetes/components/common": common, "kubernetes/components/backup": backup}
    return {
        path: text
        for folder, files in folders.items()
        for path, text in _folder(folder, files, head=_COMPONENT).items()
    }


def _namespace_of(number: int) -> str:
    return f"team-{number % _NAMESPACES}"


def _home_of(number: int) -> str:
    return f"kubernetes/apps/{_namespace_of(number)}/app-{number}"


def _child(number: int, part: str, more: str = "") -> str:
    """Returns the Kustomization that syncs one of an application's folders."""
    spec = f"spec:\n  interval: 1h\n  path: ./{_home_of(number)}/{part}\n  prune: true\n{_SOURCE_REF}"
    spec += f"  targetNamespace: {_namespace_of(number)}\n"
    spec += f"  commonMetadata:\n    labels:\n      app.kubernetes.io/name: app-{number}\n"
    spec += f"  postBuild:\n    substitute:\n      APP: app-{number}\n"
    if number % _SETTINGS_EVERY == 3:
        spec += "    substituteFrom:\n      - kind: ConfigMap\n        name: settings\n"
    else:
        spec += "".join(f"      {setting}\n" for setting in _SETTINGS)
    name = f"app-{number}" if part == "app" else f"app-{number}-{part}"
    return _resource("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, spec + more)


def helm_release(number: int, mebibytes: int = MEBIBYTES) -> Files:
    name = f"app-{number}"
    spec = _RELEASE_SPEC.replace("NAME", name).replace("DIGEST", _digest(name)).replace("MEMORY", f"{mebibytes}Mi")
    return {
        f"{_home_of(number)}/app/helmrelease.yaml": _resource("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, spec)
    }


def _charted_application(number: int) -> Files:
    name, folder = f"app-{number}", f"{_home_of(number)}/app"
    source = f"spec:\n  interval: 1h\n  url: oci://charts.example.com/lab/service\n  ref:\n    tag: 4.{number % 5}.0\n"
    [release] = helm_release(number).values()
    resources = {
        "helmrelease.yaml": release,
        "ocirepository.yaml": _resource("source.toolkit.fluxcd.io/v1", "OCIRepository", name, source),
    }
    if number % 2:
        resources["externalsecret.yaml"] = _external_secret(name)
    elif number % 8 == 0:
        resources["secret.sops.yaml"] = _sops_secret(name)
    if number % 4 == 0:
        resources["prometheusrule.yaml"] = _alert_rules(name)
    if number % 5:
        return _folder(folder, resources)
    generator = f"configMapGenerator:\n  - name: {name}\n    files:\n      - settings.ini\n"
    settings = "".join(f"option_{option} = {option * number}\n" for option in range(40))
    return _folder(folder, resources, generator) | {f"{folder}/settings.ini": settings}


def _plain_application(number: int) -> Files:
    name, folder = f"app-{number}", f"{_home_of(number)}/app"
    service = f"spec:\n  selector:\n    app: {name}\n  ports:\n    - port: 8080\n"
    resources = {
        "deployment.yaml": deployment(number).replace("  namespace: shop\n", ""),
        "service.yaml": _resource("v1", "Service", name, service),
    }
    more = "labels:\n  - pairs:\n      app.kubernetes.io/part-of: lab\npatches:\n  - path: timezone.yaml\n"
    patch = _resource("apps/v1", "Deployment", name, _WORKLOAD_PATCH)
    return _folder(folder, resources, more) | {f"{folder}/timezone.yaml": patch}


def _application(number: int) -> Files:
    files = _charted_application(number) if number < RELEASES else _plain_application(number)
    children = _child(number, "app", "" if number % 3 else "  components:\n    - ../../../../components/backup\n")
    if number % _DASHBOARD_EVERY == 0:
        spec = f"spec:\n  instanceSelector:\n    matchLabels:\n      role: main\n  folder: {_namespace_of(number)}\n"
        dashboard = _resource("grafana.integreatly.org/v1beta1", "GrafanaDashboard", f"app-{number}", spec)
        files |= _folder(f"{_home_of(number)}/dashboard", {"dashboard.yaml": dashboard})
        children += _child(number, "dashboard", f"  dependsOn:\n    - name: app-{number}\n")
    return files | {f"{_home_of(number)}/ks.yaml": children}


def home_lab() -> Files:
    files = {f"{ENTRY_POINT}/ks.yaml": _ROOT} | _components()
    numbers = range(RELEASES + WORKLOADS)
    for number in numbers:
        files |= _application(number)
    for namespace in map(_namespace_of, range(_NAMESPACES)):
        children = [f"./app-{number}/ks.yaml" for number in numbers if _namespace_of(number) == namespace]
        listed = _listed("components", ["../../components/common"]) + _listed(
            "resources", ["./namespace.yaml", *children]
        )
        files[f"kubernetes/apps/{namespace}/kustomization.yaml"] = f"{_KUSTOMIZATION}namespace: {namespace}\n{listed}"
        files[f"kubernetes/apps/{namespace}/namespace.yaml"] = _resource("v1", "Namespace", namespace)
    return files
