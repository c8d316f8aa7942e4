"""How a `cel` expression sees unknown values and null."""

import pytest

from tests.support.needs import NO_CEL_ENGINE

pytest.importorskip("cel_expr_python", reason=NO_CEL_ENGINE)

from gitops_guard.rules.invariants.cel.engine import evaluate
from gitops_guard.rules.invariants.cel.worker import answers
from gitops_guard.values.unknown import Gap, Unknown
from tests.verify.test_cel_agrees import EXPRESSIONS, case

UNKNOWN = Unknown("${X}", "cannot be known", gaps=[Gap(0, 4)])
OBJECT = {
    "a": UNKNOWN,
    "b": 1,
    "list": [UNKNOWN, "x"],
    "map": {"key": UNKNOWN, "size": 2},
    "env": [{"name": "HOST", "value": UNKNOWN}, {"name": "LOG", "value": "a == b"}],
    "nothing": None,
    "items": [{"nothing": None}],
}


def answer_to(expression):
    [answer] = answers(expression, {}, [(OBJECT, OBJECT)])
    return answer


@pytest.mark.parametrize(
    "expression",
    [
        "object.a != true",
        "object.?a.orValue(false) != true",
        "object.?a != optional.of('y')",
        "!has(object.a) || object['a'] != string(object.b) + 'y'",
        "object.a <= object.map.key",
        "object.a + object.a != 'y'",
        "!(object.a in ['y'])",
        "!('y' in object.list)",
        "object.list.all(item, item != 'y')",
        "object.map == oldObject.map",
        "!object.a.endsWith(':latest')",
        "size(object.a) > 0",
        "object.a.size() > 0",
        "string(object.a) != ''",
        "type(object.a) != int",
        "'%s'.format([object.a]) != ''",
        "!sets.intersects(object.list, ['y'])",
        "object.list.indexOf('y') == -1",
        "object.list.distinct().size() == 2",
        "!isQuantity(object.a)",
        "object.b == 1 ? object.a != 'y' : true",
    ],
)
def test_an_expression_that_reads_an_unknown_value_has_no_answer(expression):
    answer = answer_to(expression)
    assert (answer.holds, answer.reads_unknown) == (None, True)


@pytest.mark.parametrize(
    "expression",
    [
        "object.b == 1 // it's no object.a\n && -1.5e-3 < object.b",
        "has(object.a) && object.?a.hasValue()",
        "object.a == 'y' || object.b >= 1",
        "size(object.list) == 2 && object.map.size() == object.map.size",
        "'key' in object.map && object.map.all(key, key != 'y')",
        "object.env.all(entry, entry.name != 'LOG' || entry.value == 'a == b')",
        "object.list.exists(item, item == 'x')",
        "type(object.b) == int && int(object.b) == 1",
        "object.map[?'other'].orValue(r'\\d') == \"\\\\d\"",
        "object.?b == optional.of(1) && object.?other == optional.none()",
        "quantity('1Gi') == quantity('1024Mi') && duration('1h') > duration('1m')",
        "{'k': object.b > 0 ? [1u, 2u] : []}.k.isSorted() && 'ab'.indexOf('b') == 1",
        "sets.contains([1, 2], [object.b]) && 'ab'.contains('a') && oldObject != null",
    ],
)
def test_an_expression_that_reads_no_unknown_value_has_an_answer(expression):
    assert answer_to(expression).holds is True
    assert answer_to(f"!({expression})").holds is False


def test_a_failure_with_another_cause_keeps_its_message():
    answer = answer_to("object.missing == 1")
    assert "missing" in answer.problem and not answer.reads_unknown


def test_a_null_field_is_absent():
    assert answer_to("!has(object.nothing) && object.items[0].?nothing.orValue(1) == 1").holds is True


def test_the_checks_alter_no_answer_where_every_value_is_known():
    for number, (_, expression) in enumerate(EXPRESSIONS):
        variables = {"object": case(number), "oldObject": None}
        assert evaluate(expression, (), variables, has_unknowns=True) == evaluate(expression, (), variables), expression
