"""Gates tools as the SDK looks them up, which reaches every agent at any depth, and MCP tools."""

from functools import cache, wraps
from typing import Any

from agents import (
    Agent,
    AgentBase,
    ApplyPatchTool,
    CustomTool,
    FunctionTool,
    RunContextWrapper,
    ShellTool,
    Tool,
    ToolApprovalItem,
)

from ._calls import Call, find_tool
from ._gate import Gate, current_gate
from ._gated_patch import gate_patch
from ._gated_tools import GATED, gate_shell, gated_custom, gated_function
from ._hosted_mcp import gate_hosted_calls
from ._local_mcp import watch_results


@cache
def watch_tool_discovery() -> None:
    """Wraps the SDK's method, once. Runs that are not under a lease pass straight through."""
    get_all_tools = AgentBase.get_all_tools

    @wraps(get_all_tools)
    async def get_gated_tools(
        self: AgentBase[Any], run_context: RunContextWrapper[Any]
    ) -> list[Tool]:
        tools = await get_all_tools(self, run_context)
        gate = current_gate.get()
        if gate is None:
            return tools
        # This comes before every model request, so a stopped lease ends nested agents too.
        await gate.held.halt_if_stopped()
        gate.context = run_context
        if isinstance(self, Agent) and gate.expects("hosted_mcp"):
            gate_hosted_calls(self)
        if gate.expects("function"):
            for server in self.mcp_servers:
                watch_results(server)
        return [_gated(gate, tool) for tool in tools]

    AgentBase.get_all_tools = get_gated_tools  # type: ignore[method-assign]


def _gated(gate: Gate, tool: Tool) -> Tool:
    if getattr(tool, GATED, False):
        return tool
    if isinstance(tool, FunctionTool) and gate.expects("function", tool.name):
        return gated_function(tool)
    if isinstance(tool, CustomTool) and gate.expects("custom", tool.name):
        return gated_custom(tool)
    if isinstance(tool, ShellTool) and gate.expects("shell"):
        gate_shell(tool)
    if isinstance(tool, ApplyPatchTool) and gate.expects("apply_patch"):
        gate_patch(tool)
    return tool


async def is_gated(gate: Gate, item: ToolApprovalItem) -> bool:
    """Whether approving the item leads through the gate. An agent may list tools its own way."""
    tool = find_tool(await item.agent.get_all_tools(gate.context), item)
    holders: dict[str, object] = {
        "function": tool if isinstance(tool, FunctionTool) else None,
        "custom": tool if isinstance(tool, CustomTool) else None,
        "shell": getattr(tool, "executor", None),
        "apply_patch": getattr(tool, "editor", None),
        "hosted_mcp": item.agent.hooks,
    }
    return getattr(holders.get(Call.pending(item).kind), GATED, False) is True
