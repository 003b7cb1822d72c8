from pathlib import Path

from agents import (
    ApplyPatchOperation,
    ApplyPatchResult,
    ApplyPatchTool,
    CustomTool,
    HostedMCPTool,
    ShellCommandOutput,
    ShellCommandRequest,
    ShellResult,
    ShellTool,
    Tool,
    function_tool,
)


def gated_tools(ledger: Path, model_url: str) -> list[Tool]:
    """One of every kind that the SDK pauses for, except MCP tools, which come from a server."""

    def act(kind: str, note: str) -> str:
        with ledger.open("a", encoding="utf-8") as file:
            file.write(f"{kind} {note}\n")
        return f"did {note}"

    @function_tool(needs_approval=True)
    def function_note(note: str) -> str:
        return act("function", note)

    def shell(request: ShellCommandRequest) -> ShellResult:
        commands = request.data.action.commands
        return ShellResult([ShellCommandOutput(act("shell", command)) for command in commands])

    class Editor:
        def create_file(self, operation: ApplyPatchOperation) -> ApplyPatchResult:
            return ApplyPatchResult(output=act("apply_patch", operation.path))

    hosted = {"type": "mcp", "server_label": "notes", "server_url": model_url}
    return [
        function_note,
        HostedMCPTool({**hosted, "require_approval": "always"}),
        ShellTool(shell, needs_approval=True),
        ApplyPatchTool(Editor(), needs_approval=True),
        CustomTool(
            "custom_note", "Notes", lambda _, text: act("custom", text), needs_approval=True
        ),
    ]
