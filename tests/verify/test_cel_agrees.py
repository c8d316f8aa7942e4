"""Each expression gets the answer that a real API server gives it in a ValidatingAdmissionPolicy."""

import json
import re
import ssl
from urllib.request import HTTPSHandler, ProxyHandler, Request, build_opener

import pytest

from tests.support.needs import NO_CEL_ENGINE

pytest.importorskip("cel_expr_python", reason=NO_CEL_ENGINE)

from gitops_guard.rules.invariants.cel.engine import evaluate
from tests.support.cluster import named
from tests.support.servers import HOST, wait_for
from tests.support.sites import LIVE

pytestmark = LIVE

NAMESPACE = "cel"
ADMISSION = "admissionregistration.k8s.io/v1"
NOTES = {"version": "1.10.2-rc.1", "site": "https://shop.example.com:8443/a b?x=1&x=2&y=", "net": "10.1.0.0/16"}
API = {
    "name": "api",
    "image": "images.example.com/api:1.4.2",
    "args": ["serve", "--workers=4", "serve"],
    "ports": [{"containerPort": 80}, {"containerPort": 8080}],
    "resources": {"limits": {"cpu": 2, "memory": "1Gi"}, "requests": {"cpu": "250m", "memory": "512Mi"}},
}
SPEC = {
    "replicas": 3,
    "selector": {"matchLabels": {"app": "api"}},
    "template": {
        "metadata": {"labels": {"app": "api"}},
        "spec": {"containers": [API, {"name": "side", "image": "side"}]},
    },
}
DEPLOYMENT = named("Deployment", "api", "apps/v1", NAMESPACE, spec=SPEC)
DEPLOYMENT["metadata"] |= {"labels": {"app": "api", "tier": "web"}, "annotations": NOTES}

SHORT = {"PODS": "object.spec.template.spec.containers", "NOTES": "object.metadata.annotations"}
SHORT |= {"API": SHORT["PODS"] + "[0]", "LABELS": "object.metadata.labels"}
LIBRARIES = {
    "core": """
        object.spec.replicas >= 3 && oldObject == null
        object.spec.replicas < 3.5 && size(PODS) < 2.5
        object.spec.nothing > 1
        object.spec.nothing > 1 || true
        PODS.all(c, c.resources.limits.memory == '2Gi')
        PODS.all(c, c.resources.limits.memory == '1Gi')
        PODS.exists_one(c, has(c.args)) && 'tier' in LABELS
        object.spec.replicas / 0 == 1
        9223372036854775807 + object.spec.replicas > 0
        duration('90s') > duration('1m') && int('12') == 12
        API.image.matches(':[0-9.]+$')
    """,
    "optional": """
        object.?spec.?nothing.orValue(7) == 7
        LABELS[?'team'].hasValue()
        object.?spec.?nothing.value() == 1
        API.args.first().value() == 'serve' && [optional.of(1), optional.none()].unwrapOpt() == [1]
    """,
    "quantities": """
        quantity(API.resources.requests.memory).isLessThan(quantity(API.resources.limits.memory))
        quantity(API.resources.limits.cpu).compareTo(quantity(API.resources.requests.cpu)) == 1
        quantity('0.5Gi') == quantity('512Mi')
        quantity('1G').isGreaterThan(quantity('1Gi'))
        quantity('50k').add(20).sub(quantity('100k')).asInteger() == -49980
        quantity('250m').isInteger()
        quantity('250m').asInteger() == 0
        quantity('250m').asApproximateFloat() < 1
        quantity('64mb') == quantity('64Mi')
        isQuantity('1e3') && isQuantity('.5') && isQuantity('+1n')
        isQuantity('1K') || isQuantity('30s') || isQuantity(' 1') || isQuantity('')
        sign(quantity('-1')) == -1
        quantity('0.1n') == quantity('1n')
        quantity('9999999999999999999999999999999999999G').isInteger()
    """,
    "versions": """
        semver(NOTES.version).isGreaterThan(semver('1.9.0'))
        semver(NOTES.version).isLessThan(semver('1.10.2'))
        semver('1.0.0-rc.2').compareTo(semver('1.0.0-rc.10')) == -1
        semver('1.0.0-9').isGreaterThan(semver('1.0.0-a'))
        semver(NOTES.version).major() == 1 && semver(NOTES.version).minor() == 10 && semver('1.2.3').patch() == 3
        semver('1.2.3+a') == semver('1.2.3+b')
        semver('v1.2.3').major() == 1
        semver('v01.2', true) == semver('1.2.0')
        isSemver('1.2') || isSemver('01.2.3') || isSemver('1.2.3-01') || isSemver('1.2-rc', true)
        isSemver('v1', true) && isSemver('v1.02.03-rc.1', true)
    """,
    "URLs": """
        url(NOTES.site).getScheme() == 'https' && url(NOTES.site).getHost() == 'shop.example.com:8443'
        url(NOTES.site).getHostname() == 'shop.example.com' && url(NOTES.site).getPort() == '8443'
        url(NOTES.site).getEscapedPath() == '/a%20b'
        url(NOTES.site).getQuery() == {'x': ['1', '2'], 'y': ['']}
        url('https://user@[::1]:80/').getHostname() == '::1'
        url('/path').getHost() != ''
        url('shop.example.com/path').getHost() == ''
        isURL('../up') || isURL('https://a b/') || isURL('https://a:b/') || isURL('/%zz')
        isURL('oci://charts.example.com/acme') && isURL('mailto:dana@example.com')
    """,
    "lists": """
        API.ports.map(p, p.containerPort).sum() == 8160
        API.ports.map(p, p.containerPort).isSorted()
        API.args.isSorted()
        API.args.min() == '--workers=4' && [1.5, 2.5].max() == 2.5
        API.args.filter(a, false).min() == ''
        API.ports.filter(p, false).map(p, p.containerPort).sum() == 0
        API.args.indexOf('serve') == 0 && API.args.lastIndexOf('serve') == 2 && API.args.indexOf('x') == -1
        API.ports.indexOf(API.ports[1]) == 0
    """,
    "sets": """
        sets.contains(API.args, ['serve'])
        sets.equivalent(API.args, ['--workers=4', 'serve'])
        sets.intersects(PODS.map(c, c.name), ['debug', 'shell'])
    """,
    "strings": """
        API.image.split(':')[1] == '1.4.2' && API.image.indexOf('/') == 18 && API.image.lastIndexOf('.') == 26
        ' Api '.trim().lowerAscii() == object.metadata.name && 'a'.upperAscii() == 'A'
        API.image.replace('.', '-', 1).substring(0, 7) == 'images-'
        API.args.join(' ').endsWith('=4')
        '%s has %d'.format([object.metadata.name, object.spec.replicas]) == 'api has 3'
        object.metadata.name.charAt(9) == ''
        strings.quote('a') == '"a"'
    """,
    "expressions": """
        API.args[1].find('[0-9]+') == '4'
        API.args[0].find('[0-9]+') != ''
        API.image.findAll('([0-9])[.]') == ['1.', '4.']
        API.image.findAll('[0-9]', 2) == ['1', '4']
        'abc'.findAll('b*') == ['', 'b', '']
        API.image.find(object.metadata.name + '(') == ''
    """,
    "two variables": """
        LABELS.all(key, value, key != value)
        API.args.exists(index, arg, index == 1 && arg == 'serve')
        API.args.transformList(index, arg, index) == [0, 1, 2]
        LABELS.transformMap(key, value, size(value)) == {'app': 3, 'tier': 3, 'case': 3}
        LABELS.transformMapEntry(key, value, {'same': key}).size() == 1
    """,
    "addresses": """
        cidr(NOTES.net).containsIP('10.1.2.3') && cidr(NOTES.net).containsCIDR(cidr('10.1.4.0/24'))
        cidr(NOTES.net).containsCIDR('10.0.0.0/8') || cidr(NOTES.net).containsIP(ip('::1'))
        cidr('10.1.2.3/16').masked() == cidr(NOTES.net) && string(cidr('10.1.2.3/16').ip()) == '10.1.2.3'
        ip('10.0.0.1').isGlobalUnicast() && ip('::1').isLoopback() && ip('::1').family() == 6
        isIP('010.0.0.1') || isIP('::ffff:1.2.3.4') || isCIDR('10.0.0.0') || ip.isCanonical('2001:DB8::1')
        ip(object.metadata.name).family() == 4
    """,
}
EXPRESSIONS = [
    (library, re.sub(r"\b(PODS|NOTES|API|LABELS)\b", lambda match: SHORT[match[0]], line.strip()))
    for library, lines in LIBRARIES.items()
    for line in lines.strip().splitlines()
]


