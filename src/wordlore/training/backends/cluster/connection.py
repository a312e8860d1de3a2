"""Connects to a Ray cluster, or starts a private one that uses only the loopback interface."""

import logging
import os
import socket
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pkgutil import resolve_name
from typing import Any
from urllib.parse import urlsplit

import ray

from wordlore.errors import InvalidValueError, WordloreError
from wordlore.naming import Param

PRIVATE = "local"
LOOPBACK = "127.0.0.1"
_CONNECT_TIMEOUT = 5
_QUIET_OPTIONS: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
# Overrides for behavior that Ray has no public setting for. pyproject.toml pins Ray's version because of them.
_PRIVATE_OVERRIDES: dict[str, object] = {
    # Read from the environment only when Ray is imported, which the calling program may have done already.
    "ray._private.ray_constants.ENABLE_RAY_CLUSTER": False,
    # Even with the dashboard and usage reports off, this process probes three clouds' metadata addresses.
    "ray._private.node.Node.start_api_server": lambda *_, **__: None,
}


def get_private_node_options() -> dict[str, Any]:
    """Return the options of a private node. If Ray detected a TPU, it would query the cloud's metadata service."""
    return {"num_gpus": 0, "resources": {"TPU": 0}, "include_dashboard": False}


@contextmanager
def restrict_to_loopback() -> Iterator[None]:
    """Make the nodes that start in this context listen on loopback only, and contact no other address."""
    with ExitStack() as stack:
        # With its cluster mode on, Ray swaps loopback for the address from which it would reach a public DNS server.
        for name in ("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "RAY_USAGE_STATS_ENABLED"):
            if name in os.environ:
                stack.callback(os.environ.update, {name: os.environ[name]})
            else:
                stack.callback(os.environ.pop, name)
            os.environ[name] = "0"
        for path, value in _PRIVATE_OVERRIDES.items():
            owner, name = _resolve_private_name(path)
            stack.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, value)
        yield


def _resolve_private_name(path: str) -> tuple[object, str]:
    owner, _, name = path.rpartition(".")
    try:
        resolve_name(path)
    except (ImportError, AttributeError) as error:
        raise WordloreError(
            f"Ray {ray.__version__} has no {path}, without which wordlore can't restrict it to loopback. "
            'Install the version that wordlore is tested with: pip install ".[ray]"'
        ) from error
    return resolve_name(owner), name


@contextmanager
def connect_to_cluster(address: str, core_count: int) -> Iterator[None]:
    """Connect to Ray at `address` for the duration of the context. An existing connection is reused and left open."""
    if ray.is_initialized():
        current_address = ray.get_runtime_context().gcs_address
        if address not in ("auto", current_address):
            raise InvalidValueError(
                f"This program is already connected to Ray at {current_address}, so it can't use {address}. "
                f"Pass {Param('cluster', 'auto')} to use that connection, or call ray.shutdown() first.",
                parameter="cluster",
            )
        yield
        return
    with ExitStack() as stack:
        settings = _QUIET_OPTIONS
        if address == PRIVATE:
            # Ray creates its sockets in this directory, and their paths are limited to about 100 characters.
            parent = "/tmp" if os.name == "posix" else None
            directory = tempfile.TemporaryDirectory(prefix="wordlore-", dir=parent, ignore_cleanup_errors=True)
            settings = (
                settings
                | get_private_node_options()
                | {"num_cpus": core_count, "_temp_dir": stack.enter_context(directory)}
            )
        if address == PRIVATE or (address != "auto" and _check_reachable(address) in (LOOPBACK, "localhost", "::1")):
            stack.enter_context(restrict_to_loopback())
        stack.callback(ray.shutdown, wait_for_processes=True)
        try:
            ray.init(address, **settings)
        except (ConnectionError, RuntimeError, ray.exceptions.RayError) as error:
            raise WordloreError(f"Can't use Ray at {address}: {error}") from error
        yield


def _check_reachable(address: str) -> str:
    """Return the host of `address` if it accepts a connection. Ray itself would retry for minutes."""
    try:
        parts = urlsplit(f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if host is None or port is None:
        raise InvalidValueError(
            f"{Param('cluster')} must be 'auto', 'local', or the HOST:PORT that `ray start --head` printed, "
            f"got {address!r}.",
            parameter="cluster",
        )
    try:
        socket.create_connection((host, port), _CONNECT_TIMEOUT).close()
    except OSError as error:
        raise WordloreError(
            f"No Ray cluster answers at {address}: {error.strerror or error}. Start it, or check the address."
        ) from error
    return host
