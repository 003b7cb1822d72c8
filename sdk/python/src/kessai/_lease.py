"""A lease while a worker holds it: its requests, and whether its run may go on."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn
from uuid import uuid4

from ._api import Api, KessaiError, log
from ._json import reason_text
from ._wire import Lease, Run, StartAnswer

FINISH_PATIENCE_SECONDS = 3600
"""Nobody else knows what a tool did, and the server takes the news even from a lost lease."""


class HeldLease:
    def __init__(self, api: Api, lease: Lease) -> None:
        self.lease = lease
        self.is_lost = False
        self.stopped = asyncio.Event()
        self.stop_reason = ""
        self._api = api
        self._calls_in_progress = 0
        self._idle = asyncio.Event()

    def stop(self, reason: str) -> None:
        """From now on no model is asked and no approved call starts. The first reason counts."""
        if not self.stopped.is_set():
            self.stop_reason = reason
            self.stopped.set()

    async def halt(self, reason: str) -> NoReturn:
        """Stops, and waits to be cancelled: the SDK would hand an exception to the model."""
        self.stop(reason)
        while True:
            await asyncio.Future()

    async def halt_if_stopped(self) -> None:
        if self.stopped.is_set():
            await self.halt(self.stop_reason)

    @contextmanager
    def call_in_progress(self) -> Iterator[None]:
        self._calls_in_progress += 1
        self._idle.clear()
        try:
            yield
        finally:
            self._calls_in_progress -= 1
            if not self._calls_in_progress:
                self._idle.set()

    async def calls_ended(self) -> None:
        # A call is idle for an instant between its steps, so look again after waking.
        while self._calls_in_progress:
            await self._idle.wait()

    async def keep_alive(self) -> None:
        interval = self.lease.ttl_seconds / 3
        while True:
            await asyncio.sleep(interval)
            try:
                await self._post("heartbeat", {}, timeout=interval)
            except KessaiError as error:
                self.is_lost = True
                self.stop(f"The lease could not be renewed. {error}")
                return

    async def checkpoint(self, state: str) -> None:
        await self._post("heartbeat", {"state": state})

    async def start(self, review_id: str, arguments: str) -> StartAnswer:
        body = {"arguments": arguments, "nonce": uuid4().hex}
        return StartAnswer.model_validate(await self._post(f"calls/{review_id}/start", body))

    async def finish(self, review_id: str, result: dict[str, Any]) -> None:
        with self.call_in_progress():
            # A tool's own timeout must not cancel the report of a result that is known.
            await asyncio.shield(self._report(review_id, result))

    async def _report(self, review_id: str, result: dict[str, Any]) -> None:
        action = f"calls/{review_id}/finish"
        try:
            with self.call_in_progress():
                await self._post(action, result, patience=FINISH_PATIENCE_SECONDS)
        except KessaiError as error:
            log.error("The result of review %s was not recorded. %s", review_id, error)
            self.stop(f"A call's result was not recorded. {error}")

    async def settle(self, settlement: dict[str, Any]) -> None:
        try:
            await self._post("settle", settlement)
        except KessaiError as error:
            if self.is_lost or error.is_temporary or settlement["outcome"] == "released":
                raise
            await self.settle(released(f"The outcome was not accepted. {error}"))

    async def read_run(self) -> Run:
        path = f"/runs/{self.lease.run_id}"
        return Run.model_validate(await self._api.get(path, patience=self.lease.ttl_seconds))

    async def _post(self, action: str, body: dict[str, Any], **limits: Any) -> Any:
        limits.setdefault("patience", self.lease.ttl_seconds)
        try:
            return await self._api.post(f"/leases/{self.lease.id}/{action}", body, **limits)
        except KessaiError as error:
            self.is_lost |= error.code == "lease_lost"
            raise


def released(reason: str) -> dict[str, Any]:
    return {"outcome": "released", "reason": reason_text(reason)}
