"""What an expression sees of a resource or of another repository's module: the written arguments, and no more."""

import re
from functools import cached_property

from .bodies import Fields
from .values import ANY, Digest, Null, Opaque, Value, combined, derived, digest_of, sequence, unmarked

# An edit in place leaves a resource's identifiers as they are. Any other attribute may follow from its arguments.
_IDENTIFIER = re.compile(
    r"(?:^|_)(?:id|arn|address(?:es)?|endpoint|port|name|identifier|ur[il]|host(?:name)?|fqdn|domain|dns|ip|email|link"
    r"|user(?:name)?|password|secret|key|token|certificate|authority|identity|issuer|servers|kube_config)s?$"
)
# These exist only in Terraform's state, and even their ids are worked out from their arguments.
_LOGICAL = ("random_", "null_", "time_", "tls_", "local_", "terraform_data", "data", "ephemeral")


class Resource(Opaque):
    """`name` tells it from all others. It is also a nested block, or a module, which shows none of its arguments."""

    is_one_object = True

    def __init__(self, origin: str, name: str, kind: str, fields: Fields, doubt: Value | None = None) -> None:
        """`doubt` is the unknown value that decides whether there is such an instance."""
        self.origin, self.type, self.is_secret = origin, ANY, False
        self._name, self._kind, self._fields, self._doubt = name, kind, fields, doubt

    @cached_property
    def digest(self) -> Digest:
        return combined("resource", [self._identity, self._fields.as_value().digest])

    @cached_property
    def _identity(self) -> Digest:
        own = Digest("resource", (self._name,))
        return own if self._doubt is None else combined("instance", [own, digest_of(self._doubt)])

    def member(self, key: Value) -> Value:
        name = unmarked(key)
        if not isinstance(name, str):
            return derived("member", self, key)
        origin, written = f"{self.origin}.{name}", self._written(name)
        if written is not None and self._doubt is None:
            return written
        if written is not None:
            return derived("instance", Opaque(origin, self._identity), written)
        is_steady = _IDENTIFIER.search(name) and not self._kind.startswith(_LOGICAL)
        return Opaque(origin, combined(name, [self._identity if is_steady else self.digest]))

    def _written(self, name: str) -> Value | None:
        if self._kind == "module":
            return None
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
        return Resource(self.origin, self._name, self._kind, self._fields, doubt)


class Instances(Opaque):
    """A resource whose `count` or `for_each` is unknown."""

    def __init__(self, sample: Resource, expansion: Opaque) -> None:
        super().__init__(sample.origin, combined("instances", [sample.digest, expansion.digest]))
        self._sample, self._expansion = sample, expansion

    def member(self, key: Value) -> Value:
        return self._sample.instance(derived("member", self._expansion, key))

    def any_item(self) -> Value:
        return self._sample.instance(self._expansion)
