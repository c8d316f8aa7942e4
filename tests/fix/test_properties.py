"""Properties that every repair must have, tested on random shops and policies."""

import random
import re
from typing import NamedTuple

import yaml

from tests.support.estates import below_both
from tests.support.repos import NOW, POLICY
from tests.support.seeds import seeds

NAMES = ("api", "worker", "web")
AMOUNTS = ("pool", "memory")
MANIFEST = """\
apiVersion: apps/v1
kind: Deployment
metadata: {{name: {name}, namespace: shop}}  # {name}
spec:
  replicas: {replicas}  # 3 was too few
  template:
    spec:
      containers:
        - name: app
          image: example.com/{name}:1.2.3
          resources: {{limits: {{memory: {memory}Mi}}}}
          livenessProbe:
            periodSeconds: 5
            httpGet: {{path: /, port: 80}}
          env:
            - {{name: LOG, value: info}}
            - name: POOL
              value: {quote}{pool}{quote}
"""
PATTERNS = {"replicas": r"replicas: (\d+)", "memory": r"memory: (\w+)", "pool": r"value: [\"'](\d+)"}
OTHER_EDITS = [
    ("value: info", "value: debug"),
    ("periodSeconds: 5", "periodSeconds: 50"),
    ("1.2.3", "2.0.0"),
    ("namespace: shop", "namespace: shop, labels: {tier: web}"),
    ("          livenessProbe:\n            periodSeconds: 5\n            httpGet: {path: /, port: 80}\n", ""),
    ("            - {name: LOG, value: info}\n", ""),
    ("          env:\n", "          env:\n            - {name: THREADS, value: x8}\n"),
]


class Shop(NamedTuple):
    values: dict
    quote: str
    newline: str

    def text(self, name):
        own = {key: value for (owner, key), value in self.values.items() if owner == name}
        return MANIFEST.format(name=name, quote=self.quote, **own).replace("\n", self.newline)

    def write(self, repo):
        for name in NAMES:
            repo.write(f"apps/{name}.yaml", self.text(name).encode())
        return repo

    def read(self, repo):
        def number(name, key):
            text = re.search(PATTERNS[key], repo.read(f"apps/{name}.yaml"))[1]
            return int(text[:-2]) * (1024 if text.endswith("Gi") else 1) if key == "memory" else int(text)

        return self._replace(values={key: number(*key) for key in self.values})


def total(shop, key):
    return sum(shop.values[name, key] * shop.values[name, "replicas"] for name in NAMES)


def levels(shop):
    shares = {(name, key): shop.values[name, key] * shop.values[name, "replicas"] for name in NAMES for key in AMOUNTS}
    return shares | {key: total(shop, key) for key in AMOUNTS}


def any_shop(chance):
    ranges = {"replicas": (2, 5), "pool": (4, 12), "memory": (200, 900)}
    values = {(name, key): chance.randint(*span) for name in NAMES for key, span in ranges.items()}
    return Shop(values, chance.choice("'\""), chance.choice(["\n", "\n", "\r\n"]))


def any_policy(chance, shop):
    def bound(least, most):
        choices = [{"min": least, "max": most}, {"min": least}, {"max": most}]
        return chance.choice(choices) | chance.choice([{}, {}, {"step": "100%"}])

    every, pods = {"resource": "Deployment/*"}, {"resource": "Deployment/*", "times": "pods"}
    memory = {"field": "**.limits.memory"}
    rules = [
        {"ceiling": {"limit": total(shop, "pool") + chance.randrange(150), "sum": pods | {"env": "POOL"}}},
        {"ceiling": {"limit": f"{total(shop, 'memory') + chance.randrange(9000)}Mi", "sum": pods | memory}},
        {"floor": {"limit": total(shop, "pool") - chance.randrange(20), "sum": pods | {"env": "POOL"}}},
        {"require": every | {"env": "POOL", "bound": {"min": 3, "max": chance.randint(12, 40)}}},
    ]
    return {
        "permit": [
            {"id": "scale", **every, "operation": "scale", "bound": bound(2, chance.randint(5, 12))},
            {"id": "pool", **every, "operation": "change", "env": "POOL", "bound": bound(3, chance.randint(12, 50))},
            {"id": "memory", **every, "operation": "change", **memory, "bound": bound("128Mi", "2Gi")},
        ],
        "invariants": [
            {"id": f"rule-{index}", "why": "It must.", **rule}
            for index, rule in enumerate(chance.sample(rules, chance.randint(1, 4)))
        ],
    }


