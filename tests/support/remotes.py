"""A web server with charts and git repositories, and an OCI registry, all on loopback."""

import base64
import json
import re
import socket
import subprocess
from contextlib import contextmanager, suppress
from hashlib import sha256
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler
from urllib.parse import urljoin
from urllib.request import ProxyHandler, Request, build_opener

from tests.support.repos import Repo, clean_env
from tests.support.servers import HOST, free_ports, program, serving

MANIFEST = "application/vnd.oci.image.manifest.v1+json"


def helm(folder, *args):
    """Runs helm in `folder`, which is also its home folder."""
    env = clean_env(HOME=str(folder))
    done = subprocess.run(["helm", *map(str, args)], cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


class WebServer:
    """Serves the files in its folder, and those in a `NAME.git` by git's own server."""

    def __init__(self, folder):
        self.folder, self.url = folder, None
        self.requests, self.with_password = [], []  # paths
        self.redirects = {}  # from a path to an address
        self.login, self.challenge = None, "Basic"  # USER:PASSWORD, and the scheme that a 401 asks for
        self.on_request = lambda path: None  # may return a raw answer, in parts, to replace the real one
        self.registry_port = None  # the port of a registry that gets the requests below /v2/

    def fail(self, part_of_path, *answers):
        """Makes the next requests for a matching path get these raw answers, one answer for each request."""
        left = list(answers)
        self.on_request = lambda path: [left.pop(0)] if left and part_of_path in path else None

    def git(self, name):
        return Repo(self.folder / name)


@contextmanager
def web_server(folder):
    folder.mkdir()
    site = WebServer(folder)

    class Handler(SimpleHTTPRequestHandler):
        def __init__(self, *args):
            super().__init__(*args, directory=folder)

        def log_message(self, *args):
            pass

        def do_GET(self):
            site.requests.append(self.path)
            if (parts := site.on_request(self.path)) is not None:
                with suppress(OSError):
                    self.wfile.writelines(parts)
                return
            path, _, query = self.path.partition("?")
            if given := self.headers["Authorization"]:
                site.with_password.append(self.path)
            if site.login and given != f"Basic {base64.b64encode(site.login.encode()).decode()}":
                self.send_response(401)
                self.send_header("WWW-Authenticate", site.challenge)
                self.end_headers()
            elif path in site.redirects:
                self.send_response(302)
                self.send_header("Location", site.redirects[path] + (query and f"?{query}"))
                self.end_headers()
            elif site.registry_port and path.startswith("/v2/"):
                self.ask_registry()
            elif ".git/" in path:
                self.ask_git(path, query)
            else:
                super().do_GET()

        do_POST = do_HEAD = do_GET

        def ask_registry(self):
            with socket.create_connection((HOST, site.registry_port)) as server:
                server.sendall(f"GET {self.path} HTTP/1.0\r\nAccept: {self.headers['Accept']}\r\n\r\n".encode())
                self.wfile.write(server.makefile("rb").read())

        def ask_git(self, path, query):
            env = clean_env(GIT_PROJECT_ROOT=str(folder), GIT_HTTP_EXPORT_ALL="1", PATH_INFO=path, QUERY_STRING=query)
            env |= {"REQUEST_METHOD": self.command, "CONTENT_TYPE": self.headers["Content-Type"] or ""}
            request = self.rfile.read(int(self.headers["Content-Length"] or 0))
            answer = subprocess.run(["git", "http-backend"], input=request, env=env, capture_output=True).stdout
            self.send_response(int(answer[8:11]) if answer.startswith(b"Status: ") else 200)
            self.flush_headers()
            self.wfile.write(answer)

    with serving(Handler) as port:
        site.url = f"http://{HOST}:{port}"
        yield site


class Registry:
    def __init__(self, folder, port):
        self.folder, self.port, self.url = folder, port, f"oci://{HOST}:{port}"

    def push(self, archive, path):
        """Returns the digest."""
        return re.search(r"sha256:\w+", helm(self.folder, "push", archive, f"{self.url}/{path}", "--plain-http"))[0]

    def push_layers(self, name, tag, *layers):
        """Pushes an artifact that Helm did not make. Each layer is a media type and its content."""
        config = ("application/vnd.oci.image.config.v1+json", b"{}")
        [config, *layers] = (self._push_blob(name, *blob) for blob in (config, *layers))
        manifest = {"schemaVersion": 2, "mediaType": MANIFEST, "config": config, "layers": layers}
        self._send("PUT", f"/v2/{name}/manifests/{tag}", json.dumps(manifest).encode(), MANIFEST)

    def _push_blob(self, name, media_type, content):
        digest = f"sha256:{sha256(content).hexdigest()}"
        self._send("PUT", f"{self._send('POST', f'/v2/{name}/blobs/uploads/')}&digest={digest}", content)
        return {"mediaType": media_type, "digest": digest, "size": len(content)}

    def _send(self, method, path, body=b"", media_type="application/octet-stream"):
        url = urljoin(f"http://{HOST}:{self.port}", path)
        request = Request(url, body, {"Content-Type": media_type}, method=method)
        with build_opener(ProxyHandler({})).open(request) as answer:
            return answer.headers["Location"]


def raw_answer(status, body=b"", **headers):
    headers = {"Content_Length": len(body)} | headers
    lines = "".join(f"{name.replace('_', '-')}: {value}\r\n" for name, value in headers.items() if value is not None)
    return f"HTTP/1.0 {status} {HTTPStatus(status).phrase}\r\n{lines}\r\n".encode() + body


@contextmanager
def registry(folder):
    [port] = free_ports(1)
    storage = {"filesystem": {"rootdirectory": str(folder / "storage")}}
    # With no address it would listen everywhere.
    Repo(folder).write("config.yml", {"version": "0.1", "storage": storage, "http": {"addr": f"{HOST}:{port}"}})
    with program(folder, "docker-registry", "serve", "config.yml") as until:
        until(lambda: build_opener(ProxyHandler({})).open(f"http://{HOST}:{port}/v2/").close() is None)
        yield Registry(folder, port)
