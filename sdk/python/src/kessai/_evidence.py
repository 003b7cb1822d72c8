"""Notes which call each tool guardrail result is about, which the SDK's state does not say."""

from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cache, wraps
from typing import Any

from agents import (
    RunConfig,
    ToolExecutionConfig,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    ToolInputGuardrailData,
)

from ._calls import Call
from ._guardrails import Report, tool_report


@dataclass
class Evidence:
    reports: dict[Call, dict[int, Report]] = field(default_factory=dict)
    """The latest result of each guardrail, by call."""
    findings: dict[tuple[object, str, str], Any] = field(default_factory=dict)
    """What `escalate` found while deciding on a pause, until its guardrail reports it."""

    def has_tripped(self, call: Call) -> bool:
        return any(report["tripped"] for report in self.reports.get(call, {}).values())


current_evidence: ContextVar[Evidence | None] = ContextVar("kessai_evidence", default=None)


@cache
def watch_tool_guardrails() -> None:
    """Wraps the SDK's method, once. Runs that are not Kessai's pass straight through."""
    run = ToolInputGuardrail.run

    @wraps(run)
    async def run_and_note(
        self: ToolInputGuardrail[Any], data: ToolInputGuardrailData
    ) -> ToolGuardrailFunctionOutput:
        output = await run(self, data)
        if evidence := current_evidence.get():
            context = data.context
            call = Call.running("function", context.tool_name, context, context.tool_arguments)
            report = tool_report("tool_input", self.get_name(), output)
            evidence.reports.setdefault(call, {})[id(self)] = report
        return output

    ToolInputGuardrail.run = run_and_note  # type: ignore[method-assign]


def with_guardrails_before_pause(config: RunConfig | None) -> RunConfig:
    config = config or RunConfig()
    execution = config.tool_execution or ToolExecutionConfig()
    execution = replace(execution, pre_approval_tool_input_guardrails=True)
    return replace(config, tool_execution=execution)