def refused_change(repo, chance):
    shop = any_shop(chance)
    shop.write(repo).policy(**any_policy(chance, shop)).land()
    while True:
        keys = chance.sample(sorted(shop.values), chance.randint(1, 6))
        factors = {key: chance.choice([0.3, 1.5, 2, 3, 8]) for key in keys}
        moved = shop._replace(values={key: max(1, int(old * factors.get(key, 1))) for key, old in shop.values.items()})
        if (result := moved.write(repo).check()).status:
            return shop, moved, result


def files_of(repo):
    paths = (each for each in repo.path.rglob("*") if each.is_file() and ".git" not in each.parts)
    return {each: (each.read_bytes(), each.stat().st_mode) for each in paths}


def fix(repo, *args):
    return repo.run("fix", "--now", NOW, *args)


@seeds(15)
def test_a_repair_passes_stays_between_the_two_values_and_goes_as_far_as_it_can(repo, seed):
    old, proposed, refusal = refused_change(repo, random.Random(f"repair {seed}"))
    assert refusal.json["repair"]["passes"], "the old values pass, so there is a repair"
    assert (fix(repo).status, repo.check().status) == (0, 0)
    repaired, written = old.read(repo), files_of(repo)
    assert (fix(repo).status, files_of(repo)) == (0, written), "a second fix changes nothing"
    for name in NAMES:
        digits = [re.sub(r"\d+([MG]i)?", "", text) for text in (proposed.text(name), repo.read(f"apps/{name}.yaml"))]
        assert digits[0].replace("\r", "") == digits[1], "nothing but numbers is rewritten"
        assert written[repo.path / f"apps/{name}.yaml"][0].count(b"\r") == proposed.text(name).count("\r")
    for key, value in repaired.values.items():
        was, wanted = old.values[key], proposed.values[key]
        assert min(was, wanted) <= value <= max(was, wanted), key
        if value != wanted:
            further = repaired._replace(values=repaired.values | {key: value + (1 if wanted > value else -1)})
            is_too_little = below_both(levels(old), levels(proposed), levels(further))
            assert further.write(repo).check().status == 1 or is_too_little, f"{key} could go further than {value}"


def with_other_edits(repo, chance):
    for old, new in chance.sample(OTHER_EDITS[1:] if chance.random() < 0.5 else OTHER_EDITS[:-2], chance.randint(1, 3)):
        content = (repo.path / (file := f"apps/{chance.choice(NAMES)}.yaml")).read_bytes()
        sides = (each.replace("\n", "\r\n" if b"\r" in content else "\n").encode() for each in (old, new))
        repo.write(file, content.replace(*sides))
    return repo


@seeds(10)
def test_the_patch_that_undo_saves_brings_the_work_back(repo, seed):
    chance = random.Random(f"undo {seed}")
    refused_change(repo, chance)
    with_other_edits(repo, chance)
    if chance.random() < 0.5:
        repo.write("tools/blob.bin", bytes(chance.randrange(256) for _ in range(99)))
        (repo.path / "tools/blob.bin").chmod(0o755)
    if chance.random() < 0.3:
        repo.delete("apps/web.yaml")
    work, done = files_of(repo), fix(repo, "--undo")
    assert (done.status, repo.check().status) == (0, 0), done.out
    repo.git("apply", re.search(r"git apply (\S+)", done.out)[1])
    assert files_of(repo) == work


@seeds(10)
def test_a_suggested_rule_passes_that_change_and_refuses_ten_times_the_value(repo, seed):
    chance = random.Random(f"rule {seed}")
    shop = any_shop(chance)
    shop.write(repo).policy().land()
    key = chance.choice(sorted(shop.values))
    moved = shop._replace(values=shop.values | {key: max(1, int(shop.values[key] * chance.choice([0.4, 2, 3, 30])))})
    rules = [each.detail["row"] for each in with_other_edits(moved.write(repo), chance).check().errors]
    edited = {name: (repo.path / f"apps/{name}.yaml").read_bytes() for name in NAMES}
    shop.write(repo).write(POLICY, {"version": 1, "permit": list(map(yaml.safe_load, rules))}).land()
    for name, content in edited.items():
        repo.write(f"apps/{name}.yaml", content)
    assert repo.check().kinds == []
    tenfold = moved._replace(values=moved.values | {key: 10 * moved.values[key]})
    assert tenfold.write(repo).check().kinds == ["out-of-bounds"]
