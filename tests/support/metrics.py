"""Runs a real Prometheus on loopback, a service that it scrapes, and an authenticating gateway in front of it."""

import json
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

from tests.support.servers import HOST, free_ports, program, serving, wait_for

TOKEN = "a-token-that-must-not-be-printed"
# Ranges are long, so that a scrape which a busy machine misses is no gap in the data.
RULES = [
    {"alert": "CheckoutErrorsHigh", "expr": "last_over_time(checkout_is_failing[5m]) > 0"},
    {"alert": "AlwaysPending", "expr": "vector(1)", "for": "1d"},
]
_direct = build_opener(ProxyHandler({}))


def _handler(respond):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body, *headers = respond(self)
            self.send_response(status)
            for header in (("Content-Type", "text/plain; version=0.0.4"), *headers):
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *args):
            pass

    return Handler


class Metrics:
    def __init__(self, port):
        self.url = f"http://{HOST}:{port}"
        self.values = {"checkout_is_failing": 0, "http_errors_total": 0}

    def exposition(self, request):
        values = self.values | {"http_requests_total": time.monotonic() * 100}
        return 200, "".join(f"{name} {value}\n" for name, value in values.items()).encode()

    def get(self, path):
        try:
            response = _direct.open(self.url + path)
        except HTTPError as error:
            response = error
        with response:
            return response.status, response.read()

    def until(self, query):
        def has_result():
            status, body = self.get(f"/api/v1/query?{urlencode({'query': query})}")
            return status == 200 and json.loads(body)["data"]["result"]

        wait_for(has_result, query)

    @contextmanager
    def gateway(self, intercept=lambda request: None):
        """Yields a URL that wants the token. `intercept` sees each request first, and may answer it."""

        def respond(request):
            if request.headers["Authorization"] != f"Bearer {TOKEN}":
                return 401, f"refused: {request.headers['Authorization']}".encode()
            return intercept(request) or self.get(request.path)

        with serving(_handler(respond)) as port:
            yield f"http://{HOST}:{port}"


@contextmanager
def prometheus(folder):
    [port] = free_ports(1)
    metrics = Metrics(port)
    with serving(_handler(metrics.exposition)) as service:
        config = {
            "global": {"scrape_interval": "500ms", "evaluation_interval": "500ms"},
            # The service refuses this call. Only a query with that label makes it.
            "remote_read": [
                {"url": f"http://{HOST}:{service}/read", "read_recent": True, "required_matchers": {"store": "down"}}
            ],
            "rule_files": ["rules.json"],
            "scrape_configs": [{"job_name": "shop", "static_configs": [{"targets": [f"{HOST}:{service}"]}]}],
        }
        (folder / "config.json").write_text(json.dumps(config))
        slow = {"name": "slow", "interval": "4s", "rules": [{"alert": "EvaluatedSlowly", "expr": "vector(0) > 1"}]}
        (folder / "rules.json").write_text(json.dumps({"groups": [{"name": "shop", "rules": RULES}, slow]}))
        flags = ("--config.file=config.json", "--storage.tsdb.path=data", f"--web.listen-address={HOST}:{port}")
        with program(folder, "prometheus", *flags) as until:
            until(lambda: metrics.get("/-/ready")[0] == 200)
            metrics.until("rate(http_requests_total[1m])")
            metrics.until('ALERTS{alertname="AlwaysPending"}')
            yield metrics
