"""Runs a module in a network of its own, which has only loopback. There a server may listen on every address."""

import fcntl
import socket
import struct
import subprocess
import sys

from tests.support.repos import ROOT, clean_env

# With its own process ids too, every server ends when the module does.
UNSHARE = ("unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child")
# From Linux's netdevice(7).
_GET_FLAGS, _SET_FLAGS, _IS_UP, _REQUEST = 0x8913, 0x8914, 0x1, "16sH22x"


def refusal():
    """Returns why this machine cannot create a network namespace, or None if it can.

    Some systems allow it only to root.
    """
    done = subprocess.run([*UNSHARE, "true"], capture_output=True, text=True)
    return f"no network namespace ({done.stderr.strip()})" if done.returncode else None


def run_module(name, *args, seconds):
    """Runs a module in a new network namespace. The module must call `start_loopback` first."""
    command = [*UNSHARE, sys.executable, "-m", name, *map(str, args)]
    done = subprocess.run(command, cwd=ROOT, env=clean_env(), capture_output=True, text=True, timeout=seconds)
    assert done.returncode == 0, done.stderr


def start_loopback():
    assert not _interfaces_that_are_up(), "this is no new network: start the module with `run_module`"
    _flags("lo", _SET_FLAGS, _flags("lo") | _IS_UP)


def has_only_loopback():
    return _interfaces_that_are_up() == ["lo"]


def _interfaces_that_are_up():
    return [name for _, name in socket.if_nameindex() if _flags(name) & _IS_UP]


def _flags(interface, request=_GET_FLAGS, flags=0):
    with socket.socket() as handle:
        answer = fcntl.ioctl(handle, request, struct.pack(_REQUEST, interface.encode(), flags))
    return struct.unpack(_REQUEST, answer)[1]
