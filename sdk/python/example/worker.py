"""Resumes decided runs until Ctrl-C or SIGTERM."""

import asyncio
import signal
import sys
from contextlib import suppress

from support import agent, kessai


async def main() -> None:
    worker = asyncio.create_task(kessai.work(lambda _job: agent))
    loop = asyncio.get_running_loop()
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: loop.call_soon_threadsafe(worker.cancel))
    print("Waiting for decided runs.", file=sys.stderr)
    with suppress(asyncio.CancelledError):
        await worker


asyncio.run(main())
