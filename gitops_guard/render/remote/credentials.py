"""Reads the logins that Helm and Docker have saved on this machine.

A login is sent only to the server that it was saved for.
"""

import json
import subprocess
from base64 import b64encode
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from ...values.addresses import bare_address, is_below, login_in
from ...values.data import list_at, map_at
from ...web import Tls
from ..processes import Failed
from ..sandbox import Sandbox
from ..specs import is_set, parsed, text_at
from .failures import FetchFailed, Unreachable

DOCKER_HUB = "registry-1.docker.io"
_KEY_OF_DOCKER_HUB = "https://index.docker.io/v1/"
_SECONDS_FOR_A_HELPER = 30


class Login(NamedTuple):
    basic: str = ""  # the user and the password, in base64
    identity_token: str = ""  # some registries take this in place of a password
    tls: Tls = Tls()
    goes_everywhere: bool = False  # `helm repo add --pass-credentials`

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Basic {self.basic}"} if self.basic else {}


def repository_login(url: str, sandbox: Sandbox) -> Login:
    """Returns the login in the URL, or else the one that `helm repo add` has saved for it."""
    saved = (entry for entry in _repositories(sandbox) if _address_of(entry) == bare_address(url))
    return _login_of(next(saved, {}), url)


def mirror_login(url: str, sandbox: Sandbox) -> Login:
    """Returns the login for a mirror.

    One mirror serves many addresses, so a login that is saved for any folder above the URL counts.
    """
    above = (entry for entry in _repositories(sandbox) if is_below(url, _address_of(entry)))
    return _login_of(max(above, key=lambda entry: len(_address_of(entry)), default={}), url)


def _address_of(entry: Any) -> str:
    return bare_address(text_at(entry, "url"))


def _login_of(entry: Any, url: str) -> Login:
    ca_file, cert_file, key_file = (text_at(entry, key) for key in ("caFile", "certFile", "keyFile"))
    tls = Tls(ca_file, cert_file, key_file, is_set(entry, "insecure_skip_tls_verify"))
    basic = _basic_in(url) or _basic(text_at(entry, "username"), text_at(entry, "password"))
    return Login(basic, "", tls, is_set(entry, "pass_credentials_all"))


def _basic_in(url: str) -> str:
    user, _, password = login_in(url).partition(":")
    return _basic(unquote(user), unquote(password))


def _basic(user: str, password: str) -> str:
    return b64encode(f"{user}:{password}".encode(errors="replace")).decode() if user or password else ""


def _repositories(sandbox: Sandbox) -> list[Any]:
    return list_at(_helm_file("HELM_REPOSITORY_CONFIG", sandbox), "repositories")


def registry_login(url: str, host: str, sandbox: Sandbox) -> Login:
    """Returns the login for a registry. Raises FetchFailed.

    As in Helm, the one from `helm registry login` is preferred to the one from `docker login`.
    """
    if basic := _basic_in(url):
        return Login(basic)
    key = _KEY_OF_DOCKER_HUB if host == DOCKER_HUB else host
    docker = Path(sandbox.env.get("DOCKER_CONFIG") or Path.home() / ".docker", "config.json")
    login = _login_in_config(_helm_file("HELM_REGISTRY_CONFIG", sandbox), key, sandbox)
    return login if login != Login() else _login_in_config(_read(docker), key, sandbox)


def _login_in_config(config: Any, key: str, sandbox: Sandbox) -> Login:
    if helper := text_at(config, "credHelpers", key) or text_at(config, "credsStore"):
        return _ask_helper(f"docker-credential-{helper}", key, sandbox)
    entries = map_at(config, "auths")
    # Older versions of Docker wrote a whole URL.
    entry: Any = entries.get(key) or next((entries[url] for url in entries if url.split("/")[2:3] == [key]), {})
    basic = text_at(entry, "auth") or _basic(text_at(entry, "username"), text_at(entry, "password"))
    return Login(basic, text_at(entry, "identitytoken"))


def _ask_helper(program: str, key: str, sandbox: Sandbox) -> Login:
    try:
        done = subprocess.run(
            [program, "get"], input=key.encode(), env=sandbox.env, capture_output=True, timeout=_SECONDS_FOR_A_HELPER
        )
        # A helper fails for a registry that it has no login for, and a public chart needs none.
        answer = {} if done.returncode else json.loads(done.stdout)
    except (OSError, ValueError, subprocess.TimeoutExpired):
        raise Unreachable(f"the login for {key} cannot be read, since `{program}` gives no answer") from None
    user, secret = text_at(answer, "Username"), text_at(answer, "Secret")
    return Login(identity_token=secret) if user == "<token>" else Login(_basic(user, secret))


def _helm_file(variable: str, sandbox: Sandbox) -> Any:
    def read() -> Any:
        return _read(Path(sandbox.run([sandbox.program("helm"), "env", variable]).decode().strip()))

    return sandbox.fetcher.once(variable, read)


def _read(file: Path) -> Any:
    """Returns a parsed file of logins, or None if there is none.

    If it cannot be parsed, the parser's message is left out, because it may quote a password.
    """
    try:
        return parsed(file.read_bytes(), file.name) if file.is_file() else None
    except (Failed, OSError):
        raise FetchFailed(f"the logins in {file} cannot be read", "fix that file, or log in again") from None
