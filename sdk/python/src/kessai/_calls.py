"""One description of a tool call, whatever its kind."""

import json
from dataclasses import dataclass
from typing import Any

from agents import Tool, ToolApprovalItem
from agents.tool_context import ToolContext

KINDS = {
    "function_call": "function",
    "custom_tool_call": "custom",
    "mcp_approval_request": "hosted_mcp",
    "shell_call": "shell",
    "apply_patch_call": "apply_patch",
}
PAYLOAD_FIELDS = ("arguments", "input", "action", "operations", "operation")


@dataclass(frozen=True)
class Call:
    kind: str
    agent: str | None
    """None where the SDK does not tell a running tool which agent called it."""
    tool: str
    id: str
    arguments: str

    @classmethod
    def pending(cls, item: ToolApprovalItem) -> "Call":
        raw = fields_of(item.raw_item)
        kind = KINDS.get(raw.get("type", ""), "unknown")
        call_id = raw.get("id" if kind == "hosted_mcp" else "call_id", "")
        return cls(kind, item.agent.name, item.tool_name or "", call_id, payload_of(raw))

    @classmethod
    def running(cls, kind: str, tool: str, context: ToolContext[Any], arguments: str) -> "Call":
        agent = context.agent.name if context.agent else None
        return cls(kind, agent, tool, context.tool_call_id, arguments)

    def has_id_of(self, other: "Call") -> bool:
        """Nested runs choose their ids independently, so this alone does not make it the same."""
        same_id = (self.kind, self.tool, self.id) == (other.kind, other.tool, other.id)
        return same_id and self.agent in (None, other.agent)

    def parsed_arguments(self) -> Any:
        return self.arguments if self.kind == "custom" else json.loads(self.arguments)


def fields_of(item: Any) -> dict[str, Any]:
    """The SDK holds an item as a dict or as a model, and saves only the fields that were set."""
    return item if isinstance(item, dict) else item.model_dump(exclude_unset=True)


def payload_of(item: Any) -> str:
    raw = fields_of(item)
    payload = next((raw[name] for name in PAYLOAD_FIELDS if raw.get(name) is not None), "")
    return payload if isinstance(payload, str) else json.dumps(payload, sort_keys=True)


def find_tool(tools: list[Tool], item: ToolApprovalItem) -> Tool | None:
    by_name = {getattr(tool, "qualified_name", tool.name): tool for tool in tools}
    name = item.tool_name or ""
    return by_name.get(f"{item.tool_namespace}.{name}") or by_name.get(name)
