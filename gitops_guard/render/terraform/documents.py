"""Walks a root and its modules, and makes a document for each block that affects a plan."""

from collections.abc import Iterator
from typing import NamedTuple

from ...kube.terraform import usual_provider
from ...model.documents import TERRAFORM, Doc, DocOrigin
from ...read.hcl.tree import Block
from .addresses import Address, Step, address_in, address_text, identity_at
from .bodies import Fields, evaluate_body, expansion_of, named_by
from .configuration import Key
from .conversions import to_text
from .evaluator import Evaluator, Scope, Steps
from .faults import Refused, Undeclared
from .modules import AFTER_THE_ARGUMENTS, LocalCall, Module, Root
from .moves import Move, Moves
from .plain import plain_fields, secret_paths
from .values import Digest, Opaque, Value
from .variables import failed_check

_WITH_INSTANCES = ("resource", "data", "ephemeral", "action")


class _Found(NamedTuple):
    address: Address
    fields: Fields
    file: str


class _Lenient(Scope):
    """A scope in which an undeclared name is unknown instead of an error.

    Some blocks declare names of their own, such as the `key_provider` in a state's encryption settings.
    """

    def __init__(self, module: Module) -> None:
        self._module, self.budget = module, module.budget

    def look_up(self, name: str, steps: Steps) -> tuple[Value, Steps]:
        try:
            return self._module.look_up(name, steps)
        except Undeclared as undeclared:
            if undeclared.at:
                raise
            return Opaque(name, Digest(name)), steps

    def call(self, name: str, arguments: list[Value]) -> Value | None:
        return self._module.call(name, arguments)


