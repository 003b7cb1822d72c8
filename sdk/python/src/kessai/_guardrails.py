"""Guardrail results, spelled as in a saved state so that the server lists each one once."""

from typing import Any

from agents import (
    InputGuardrailResult,
    InputGuardrailTripwireTriggered,
    OutputGuardrailResult,
    OutputGuardrailTripwireTriggered,
    RunErrorDetails,
    RunResult,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrailTripwireTriggered,
    ToolOutputGuardrailTripwireTriggered,
)

from ._json import jsonable

Report = dict[str, Any]

TRIPWIRES = (
    InputGuardrailTripwireTriggered,
    OutputGuardrailTripwireTriggered,
    ToolInputGuardrailTripwireTriggered,
    ToolOutputGuardrailTripwireTriggered,
)
Tripwire = (
    InputGuardrailTripwireTriggered
    | OutputGuardrailTripwireTriggered
    | ToolInputGuardrailTripwireTriggered
    | ToolOutputGuardrailTripwireTriggered
)


def tool_report(stage: str, name: str, output: ToolGuardrailFunctionOutput) -> Report:
    tripped = output.behavior["type"] != "allow"
    info = jsonable(output.output_info)
    return {"stage": stage, "name": name, "tripped": tripped, "output_info": info}


def _agent_report(result: InputGuardrailResult | OutputGuardrailResult) -> Report:
    return {
        "stage": "input" if isinstance(result, InputGuardrailResult) else "output",
        "name": result.guardrail.name,
        "tripped": bool(result.output.tripwire_triggered),
        "output_info": jsonable(result.output.output_info),
    }


def run_reports(run: RunResult | RunErrorDetails) -> list[Report]:
    return [
        *map(_agent_report, run.input_guardrail_results),
        *map(_agent_report, run.output_guardrail_results),
        *(
            tool_report("tool_input", result.guardrail.get_name(), result.output)
            for result in run.tool_input_guardrail_results
        ),
        *(
            tool_report("tool_output", result.guardrail.get_name(), result.output)
            for result in run.tool_output_guardrail_results
        ),
    ]


def blocked(tripwire: Tripwire) -> dict[str, Any]:
    """The fields that record a tripwire, in a new run or in a settlement."""
    if isinstance(tripwire, InputGuardrailTripwireTriggered | OutputGuardrailTripwireTriggered):
        tripped = _agent_report(tripwire.guardrail_result)
    else:
        is_input = isinstance(tripwire, ToolInputGuardrailTripwireTriggered)
        stage = "tool_input" if is_input else "tool_output"
        tripped = tool_report(stage, tripwire.guardrail.get_name(), tripwire.output)
    reports = run_reports(tripwire.run_data) if tripwire.run_data else []
    if tripped not in reports:
        reports.append(tripped)
    return {"outcome": "blocked", "guardrails": reports}
