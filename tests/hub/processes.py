"""A hub and doors as processes of their own, which can be killed, frozen and cut off.

They run the real server, client and store, without the camera, the relay and the pages.
"""

import os
import signal
import socket
import threading
from contextlib import suppress
from pathlib import Path

from forked import FORKS
from palmgate.errors import PalmgateError
from support import is_running, wait_until

PATIENCE_S = 120


def children_of(pid):
    listed = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for each in listed for child in each.read_text().split()]


def _serve(pipe, node_type, folder):
    (node := node_type(folder)).start()
    pipe.send(None)
    with suppress(EOFError, ConnectionError):
        while True:
            function, arguments = pipe.recv()
            try:
                pipe.send(function(node, *arguments))
            except PalmgateError as error:
                pipe.send(PalmgateError(str(error)))
    os._exit(0)


class Process:
    """`ask` runs a function there, with the node as its first argument."""

    def __init__(self, node_type, folder):
        self.folder, self._node_type = folder, node_type
        self.pid, self.is_frozen = None, False

    @property
    def is_awake(self):
        return self.pid is not None and not self.is_frozen

    def wake(self):
        if self.pid is None:
            self._pipe, theirs = FORKS.Pipe()
            self._process = FORKS.Process(
                target=_serve, args=(theirs, self._node_type, self.folder)
            )
            self._process.start()
            theirs.close()
            self.pid = self._process.pid
            self.answer()
        os.kill(self.pid, signal.SIGCONT)
        self.is_frozen = False

    def freeze(self):
        if self.pid:
            os.kill(self.pid, signal.SIGSTOP)
            self.is_frozen = True

    def kill(self):
        if self.pid:
            children = children_of(self.pid)
            self._process.kill()
            self._process.join()
            self._pipe.close()
            self.pid, self.is_frozen = None, False
            wait_until(lambda: not any(map(is_running, children)))

    def send(self, function, *arguments):
        self._pipe.send((function, arguments))

    def answer(self):
        assert self._pipe.poll(PATIENCE_S), f"{self.folder.name} hangs"
        if isinstance(answer := self._pipe.recv(), PalmgateError):
            raise answer
        return answer

    def ask(self, function, *arguments):
        self.send(function, *arguments)
        return self.answer()


class Network:
    """Between one door and the hub. When it is cut, it either breaks connections or hangs."""

    def __init__(self, hub_port):
        self._hub, self._listener = ("127.0.0.1", hub_port), socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._ends, self._is_broken, self._flows = set(), False, threading.Event()
        self.mend()
        threading.Thread(target=self._accept, daemon=True).start()

    @property
    def works(self):
        return self._flows.is_set() and not self._is_broken

    def hang(self):
        self._flows.clear()

    def cut(self):
        self._is_broken = True
        for end in self._ends.copy():
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def mend(self):
        self._is_broken = False
        self._flows.set()

    def close(self):
        self.cut()
        self._flows.set()
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while door := self._listener.accept()[0]:
                threading.Thread(target=self._connect, args=[door], daemon=True).start()

    def _connect(self, door):
        with door, suppress(OSError), socket.create_connection(self._hub) as hub:
            self._ends.add(door)
            if not self._is_broken:
                threading.Thread(target=self._carry, args=[door, hub], daemon=True).start()
                self._carry(hub, door)
        self._ends.discard(door)

    def _carry(self, source, target):
        with suppress(OSError):
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while (data := source.recv(1 << 16)) and self._flows.wait():
                target.sendall(data)
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)
