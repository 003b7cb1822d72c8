"""Stands in for a model: it asks for a refund, then quotes what it was told."""

from collections.abc import AsyncIterator
from typing import Any

from agents import Model, ModelResponse, Usage
from agents.testing import assistant_message, function_call

REFUND = {"order_id": "A-1042", "amount": 120, "reason": "Arrived damaged"}


class ScriptedModel(Model):
    async def get_response(
        self, system_instructions: str | None, input: Any, *_: Any, **__: Any
    ) -> ModelResponse:
        answers = [item["output"] for item in input if item.get("type") == "function_call_output"]
        if answers:
            output = assistant_message(f'About your refund: "{answers[-1]}"')
        else:
            output = function_call("refund", REFUND, call_id="call_1")
        return ModelResponse([output], Usage(), response_id=None)

    def stream_response(self, *_: Any, **__: Any) -> AsyncIterator[Any]:
        raise NotImplementedError("The scripted model does not stream.")
