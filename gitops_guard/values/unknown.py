"""Values that cannot be read from the repository, such as a Flux variable that is set outside git."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

WRITE_A_PLAIN_VALUE = "write a plain value there, or point the reference at the place where it is set"


class Gap(NamedTuple):
    """The position of a placeholder, such as `${NAME}`, in a text."""

    start: int
    end: int


class Unknown(str):
    """A value that cannot be known, with the cause and the cure.

    The value is also a text, so a document that holds one is printed, compared and searched like any other.
    Python's own operations on text return plain text, which would count as known. So take a part of a value with
    `part_of`, and put values together with `joined`.
    """

    cause: str  # a message prints this after the value's name: "comes from Secret/db"
    cure: str
    gaps: tuple[Gap, ...]  # the text outside the gaps is known; with no gaps, the whole text is unknown
    inputs: tuple[str, ...]  # other things that decide the value, and do not appear in the text

    def __new__(
        cls,
        text: str,
        cause: str,
        cure: str = WRITE_A_PLAIN_VALUE,
        gaps: Iterable[Gap] = (),
        inputs: Iterable[str] = (),
    ) -> Self:
        unknown = super().__new__(cls, text)
        unknown.cause, unknown.cure = cause, cure
        unknown.gaps, unknown.inputs = tuple(gaps), tuple(inputs)
        return unknown

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        """`dataclasses.asdict` copies the values of a report, and a copy needs all the arguments."""
        return type(self), (str(self), self.cause, self.cure, self.gaps, self.inputs)

    def __eq__(self, other: object) -> bool:
        """A change to an input changes the value, even if the text stays the same."""
        other_inputs = other.inputs if isinstance(other, Unknown) else ()
        return isinstance(other, str) and str(self) == str(other) and self.inputs == other_inputs

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__

    @property
    def is_opaque(self) -> bool:
        """Whether the whole text is unknown. Such a text may be a secret, so it must not be read."""
        return not self.gaps

    def with_text(self, text: str, gaps: Iterable[Gap]) -> "Unknown":
        return Unknown(text, self.cause, self.cure, gaps, self.inputs)


def sliced(text: str, start: int, end: int) -> str:
    """Returns `text[start:end]`. The result is unknown if it overlaps a gap."""
    if not isinstance(text, Unknown):
        return text[start:end]
    overlapping = [gap for gap in text.gaps if gap.start < end and start < gap.end]
    if not overlapping and not text.is_opaque:
        return text[start:end]
    gaps = [Gap(max(gap.start, start) - start, min(gap.end, end) - start) for gap in overlapping]
    return text.with_text(text[start:end], gaps)


def part_of(text: str, start: int, end: int) -> str:
    """Returns a value that is inside a text. An adjacent gap is included, because `5${ZEROS}` may be 500."""
    gaps = text.gaps if isinstance(text, Unknown) else ()
    touching = [gap for gap in gaps if gap.start <= end and start <= gap.end]
    if touching:
        start, end = min(start, touching[0].start), max(end, touching[-1].end)
    return sliced(text, start, end)


def joined(parts: Sequence[str]) -> str:
    """Joins the parts. If any part is unknown, the result is unknown too, with the cause of the first such part."""
    text = "".join(parts)
    unknowns = [part for part in parts if isinstance(part, Unknown)]
    if not unknowns:
        return text
    gaps, offset = [], 0
    for part in parts:
        if isinstance(part, Unknown):
            gaps += [Gap(offset + gap.start, offset + gap.end) for gap in part.gaps]
        offset += len(part)
    is_opaque = any(unknown.is_opaque for unknown in unknowns)
    inputs = [one_input for unknown in unknowns for one_input in unknown.inputs]
    return Unknown(text, unknowns[0].cause, unknowns[0].cure, () if is_opaque else gaps, inputs)


def ends_in_a_gap(value: object) -> bool:
    return isinstance(value, Unknown) and any(gap.end == len(value) for gap in value.gaps)


def placeholders_of(unknown: Unknown) -> set[str]:
    return {unknown[gap.start : gap.end] for gap in unknown.gaps}


def gaps_in(text: str, placeholders: Iterable[str]) -> list[Gap]:
    """Returns the position of every occurrence of the placeholders in the text."""
    gaps = []
    for placeholder in placeholders:
        start = text.find(placeholder)
        while start >= 0:
            gaps.append(Gap(start, start + len(placeholder)))
            start = text.find(placeholder, start + len(placeholder))
    return sorted(gaps)
