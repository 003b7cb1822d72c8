"""The only scripted part. It keeps no state, so it goes on in any process and any attempt."""

import json
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any
from uuid import uuid4

from agents import Agent, Model, ModelResponse, Usage
from openai.types.responses import (
    Response,
    ResponseCompletedEvent,
    ResponseFunctionToolCall,
    ResponseOutputMessage,
    ResponseOutputText,
)

OnRequest = Callable[[list[Any]], Awaitable[list[Any] | None]]


def call(name: str, call_id: str = "call_1", **arguments: Any) -> ResponseFunctionToolCall:
    text = json.dumps(arguments)
    return ResponseFunctionToolCall(
        type="function_call", name=name, call_id=call_id, arguments=text
    )


def say(text: str) -> ResponseOutputMessage:
    content = [ResponseOutputText(type="output_text", text=text, annotations=[])]
    return ResponseOutputMessage(
        type="message", id=uuid4().hex, role="assistant", status="completed", content=content
    )


def answered_ids(items: list[Any]) -> list[str]:
    outputs = (item for item in items if item.get("type", "").endswith(("_output", "_response")))
    return [item.get("call_id") or item["approval_request_id"] for item in outputs]


class Script(Model):
    """Makes each turn's calls until they are answered, then says what it was sent, as JSON."""

    def __init__(self, *turns: list[Any], on_request: OnRequest | None = None) -> None:
        self._turns = turns
        self._on_request = on_request
        self.conversation_ids: list[str | None] = []

    async def _output(self, items: list[Any]) -> list[Any]:
        extra = await self._on_request(items) if self._on_request else None
        for turn in self._turns:
            if (getattr(turn[0], "call_id", None) or turn[0].id) not in answered_ids(items):
                return [item.model_copy() for item in turn]
        return [*(extra or []), say(json.dumps(items, sort_keys=True))]

    async def get_response(self, system_instructions, input, *_, **options) -> ModelResponse:
        self.conversation_ids.append(options["conversation_id"])
        return ModelResponse(await self._output(input), Usage(), uuid4().hex)

    async def stream_response(self, system_instructions, input, *_, **__) -> AsyncIterator[Any]:
        response = Response.model_construct(id=uuid4().hex, output=await self._output(input))
        yield ResponseCompletedEvent(
            type="response.completed", response=response, sequence_number=0
        )


def calling(*tools: Any, turns: list[list[Any]], name: str = "Support", **options: Any) -> Agent:
    model = Script(*turns, on_request=options.pop("on_request", None))
    return Agent(name=name, model=model, tools=list(tools), **options)


def delegating(name: str, *inner: Agent, **tool_options: Any) -> Agent:
    """An agent that calls each inner agent as a tool. All levels use the same call ids."""
    tools = [agent.as_tool(agent.name.lower(), "Delegates", **tool_options) for agent in inner]
    turn = [call(tool.name, f"call_{at}", input="Go") for at, tool in enumerate(tools, 1)]
    return calling(*tools, turns=[turn], name=name)
