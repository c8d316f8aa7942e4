"""Starts real servers on loopback, waits for them, and cuts connections to them."""

import select
import socket
import socketserver
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler

HOST = "127.0.0.1"
# Short-lived Go programs otherwise spend much of their time on garbage collection.
LESS_GARBAGE_COLLECTION = {"GOGC": "300"}


def free_ports(number):
    sockets = [socket.create_server((HOST, 0)) for _ in range(number)]
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return ports


def wait_for(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while True:
        with suppress(OSError):
            if found := condition():
                return found
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)


@contextmanager
def program(folder, *command, env=None):
    """Yields a function that waits for a condition, and shows the log if the program dies first."""
    log = folder / f"{command[0]}.log"
    with log.open("wb") as output:
        process = subprocess.Popen([*map(str, command)], cwd=folder, env=env, stdout=output, stderr=output)

    def until(condition):
        def is_met():
            assert process.poll() is None, log.read_text()[-3000:]
            return condition()

        wait_for(is_met, command[0])

    try:
        yield until
    finally:
        process.kill()
        process.wait()


@contextmanager
def serving(handler):
    """Serves on a free port, and yields that port."""
    with socketserver.ThreadingTCPServer((HOST, 0), handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


@contextmanager
def relay(port, is_cut, connections=None):
    """Forwards a new port to `port`, and hangs up while the event `is_cut` is set.

    Adds each client to `connections`.
    """

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            if connections is not None:
                connections.append(self.client_address)
            with suppress(OSError), socket.create_connection((HOST, port)) as server:
                other = {self.request: server, server: self.request}
                while not is_cut.is_set():
                    for source in select.select(list(other), [], [], 0.1)[0]:
                        if not (data := source.recv(65536)):
                            return
                        other[source].sendall(data)

    with serving(Handler) as own:
        yield own


@contextmanager
def answering(answer, tls=None):
    """Yields an HTTP server's URL, and the requests that it gets. `answer` makes the raw answer to each."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def setup(self):
            if tls:
                self.request = tls.wrap_socket(self.request, server_side=True)
            super().setup()

        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            requests.append(self)
            self.wfile.write(answer(self))

        do_POST = do_CONNECT = do_GET

    with serving(Handler) as port:
        yield f"{'https' if tls else 'http'}://{HOST}:{port}", requests
