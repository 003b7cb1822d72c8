"""Takes leases, and sees each one to its settlement."""

import asyncio
import math
from collections.abc import Coroutine
from typing import Any

from ._api import LONG_POLL_SECONDS, Api, KessaiError, log
from ._lease import HeldLease, released
from ._resume import Build, Resume
from ._wire import Lease

LEASES_PER_REQUEST = 100
RELEASE_SECONDS = 5


class Worker:
    def __init__(self, api: Api, build: Build, queue: dict[str, Any]) -> None:
        self._api = api
        self._build = build
        self._queue = queue
        self._active: dict[asyncio.Task[None], HeldLease] = {}
        self._grace_is_over = asyncio.Event()

    async def work(self, concurrency: int, grace: float) -> None:
        try:
            while True:
                while len(self._active) >= concurrency:
                    await asyncio.wait(self._active, return_when=asyncio.FIRST_COMPLETED)
                for lease in await self._take(concurrency - len(self._active)):
                    held = HeldLease(self._api, lease)
                    task = asyncio.create_task(self._hold(held))
                    self._active[task] = held
                    task.add_done_callback(self._active.pop)
        finally:
            await self._shut_down(grace)

    async def _take(self, room: int) -> list[Lease]:
        body = {**self._queue, "max": min(room, LEASES_PER_REQUEST), "wait": LONG_POLL_SECONDS}
        reply = await self._api.post("/leases", body, patience=math.inf)
        return [Lease.model_validate(lease) for lease in reply["leases"]]

    async def _hold(self, held: HeldLease) -> None:
        heartbeats = asyncio.create_task(held.keep_alive())
        try:
            settlement = await self._advance(held)
            if held.is_lost:
                log.warning("Run %s was aborted. %s", held.lease.run_id, held.stop_reason)
            else:
                await held.settle(settlement)
        except KessaiError as error:
            log.error("Run %s was not settled. %s", held.lease.run_id, error)
        finally:
            heartbeats.cancel()

    async def _advance(self, held: HeldLease) -> dict[str, Any]:
        resume = asyncio.create_task(Resume(held).settlement(self._build))
        resume.add_done_callback(lambda _: held.stop("The run was cancelled inside its worker."))
        try:
            await held.stopped.wait()
            # Cancelling a tool would leave its outcome unknown, so it may end first.
            await _first_of(held.calls_ended(), self._grace_is_over.wait())
        finally:
            was_interrupted = resume.cancel()
        await asyncio.wait([resume], timeout=RELEASE_SECONDS / 2)
        if was_interrupted or resume.cancelled():
            return released(held.stop_reason)
        return resume.result()

    async def _shut_down(self, grace: float) -> None:
        tasks = list(self._active)
        if not tasks:
            return
        for held in self._active.values():
            held.stop("Its worker was shut down.")
        try:
            await asyncio.wait(tasks, timeout=grace)
            self._grace_is_over.set()
            await asyncio.wait(tasks, timeout=RELEASE_SECONDS)
        finally:
            for task in tasks:
                task.cancel()


async def _first_of(*waits: Coroutine[Any, Any, object]) -> None:
    tasks = [asyncio.create_task(wait) for wait in waits]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
