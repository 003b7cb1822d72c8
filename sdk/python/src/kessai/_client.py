"""The app's way in."""

import asyncio
import math
import os
from collections.abc import AsyncIterator
from typing import Any, TypedDict, Unpack
from urllib.parse import quote
from uuid import uuid4

from agents import Agent, RunConfig, RunHooks, Runner, Session, TResponseInputItem
from agents.run_error_handlers import RunErrorHandlers

from ._api import LONG_POLL_SECONDS, connect
from ._evidence import with_guardrails_before_pause
from ._json import jsonable
from ._park import Outcome, Parking, Streamed
from ._resume import Build
from ._wire import Ended, Review, Run
from ._worker import Worker

PATIENCE_SECONDS = 60


class RunOptions(TypedDict, total=False):
    """Passed on to the SDK's `Runner`."""

    context: Any
    max_turns: int | None
    hooks: RunHooks[Any] | None
    error_handlers: RunErrorHandlers[Any] | None
    previous_response_id: str | None
    auto_previous_response_id: bool
    conversation_id: str | None
    session: Session | None


class Kessai:
    """Parks and resumes the runs of one workflow.

    `url` and `token` default to KESSAI_URL (or else http://127.0.0.1:3000) and KESSAI_TOKEN.
    Only a worker with the same `workflow` and `version` gets a run.
    """

    def __init__(
        self,
        workflow: str,
        *,
        version: str | None = None,
        url: str | None = None,
        token: str | None = None,
    ) -> None:
        self.workflow = workflow
        self.version = version
        self.url = (url or os.environ.get("KESSAI_URL") or "http://127.0.0.1:3000").rstrip("/")
        self._token = (token or os.environ.get("KESSAI_TOKEN", "")).strip()
        if not self.url.startswith(("http://", "https://")):
            raise ValueError(f"Kessai's URL must start with http:// or https://: {self.url}")
        if not self._token:
            raise ValueError(
                "Set KESSAI_TOKEN to the output of `kessai token create --agent NAME`."
            )

    async def run(
        self,
        agent: Agent[Any],
        input: str | list[TResponseInputItem],
        *,
        requested_by: str | None = None,
        metadata: Any = None,
        run_config: RunConfig | None = None,
        **options: Unpack[RunOptions],
    ) -> Outcome:
        """Runs the agent, and parks the run if it pauses. A tripwire is recorded and raised."""
        parking = self._parking(requested_by, metadata)
        config = with_guardrails_before_pause(run_config)
        async with parking.recording_tripwires():
            with parking.watching():
                result = await Runner.run(agent, input, run_config=config, **options)
        return Outcome(result, await parking.park(result))

    async def stream(
        self,
        agent: Agent[Any],
        input: str | list[TResponseInputItem],
        *,
        requested_by: str | None = None,
        metadata: Any = None,
        run_config: RunConfig | None = None,
        **options: Unpack[RunOptions],
    ) -> Streamed:
        """Like `run`, with the SDK's events. Read them to the end, or nothing is parked."""
        parking = self._parking(requested_by, metadata)
        config = with_guardrails_before_pause(run_config)
        with parking.watching():
            result = Runner.run_streamed(agent, input, run_config=config, **options)
        return Streamed(result, parking)

    async def wait(self, run_id: str) -> Run:
        """Waits, across restarts of the server, until the run has ended or is stuck."""
        path = f"/runs/{quote(run_id, safe='')}"
        async with connect(self.url, self._token) as api:
            while True:
                reply = await api.get(path, wait=LONG_POLL_SECONDS, patience=math.inf)
                run = Run.model_validate(reply)
                if run.status not in ("paused", "ready", "running"):
                    return run

    async def ended(
        self, *, after: str | None = None, follow: bool = False
    ) -> AsyncIterator[Ended]:
        """Yields this workflow's ended runs in order. Stops at the present unless it `follow`s."""
        cursor = after or "0"
        async with connect(self.url, self._token) as api:
            while True:
                # A page has one cursor, and the app needs one to save with each run.
                page = await api.get("/runs", ended_after=cursor, limit=1, patience=math.inf)
                if page["runs"]:
                    run, cursor = Run.model_validate(page["runs"][0]), page["next_cursor"]
                    if run.workflow == self.workflow:
                        yield Ended(run, cursor)
                elif follow:
                    await asyncio.sleep(1)
                else:
                    return

    async def work(self, build: Build, *, concurrency: int = 8, grace: float = 10) -> None:
        """Resumes decided runs until cancelled.

        Then approved calls that are running get `grace` seconds to end, and leases are released.
        """
        if concurrency < 1:
            raise ValueError("concurrency must be at least 1")
        async with connect(self.url, self._token) as api:
            await Worker(api, build, self._queue()).work(concurrency, grace)

    def review_url(self, review: Review) -> str:
        """The page on which a person decides the review."""
        return f"{self.url}/reviews/{review.id}"

    def _queue(self) -> dict[str, Any]:
        return {"workflow": self.workflow, "version": self.version}

    def _parking(self, requested_by: str | None, metadata: Any) -> Parking:
        about = {**self._queue(), "requested_by": requested_by, "metadata": jsonable(metadata)}

        async def create_run(fields: dict[str, Any]) -> Run:
            headers = {"Idempotency-Key": str(uuid4())}
            async with connect(self.url, self._token) as api:
                reply = await api.post(
                    "/runs", about | fields, headers=headers, patience=PATIENCE_SECONDS
                )
            return Run.model_validate(reply)

        return Parking(create_run)
