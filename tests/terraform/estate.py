"""A small estate: a Deployment as a plain file, and two databases in Terraform."""

import textwrap

from tests.controllers.objects import deployment
from tests.support.repos import PERMIT_ALL

MAIN, VARIABLES, VALUES = "infra/main.tf", "infra/variables.tf", "infra/prod.tfvars"
ORDERS, AUDIT = 'aws_db_instance/db["orders"]', "aws_db_instance/audit"
SOURCE = {"terraform": {"path": "infra", "var_files": [VALUES]}}
ANY_RESOURCE = PERMIT_ALL[:1]
DISK = {"id": "disk", "resource": "aws_db_instance/*", "operation": "change", "field": "allocated_storage"}
DISK |= {"bound": {"max": 500}}
KEEP_DATA = {"id": "keep-data", "resource": "aws_db_instance/*", "operation": "delete", "why": "Data."}
CEILING = {
    "id": "connections",
    "why": "Logins.",
    "ceiling": {
        "limit": {"resource": ORDERS, "field": "instance_class", "table": {"small": 100, "medium": 400, "large": 800}},
        "sum": {"resource": "Deployment/*", "env": "DB_POOL_SIZE", "times": "pods"},
    },
}
FILES = {
    MAIN: """
        resource "aws_db_instance" "db" {
          for_each = var.databases

          engine            = "postgres"
          instance_class    = each.value.class
          allocated_storage = each.value.storage
        }

        resource "aws_db_instance" "audit" {
          username          = "admin"
          instance_class    = "small"
          allocated_storage = 50
        }
        """,
    VARIABLES: """
        variable "databases" {
          type = map(object({ class = string, storage = optional(number, 20) }))
        }
        """,
    VALUES: """
        databases = {
          orders = {
            class   = "medium"
            storage = 100 # grows
          }
        }
        """,
}


def lay_out(repo):
    """Writes the estate and its policy. 8 pods open 160 of the 400 connections allowed."""
    for path, text in FILES.items():
        repo.write(path, text)
    repo.write("apps/api.yaml", deployment("api", pods=8, pool=20))
    environments = {"prod": [{"files": "apps/**"}, SOURCE]}
    return repo.policy(
        people=["dana"], environments=environments, permit=[DISK], forbid=[KEEP_DATA], invariants=[CEILING]
    )


def add(repo, text, file=MAIN):
    return repo.append(file, "\n" + textwrap.dedent(text).strip() + "\n")


def in_audit(repo, text):
    return repo.replace(MAIN, '  username          = "admin"\n', f'  username          = "admin"\n{text}\n')


def changes(result):
    return [(change.operation, change.resource, change.field) for change in result.changes]


def places(findings):
    return [(finding.rule or finding.kind, finding.file, finding.line) for finding in findings]


def fields(repo):
    """Returns the body of each rendered resource, keyed by its namespace and its label."""
    entries = (entry for entry in repo.run("render", "--format", "json").json["resources"] if "resource" in entry)
    return {" ".join(filter(None, (entry["namespace"], entry["resource"]))): entry["object"] for entry in entries}
