"""Holds facts about Terraform resources: their fields, their secrets, and which edits are ignored or replace one."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

from ..model.changes import Change
from ..model.documents import TERRAFORM, Doc, Place
from ..values.data import ABSENT, Item, Path, as_unknown, list_at, slot_of, steps_of, text_of, value_at
from ..values.fields import step_text

IGNORE_CHANGES: Path = ("lifecycle", "ignore_changes")
REPLACE_TRIGGERED_BY: Path = ("lifecycle", "replace_triggered_by")

# No provider's schema says which arguments force a replacement. These lists are not complete.
_OF_RDS = ("engine", "storage_encrypted", "kms_key_id", "snapshot_identifier")
_REPLACING = {
    "aws_db_instance": (*_OF_RDS, "db_name", "username", "availability_zone"),
    "aws_rds_cluster": (
        *_OF_RDS,
        *("cluster_identifier", "database_name", "master_username", "availability_zones", "db_subnet_group_name"),
    ),
    "aws_rds_cluster_instance": ("identifier", "cluster_identifier", "engine"),
    "aws_db_parameter_group": ("name", "family", "description"),
    "aws_elasticache_replication_group": (
        *("replication_group_id", "port", "subnet_group_name", "at_rest_encryption_enabled"),
    ),
    "google_sql_database_instance": ("name", "master_instance_name"),
    "google_sql_database": ("name", "instance"),
    "azurerm_postgresql_flexible_server": (
        *("name", "resource_group_name", "location", "administrator_login", "delegated_subnet_id"),
        *("geo_redundant_backup_enabled", "customer_managed_key", "create_mode"),
    ),
    "terraform_data": ("triggers_replace",),
}
# A change to one of these also replaces a resource of a listed type. A resource that does not set one gets the value
# from its provider.
_LOCATING = {"aws": ("region",), "google": ("project", "region")}
_CLOUD_SQL_DISK: Path = ("settings", "disk_size")

_CREDENTIAL = re.compile(
    r"(?:(?:^|[_.-])(?:pass|pwd|key)|passw(?:or)?ds?|passphrase|secrets?|token|credentials?|apikey|connection_string)"
    r"(?:_(?:wo|pem|base64|string|data|value))?$"
)
# These arguments end in `_key`, but name a column or an attribute of a table, or are meant to be public.
_HARMLESS_KEY = re.compile(r"(?:hash|range|partition|sort|public|topology)_key$")
_PAYLOADS = ("value", "data", "binary_data", "data_json", "plaintext_value")
_STORES_SECRETS = re.compile(r"secret|ssm_parameter")


def arranged(blocks: list[dict[str, Any]]) -> dict[str, Any] | list[dict[str, Any]]:
    """Returns the nested blocks of one type as one field.

    A single block without a name becomes a map. Any others stay a list, in which a block can be addressed by its name.
    """
    return blocks[0] if steps_of(blocks) == [0] else blocks


def ignoring_entry(doc: Doc, path: Path) -> Place | None:
    """Returns the `ignore_changes` that keeps an edit to this field from being applied, if there is one."""
    if not path or path[0] in ("lifecycle", "count", "for_each", "provider", "depends_on"):
        return None
    entries = map(text_of, list_at(doc.body, *IGNORE_CHANGES))
    return Place(doc, IGNORE_CHANGES) if any(_is_ignored(entry, doc.body, path) for entry in entries) else None


def _is_ignored(entry: str, body: Any, path: Path) -> bool:
    steps = [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|([\w-]+)', entry)]
    for step in path:
        if steps[:1] == ["0"] and isinstance(step, str):
            del steps[0]  # Terraform writes `[0]` for a single block, which is a map here.
        if not steps:
            break
        slot = slot_of(body, step)
        if steps.pop(0) != (step_text(step) if slot is ABSENT else str(slot)):
            return entry == "all"
        body = value_at(body, (step,))
    return not steps


def forces_replacement(edit: Change, on_base: Callable[[], Iterable[Doc]]) -> bool:
    """Returns whether Terraform replaces the resource to apply this edit.

    `on_base` must return at least the providers of the resource's root.
    """
    locating = _LOCATING.get(usual_provider(edit.doc.kind), ()) if edit.doc.kind in _REPLACING else ()
    if edit.path == ("provider",):
        pairs = (_locations(edit, name, on_base()) for name in locating)
        return any(ABSENT not in pair and text_of(pair[0]) != text_of(pair[1]) for pair in pairs)
    if len(edit.path) == 1 and edit.path[0] in locating:
        old_place, new_place = _locations(edit, str(edit.path[0]), on_base())
        return text_of(old_place) != text_of(new_place)
    if edit.path[:2] == REPLACE_TRIGGERED_BY:
        # Each entry is an unknown value that changes when its target does. A new entry replaces nothing by itself.
        old, new = as_unknown(edit.old), as_unknown(edit.new)
        return old is not None and new is not None and old.inputs[1:] == new.inputs[1:]
    if edit.doc.kind == "google_sql_database_instance" and edit.path == _CLOUD_SQL_DISK:
        grows_by_itself = value_at(edit.doc.body, ("settings", "disk_autoresize")) is not False
        sizes = [text_of(size) for size in (edit.old, edit.new)]
        return not grows_by_itself and all(map(str.isdecimal, sizes)) and int(sizes[1]) < int(sizes[0])
    is_default = all(side is ABSENT or side is False for side in (edit.old, edit.new))
    # A database that has been restored keeps its data when the snapshot's name is taken out.
    is_restored = edit.path == ("snapshot_identifier",) and edit.new is ABSENT
    return bool(edit.path) and edit.path[0] in _REPLACING.get(edit.doc.kind, ()) and not (is_default or is_restored)


def usual_provider(resource_type: str) -> str:
    return resource_type.partition("_")[0]


def _locations(edit: Change, argument: str, on_base: Iterable[Doc]) -> list[Any]:
    """Returns the argument's old and new value, from the resource or else from its provider."""
    providers = [doc for doc in on_base if doc.syntax == TERRAFORM and doc.kind == "provider"]

    def location(doc: Doc) -> Any:
        name = doc.body.get("provider", usual_provider(doc.kind))
        above = [
            provider
            for provider in providers
            if provider.name == name and _is_within(doc.namespace, provider.namespace)
        ]
        nearest = max(above, key=lambda provider: len(provider.namespace), default=None)
        return doc.body.get(argument, nearest.body.get(argument, ABSENT) if nearest else ABSENT)

    return [location(doc) for doc in edit.docs]


def _is_within(namespace: str, outer: str) -> bool:
    return namespace == outer or namespace.startswith(f"{outer}.module." if outer else "module.")


@lru_cache(maxsize=4096)
def names_a_credential(name: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
    return bool(_CREDENTIAL.search(words)) and not _HARMLESS_KEY.search(words)


def is_secret_argument(doc: Doc, path: Path, value: Any) -> bool:
    """Returns whether an argument is secret, judging by its name and by the block that holds it.

    A boolean, such as `manage_master_user_password`, is never secret.
    """
    if not path or isinstance(value, bool):
        return False
    if doc.kind in ("variable", "output"):
        is_sensitive = value_at(doc.body, ("sensitive",)) in (True, "true") or names_a_credential(doc.name)
        if is_sensitive and path[0] in ("default", "value"):
            return True
    if "sensitive" in str(path[0]) and path[-1] not in ("name", "type"):
        return True  # such as `set_sensitive` of a Helm release, or `sensitive_content` of a file
    if path[0] in _PAYLOADS and _STORES_SECRETS.search(doc.kind):
        return True
    return any(names_a_credential(step_text(step)) for step in path if isinstance(step, str | Item))
