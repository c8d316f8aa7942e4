"""Generated edits give the creations, deletions, moves and replacements that a real `tofu plan` gives."""

import json
import random
import shutil
from collections import Counter
from dataclasses import dataclass, replace

import pytest

from gitops_guard.compare.rendered_changes import compare_renders
from gitops_guard.kube.terraform import forces_replacement
from gitops_guard.render.inputs import RenderFault
from tests.support.seeds import seeds
from tests.support.tofu import evaluated, tofu

pytestmark = pytest.mark.needs("tofu")
SHAPES = [
    "",
    "count = 1",
    "count = 2",
    "count = 3",
    "count = 0",
    'for_each = toset(["a", "b"])',
    "for_each = { b = 1 }",
]
KEYS = ["", "[0]", "[1]", '["a"]', '["b"]']
ITEMS = 25


@dataclass(frozen=True)
class Item:
    """A resource, or a module that holds one. Each item has its own names, so many items can share one plan."""

    name: str
    shape: str = ""
    is_module: bool = False
    inner_name: str = "this"
    inner_shape: str = ""
    trigger: int = 0
    inner_moves: str = ""

    @property
    def address(self):
        return f"{'module' if self.is_module else 'terraform_data'}.{self.name}"

    def files(self):
        if not self.is_module:
            return {f"{self.name}.tf": resource(self.name, self.shape, self.trigger)}
        return {
            f"{self.name}.tf": f'module "{self.name}" {{\n  source = "./{self.name}"\n  {self.shape}\n}}\n',
            f"{self.name}/main.tf": resource(self.inner_name, self.inner_shape, self.trigger) + self.inner_moves,
        }


def resource(name, shape, trigger):
    return f'resource "terraform_data" "{name}" {{\n  {shape}\n  triggers_replace = {trigger}\n}}\n'


def moved(source, target):
    return f"moved {{\n  from = {source}\n  to = {target}\n}}\n"


def edited(item, chance):
    """Returns the items that replace an item after a random edit, and the `moved` blocks that come with them."""
    new = replace(item, shape=chance.choice([item.shape, *SHAPES[:3], chance.choice(SHAPES)]))
    new = replace(new, trigger=int(chance.random() < 0.15))
    if item.is_module and "" in (item.shape, new.shape) and "count" in item.shape + new.shape:
        new = replace(new, shape=item.shape)  # The last test is about this edit.
    renamed = replace(new, name=f"{item.name}_new")
    keys = chance.choice(KEYS), chance.choice(KEYS)
    inner = replace(new, inner_name="that", inner_moves=moved("terraform_data.this", "terraform_data.that"))
    choices = [
        ([new], ""),
        ([], ""),
        ([renamed], ""),
        ([renamed], moved(item.address, renamed.address)),
        ([renamed], moved(item.address + keys[0], renamed.address + keys[1])),
        ([], moved(item.address, renamed.address)),
        ([renamed], moved(item.address, f"{item.address}_mid") + moved(f"{item.address}_mid", renamed.address)),
        ([replace(new, shape=SHAPES[5])], moved(item.address + chance.choice(KEYS[:3]), item.address + KEYS[3])),
    ]
    if item.is_module:
        both = replace(inner, name=renamed.name)
        choices += [([inner], ""), ([both], moved(item.address, both.address))]
        choices += [([replace(new, inner_shape=chance.choice(SHAPES))], "")]
    else:
        inside = replace(renamed, is_module=True, shape="", inner_shape=new.shape)
        choices += [([inside], moved(item.address, f"{inside.address}.terraform_data.this"))]
    return chance.choice(choices)


def files_of(items, moves=""):
    return {path: text for item in items for path, text in item.files().items()} | {"moves.tf": moves}


def lay_out(folder, files):
    for path in folder.iterdir():
        if path.name != "terraform.tfstate":
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    for path, text in files.items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text(text)
    tofu(folder, "init")


def by_tofu(folder, base, proposal):
    """Returns the actions of tofu's plan, or None if tofu refuses the proposal."""
    folder.mkdir()
    lay_out(folder, base)
    tofu(folder, "apply", "-auto-approve")
    lay_out(folder, proposal)
    if tofu(folder, "plan", "-out=plan", may_fail=True) is None:
        return None
    found = set()
    for entry in json.loads(tofu(folder, "show", "-json", "plan")).get("resource_changes", ()):
        actions, address, previous = entry["change"]["actions"], entry["address"], entry.get("previous_address")
        if actions == ["delete"]:
            found.add(("delete", previous or address))
            continue
        found |= {("move", previous, address)} if previous else set()
        found |= {("replace" if len(actions) > 1 else "create", address)} if "create" in actions else set()
    return found


def by_us(base, proposal):
    old, new = evaluated(base), evaluated(proposal)
    if isinstance(new, RenderFault):
        return None
    found = set()
    for change in compare_renders(old.docs, new.docs):
        addresses = [".".join(filter(None, (doc.namespace, doc.kind, doc.name))) for doc in change.docs]
        if change.operation != "change":
            found.add((change.operation, *addresses))
        elif forces_replacement(change, on_base=list):
            found.add(("replace", addresses[-1]))
    return found


def generated(seed):
    chance = random.Random(seed)
    items = [
        Item(
            f"item{number}", chance.choice(["", *SHAPES]), chance.random() < 0.4, inner_shape=chance.choice(SHAPES[:3])
        )
        for number in range(ITEMS)
    ]
    edits = [edited(item, chance) for item in items]
    proposal = files_of([new for items, _ in edits for new in items], "".join(moves for _, moves in edits))
    return files_of(items), proposal


@seeds(6)
def test_generated_edits_create_delete_and_move_what_a_plan_does(tmp_path, seed):
    base, proposal = generated(seed)
    planned = by_tofu(tmp_path / "root", base, proposal)
    assert by_us(base, proposal) == planned
    assert Counter(action for action, *_ in planned).keys() >= {"create", "delete", "move"}


A, B = Item("a"), Item("b")


@pytest.mark.parametrize(
    ("base", "proposal", "expected"),
    [
        (files_of([A]), files_of([A, B], moved(A.address, B.address)), None),
        (files_of([A, B]), files_of([B], moved(A.address, B.address)), {("delete", A.address)}),
        (
            files_of([A]),
            files_of([B], moved(A.address, B.address) + moved(A.address, "terraform_data.c")),
            None,
        ),
    ],
    ids=["its source is still declared", "its target is taken", "it has two targets"],
)
def test_a_move_that_cannot_be_made_has_the_same_outcome_as_in_tofu(tmp_path, base, proposal, expected):
    assert by_us(base, proposal) == by_tofu(tmp_path / "root", base, proposal) == expected


def test_a_module_that_gains_a_count_is_deleted_as_under_terraform_although_opentofu_moves_it(tmp_path):
    module = Item("a", is_module=True)
    base, proposal = files_of([module]), files_of([replace(module, shape="count = 1")])
    old, new = "module.a.terraform_data.this", "module.a[0].terraform_data.this"
    assert by_tofu(tmp_path / "root", base, proposal) == {("move", old, new)}
    assert by_us(base, proposal) == {("delete", old), ("create", new)}
