"""The ring over which workers send context rows.

Each pair of neighbors has one TCP connection. Ray's object store takes about 0.1 seconds to move an object between
nodes, which is longer than a whole epoch on a small corpus.
"""

import secrets
import socket
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from wordlore.training.backends.cpu.engine import Group
from wordlore.training.parameters import allocate_aligned

_CONNECT_TIMEOUT = 60
_AUTHENTICATION_TIMEOUT = 5


class RingAddress(NamedTuple):
    """The address at which a worker receives. A sender authenticates with `key`, which it gets through Ray."""

    host: str
    port: int
    key: bytes


class RingLink:
    """One worker's two connections. Each direction has a thread, so transfers overlap with training."""

    def __init__(self, host: str) -> None:
        self._server = socket.create_server((host, 0), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        self._server.settimeout(_CONNECT_TIMEOUT)
        self.address = RingAddress(host, self._server.getsockname()[1], secrets.token_bytes(32))
        self._sender, self._receiver = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._sending: list[Future[None]] = []

    def connect(self, target: RingAddress) -> None:
        """Connect to `target`, accept the connection of this worker's sender, and stop listening."""
        self._outgoing = socket.create_connection((target.host, target.port), _CONNECT_TIMEOUT)
        self._outgoing.settimeout(None)
        self._outgoing.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._outgoing.sendall(target.key)
        with self._server:
            while not self._authenticate(incoming := self._server.accept()[0]):
                incoming.close()
        incoming.settimeout(None)
        self._incoming = incoming

    def _authenticate(self, connection: socket.socket) -> bool:
        connection.settimeout(_AUTHENTICATION_TIMEOUT)
        key = bytearray(len(self.address.key))
        with suppress(OSError):
            _receive_into(connection, memoryview(key))
        return secrets.compare_digest(key, self.address.key)

    def send(self, groups: Sequence[Group]) -> None:
        for group in groups:
            self._sending += [self._sender.submit(self._outgoing.sendall, array.data.cast("B")) for array in group]

    def finish_sending(self) -> None:
        while self._sending:
            self._sending.pop().result()

    def receive(self, count: int, like: Group) -> Iterator[Group]:
        """Start receiving `count` groups with the shapes of `like`, and return an iterator over them."""

        def receive_group(_: int) -> Group:
            group = allocate_aligned(like[0].shape), np.empty_like(like[1])
            for array in group:
                _receive_into(self._incoming, array.data.cast("B"))
            return group

        return self._receiver.map(receive_group, range(count))


def _receive_into(connection: socket.socket, buffer: memoryview) -> None:
    while buffer:
        if not (count := connection.recv_into(buffer)):
            raise ConnectionResetError("The neighboring worker closed its connection.")
        buffer = buffer[count:]
