"""Resolves the references in one instance of a module."""

import posixpath
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple, TypeVar

from ...policy.rules import Terraform
from ...read.hcl.tree import Block, Splat
from .addresses import Address, InstanceKey, Step, address_text, identity_at
from .bodies import Expansion, Fields, evaluate_body, expansion_of, named_by
from .cells import Cells
from .configuration import Configuration, Key, blame, name_of
from .conversions import to_text
from .evaluator import Evaluator, Scope, Steps
from .faults import MOST_MODULE_LEVELS, Budget, OverLimit, Refused, Undeclared
from .file_functions import FileFunctions
from .files import Files, folder_of_module, is_local
from .resources import Instances, OtherModule, Resource
from .values import NULL, Collection, Digest, Opaque, Value, as_secret, derived, mapping, sequence, unmarked
from .variables import Given, Variable, given_to_root, texts_in

_Result = TypeVar("_Result")
# These are evaluated last, because they may refer to their own resource. No other expression can read them.
AFTER_THE_ARGUMENTS = ("lifecycle", "provisioner", "connection", "depends_on", "provider", "providers")
_OF_EXPANSION = ("count", "for_each")
_OF_MODULE_CALL = ("source", "version", *_OF_EXPANSION, "providers", "depends_on")


class Setting(NamedTuple):
    """The value that one variable ends up with."""

    name: str
    files: tuple[str, ...]  # the files that may give it a value
    winner: str  # the file whose value is used; empty if the value comes from none of them
    value: Value


class Root:
    """The state that all modules of one evaluation share."""

    def __init__(self, source: Terraform, folder: str, files: Files) -> None:
        self.source, self.files, self.budget, self.cells = source, files, Budget(), Cells()
        self.file_functions = FileFunctions(files, source.path, self.budget)
        self.given = given_to_root(source, folder, files, self.budget)
        self.secrets: set[str] = set()
        self.settings: list[Setting] = []
        self._configurations: dict[str, Configuration] = {}

    def configuration_in(self, folder: str) -> Configuration:
        if folder not in self._configurations:
            paths = self.files.configuration_in(folder)
            self._configurations[folder] = Configuration([self.files.parsed(path) for path in paths])
        return self._configurations[folder]


class Caller(NamedTuple):
    module: "Module"
    block: Block
    evaluator: Evaluator


class Expanded(NamedTuple):
    """A resource, a data source, or a call of another repository's module."""

    expansion: Expansion
    objects: dict[InstanceKey, Resource]
    value: Value


class LocalCall(NamedTuple):
    expansion: Expansion
    modules: dict[InstanceKey, "Module"]
    configuration: Configuration