class Documents:
    """The documents of one root. The constructor evaluates them, and raises Refused."""

    def __init__(self, root: Root, module: Module) -> None:
        self._root = root
        self._moves: list[tuple[Move, Module]] = []
        self._declared: list[Address] = []
        found = list(self._in_module(module))
        moves = Moves([move for move, _ in self._moves])
        self._refuse_impossible_moves(moves)
        self.files: dict[Doc, str] = {self._doc(one, moves): one.file for one in found}

    def _doc(self, found: _Found, moves: Moves) -> Doc:
        namespace = self._root.source.namespace
        # For a module, a null argument is a real value that replaces the variable's default.
        body = plain_fields(found.fields, self._root.budget, keeps_nulls=found.address[-1].kind == "module")
        return Doc(
            body,
            identity=identity_at(found.address, namespace),
            syntax=TERRAFORM,
            secret_paths=frozenset(secret_paths(found.fields, body)),
            origin=DocOrigin.RENDERED,
            former=tuple(identity_at(address, namespace) for address in moves.former(found.address)),
        )

    def _refuse_impossible_moves(self, moves: Moves) -> None:
        targets: dict[Address, Address] = {}
        for move, module in self._moves:
            if targets.setdefault(move.source, move.target) != move.target:
                with module.blaming(move.block):
                    raise Refused(f"{address_text(move.source)} is moved to two addresses", "keep one `moved` block")
        for address in self._declared if self._moves else ():
            if away := moves.away_from(address):
                with next(module for own, module in self._moves if own is away).blaming(away.block):
                    cure = "remove the `moved` block, or the declaration that it moves"
                    raise Refused(f"{address_text(address)} is moved, and it is still declared", cure)

    def _in_module(self, module: Module) -> Iterator[_Found]:
        configuration = module.configuration
        self._root.budget.spend(10 * (len(configuration.declared) + len(configuration.locals)))
        # Terraform also refuses an error in a local that nothing reads.
        for name in configuration.locals:
            module.local(name)
        for key, block in configuration.declared.items():
            with module.blaming(block):
                yield from self._of_declaration(module, key, block)
        for block in configuration.nameless:
            with module.blaming(block):
                yield from self._of_nameless(module, block)

    def _of_declaration(self, module: Module, key: Key, block: Block) -> Iterator[_Found]:
        file = module.configuration.file_of.get(key, "")
        if block.type == "module" and (call := module.local_call(key[1])):
            yield from self._of_local_call(module, key, call)
        elif block.type in (*_WITH_INSTANCES, "module"):
            yield from self._instances(module, key, block)
        elif block.type == "variable":
            module.variable(key[1])
            _check(block.nested("validation"), module.evaluator)
        elif block.type == "output":
            value = module.output(key[1])
            _check(block.nested("precondition"), module.evaluator)
            if not module.address:
                fields = evaluate_body(block, module.evaluator, without=("description", "value"))
                yield _Found(module.address_of(key), Fields({"value": value, **fields.arguments}, fields.blocks), file)
        else:
            evaluator = Evaluator(_Lenient(module))
            address = module.address_of(key if block.labels else (block.type, "settings"))
            yield _Found(address, evaluate_body(block, evaluator, without=("alias",)), file)

    def _of_local_call(self, module: Module, key: Key, call: LocalCall) -> Iterator[_Found]:
        if call.expansion.unknown:
            # The call gets its own document, because no other would show a change to its unknown `count` or `for_each`.
            fields = call.expansion.with_unknown(Fields({}, {}))
            yield _Found(module.address_of(key), fields, module.configuration.file_of[key])
        for child in call.modules.values():
            self._declared += [] if call.expansion.unknown else [child.address]
            yield from self._in_module(child)

    def _instances(self, module: Module, key: Key, block: Block) -> Iterator[_Found]:
        expansion, objects, _ = module.expanded(key)
        later = block._replace(
            attributes={name: value for name, value in block.attributes.items() if name in AFTER_THE_ARGUMENTS},
            blocks=tuple(nested for nested in block.blocks if nested.type in AFTER_THE_ARGUMENTS),
        )
        for instance, names in expansion.instances.items():
            evaluator = module.evaluator.with_names({**names, "self": objects[instance]})
            for lifecycle in () if expansion.unknown else block.nested("lifecycle"):
                _check(lifecycle.nested("precondition"), evaluator)
            own = module.arguments(key, instance, names)
            more = evaluate_body(later, Evaluator(_Lenient(module), evaluator.names))
            blocks = {name: group for name, group in more.blocks.items() if group != [Fields({}, {})]}
            fields = Fields(own.arguments | more.arguments, own.blocks | blocks)
            if block.type != "module":
                _name_the_provider(fields, module, usual=usual_provider(key[1]))
            address = module.address_of(key, instance)
            self._declared += [] if expansion.unknown else [address]
            yield _Found(address, expansion.with_unknown(fields), module.configuration.file_of[key])

    def _of_nameless(self, module: Module, block: Block) -> Iterator[_Found]:
        needed = {"moved": ("from", "to"), "removed": ("from",), "import": ("to",)}[block.type]
        for name in (name for name in needed if name not in block.attributes):
            raise Refused(f"a `{block.type}` block needs `{name}`", "add it")
        if block.type == "moved":
            source, target = (address_in(block.attributes[name], module.evaluator) for name in needed)
            self._moves.append((Move((*module.address, *source), (*module.address, *target), block), module))
            return
        expansion = expansion_of(block, module.evaluator)
        for names in expansion.instances.values():
            evaluator = Evaluator(_Lenient(module), names)
            step = Step(block.type, to_text(named_by(block.attributes[needed[0]], evaluator)))
            fields = evaluate_body(block, evaluator, without=(*needed, "for_each"))
            yield _Found((*module.address, step), expansion.with_unknown(fields), "")


def _check(conditions: list[Block], evaluator: Evaluator) -> None:
    for refusal in filter(None, (failed_check(block, evaluator) for block in conditions)):
        raise refusal


def _name_the_provider(fields: Fields, module: Module, usual: str) -> None:
    """Sets `provider` if it is not the default one.

    A module call may pass in another provider configuration, and so send the module's resources to another account or
    region.
    """
    provider = module.provider(to_text(fields.arguments.pop("provider", usual)))
    if provider != usual:
        fields.arguments["provider"] = provider