def warnings_for(plane, body):
    request = Request(
        f"https://{HOST}:{plane.port}/apis/apps/v1/namespaces/{NAMESPACE}/deployments?dryRun=All",
        json.dumps(body).encode(),
        {"Authorization": f"Bearer {plane.tokens['admin']}", "Content-Type": "application/json"},
    )
    opener = build_opener(ProxyHandler({}), HTTPSHandler(context=ssl.create_default_context(cafile=plane.authority)))
    with opener.open(request) as response:
        return response.headers.get_all("Warning") or []


def server_answers(plane):
    """Yields the server's answer to each expression.

    Each expression gets its own policy and object, because the server cuts long warnings short.
    """
    plane.add_namespace(NAMESPACE)
    rules = [{"apiGroups": ["apps"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["deployments"]}]
    for number, (_, expression) in enumerate(EXPRESSIONS):
        validations = [{"expression": "false", "message": "ran"}, {"expression": expression, "message": "is-false"}]
        chosen = {"objectSelector": {"matchLabels": {"case": f"{number:03}"}}}
        chosen["namespaceSelector"] = {"matchLabels": {"kubernetes.io/metadata.name": NAMESPACE}}
        policy = {"matchConstraints": {"resourceRules": rules, **chosen}, "validations": validations}
        plane.apply(named("ValidatingAdmissionPolicy", f"cel-{number}", ADMISSION, spec=policy))
        binding = {"policyName": f"cel-{number}", "validationActions": ["Warn"]}
        body = named("ValidatingAdmissionPolicyBinding", f"cel-{number}", ADMISSION, spec=binding)
        plane.call("POST", f"/apis/{ADMISSION}/validatingadmissionpolicybindings", body)
    for number in range(len(EXPRESSIONS)):
        said = []
        wait_for(lambda number=number, said=said: said.extend(warnings_for(plane, case(number))) or said, "a policy")
        others = [each for each in said if not each.endswith(': ran"')]
        yield True if not others else False if others[0].endswith('is-false"') else None


def case(number):
    metadata = DEPLOYMENT["metadata"]
    return DEPLOYMENT | {"metadata": metadata | {"labels": metadata["labels"] | {"case": f"{number:03}"}}}


def test_the_guard_answers_as_the_server_does(servers):
    theirs = list(server_answers(servers[0]))
    ours = [
        evaluate(expression, (), {"object": case(number), "oldObject": None}).holds
        for number, (_, expression) in enumerate(EXPRESSIONS)
    ]
    assert [(*each, a, b) for each, a, b in zip(EXPRESSIONS, ours, theirs, strict=True) if a is not b] == []
    assert len(theirs) >= 60
    assert all(theirs.count(answer) >= 10 for answer in (True, False, None))
