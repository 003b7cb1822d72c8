"""Ways to give a reviewer more to go on. Each changes the tool in place, and returns it."""

import inspect
import json
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar, cast

from agents import (
    ApplyPatchTool,
    CustomTool,
    FunctionTool,
    RunContextWrapper,
    ShellTool,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    ToolInputGuardrailData,
)

from ._evidence import current_evidence

T = TypeVar("T")
LocalTool = TypeVar("LocalTool", FunctionTool, CustomTool, ShellTool, ApplyPatchTool)
CallHook = Callable[[Any, RunContextWrapper[Any]], Any]
"""Gets the call's parsed arguments and the run's context. It may be async."""

BEFORE_HOOK = "_kessai_before"


async def resolved(value: Awaitable[T] | T) -> T:
    return cast(T, await value if inspect.isawaitable(value) else value)


def with_before(tool: LocalTool, hook: CallHook) -> LocalTool:
    """At a pause, `hook` returns the record that the call would change, for the review's diff."""
    setattr(tool, BEFORE_HOOK, hook)
    return tool


def escalate(tool: FunctionTool, name: str, check: CallHook) -> FunctionTool:
    """Adds a guardrail that sends a call to a person when `check` finds something.

    Whatever is truthy is a finding, which the reviewer sees as the guardrail's `output_info`.
    Calls that needed approval before still do.
    """
    own_policy = tool.needs_approval

    async def find(context: RunContextWrapper[Any], arguments: Any) -> Any:
        return await resolved(check(arguments, context)) or None

    async def needs_approval(context: RunContextWrapper[Any], arguments: Any, call_id: str) -> bool:
        key = (find, call_id, json.dumps(arguments))
        finding = await find(context, arguments)
        # A check may be a model. Asked again, it might not give the reason for this pause.
        if evidence := current_evidence.get():
            evidence.findings[key] = finding
        if finding is not None:
            return True
        if callable(own_policy):
            return await resolved(own_policy(context, arguments, call_id))
        return own_policy

    async def report(data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        try:
            arguments = json.loads(data.context.tool_arguments)
        except ValueError:
            arguments = None
        if not isinstance(arguments, dict):
            # The SDK asks a person about such a call without consulting `needs_approval`.
            return ToolGuardrailFunctionOutput.allow("The arguments are not a JSON object.")
        key = (find, data.context.tool_call_id, json.dumps(arguments))
        evidence = current_evidence.get()
        if evidence and key in evidence.findings:
            return ToolGuardrailFunctionOutput.allow(evidence.findings.pop(key))
        return ToolGuardrailFunctionOutput.allow(await find(data.context, arguments))

    tool.needs_approval = needs_approval
    guardrail: ToolInputGuardrail[Any] = ToolInputGuardrail(report, name=name)
    tool.tool_input_guardrails = [*(tool.tool_input_guardrails or []), guardrail]
    return tool
