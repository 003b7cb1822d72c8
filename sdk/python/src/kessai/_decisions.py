"""Applies a lease's decisions to its restored state."""

from typing import Any

from agents import RunState

from ._calls import Call
from ._discovery import is_gated
from ._edits import Edit
from ._gate import Approval, Gate
from ._hosted_mcp import instead_of_approval
from ._lease import HeldLease


async def apply_decisions(gate: Gate, state: RunState[Any]) -> list[Call]:
    """Returns the decided calls. Raises if an approved one could run without the gate."""
    items, decisions = state.get_interruptions(), gate.held.lease.decisions
    calls = [Call.pending(item) for item in items]
    restored = [(call.kind, call.agent, call.id) for call in calls]
    if restored != [(each.kind, each.agent, each.call_id) for each in decisions]:
        raise ValueError("The restored state waits for other calls than those that were decided.")

    reviews = (await gate.held.read_run()).reviews if gate.expects("hosted_mcp") else []
    executions = {review.id: review.execution for review in reviews if review.kind == "hosted_mcp"}
    for item, call, decision in zip(items, calls, decisions, strict=True):
        if decision.verdict == "reject":
            state.reject(item, rejection_message=decision.message)
        elif message := instead_of_approval(executions.get(decision.review_id)):
            state.reject(item, rejection_message=message)
        elif await is_gated(gate, item):
            gate.approvals.append(Approval(call, decision.review_id))
            state.approve(item)
        else:
            raise ValueError(f"The tool {call.tool} of {call.agent} cannot be tied to the gate.")
    return calls


async def edits_of(held: HeldLease) -> list[Edit]:
    """Those of every pause, since the state does not keep the notes."""
    run = await held.read_run()
    return [
        Edit(of.agent, of.tool, of.call_id, of.decision.arguments, of.pause < run.pauses)
        for of in run.reviews
        if of.decision and of.decision.arguments is not None
    ]
