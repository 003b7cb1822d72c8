"""Python programs in processes of their own."""

import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .server import Server


def output_of(server: Server, *arguments: str, cwd: Path, python: str = sys.executable) -> str:
    return subprocess.check_output([python, *arguments], cwd=cwd, env=server.environment, text=True)


@contextmanager
def running(
    server: Server, *arguments: str, cwd: Path, python: str = sys.executable
) -> Iterator[subprocess.Popen[str]]:
    command = [python, "-u", *arguments]
    process = subprocess.Popen(
        command, cwd=cwd, env=server.environment, stdout=subprocess.PIPE, text=True
    )
    try:
        yield process
    finally:
        process.send_signal(signal.SIGINT)
        try:
            process.wait(60)
        finally:
            process.kill()
