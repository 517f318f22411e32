"""Listening, in one process or several. The port stays closed until all are ready to answer."""

import multiprocessing
import pickle
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from multiprocessing.connection import Connection, wait

import cloudpickle
import uvicorn
from fastapi import FastAPI

from obx.base.errors import ObxError, QueryError
from obx.serving import TOKEN_VARIABLE, token
from obx.serving.bodies import MAX_REQUEST_SECONDS
from obx.serving.guards import Guard

_LOOPBACK_NAMES = frozenset({"localhost", "127.0.0.1", "::1"})
_STOP_SIGNALS = signal.SIGTERM, signal.SIGINT
# A request waits this long for Python's lock each time that it returns from compiled code, if a
# proof is running beside it. Python's default is 5 ms.
_SWITCH_SECONDS = 0.0001


@dataclass(frozen=True)
class Port:
    """A socket that is bound and does not listen yet, and who may call it."""

    socket: socket.socket
    guard: Guard

    @staticmethod
    def bind(host: str, number: int, behind_proxy: bool) -> "Port":
        try:
            found = socket.getaddrinfo(host, number, type=socket.SOCK_STREAM)
            # Most clients try IPv4 first.
            family, kind, protocol, _, address = min(found, key=lambda own: own[0])
            guard = _guard_for(host, ip_address(address[0]).is_loopback, behind_proxy)
            bound = socket.socket(family, kind, protocol)
            bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            bound.bind(address)
        except (OSError, UnicodeError) as error:
            raise QueryError(f"cannot listen on {host}, port {number}: {error}") from error
        return Port(bound, guard)

    @property
    def number(self) -> int:
        return self.socket.getsockname()[1]

    def listen(self) -> str:
        """Open the port, and give its URL."""
        host, number = self.socket.getsockname()[:2]
        try:
            self.socket.listen(socket.SOMAXCONN)
        except OSError as error:
            raise QueryError(f"cannot listen on {host}, port {number}: {error}") from error
        return f"http://[{host}]:{number}" if ":" in host else f"http://{host}:{number}"


def _guard_for(host: str, is_loopback: bool, behind_proxy: bool) -> Guard:
    if token() or behind_proxy:
        return Guard(token())
    if not is_loopback:
        raise QueryError(
            f"other machines can reach {host}, so set {TOKEN_VARIABLE} to a secret that callers "
            "must send; or pass --behind-proxy, if something in front of obx checks them"
        )
    return Guard(None, _LOOPBACK_NAMES | {host.lower()})


def serve(
    make_app: Callable[[], FastAPI], port: Port, workers: int, announce: Callable[[str], None]
) -> None:
    """Answer until SIGTERM or Ctrl-C, and then finish the requests that are in flight."""
    if workers == 1:
        server = _server(make_app())
        announce(port.listen())
        server.run([port.socket])
    else:
        _serve_in_processes(make_app, port, workers, announce)


def _server(app: FastAPI) -> uvicorn.Server:
    sys.setswitchinterval(_SWITCH_SECONDS)
    config = uvicorn.Config(
        app,
        log_level="warning",
        server_header=False,
        timeout_graceful_shutdown=2 * MAX_REQUEST_SECONDS,
    )
    server = uvicorn.Server(config)
    # For a reply that would go on for long.
    app.state.is_stopping = lambda: server.should_exit
    # uvicorn hands a signal on to these once it has stopped. That is a normal end.
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda *_: _stop(server))
    return server


def _stop(server: uvicorn.Server) -> None:
    server.should_exit = True


def _serve_in_processes(
    make_app: Callable[[], FastAPI], port: Port, workers: int, announce: Callable[[str], None]
) -> None:
    """Each worker has a pipe. It says there that it is ready, is told to begin, and stops when the
    pipe closes: so none outlives this process, even if that is killed."""
    # A forked process would hang in a model library's threads.
    spawning, packed = multiprocessing.get_context("spawn"), cloudpickle.dumps(make_app)
    processes, pipes = [], []
    try:
        for _ in range(workers):
            ours, theirs = spawning.Pipe()
            process = spawning.Process(target=_work, args=(packed, port.socket, theirs))
            process.start()
            theirs.close()
            processes.append(process)
            pipes.append(ours)
        for pipe in pipes:
            if error := pipe.recv():
                raise error
        url = port.listen()
        # From here on only the workers hold the port, so it closes when they stop.
        port.socket.close()
        for number in _STOP_SIGNALS:
            signal.signal(number, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            for pipe in pipes:
                pipe.send("begin")
            announce(url)
            wait([process.sentinel for process in processes])
    finally:
        for pipe in pipes:
            pipe.close()
        for process in processes:
            process.join()
    if failed := [process.exitcode for process in processes if process.exitcode]:
        raise RuntimeError(f"a worker ended with status {failed[0]}, so the others were stopped")


def _work(packed: bytes, listening: socket.socket, pipe: Connection) -> None:
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        try:
            server = _server(pickle.loads(packed)())
        except ObxError as error:
            pipe.send(error)
            return
        pipe.send(None)
        pipe.recv()

        def stop_when_the_pipe_closes() -> None:
            wait([pipe])
            _stop(server)

        threading.Thread(target=stop_when_the_pipe_closes, daemon=True).start()
        server.run([listening])
