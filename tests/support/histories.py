"""Seeded histories in three styles of repository: mostly releases, some sizing, and a few other changes."""

import random

import yaml

APPS = ("api", "web", "worker", "search", "mailer", "billing")
STAGES = ("staging", "prod")
BOT = {"GIT_AUTHOR_NAME": "renovate[bot]", "GIT_AUTHOR_EMAIL": "1+renovate[bot]@users.noreply.github.com"}
PERSON = {"GIT_AUTHOR_NAME": "Dana", "GIT_AUTHOR_EMAIL": "dana@example.com"}
PRIVILEGED = {"securityContext": {"privileged": True}}
ELSEWHERE = "elsewhere.example.org/tools"


def resource(kind, name, api="v1", **body):
    return {"apiVersion": api, "kind": kind, "metadata": {"name": name}, **body}


def deployment(name, tag="1.0.0", replicas=2, memory="256Mi", env=None):
    container = {
        "name": name,
        "image": f"registry.example.com/{name}:{tag}",
        "resources": {"limits": {"memory": memory}},
        "env": [{"name": key, "value": value} for key, value in (env or {}).items()],
    }
    volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": name}}, {"name": "tmp", "emptyDir": {}}]
    pod = {"spec": {"containers": [container], "volumes": volumes}}
    return resource("Deployment", name, "apps/v1", spec={"replicas": replicas, "template": pod})


def edit(repo, file, path, change):
    """Replaces the value at a dotted path with `change(value)`."""
    body = holder = yaml.safe_load(repo.read(file))
    *steps, last = [int(step) if step.isdigit() else step for step in path.split(".")]
    for step in steps:
        holder = holder[step]
    holder[last] = change(holder[last])
    repo.write(file, body)


class History:
    """A generated history. Of every 20 commits, 13 are releases, 4 resize, 1 edits prose and 2 are one-offs."""

    def __init__(self, repo, seed):
        self.repo, self.random, self.count = repo, random.Random(seed), 0
        repo.write("README.md", "# Deployments\n")
        self.lay()
        repo.commit("Start", env=PERSON)

    def add_twenty(self):
        steps = [self.release] * 13 + [self.size] * 4 + [self.prose, self.grant, self.add]
        self.random.shuffle(steps)
        for step in steps:
            self.count += 1
            app = self.random.choice(APPS)
            step(app)
            self.repo.commit(f"{step.__name__} {app}", env=BOT if step == self.release else PERSON)

    def newer(self, version):
        major, minor, patch = map(int, version.split("."))
        return f"{major}.{minor + 1}.0" if self.random.random() < 0.3 else f"{major}.{minor}.{patch + 1}"

    def another(self, *options):
        return lambda old: self.random.choice([option for option in options if option != old])

    def prose(self, app):
        self.repo.append("README.md", f"A note on {app}.\n")

    def grant(self, app):
        role = resource("ClusterRole", f"reader-{self.count}", "rbac.authorization.k8s.io/v1", rules=[])
        self.repo.write(f"cluster/reader-{self.count}.yaml", role)

    def add(self, app):
        self.repo.write(f"cluster/flags-{self.count}.yaml", resource("ConfigMap", f"flags-{self.count}", data={}))


class FluxReleases(History):
    """HelmReleases with nested values."""

    def file(self, app):
        return f"apps/{app}/release.yaml"

    def lay(self):
        for app in APPS:
            image = {"repository": f"registry.example.com/{app}", "tag": "1.0.0"}
            container = {"image": image, "resources": {"limits": {"memory": "256Mi"}}}
            values = {"containers": {"app": container}, "persistence": {"data": {"existingClaim": app}, "tmp": {}}}
            spec = {"chart": {"spec": {"chart": "app", "version": "3.0.0"}}, "values": values}
            self.repo.write(self.file(app), resource("HelmRelease", app, "helm.toolkit.fluxcd.io/v2", spec=spec))

    def release(self, app):
        path = "spec.chart.spec.version" if self.count % 3 == 0 else "spec.values.containers.app.image.tag"
        edit(self.repo, self.file(app), path, self.newer)

    def size(self, app):
        path = "spec.values.containers.app.resources.limits.memory"
        edit(self.repo, self.file(app), path, self.another("256Mi", "512Mi", "1Gi"))

    def delete_volume(self, app):
        edit(self.repo, self.file(app), "spec.values.persistence", lambda old: {"tmp": {}})

    def make_privileged(self, app):
        edit(self.repo, self.file(app), "spec.values.containers.app", lambda old: old | PRIVILEGED)

    def swap_registry(self, app):
        edit(self.repo, self.file(app), "spec.values.containers.app.image.repository", lambda old: ELSEWHERE)


class TagFiles(History):
    """Helm values, with each image's tag in a file of its own that has no extension."""

    def lay(self):
        self.repo.write("charts/apps/Chart.yaml", {"apiVersion": "v2", "name": "apps", "version": "1.0.0"})
        for stage in STAGES:
            apps = [{"name": app, "replicaCount": 2, "volumes": [{"name": "data"}, {"name": "tmp"}]} for app in APPS]
            self.repo.write(f"charts/apps/values-{stage}.yaml", {"apps": apps})
            for app in APPS:
                self.repo.write(f"charts/apps/tags/{stage}/{app}", {"image_tag": "v100", "promote": True})

    def release(self, app):
        file = f"charts/apps/tags/{self.random.choice(STAGES)}/{app}"
        edit(self.repo, file, "image_tag", lambda old: f"v{int(old[1:]) + 1}")

    def _values(self, app, key, change):
        edit(self.repo, "charts/apps/values-prod.yaml", f"apps.{APPS.index(app)}{key}", change)

    def size(self, app):
        self._values(app, ".replicaCount", self.another(2, 3, 4))

    def delete_volume(self, app):
        self._values(app, ".volumes", lambda old: old[1:])

    def make_privileged(self, app):
        self._values(app, "", lambda old: old | PRIVILEGED)

    def swap_registry(self, app):
        edit(self.repo, f"charts/apps/tags/prod/{app}", "image_tag", lambda old: f"{ELSEWHERE}:v999")


class Overlays(History):
    """A Kustomize base, and overlays that set images and replicas."""

    def lay(self):
        for app in APPS:
            self.repo.write(f"base/{app}.yaml", deployment(app))
        self.repo.write("base/kustomization.yaml", {"resources": [f"{app}.yaml" for app in APPS]})
        for stage in STAGES:
            images = [{"name": f"registry.example.com/{app}", "newTag": "1.0.0"} for app in APPS]
            replicas = [{"name": app, "count": 2} for app in APPS]
            overlay = {"resources": ["../../base"], "images": images, "replicas": replicas}
            self.repo.write(f"overlays/{stage}/kustomization.yaml", overlay)

    def release(self, app):
        file = f"overlays/{self.random.choice(STAGES)}/kustomization.yaml"
        edit(self.repo, file, f"images.{APPS.index(app)}.newTag", self.newer)

    def size(self, app):
        path = f"replicas.{APPS.index(app)}.count"
        edit(self.repo, "overlays/prod/kustomization.yaml", path, self.another(2, 3, 4))

    def delete_volume(self, app):
        edit(self.repo, f"base/{app}.yaml", "spec.template.spec.volumes", lambda old: old[1:])

    def make_privileged(self, app):
        edit(self.repo, f"base/{app}.yaml", "spec.template.spec.containers.0", lambda old: old | PRIVILEGED)

    def swap_registry(self, app):
        path = f"images.{APPS.index(app)}"
        edit(self.repo, "overlays/prod/kustomization.yaml", path, lambda old: old | {"newName": ELSEWHERE})
