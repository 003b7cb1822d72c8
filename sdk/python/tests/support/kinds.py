"""An agent for each kind of call. Each call carries a note, which its tool adds to a ledger.

Run as a module, this is the worker for them.
"""

import asyncio
import json
import sys
from pathlib import Path
from typing import Any

from agents import (
    Agent,
    ApplyPatchResult,
    ApplyPatchTool,
    CustomTool,
    FunctionTool,
    HostedMCPTool,
    ShellCommandOutput,
    ShellResult,
    ShellTool,
    function_tool,
    set_tracing_disabled,
    tool_namespace,
)
from agents.mcp import MCPServerStdio
from openai.types import responses
from openai.types.responses.response_output_item import McpApprovalRequest, McpCall

from kessai import Kessai

from .model import call, calling, delegating

LOCAL_KINDS = [
    "function",
    "handwritten",
    "namespaced",
    "handoff",
    "nested",
    "local_mcp",
    "mcp_policy",
    "shell",
    "nested_shell",
    "apply_patch",
    "custom",
]
HOSTED_KINDS = ["hosted_mcp", "nested_hosted_mcp"]


def arguments_for(kind: str, note: str) -> Any:
    if kind.endswith("shell"):
        return {"commands": [note]}
    if kind == "apply_patch":
        return {"type": "create_file", "path": note, "diff": "+text\n"}
    return note if kind == "custom" else {"note": note}


class Kinds:
    def __init__(self, ledger: Path) -> None:
        self._ledger = ledger
        script = Path(__file__).with_name("mcp_shop.py")
        self.mcp = MCPServerStdio(
            {"command": sys.executable, "args": [str(script), str(ledger)]},
            name="shop",
            require_approval="always",
            client_session_timeout_seconds=60,
        )

    def done(self) -> list[str]:
        return self._ledger.read_text().splitlines() if self._ledger.exists() else []

    def do(self, note: str) -> str:
        with self._ledger.open("a") as ledger:
            print(note, file=ledger)
        if note.endswith("/throw"):
            raise RuntimeError("the bank is closed")
        return f"did {note}"

    def agent(self, kind: str, note: str) -> Agent:
        if kind.startswith("nested"):
            inner = self.agent(kind.removeprefix("nested").lstrip("_") or "function", note)
            return delegating("Top", delegating("Middle", inner))
        return getattr(self, f"_{kind}")(note)

    def _refund(self) -> FunctionTool:
        @function_tool(needs_approval=True)
        def refund(note: str) -> str:
            return self.do(note)

        return refund

    def _function(self, note: str) -> Agent:
        return calling(self._refund(), turns=[[call("refund", note=note)]])

    def _handwritten(self, note: str) -> Agent:
        async def invoke(_: Any, arguments: str) -> str:
            return self.do(json.loads(arguments)["note"])

        schema = self._refund().params_json_schema
        tool = FunctionTool("refund", "Refunds", schema, invoke, needs_approval=True)
        return calling(tool, turns=[[call("refund", note=note)]])

    def _namespaced(self, note: str) -> Agent:
        tools = tool_namespace(name="billing", description="Billing", tools=[self._refund()])
        item = call("refund", note=note).model_copy(update={"namespace": "billing"})
        return calling(*tools, turns=[[item]])

    def _handoff(self, note: str) -> Agent:
        turns = [[call("transfer_to_support", "call_0")]]
        return calling(turns=turns, name="Triage", handoffs=[self._function(note)])

    def _local_mcp(self, note: str) -> Agent:
        return calling(turns=[[call("refund", note=note)]], mcp_servers=[self.mcp])

    def _mcp_policy(self, note: str) -> Agent:
        return self._local_mcp(note).clone(mcp_config={"tool_needs_approval": True})

    def _shell(self, note: str) -> Agent:
        def executor(request: Any) -> ShellResult:
            return ShellResult([ShellCommandOutput(self.do(*request.data.action.commands))])

        item = responses.ResponseFunctionShellToolCall(
            type="shell_call",
            id="sh_1",
            call_id="call_1",
            status="completed",
            action=arguments_for("shell", note),
        )
        return calling(ShellTool(executor, needs_approval=True), turns=[[item]])

    def _apply_patch(self, note: str) -> Agent:
        item = responses.ResponseApplyPatchToolCall(
            type="apply_patch_call",
            id="ap_1",
            call_id="call_1",
            status="completed",
            operation=arguments_for("apply_patch", note),
        )
        return calling(ApplyPatchTool(self, needs_approval=True), turns=[[item]])

    def create_file(self, operation: Any) -> ApplyPatchResult:
        return ApplyPatchResult(output=self.do(operation.path))

    update_file = delete_file = create_file

    def _custom(self, note: str) -> Agent:
        tool = CustomTool("sql", "Runs SQL", lambda _, text: self.do(text), needs_approval=True)
        item = responses.ResponseCustomToolCall(
            type="custom_tool_call", name="sql", call_id="call_1", input=note
        )
        return calling(tool, turns=[[item]])

    def _hosted_mcp(self, note: str) -> Agent:
        about = {"server_label": "shop", "name": "refund", "arguments": json.dumps({"note": note})}

        async def provider(items: list[Any]) -> list[Any]:
            has_run = any(item.get("type") == "mcp_call" for item in items)
            if has_run or not any(item.get("approve") for item in items):
                return []
            try:
                result = {"output": self.do(note)}
            except RuntimeError as error:
                result = {"error": str(error)}
            ids = {"id": "mcp_1", "approval_request_id": "mcpr_1"}
            return [McpCall.model_construct(type="mcp_call", **ids, **about, **result)]

        tool = HostedMCPTool({"type": "mcp", "server_label": "shop", "require_approval": "always"})
        request = McpApprovalRequest(type="mcp_approval_request", id="mcpr_1", **about)
        return calling(tool, turns=[[request]], on_request=provider)


async def work(workflow: str, ledger: str) -> None:
    set_tracing_disabled(True)
    kinds = Kinds(Path(ledger))
    async with kinds.mcp:
        await Kessai(workflow).work(lambda job: kinds.agent(**job.metadata))


if __name__ == "__main__":
    asyncio.run(work(*sys.argv[1:]))
