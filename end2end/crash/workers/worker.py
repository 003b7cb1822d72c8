"""An app and a worker on the Python adapter. Each line of input is a run to begin."""

import asyncio
import os
import sys

import httpx2
from agents import Agent, OpenAIChatCompletionsModel, function_tool, set_tracing_disabled
from kessai import Kessai, KessaiError, review_id
from openai import APIConnectionError, AsyncOpenAI

CALLER = os.environ["CALLER"]
set_tracing_disabled(True)
ledger = httpx2.AsyncClient(headers={"x-caller": CALLER}, timeout=None)


def reveal(_run: object, error: Exception) -> str:
    """By default the SDK hides an error from the model, and so from the verifier."""
    return f"{type(error).__name__}: {error}"


@function_tool(needs_approval=True, failure_error_function=reveal)
async def pay(reference: str, amount: int) -> str:
    """Make a payment."""
    reply = await ledger.post(
        os.environ["LEDGER_URL"],
        json={"reference": reference, "amount": amount},
        headers={"idempotency-key": review_id() or ""},
    )
    return reply.raise_for_status().text


provider = AsyncOpenAI(base_url=os.environ["MODEL_URL"], api_key=CALLER, max_retries=0)
agent = Agent(name="payer", model=OpenAIChatCompletionsModel("scripted", provider), tools=[pay])
kessai = Kessai("python", url=f"{os.environ['PROXY_URL']}/{CALLER}")


async def begin(name: str) -> None:
    try:
        await kessai.run(agent, name, metadata={"name": name})
    except (APIConnectionError, KessaiError) as error:
        print(f"{name} was not parked: {error}", file=sys.stderr)
    print(name)


async def main() -> None:
    lines = asyncio.StreamReader()
    loop = asyncio.get_running_loop()
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(lines), sys.stdin)
    async with asyncio.TaskGroup() as tasks:
        worker = tasks.create_task(kessai.work(lambda _job: agent))
        print("ready")
        async for line in lines:
            tasks.create_task(begin(line.decode().strip()))
        worker.cancel()


asyncio.run(main())
