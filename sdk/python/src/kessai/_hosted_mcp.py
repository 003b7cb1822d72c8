"""The gate for a hosted MCP call, which the provider runs during a model request."""

from typing import Any

from agents import Agent, AgentHooks, ModelResponse, RunContextWrapper, TResponseInputItem

from ._calls import Call, fields_of
from ._gate import Approval, Gate, current_gate
from ._gated_tools import GATED
from ._json import as_text
from ._overlay import overlay
from ._wire import Execution

ALREADY_RUN = "This call has already run and must not be repeated."


def gate_hosted_calls(agent: Agent[Any]) -> None:
    """Through the agent's hooks, since a run's hooks do not reach nested agents."""
    own = agent.hooks or AgentHooks[Any]()
    if getattr(own, GATED, False) is True:
        return

    async def on_llm_start(
        context: RunContextWrapper[Any],
        caller: Agent[Any],
        prompt: str | None,
        items: list[TResponseInputItem],
    ) -> None:
        await own.on_llm_start(context, caller, prompt, items)
        if gate := current_gate.get():
            await _start(gate, context, caller, [fields_of(item) for item in items])

    async def on_llm_end(
        context: RunContextWrapper[Any], caller: Agent[Any], response: ModelResponse
    ) -> None:
        if gate := current_gate.get():
            await _finish(gate, context, [fields_of(item) for item in response.output])
        await own.on_llm_end(context, caller, response)

    agent.hooks = overlay(own, on_llm_start=on_llm_start, on_llm_end=on_llm_end, **{GATED: True})


def instead_of_approval(execution: Execution | None) -> str | None:
    """What to reject an approved call with, if sending its approval would run it again."""
    match execution:
        case Execution(status="succeeded", output=output):
            return f"{ALREADY_RUN} It returned: {as_text(output)}"
        case Execution(status="failed", error=error):
            return f"{ALREADY_RUN} It failed: {as_text(error)}"
        case Execution(status="refused"):
            return "Kessai refused to run this call."
        case _:
            return None


async def _start(
    gate: Gate, context: RunContextWrapper[Any], agent: Agent[Any], items: list[dict[str, Any]]
) -> None:
    for item in items:
        if item.get("type") != "mcp_approval_response" or not item.get("approve"):
            continue
        approval = _approval_for(gate, agent, item["approval_request_id"], items)
        if approval is None:
            continue
        approval.is_claimed = True
        answer = await gate.start(approval, approval.call.arguments)
        if answer.action != "run":
            # The request cannot be changed from here. The next attempt rejects the call instead.
            await gate.held.halt(answer.message or f"{approval.call.tool} has already run.")
        gate.hosted_in_flight.setdefault(id(context), []).append(approval)


def _approval_for(
    gate: Gate, agent: Agent[Any], request_id: str, items: list[dict[str, Any]]
) -> Approval | None:
    if _result_of(request_id, items):
        return None
    requests = (item for item in items if item.get("type") == "mcp_approval_request")
    arguments = [item.get("arguments") for item in requests if item.get("id") == request_id]
    # After a handoff another agent sends it, and a stored conversation omits the request.
    return max(
        (each for each in gate.unclaimed("hosted_mcp") if each.call.id == request_id),
        key=lambda each: (each.call.arguments in arguments, each.call.agent == agent.name),
        default=None,
    )


async def _finish(gate: Gate, context: RunContextWrapper[Any], items: list[dict[str, Any]]) -> None:
    for approval in gate.hosted_in_flight.pop(id(context), []):
        result = _result_of(approval.call.id, items) or _untagged_result(approval.call, items)
        if not result:
            # The execution stays open, so a person is asked, and the approval is not sent again.
            gate.held.stop(f"The model did not say what became of {approval.call.tool}.")
        elif result.get("error"):
            await gate.finish(approval, error=result["error"])
        else:
            await gate.finish(approval, output=result.get("output"))
    await gate.held.halt_if_stopped()


def _untagged_result(call: Call, items: list[dict[str, Any]]) -> dict[str, Any]:
    """A provider need not name the approval. One result for this very call is as good."""
    wanted = ("mcp_call", call.tool, call.arguments, None)
    names = ("type", "name", "arguments", "approval_request_id")
    results = [item for item in items if tuple(map(item.get, names)) == wanted]
    return results[0] if len(results) == 1 else {}


def _result_of(request_id: str, items: list[dict[str, Any]]) -> dict[str, Any]:
    calls = (item for item in items if item.get("type") == "mcp_call")
    return next((call for call in calls if call.get("approval_request_id") == request_id), {})
