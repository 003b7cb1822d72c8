"""A refund tool that keeps a ledger, and failures to put in its way."""

from collections.abc import Awaitable, Callable
from typing import Any

import httpx2
import openai
from agents import Agent, function_tool

from .model import OnRequest, answered_ids, call, calling


class Shop:
    def __init__(self) -> None:
        self.refunds: list[int] = []
        self.during_refund: Callable[[], Awaitable[Any]] | None = None

        @function_tool(needs_approval=True)
        async def refund(amount: int) -> str:
            self.refunds.append(amount)
            if self.during_refund:
                await self.during_refund()
            return f"Refunded {amount}"

        self.refund = refund

    def agent(self, amount: int = 40, **options: Any) -> Agent:
        return calling(self.refund, turns=[[call("refund", amount=amount)]], **options)


def outage(times: int = 1, after: str = "call_1") -> OnRequest:
    """The model is down for the first requests that answer the call `after`."""
    left = iter(range(times))

    async def on_request(items: list[Any]) -> None:
        if after in answered_ids(items) and next(left, None) is not None:
            raise openai.APIConnectionError(request=httpx2.Request("POST", "http://model.invalid"))

    return on_request
