"""The connection between neighboring workers, here as a ring of one on loopback."""

import socket

import numpy as np
import pytest

from wordlore.training.backends.cluster.ring import RingLink

GROUPS = [(np.full((4000, 64), index, np.float32), np.full((4000, 2), -index, np.float32)) for index in range(5)]


def test_closes_connection_with_wrong_key():
    link = RingLink("127.0.0.1")
    with socket.create_connection(link.address[:2]) as client:
        client.sendall(b"x" * 32)
        link.connect(link.address)
        assert client.recv(1) == b""
    link.send([(np.ones((1, 16), np.float32), np.ones((1, 2), np.float32))])
    ((rows, _),) = link.receive(1, like=(np.empty((1, 16), np.float32), np.empty((1, 2), np.float32)))
    assert (rows == 1).all()


def test_groups_arrive_intact_and_in_order():
    link = RingLink("127.0.0.1")
    link.connect(link.address)
    incoming = link.receive(len(GROUPS), like=GROUPS[0])
    link.send(GROUPS)
    for actual, expected in zip(incoming, GROUPS, strict=True):
        assert all(map(np.array_equal, actual, expected))
    link.finish_sending()


def test_stops_listening_after_connecting():
    link = RingLink("127.0.0.1")
    link.connect(link.address)
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(link.address[:2])