class Module(Scope):
    """One instance of a module, as the scope of its expressions. Its methods raise Refused."""

    def __init__(
        self, root: Root, folder: str, configuration: Configuration, address: Address = (), caller: Caller | None = None
    ) -> None:
        self.root, self.budget, self.configuration, self.address = root, root.budget, configuration, address
        self._folder, self._caller = folder, caller
        self.evaluator = Evaluator(self)

    @contextmanager
    def blaming(self, block: Block | None = None) -> Iterator[None]:
        try:
            yield
        except Refused as refusal:
            refusal.at = refusal.at or block
            blame(refusal, self.configuration.files)
            if self._caller:
                blame(refusal, self._caller.module.configuration.files)
            raise

    def _once(self, key: Key, work: Callable[[], _Result], *part: InstanceKey) -> _Result:
        def blamed_work() -> _Result:
            with self.blaming(self.configuration.declared.get(key)):
                return work()

        return self.root.cells.get((self, key, *part), name_of(key), blamed_work)

    def _declared(self, key: Key, reference: str) -> Block:
        if key not in self.configuration.declared:
            raise Undeclared(f"{reference} is not declared", "declare it, or fix the reference")
        return self.configuration.declared[key]

    def call(self, name: str, arguments: list[Value]) -> Value | None:
        return self.root.file_functions.call(name, arguments)

    def look_up(self, name: str, steps: Steps) -> tuple[Value, Steps]:
        length = 2 if name in ("data", "ephemeral", "resource") else 1
        names, rest = [step for step in steps[:length] if isinstance(step, str)], steps[length:]
        if len(names) < length or name in ("each", "count", "self"):
            raise Undeclared(f"`{name}` is not a valid reference here", "fix the reference; a string needs quotes")
        if name == "var":
            return self.variable(names[0]), rest
        if name == "local":
            return self.local(names[0]), rest
        if name == "module":
            return self._module_value(names[0], rest), rest
        if name in ("path", "terraform", "tofu"):
            return self._about_the_run(f"{name}.{names[0]}"), rest
        return self.expanded((name, *names) if length == 2 else ("resource", name, *names)).value, rest

    def _about_the_run(self, reference: str) -> Value:
        if reference == "path.module":
            return posixpath.relpath(f"/{self._folder}", f"/{self.root.source.path}")
        return "." if reference == "path.root" else Opaque(reference, Digest(reference))

    def local(self, name: str) -> Value:
        if name not in self.configuration.locals:
            raise Undeclared(f"local.{name} is not declared", "declare it, or fix the reference")
        return self._once(("local", name), partial(self.evaluator.argument, self.configuration.locals[name]))

    def variable(self, name: str) -> Value:
        block = self._declared(("variable", name), f"var.{name}")
        return self._once(("variable", name), partial(self._variable, block))

    def _variable(self, block: Block) -> Value:
        file = self.configuration.file_of["variable", *block.labels]
        variable = Variable(block, file, self.budget)
        given = self._given(variable)
        chosen = variable.chosen(given[-1] if given else None)
        value = variable.value(chosen)
        for candidate in filter(None, (variable.default, *given)):
            self.root.secrets.update(texts_in(candidate.value) if variable.is_secret(candidate.value) else ())
        files = (file, *(candidate.file for candidate in given if candidate.file))
        self.root.settings.append(Setting(variable.name, files, chosen.file if chosen else "", value))
        return value

    def _given(self, variable: Variable) -> list[Given]:
        if not self._caller:
            return self.root.given.get(variable.name, [])
        module, call, evaluator = self._caller
        with module.blaming(call):
            if attribute := call.attributes.get(variable.name):
                return [Given(evaluator.argument(attribute), at=attribute)]
            if not variable.default:
                raise Refused(f"module.{call.labels[0]} needs the argument `{variable.name}`", "add it")
        return []

    def output(self, name: str) -> Value:
        block = self.configuration.declared["output", name]
        return self._once(("output", name), partial(self._output, block))

    def _output(self, block: Block) -> Value:
        if "value" not in block.attributes:
            raise Refused("an output needs a `value`", "add it")
        value, sensitive = self.evaluator.argument(block.attributes["value"]), block.attributes.get("sensitive")
        return as_secret(value) if sensitive and self.evaluator.argument(sensitive) is True else value

    def address_of(self, key: Key, instance: InstanceKey = None) -> Address:
        kind, *names = key[key[0] == "resource" :]
        return *self.address, Step(kind, ".".join(names), instance)

    def expanded(self, key: Key) -> Expanded:
        block = self._declared(key, name_of(key))
        return self._once(key, partial(self._expanded, key, block))

    def _expanded(self, key: Key, block: Block) -> Expanded:
        expansion = expansion_of(block, self.evaluator)
        self.budget.add_instances(not expansion.argument)
        objects: dict[InstanceKey, Resource] = {}
        for instance, names in expansion.instances.items():
            address = self.address_of(key, instance)
            origin, name = address_text(address), repr(identity_at(address, self.root.source.namespace))
            if block.type == "module":
                objects[instance] = OtherModule(origin, name, partial(self._digest_of_arguments, key, instance, names))
            else:
                objects[instance] = Resource(origin, name, address[-1].kind, self.arguments(key, instance, names))
        if expansion.unknown and expansion.argument != "enabled":
            return Expanded(expansion, objects, Instances(objects[None], expansion.unknown))
        return Expanded(expansion, objects, _as_referred_to(expansion, dict(objects)))

    def arguments(self, key: Key, instance: InstanceKey, names: dict[str, Value]) -> Fields:
        block, without = self.configuration.declared[key], (*_OF_EXPANSION, *AFTER_THE_ARGUMENTS)
        return self._once(key, partial(evaluate_body, block, self.evaluator.with_names(names), without), instance)

    def _digest_of_arguments(self, key: Key, instance: InstanceKey, names: dict[str, Value]) -> Digest | None:
        """Returns the digest of a module call's arguments, or None if they depend on the module's own outputs.

        Only the module's code would show whether that is a real cycle.
        """

        def work() -> Digest:
            return self.arguments(key, instance, names).as_value().digest

        return self.root.cells.get((self, "digest", key, instance), name_of(key), work, may_give_up=True)

    def local_call(self, name: str) -> LocalCall | None:
        """Returns the instances of a local module, or None if the module is not in the repository."""
        block = self._declared(("module", name), f"module.{name}")
        return self._once(("call of module", name), partial(self._local_call, block))

    def _local_call(self, block: Block) -> LocalCall | None:
        with self.blaming(block):
            if "source" not in block.attributes:
                raise Refused("a module needs a `source`", "add it")
            source = unmarked(self.evaluator.argument(block.attributes["source"]))
            if not isinstance(source, str) or not is_local(source):
                return None
            folder = folder_of_module(self._folder, source)
            if (resolved := self.root.files.resolve(folder)) is None:
                return None
            configuration = self._configuration_of_call(block, resolved)
            expansion = expansion_of(block, self.evaluator)
            self.budget.add_instances(not expansion.argument)
        modules = {}
        for instance, names in expansion.instances.items():
            address = self.address_of(("module", *block.labels), instance)
            caller = Caller(self, block, self.evaluator.with_names(names))
            modules[instance] = Module(self.root, folder, configuration, address, caller)
        return LocalCall(expansion, modules, configuration)

    def _configuration_of_call(self, block: Block, folder: str) -> Configuration:
        if len(self.address) >= MOST_MODULE_LEVELS:
            cure = "flatten them, or check whether one of these modules calls itself"
            raise OverLimit(f"modules are nested past the limit of {MOST_MODULE_LEVELS} levels", cure)
        if not self.root.files.is_folder(folder):
            raise Refused(f"there is no folder {folder}", "fix the path", block.attributes["source"])
        if "version" in block.attributes:
            raise Refused("a module in a folder has no `version`", "remove it", block.attributes["version"])
        configuration = self.root.configuration_in(folder)
        for name, attribute in block.attributes.items():
            if name not in _OF_MODULE_CALL and ("variable", name) not in configuration.declared:
                raise Refused(f"module.{block.labels[0]} has no variable `{name}`", "check its spelling", attribute)
        return configuration

    def _module_value(self, name: str, steps: Steps) -> Value:
        if not (call := self.local_call(name)):
            return self.expanded(("module", name)).value
        # Two modules may use each other's outputs, so only the requested output is evaluated.
        wanted = _output_named_by(steps, has_instances=call.expansion.argument in _OF_EXPANSION)
        declared = [key[1] for key, _ in call.configuration.of_type("output")]
        outputs = [output for output in declared if wanted in (output, None)]
        return self._once((f"module.{name}", *outputs), partial(_outputs_of, call, outputs))

    def provider(self, name: str) -> str:
        """Returns the provider configuration of the root that a provider's name refers to in this module."""
        if not self._caller or ("provider", *name.partition("[")[0].split(".")) in self.configuration.declared:
            return name
        module, call, evaluator = self._caller
        passed = named_by(call.attributes["providers"], evaluator) if "providers" in call.attributes else None
        return module.provider(to_text(passed.members.get(name, name)) if isinstance(passed, Collection) else name)


def _output_named_by(steps: Steps, has_instances: bool) -> str | None:
    if steps and isinstance(steps[0], Splat):
        steps = steps[0].steps
    elif has_instances:
        steps = steps[1:]
    return steps[0] if steps and isinstance(steps[0], str) else None


def _outputs_of(call: LocalCall, outputs: list[str]) -> Value:
    values: dict[InstanceKey, Value] = {
        instance: mapping({name: module.output(name) for name in outputs}) for instance, module in call.modules.items()
    }
    return _as_referred_to(call.expansion, values)


def _as_referred_to(expansion: Expansion, instances: dict[InstanceKey, Value]) -> Value:
    if expansion.unknown:
        return derived("instances", expansion.unknown, instances[None])
    if expansion.argument == "count":
        return sequence(instances.values())
    if expansion.argument == "for_each":
        return mapping({str(key): value for key, value in instances.items()})
    return instances.get(None, NULL)
