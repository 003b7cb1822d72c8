"""What the app and the worker share: a support agent that may refund an order."""

import json
import re
import sys
from typing import Any

from agents import (
    Agent,
    GuardrailFunctionOutput,
    RunContextWrapper,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrailData,
    function_tool,
    input_guardrail,
    set_tracing_disabled,
    tool_input_guardrail,
)
from scripted_model import ScriptedModel

from kessai import Kessai, with_before

set_tracing_disabled(True)

ORDER = {"order_id": "A-1042", "amount": 120, "status": "delivered"}
REFUND_LIMIT = 500


@input_guardrail(name="no_card_numbers", run_in_parallel=False)
def no_card_numbers(_: RunContextWrapper[Any], __: Agent, text: Any) -> GuardrailFunctionOutput:
    found = len(re.findall(r"\d(?:[ -]?\d){12,18}", str(text)))
    return GuardrailFunctionOutput({"card_numbers_found": found}, tripwire_triggered=found > 0)


@tool_input_guardrail
def refund_limit(data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
    amount = json.loads(data.context.tool_arguments)["amount"]
    info = {"amount": amount, "limit": REFUND_LIMIT}
    if amount > REFUND_LIMIT:
        return ToolGuardrailFunctionOutput.reject_content("That is over the limit.", info)
    return ToolGuardrailFunctionOutput.allow(info)


@function_tool(needs_approval=True, tool_input_guardrails=[refund_limit])
def refund(order_id: str, amount: float, reason: str) -> str:
    """Refund an order to the card that paid for it."""
    print(f"refund ran: {amount:g} for order {order_id}", flush=True)
    return f"Refunded {amount:g} for order {order_id}."


# A key in the environment is not enough, because a real model costs money.
is_live = "--live" in sys.argv
if not is_live:
    notice = "Using a scripted model. For a real one, set OPENAI_API_KEY and pass --live."
    print(notice, file=sys.stderr)

agent = Agent(
    name="Support",
    instructions="Help customers with their orders. Refund damaged goods.",
    model=None if is_live else ScriptedModel(),
    tools=[with_before(refund, lambda _arguments, _run: ORDER)],
    input_guardrails=[no_card_numbers],
)
kessai = Kessai("support")
