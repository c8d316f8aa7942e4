"""A client for Prometheus' HTTP API."""

import json
import math
import os
import re
import ssl
from base64 import b64encode
from datetime import datetime
from typing import Any
from urllib.parse import unquote, urlencode, urlsplit

from .. import web
from ..errors import GuardError
from ..rules.wording import HIDDEN
from .outages import Outage
from .signals import AlertRule, Series

_MOST_SECONDS = 10
_HINT = re.compile(r"PromQL info|\d+ more (info )?annotations omitted")
_GIVE_URL = "give --prometheus the URL of its web page, such as https://prometheus.example.com"


class QueryError(Exception):
    """Prometheus understood the request, and refuses the query."""

    def __init__(self, problem: str, is_malformed: bool) -> None:
        super().__init__(problem)
        self.problem, self.is_malformed = problem, is_malformed


class Prometheus:
    """A Prometheus server. Each method makes one attempt, and raises Outage if that fails."""

    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url)
            is_url = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.query
        except ValueError:
            is_url = False
        if not is_url or not url.isascii() or not url.isprintable() or " " in url:
            raise GuardError("--prometheus is not an http or https URL", _GIVE_URL)
        self._url = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"
        self._token = os.environ.get("PROMETHEUS_TOKEN", "").strip()
        if not (self._token.isascii() and self._token.isprintable()):
            raise GuardError(
                "PROMETHEUS_TOKEN holds a character that is not printable ASCII", "set it to the token alone"
            )
        self._headers = {"Authorization": f"Bearer {self._token}"} if self._token else {}
        if parts.username and not self._token:
            self._token = b64encode(unquote(f"{parts.username}:{parts.password or ''}").encode()).decode()
            self._headers = {"Authorization": f"Basic {self._token}"}

    def query(self, expression: str) -> list[Series]:
        data = self._get("query", query=expression)
        try:
            if data["resultType"] in ("scalar", "string"):
                return [Series({}, _number(data["result"]))]
            return [
                Series(self._labels(series["metric"]), _number(point))
                for series in data["result"] or ()
                for point in series.get("values") or [series.get("value")]
            ]
        except (AttributeError, KeyError, TypeError):
            raise self._not_prometheus() from None

    def alert_rules(self) -> list[AlertRule]:
        try:
            groups = self._get("rules", type="alert")["groups"] or ()
            return [
                self._rule(rule, group) for group in groups for rule in group["rules"] if rule["type"] == "alerting"
            ]
        except (AttributeError, KeyError, QueryError, TypeError, ValueError):
            raise self._not_prometheus() from None

    def _rule(self, rule: dict[str, Any], group: dict[str, Any]) -> AlertRule:
        alerts = rule.get("alerts") or ()
        firing = [self._labels(alert["labels"]) for alert in alerts if alert["state"] == "firing"]
        evaluated_at = rule.get("lastEvaluation") or group.get("lastEvaluation")
        return AlertRule(
            rule["name"],
            rule.get("health", "ok"),
            self._scrubbed(rule.get("lastError", "")),
            firing or ([{}] if rule.get("state") == "firing" else []),
            any(alert["state"] == "pending" for alert in alerts),
            datetime.fromisoformat(evaluated_at).timestamp() if evaluated_at else 0,
            float(group.get("interval") or 0),
        )

    def _get(self, endpoint: str, **parameters: str) -> Any:
        status, content = self._request(f"{self._url}/api/v1/{endpoint}?{urlencode(parameters)}")
        if status in (401, 403):
            raise GuardError(
                f"Prometheus at {self._url} refuses access (HTTP {status})",
                "set PROMETHEUS_TOKEN to a bearer token that may query it",
            )
        if status >= 500 or status in (408, 429):
            raise self._outage(f"HTTP {status}")
        try:
            body = json.loads(content)
            if status == 200 and body["status"] == "success":
                self._refuse_a_part(body)
                return body["data"]
            if status in (400, 422):
                raise QueryError(self._scrubbed(body["error"]), is_malformed=status == 400)
        except (KeyError, TypeError, ValueError):
            pass
        raise self._not_prometheus(f" (HTTP {status})")

    def _refuse_a_part(self, body: dict[str, Any]) -> None:
        """Raises an error for a partial answer.

        If a store is down, Thanos and Prometheus with remote read answer with the data they have, and only add a
        warning.
        """
        # Prometheus 2 lists harmless hints among the warnings.
        warnings = [self._scrubbed(warning) for warning in body.get("warnings") or () if not _HINT.match(warning)]
        if of_query := [warning for warning in warnings if warning.startswith("PromQL warning")]:
            raise QueryError(of_query[0], is_malformed=False)
        if warnings or body.get("isPartial") is True:
            cause = (
                f"Prometheus at {self._url} gives only part of an answer: {warnings[0] if warnings else 'isPartial'}"
            )
            raise Outage(cause, "bring back the store that is down, and verify again")

    def _request(self, url: str) -> tuple[int, bytes]:
        """Sends a GET request. It follows no redirect, because that could send the token to another host."""
        try:
            with web.request("GET", url, self._headers, _MOST_SECONDS) as reply:
                return reply.status, reply.read()
        except web.NoAnswer as error:
            if isinstance(error.reason, ssl.SSLCertVerificationError):
                cause = f"the certificate of {self._url} is not trusted: {error.reason.verify_message}"
                raise GuardError(cause, "set SSL_CERT_FILE to the certificate of its certificate authority") from None
            raise self._outage(self._scrubbed(error)) from None

    def _labels(self, labels: dict[str, Any]) -> dict[str, str]:
        return {key: self._scrubbed(value) for key, value in labels.items()}

    def _scrubbed(self, text: object) -> str:
        return str(text).replace(self._token, HIDDEN) if self._token else str(text)

    def _outage(self, problem: str) -> Outage:
        return Outage(f"Prometheus at {self._url} does not answer: {problem}", "check the URL, and verify again")

    def _not_prometheus(self, status: str = "") -> GuardError:
        return GuardError(f"{self._url} does not answer as Prometheus does{status}", _GIVE_URL)


def _number(point: Any) -> float:
    """Returns a sample's value, or NaN for a native histogram or a string that is not a number."""
    try:
        return float(point[1])
    except (TypeError, ValueError):
        return math.nan
