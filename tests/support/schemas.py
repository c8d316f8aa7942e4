"""Compares a table of `spec` fields with the schema that a controller publishes."""

from gitops_guard.kube.spec_fields import Known, NotModelled


def unclassed_fields(table, schema, definitions=None, path="spec"):
    """Yields the schema's fields that the table lacks.

    Only an entry that is a blind spot or is not modelled may leave out the fields below it.
    """
    schema = _of_one_item(schema, definitions)
    for name, below in schema.get("properties", {}).items():
        entry = table.get(name) if isinstance(table, dict) else None
        if entry is None:
            yield f"{path}.{name}"
        elif entry is not Known.BLIND_SPOT and not isinstance(entry, NotModelled):
            yield from unclassed_fields(entry, below, definitions, f"{path}.{name}")


def _of_one_item(schema, definitions):
    while "$ref" in schema or "items" in schema:
        schema = schema["items"] if "items" in schema else definitions[schema["$ref"].rpartition("/")[2]]
    return schema
