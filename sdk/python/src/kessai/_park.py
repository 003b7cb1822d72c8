"""The first leg of a run, in the app's own process."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any, NamedTuple

from agents import RunResult, RunResultStreaming, StreamEvent

from ._api import KessaiError, log
from ._evidence import Evidence, current_evidence, watch_tool_guardrails
from ._gate import current_gate
from ._guardrails import TRIPWIRES, blocked
from ._pause import pause_of
from ._wire import Run


class Outcome(NamedTuple):
    result: RunResult
    parked: Run | None
    """None if the agent finished without pausing."""


class Parking:
    def __init__(self, create_run: Callable[[dict[str, Any]], Awaitable[Run]]) -> None:
        self._create_run = create_run
        self._evidence = Evidence()

    @contextmanager
    def watching(self) -> Iterator[None]:
        watch_tool_guardrails()
        # A tool of a leased run may start a run of its own, which is not under that lease.
        evidence, gate = current_evidence.set(self._evidence), current_gate.set(None)
        try:
            yield
        finally:
            current_gate.reset(gate)
            current_evidence.reset(evidence)

    @asynccontextmanager
    async def recording_tripwires(self) -> AsyncIterator[None]:
        try:
            yield
        except TRIPWIRES as tripwire:
            try:
                await self._create_run(blocked(tripwire))
            except KessaiError:
                log.exception("A tripwire was not recorded.")
            raise

    async def park(self, result: RunResult | RunResultStreaming) -> Run | None:
        if not result.interruptions:
            return None
        return await self._create_run(await pause_of(result, self._evidence))


class Streamed:
    """The SDK's events. When they end, a run that paused has been parked."""

    def __init__(self, result: RunResultStreaming, parking: Parking) -> None:
        self.result = result
        self.parked: Run | None = None
        self._events = self._events_then_park(parking)

    def __aiter__(self) -> AsyncIterator[StreamEvent]:
        return self._events

    async def _events_then_park(self, parking: Parking) -> AsyncIterator[StreamEvent]:
        async with parking.recording_tripwires():
            async for event in self.result.stream_events():
                yield event
        self.parked = await parking.park(self.result)
