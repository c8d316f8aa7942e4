"""Measures a one-line change in a Terraform root, against an ordinary check and against a root ten times the size."""

from pathlib import Path

from benchmarks.measure import Table, costs, guard, run
from benchmarks.repositories import POLICY, Files, build, deployment, fleet, path_of

_POLICY = """version: 1
environments:
  prod: [{files: apps/**}, {terraform: {path: infra, var_files: [infra/prod.tfvars]}}]
permit: {id: class, resource: aws_db_instance/*, operation: change, field: instance_class}
invariants:
  id: connections
  why: Postgres refuses logins past max_connections.
  ceiling:
    limit: {resource: aws_db_instance/db_0, field: instance_class, table: {small: 100, medium: 400, large: 800}}
    sum: {resource: Deployment/*, env: DB_POOL_SIZE, times: pods}
"""
_SHARED = """variable "environment" { type = string }

variable "classes" { type = map(string) }

locals {
  prefix = "shop-${var.environment}"
  tags   = { Environment = var.environment, Owner = "platform" }
}
"""


def _two_resources(number: int) -> str:
    return f"""resource "aws_db_parameter_group" "db_{number}" {{
  name   = "${{local.prefix}}-{number}"
  family = "postgres16"

  parameter {{
    name  = "log_min_duration_statement"
    value = {number}
  }}
}}

resource "aws_db_instance" "db_{number}" {{
  identifier           = "${{local.prefix}}-{number}"
  engine               = "postgres"
  instance_class       = lookup(var.classes, "db_{number}", "small")
  allocated_storage    = var.environment == "prod" ? 100 : 20
  parameter_group_name = aws_db_parameter_group.db_{number}.name
  maintenance_window   = "sun:04:00-sun:05:00"
  tags                 = merge(local.tags, {{ Name = "db-{number}" }})
}}

"""


def _variables(name: str) -> Files:
    return {"infra/prod.tfvars": f'environment = "prod"\nclasses = {{\n  db_0 = "{name}"\n}}\n'}


def _root(root: Path, resources: int) -> Path:
    """Builds a root in which every database reads the edited variable, so the whole root is evaluated on both sides."""
    files = {path_of(number): deployment(number, 10) for number in range(10)} | _variables("medium")
    files |= {POLICY: _POLICY, "infra/variables.tf": _SHARED}
    for first in range(0, resources // 2, 10):
        files[f"infra/databases-{first}.tf"] = "".join(map(_two_resources, range(first, first + 10)))
    folder = build(root / f"root-{resources}", files, proposal=_variables("large"), excess=_variables("small"))
    run(guard(folder, "excess", status=1))
    return folder


def terraform(root: Path, table: Table) -> None:
    plain = build(root / "ordinary", fleet(10, 10), proposal={path_of(0): deployment(0, 11)})
    ordinary, small, large = costs(*map(guard, (plain, _root(root, 200), _root(root, 2_000))), rounds=7)
    table.times("one line in a Terraform root of 200 resources, against an ordinary check", small, ordinary, 2)
    table.growth("a root of 2,000 resources, against 200", large, small, 10, 6)
