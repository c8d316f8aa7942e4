"""Twenty incidents.

Each starts with an edit that goes too far, which is then repaired from the text of `check` alone.
"""

import re
from fractions import Fraction

import pytest

from gitops_guard.values.amounts import parse_amount
from tests.fix.reader import make_the_repair
from tests.support.repos import EXAMPLES, NOW

pytestmark = pytest.mark.needs("kustomize", "helm")

API, WORKER, VACUUM, PG = "apps/api.yaml", "apps/worker.yaml", "ops/vacuum.yaml", "data/pg.yaml"
SEARCH, SIZE, SETTINGS = "values/prod.yaml", "overlays/prod/size.yaml", "base/settings.env"
SIZES, RELEASE, ROLES = "clusters/prod/sizes.yaml", "apps/booking/release.yaml", "prod.yaml"
PASS = None

# Each incident has the example, the owner to ask in the end (or PASS), and the edits. An edit is the file, the text
# before the value, the old value, and the value that goes too far.
INCIDENTS = {
    "requests queue for a connection": ("shop", PASS, (API, 'value: "', "15", "100")),
    "a flash sale": ("shop", PASS, (API, "replicas: ", "4", "20"), (API, 'value: "', "15", "45")),
    "the API is killed for memory": ("shop", PASS, (API, "memory: ", "512Mi", "16Gi")),
    "both pools starve": ("shop", PASS, (API, 'value: "', "15", "50"), (WORKER, 'value: "', "10", "80")),
    "too many connections, so far fewer": ("shop", PASS, (API, "replicas: ", "4", "1"), (API, 'value: "', "15", "1")),
    "the vacuum slows the morning": ("shop", PASS, (VACUUM, 'schedule: "', "30 4 * * *", "0 3 * * *")),
    "a larger pool, and a limit to match": (
        *("shop", "@example/platform"),
        *((API, 'value: "', "15", "70"), (PG, 'max_connections: "', "200", "500")),
    ),
    "the jobs back up": ("shop", "@example/platform", (WORKER, "replicas: ", "2", "30"), (API, "replicas: ", "4", "6")),
    "the last release is bad": ("shop", "@example/platform", (API, "api:", "3.2.0", "3.1.9")),
    "the fix is in the next major": ("shop", "@example/platform", (API, "api:", "3.2.0", "4.0.0")),
    "search runs out of memory": ("helm", PASS, (SEARCH, "replicas: ", "3", "15"), (SEARCH, "memory: ", "2Gi", "8Gi")),
    "the cache misses": ("helm", PASS, (SEARCH, "Entries: ", "20000", "5000000"), (SEARCH, "memory: ", "2Gi", "4Gi")),
    "orders lag": ("kustomize", PASS, (SIZE, "replicas: ", "4", "16"), (SETTINGS, "CONSUMERS=", "8", "32")),
    "one consumer is not enough": ("kustomize", PASS, (SETTINGS, "CONSUMERS=", "8", "100")),
    "bookings time out": ("flux", PASS, (SIZES, 'PODS: "', "3", "24"), (RELEASE, "connections: ", "12", "48")),
    "the mailer needs a new chart": ("flux", "dana", ("apps/mailer/release.yaml", "version: ", "5.2.0", "7.0.0")),
    "an on-sale under Argo CD": (
        *("argocd", PASS),
        *(("applications/booking.yaml", 'value: "', "3", "20"), ("values/booking.yaml", "connections: ", "12", "30")),
    ),
    "the web pool is exhausted": (
        *("incidents", PASS),
        *((ROLES, "poolSize: ", "3", "50"), (ROLES, "maxOverflow: ", "2", "50")),
    ),
    "maintenance meets the sale": ("incidents", PASS, (ROLES, "offset: ", "0", "600")),
    "checkouts are cancelled": ("incidents", PASS, (ROLES, 'Timeout: "', "200", "600000")),
}


def amount(text):
    found = parse_amount(text)
    return Fraction(found.number) if found else None


@pytest.mark.parametrize("name", INCIDENTS)
def test_one_repair_ends_with_a_pass_or_a_person_to_ask_and_no_less_capacity(repo, name):
    example, person, *edits = INCIDENTS[name]
    repo.lay(EXAMPLES / example).land()
    spots = []
    for file, lead, old, eager in edits:
        spots.append(repo.read(file).partition(lead + old)[0].count("\n"))
        repo.replace(file, lead + old, lead + eager)
    refusal = repo.run("check", "--now", NOW)
    assert refusal.status == 1
    make_the_repair(repo, refusal.out)
    again = repo.check()
    assert again.status == (1 if person else 0), refusal.out
    assert not person or any(person in each.remedy and each.action in ("ask", "undo") for each in again.errors)
    for (file, lead, old, eager), spot in zip(edits, spots, strict=True):
        now = re.match(r"[\w.]+", repo.read(file).split("\n")[spot].partition(lead)[2])[0]
        if None not in (ends := (amount(old), amount(eager))) and lead != "offset: ":
            assert min(ends) <= amount(now) <= max(ends), (file, lead, now)
        elif lead in ("api:", "version: "):
            assert now == eager, "no version is made up"
