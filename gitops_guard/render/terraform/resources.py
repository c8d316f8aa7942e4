"""Models a resource or an external module as expressions see it. Only its written arguments are known."""

import re
from collections.abc import Callable
from copy import copy

from .bodies import Fields
from .values import ANY, Digest, Null, Opaque, Value, combined, derived, digest_of, sequence, unmarked

# An in-place update keeps a resource's identifiers. Any other attribute may depend on its arguments.
_IDENTIFIER = re.compile(
    r"(?:^|_)(?:id|arn|address(?:es)?|endpoint|port|name|identifier|ur[il]|host(?:name)?|fqdn|domain|dns|ip|email|link"
    r"|user(?:name)?|password|secret|key|token|certificate|authority|identity|issuer|servers|kube_config)s?$"
)
# These resources exist only in Terraform's state, so even their ids depend on their arguments.
_LOGICAL = ("random_", "null_", "time_", "tls_", "local_", "terraform_data", "data", "ephemeral")


class Resource(Opaque):
    """One instance of a resource, or a nested block of one. `name` distinguishes it from all other resources."""

    is_one_object = True

    def __init__(self, origin: str, name: str, kind: str, fields: Fields) -> None:
        self.origin, self.type, self.is_secret = origin, ANY, False
        self._name, self._kind, self._fields = name, kind, fields
        self._identity = Digest("resource", (name,))
        self._is_in_doubt = False  # an unknown value decides whether there is such an instance
        self._arguments_digest: Digest | None = None

    @property
    def digest(self) -> Digest:
        return combined("resource", [self._identity, self._of_arguments()])

    def _of_arguments(self) -> Digest:
        self._arguments_digest = self._arguments_digest or self._fields.as_value().digest
        return self._arguments_digest

    def member(self, key: Value) -> Value:
        name = unmarked(key)
        if not isinstance(name, str):
            return derived("member", self, key)
        origin, written = f"{self.origin}.{name}", self._written(name)
        if written is not None and not self._is_in_doubt:
            return written
        if written is not None:
            return derived("instance", Opaque(origin, self._identity), written)
        is_steady = _IDENTIFIER.search(name) and not self._kind.startswith(_LOGICAL)
        return Opaque(origin, combined(name, [self._identity if is_steady else self.digest]))

    def _written(self, name: str) -> Value | None:
        if blocks := self._fields.blocks.get(name):
            if len(blocks) == 1 and "for_each" not in blocks[0].arguments:
                nested = Resource(f"{self.origin}.{name}[0]", self._name, self._kind, blocks[0])
                nested._identity = combined(name, [self._identity])
                return sequence([nested], "list")
            # A provider may keep several blocks in any order.
            return derived(name, Opaque(f"{self.origin}.{name}", self._identity), *map(Fields.as_value, blocks))
        value = self._fields.arguments.get(name)
        return None if isinstance(value, Null) else value

    def instance(self, doubt: Value) -> "Resource":
        doubtful = copy(self)
        doubtful._identity = combined("instance", [self._identity, digest_of(doubt)])
        doubtful._is_in_doubt = True
        return doubtful


class OtherModule(Resource):
    """A module from another repository, whose outputs are all unknown.

    Two such modules may use each other's outputs, so their arguments are read only on demand.
    """

    def __init__(self, origin: str, name: str, arguments: Callable[[], Digest | None]) -> None:
        super().__init__(origin, name, "module", Fields({}, {}))
        self._arguments = arguments

    def _of_arguments(self) -> Digest:
        return self._arguments() or self._identity


class Instances(Opaque):
    """A resource whose `count` or `for_each` is unknown."""

    def __init__(self, sample: Resource, expansion: Opaque) -> None:
        self.origin, self.type, self.is_secret = sample.origin, ANY, False
        self._sample, self._expansion = sample, expansion

    @property
    def digest(self) -> Digest:
        return combined("instances", [self._sample.digest, self._expansion.digest])

    def member(self, key: Value) -> Value:
        return self._sample.instance(derived("member", self._expansion, key))

    def any_item(self) -> Value:
        return self._sample.instance(self._expansion)
