"""Run a service function as the state's one writer, whether or not the daemon is up.

A call goes over the daemon's Unix socket as JSON, typed by the function's own annotations. When no
daemon holds the state's lock, the caller takes it and runs the function itself.
"""

import inspect
import json
import logging
import os
import socket
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, get_type_hints

from palmgate.errors import PalmgateError
from palmgate.service.site import Site
from palmgate.service.wire import from_wire, to_wire
from palmgate.store.files import StateError, StateLock, give_to_owner
from palmgate_hardware.errors import DeviceError

SOCKET_FILE = "control.sock"
LOCK_PATIENCE_S = 120.0
logger = logging.getLogger(__name__)

Params = ParamSpec("Params")
Result = TypeVar("Result")
Function = Callable[..., Any]


class Caller(Protocol):
    def __call__(
        self,
        function: Callable[Concatenate[Site, Params], Result],
        /,
        *args: Params.args,
        **kwargs: Params.kwargs,
    ) -> Result: ...


@contextmanager
def connect(state: Path, open_site: Callable[[], Site]) -> Iterator[Caller]:
    with ExitStack() as stack:
        lock = stack.enter_context(closing(StateLock(state)))
        line = wait_for_turn(state, lock)
        if line:
            stack.enter_context(line)
            yield partial(_ask_daemon, line)
        else:
            site = stack.enter_context(closing(open_site()))
            yield partial(_run_here, site)


def wait_for_turn(state: Path, lock: StateLock) -> "Connection[Any, Any] | None":
    """Take the lock, or return a line to the daemon that holds it."""
    give_up_at = time.monotonic() + LOCK_PATIENCE_S
    while not lock.try_acquire():
        with socket.socket(socket.AF_UNIX) as client, _socket_path(state) as path:
            if client.connect_ex(path) == 0:
                return Connection(client.detach())
        if time.monotonic() > give_up_at:
            raise StateError(f"{state} is in use by another palmgate command")
        time.sleep(0.05)
    return None


class ControlServer:
    """The daemon's end. Only the state's owner and root can reach the socket."""

    def __init__(self, site: Site, functions: Sequence[Function]) -> None:
        self._site = site
        self._functions = {_name(function): function for function in functions}
        self._file = site.state.folder / SOCKET_FILE
        self._file.unlink(missing_ok=True)
        self._listener = socket.socket(socket.AF_UNIX)
        with _socket_path(site.state.folder) as path:
            self._listener.bind(path)
        self._file.chmod(0o600)
        give_to_owner(self._file)
        self._listener.listen()
        threading.Thread(target=self._accept, name="control", daemon=True).start()

    def close(self) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self._file.unlink(missing_ok=True)

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                line = Connection(self._listener.accept()[0].detach())
                threading.Thread(target=self._serve, args=(line,), daemon=True).start()

    def _serve(self, line: "Connection[Any, Any]") -> None:
        with line, suppress(EOFError, OSError):
            while True:
                line.send_bytes(json.dumps(self._answer(line.recv_bytes())).encode())

    def _answer(self, message: bytes) -> dict[str, Any]:
        try:
            request = json.loads(message)
            function = self._functions[request["function"]]
            types = get_type_hints(function)
            arguments = {
                key: from_wire(types[key], value) for key, value in request["with"].items()
            }
            return {"result": to_wire(types["return"], function(self._site, **arguments))}
        except (PalmgateError, DeviceError, OSError) as error:
            return {"error": str(error)}
        except Exception as error:
            logger.exception("a command failed")
            return {"error": f"the daemon could not do that ({error!r}): see its output"}


def _run_here(site: Site, function: Function, *args: Any, **kwargs: Any) -> Any:
    return function(site, *args, **kwargs)


def _ask_daemon(line: "Connection[Any, Any]", function: Function, *args: Any, **kwargs: Any) -> Any:
    types = get_type_hints(function)
    _, *given = inspect.signature(function).bind(None, *args, **kwargs).arguments.items()
    arguments = {key: to_wire(types[key], value) for key, value in given}
    try:
        line.send_bytes(json.dumps({"function": _name(function), "with": arguments}).encode())
        answer = json.loads(line.recv_bytes())
    except (EOFError, OSError) as error:
        raise PalmgateError(
            "the daemon stopped before it answered: check, then try again"
        ) from error
    if "error" in answer:
        raise PalmgateError(answer["error"])
    return from_wire(types["return"], answer["result"])


def _name(function: Function) -> str:
    return f"{function.__module__}.{function.__name__}"


@contextmanager
def _socket_path(state: Path) -> Iterator[str]:
    """Through a descriptor, because a socket's path may have only 107 bytes."""
    folder = os.open(state, os.O_PATH)
    try:
        yield f"/proc/self/fd/{folder}/{SOCKET_FILE}"
    finally:
        os.close(folder)
