"""The gate before an approved call: `start`, the tool, `finish`."""

from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from agents import RunContextWrapper

from ._api import KessaiError
from ._calls import Call
from ._json import as_text, describe, jsonable
from ._lease import HeldLease
from ._wire import StartAnswer

current_gate: "ContextVar[Gate | None]" = ContextVar("kessai_gate", default=None)
_current_review: ContextVar[str | None] = ContextVar("kessai_review", default=None)


def review_id() -> str | None:
    """Inside an approved call, the id of its review, to use as an idempotency key. Else None."""
    return _current_review.get()


class RefusedError(Exception):
    """Kessai did not let the call run."""


class ReplayedError(Exception):
    """The call failed in an earlier attempt at this run."""


@dataclass
class Approval:
    call: Call
    review_id: str
    is_claimed: bool = False
    is_finished: bool = False

    @property
    def is_unfinished_hosted_call(self) -> bool:
        return self.call.kind == "hosted_mcp" and not self.is_finished


class Gate:
    """The approvals of one lease. Tools find it through `current_gate`, and never hold it."""

    def __init__(self, held: HeldLease) -> None:
        self.held = held
        self.approvals: list[Approval] = []
        self.hosted_in_flight: dict[int, list[Approval]] = {}
        """By the identity of the context whose model request carries them."""
        self.context: RunContextWrapper[Any] = RunContextWrapper(None)

    def unclaimed(self, kind: str) -> list[Approval]:
        return [each for each in self.approvals if each.call.kind == kind and not each.is_claimed]

    def expects(self, kind: str, tool: str | None = None) -> bool:
        approved = (each for each in self.held.lease.decisions if each.verdict == "approve")
        return any(each.kind == kind and _names(each.tool, tool) for each in approved)

    async def claim(
        self, call: Call, context: RunContextWrapper[Any] | None, namespace: str | None = None
    ) -> Approval | None:
        """The approval under which a call is about to run, or None if it needed none."""
        same_id = [each for each in self.approvals if call.has_id_of(each.call)]
        unclaimed = [each for each in same_id if not each.is_claimed]
        approval = next((each for each in unclaimed if each.call.arguments == call.arguments), None)
        if approval is None and same_id and _was_approved(call, context, namespace):
            if not unclaimed:
                await self.held.halt(f"Call {call.id} to {call.tool} was about to run twice.")
            # These are not the approved arguments. The server refuses them, on the record.
            approval = unclaimed[0]
        if approval:
            approval.is_claimed = True
        return approval

    async def start(self, approval: Approval, arguments: str) -> StartAnswer:
        await self.held.halt_if_stopped()
        with self.held.call_in_progress():
            answer = await self._ask_to_start(approval, arguments)
        return answer or await self.held.halt(self.held.stop_reason)

    async def _ask_to_start(self, approval: Approval, arguments: str) -> StartAnswer | None:
        try:
            answer = await self.held.start(approval.review_id, arguments)
        except KessaiError as error:
            self.held.stop(f"{approval.call.tool} could not be started. {error}")
            return None
        if answer.action == "run" and self.held.is_lost:
            await self.finish(approval, error="The call did not run: its worker lost the lease.")
            return None
        return answer

    async def finish(self, approval: Approval, **result: Any) -> None:
        fields = {name: jsonable(value) for name, value in result.items()}
        await self.held.finish(approval.review_id, fields)
        approval.is_finished = True

    async def invoke(
        self, approval: Approval, tool: Callable[[], Awaitable[Any]], *, is_agent: bool = False
    ) -> Any:
        """Runs a started call and records an exception. A cancelled call stays open: unknown."""
        # An agent is stopped with its lease, and its tools must not share one idempotency key.
        token = _current_review.set(None if is_agent else approval.review_id)
        try:
            with nullcontext() if is_agent else self.held.call_in_progress():
                return await tool()
        except Exception as error:
            await self.finish(approval, error=describe(error))
            raise
        finally:
            _current_review.reset(token)

    async def run(
        self,
        approval: Approval,
        arguments: str,
        tool: Callable[[], Awaitable[Any]],
        *,
        is_agent: bool = False,
        has_failed: Callable[[], bool] = lambda: False,
    ) -> Any:
        answer = await self.start(approval, arguments)
        if answer.action != "run":
            return stored_output(answer)
        output = await self.invoke(approval, tool, is_agent=is_agent)
        await self.finish(approval, **{"error" if has_failed() else "output": output})
        return output


def stored_output(answer: StartAnswer) -> Any:
    if answer.action == "refuse":
        raise RefusedError(answer.message)
    if answer.failed:
        raise ReplayedError(as_text(answer.error))
    return answer.output


def _names(reviewed: str, tool: str | None) -> bool:
    return tool is None or reviewed == tool or reviewed.endswith(f".{tool}")


def _was_approved(
    call: Call, context: RunContextWrapper[Any] | None, namespace: str | None
) -> bool:
    if context is None:
        return True
    return context.get_approval_status(call.tool, call.id, tool_namespace=namespace) is True
