"""Puts the gate into function, MCP, custom and shell tools."""

import copy
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import wraps
from typing import Any

from agents import CustomTool, FunctionTool, ShellCommandRequest, ShellResult, ShellTool
from agents.tool_context import ToolContext
from pydantic import TypeAdapter, ValidationError

from ._calls import Call, payload_of
from ._gate import Gate, RefusedError, current_gate
from ._helpers import resolved
from ._local_mcp import has_failed, noting_results

GATED = "_kessai_gated"
AGENT_PAUSED = "The agent began, and paused for another review."

Invoke = Callable[[ToolContext[Any], str], Any]


def gated_function(tool: FunctionTool) -> FunctionTool:
    tool = copy.copy(tool)
    # The SDK's invoker turns exceptions into text for the model, so the gate goes inside it. A copy
    # of a tool has invokers of its own, and an MCP approval policy adds a second one.
    invoker: Any = getattr(tool.on_invoke_tool, "_invoke", tool.on_invoke_tool)
    if getattr(invoker, "_function_tool", None) is tool and hasattr(invoker, "_invoke_tool_impl"):
        inner = invoker._invoke_tool_impl
        invoker._invoke_tool_impl = wraps(inner)(_through_gate("function", tool, inner))
    else:
        tool.on_invoke_tool = _through_gate("function", tool, tool.on_invoke_tool)
    setattr(tool, GATED, True)
    return tool


def gated_custom(tool: CustomTool) -> CustomTool:
    tool = copy.copy(tool)
    tool.on_invoke_tool = _through_gate("custom", tool, tool.on_invoke_tool)
    setattr(tool, GATED, True)
    return tool


def _through_gate(
    kind: str, tool: FunctionTool | CustomTool, invoke: Invoke
) -> Callable[[ToolContext[Any], str], Awaitable[Any]]:
    is_agent = getattr(tool, "_is_agent_tool", False)
    is_mcp = getattr(tool, "_mcp_tool_binding", None) is not None

    async def gated(context: ToolContext[Any], arguments: str) -> Any:
        async def run_tool() -> Any:
            output = await resolved(invoke(context, arguments))
            # The SDK drops what a paused agent returns. A model reads this only in a replay.
            return AGENT_PAUSED if is_agent and output is None else output

        gate = current_gate.get()
        call = Call.running(kind, tool.name, context, arguments)
        approval = await gate.claim(call, context, context.tool_namespace) if gate else None
        if gate is None or approval is None:
            return await resolved(invoke(context, arguments))
        try:
            with noting_results() as results:
                return await gate.run(
                    approval,
                    arguments,
                    run_tool,
                    is_agent=is_agent,
                    has_failed=lambda: is_mcp and has_failed(results),
                )
        except RefusedError as refusal:
            return str(refusal)

    return gated


def gate_shell(tool: ShellTool) -> None:
    """In place, because the SDK binds a pending shell call to the tool's identity."""
    executor = tool.executor
    if executor is None or getattr(executor, GATED, False):
        return

    async def through(gate: Gate, request: ShellCommandRequest) -> Any:
        async def run_tool() -> Any:
            return await resolved(executor(request))

        call = Call("shell", None, tool.name, request.data.call_id, payload_of(request.data.raw))
        approval = await gate.claim(call, request.ctx_wrapper)
        if approval is None:
            return await run_tool()
        output = await gate.run(approval, call.arguments, run_tool)
        if isinstance(output, dict):
            with suppress(ValidationError):
                return TypeAdapter(ShellResult).validate_python(output)
        return output

    def gated(request: ShellCommandRequest) -> Any:
        gate = current_gate.get()
        return through(gate, request) if gate else executor(request)

    setattr(gated, GATED, True)
    tool.executor = gated
