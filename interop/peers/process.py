"""Child processes that end with the block that started them."""

import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

HOST = "127.0.0.1"

Process = subprocess.Popen[bytes]


def free_ports(count: int) -> list[int]:
    """Returns distinct loopback ports on which nothing listens."""
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [s.getsockname()[1] for s in sockets]


def listening(port: int) -> bool:
    """Reports whether the loopback port takes connections."""
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def classpath(*folders: Path) -> str:
    """Returns a class path of the classes and the jars in the folders."""
    return ":".join(f"{folder}:{folder}/*" for folder in folders)


def java(*folders: Path) -> list[str]:
    """Returns the start of a command that runs Java with the folders as its class path."""
    return ["java", "-Djava.net.preferIPv4Stack=true", "-cp", classpath(*folders)]


def interrupt_on_sigterm() -> None:
    """Makes SIGTERM unwind the stack as Ctrl-C does, so that children are stopped."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)


class Child:
    """A running process whose output goes to a log file."""

    def __init__(self, process: Process, log: Path) -> None:
        self.process = process
        self.log = log

    def tail(self) -> str:
        """Returns the end of the log, for error messages."""
        return f"{self.log} ends:\n{self.log.read_text(errors='replace')[-4000:]}"

    def wait_until(self, what: str, ready: Callable[[], object], timeout: float = 120) -> None:
        """Polls `ready`, and fails if the process ends or time runs out first."""
        deadline = time.monotonic() + timeout
        while not ready():
            if (status := self.process.poll()) is not None and not ready():
                raise RuntimeError(f"exit status {status} before {what}; {self.tail()}")
            if time.monotonic() > deadline:
                raise TimeoutError(f"{timeout} s passed before {what}; {self.tail()}")
            time.sleep(0.05)


@contextmanager
def spawn(command: Sequence[str | Path], log: Path, grace: float = 0) -> Iterator[Child]:
    """Runs the command in the log's folder until the end of the block.

    Then it has `grace` seconds to heed SIGTERM before it is killed, with its children.
    """
    with (
        log.open("wb") as out,
        subprocess.Popen(
            command, cwd=log.parent, stdin=subprocess.DEVNULL, stdout=out, stderr=out
        ) as process,
    ):
        try:
            yield Child(process, log)
        finally:
            _stop(process, grace)


def _stop(process: Process, grace: float) -> None:
    if process.poll() is not None:
        return
    descendants = psutil.Process(process.pid).children(recursive=True)
    try:
        if grace:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(grace)
    finally:
        process.kill()
        for descendant in descendants:
            with suppress(psutil.NoSuchProcess):
                descendant.kill()
