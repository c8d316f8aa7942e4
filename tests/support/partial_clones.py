"""Helpers for tests of clones that are made with `--filter=blob:none`."""


def add_settings(repo, number):
    for index in range(number):
        body = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": f"settings-{index}"}}
        repo.write(f"settings/{index}.yaml", body)
    return repo


def fetches_into(clone):
    """Counts the fetches into a partial clone. Each fetch leaves one promisor pack."""
    return len(list((clone.path / ".git/objects/pack").glob("*.promisor")))


def has_blob(clone, name):
    return name in clone.git("cat-file", "--batch-all-objects", "--batch-check")
