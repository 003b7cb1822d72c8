"""Takes one leased run from its stored state to its next outcome."""

from collections.abc import Awaitable, Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import openai
from agents import (
    Agent,
    RunConfig,
    RunContextWrapper,
    RunHooks,
    Runner,
    RunResult,
    RunState,
    Session,
    TResponseInputItem,
)
from agents.exceptions import ModelTimeoutError
from agents.run_error_handlers import RunErrorHandlers

from ._api import KessaiError, is_temporary_status, log
from ._calls import Call
from ._decisions import apply_decisions, edits_of
from ._discovery import watch_tool_discovery
from ._edits import telling_of_edits
from ._evidence import (
    Evidence,
    current_evidence,
    watch_tool_guardrails,
    with_guardrails_before_pause,
)
from ._gate import Gate, current_gate
from ._guardrails import TRIPWIRES, blocked, run_reports
from ._helpers import resolved
from ._json import describe, jsonable, reason_text
from ._lease import HeldLease, released
from ._overlay import overlay
from ._pause import pause_of
from ._session import writing_once


@dataclass(frozen=True)
class Job:
    """The run that a worker is about to resume."""

    run_id: str
    metadata: Any


@dataclass(frozen=True)
class Setup:
    """What a state does not hold. `agent` is the one with which the run began."""

    agent: Agent[Any]
    _: KW_ONLY
    context: Any = None
    """Replaces the saved context. Required unless that was a dict or None."""
    session: Session | None = None
    run_config: RunConfig | None = None
    hooks: RunHooks[Any] | None = None
    error_handlers: RunErrorHandlers[Any] | None = None


Build = Callable[[Job], Agent[Any] | Setup | Awaitable[Agent[Any] | Setup]]


class Resume:
    def __init__(self, held: HeldLease) -> None:
        self._held = held
        self._gate = Gate(held)
        self._evidence = Evidence()
        self._just_decided: list[Call] = []

    async def settlement(self, build: Build) -> dict[str, Any]:
        """Needs a task of its own, whose context then carries this lease to its tools."""
        watch_tool_discovery()
        watch_tool_guardrails()
        try:
            run = await self._prepare(build)
        except Exception as error:
            log.exception("Run %s cannot be resumed.", self._held.lease.run_id)
            return released(f"It could not be resumed. {describe(error)}")
        try:
            return await self._outcome_of(await run())
        except TRIPWIRES as tripwire:
            return blocked(tripwire)
        except Exception as error:
            log.exception("Run %s raised an error.", self._held.lease.run_id)
            if _is_outage(error):
                return released(f"The model is unavailable. {describe(error)}")
            return {"outcome": "failed", "reason": reason_text(describe(error))}

    async def _prepare(self, build: Build) -> Callable[[], Awaitable[RunResult]]:
        lease = self._held.lease
        if lease.format != "openai-agents-python":
            raise ValueError(f"Its state is in the format {lease.format}.")
        built: Agent[Any] | Setup = await resolved(build(Job(lease.run_id, lease.metadata)))
        setup = built if isinstance(built, Setup) else Setup(built)
        current_gate.set(self._gate)
        current_evidence.set(self._evidence)
        state = await _restore(setup, lease.state)
        self._just_decided = await apply_decisions(self._gate, state)
        edits = await edits_of(self._held)
        return lambda: Runner.run(
            setup.agent,
            state,
            run_config=telling_of_edits(with_guardrails_before_pause(setup.run_config), edits),
            session=None if setup.session is None else writing_once(setup.session, edits),
            hooks=self._checkpointing(setup.hooks or RunHooks[Any](), state),
            error_handlers=setup.error_handlers,
        )

    def _checkpointing(self, own: RunHooks[Any], state: RunState[Any]) -> RunHooks[Any]:
        """A run's hooks see only its top level, where every local call has ended by now."""

        async def on_llm_start(
            context: RunContextWrapper[Any],
            agent: Agent[Any],
            prompt: str | None,
            items: list[TResponseInputItem],
        ) -> None:
            await self._checkpoint(state)
            await own.on_llm_start(context, agent, prompt, items)

        return overlay(own, on_llm_start=on_llm_start)

    async def _checkpoint(self, state: RunState[Any]) -> None:
        gate = self._gate
        self._just_decided = []
        gate.approvals = [each for each in gate.approvals if each.is_unfinished_hosted_call]
        # A lease from a checkpoint has no decisions, so it would send their approvals ungated.
        if gate.approvals:
            return
        await self._held.calls_ended()
        try:
            await self._held.checkpoint(state.to_string())
        except KessaiError as error:
            await self._held.halt(f"Its checkpoint was not stored. {error}")
        await self._held.halt_if_stopped()

    async def _outcome_of(self, result: RunResult) -> dict[str, Any]:
        if result.interruptions:
            return await self._paused(result)
        if reason := getattr(result, "checkpoint_reason", None):
            return released(f"The model stopped at a checkpoint of its own ({reason}).")
        output, guardrails = jsonable(result.final_output), run_reports(result)
        return {"outcome": "completed", "output": output, "guardrails": guardrails}

    async def _paused(self, result: RunResult) -> dict[str, Any]:
        started = [each.call for each in self._gate.approvals if each.is_claimed]
        for call in map(Call.pending, result.interruptions):
            if call in self._just_decided and call not in started:
                return released(
                    f"It paused again on the call to {call.tool} that was just decided."
                )
        for call in (each.call for each in self._gate.approvals if not each.is_claimed):
            # The state would carry the approval into a lease with no decision to start it under.
            if not self._evidence.has_tripped(call):
                return released(f"It paused again before the call to {call.tool} could start.")
        return {"outcome": "paused", **await pause_of(result, self._evidence)}


async def _restore(setup: Setup, state: str) -> RunState[Any]:
    if setup.context is None:
        # Strict, or a dataclass would come back as a dict and fail inside the approved call.
        return await RunState.from_string(setup.agent, state, strict_context=True)
    # The override reaches only the top state, and the deserializer the nested ones.
    return await RunState.from_string(
        setup.agent,
        state,
        context_override=setup.context,
        context_deserializer=lambda _: setup.context,
    )


def _is_outage(error: Exception) -> bool:
    if isinstance(error, openai.APIStatusError):
        return is_temporary_status(error.status_code)
    outages = (openai.APIConnectionError, ModelTimeoutError, ConnectionError, TimeoutError)
    return isinstance(error, outages)
