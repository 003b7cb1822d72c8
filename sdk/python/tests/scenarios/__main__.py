"""The Python SDK's part in end2end/scenarios: `python -m scenarios park|work PLAN`."""

import asyncio
import json
import sys
import traceback
from pathlib import Path
from typing import Any

from agents import (
    Agent,
    GuardrailFunctionOutput,
    OpenAIResponsesModel,
    output_guardrail,
    set_tracing_disabled,
)
from agents.mcp import MCPServerStdio
from openai import AsyncOpenAI

from kessai import Kessai

from .tools import gated_tools

Json = dict[str, Any]


@output_guardrail
def discretion(_context: Any, _agent: Agent, output: str) -> GuardrailFunctionOutput:
    return GuardrailFunctionOutput({"checked": True}, "confidential" in output)


class App:
    def __init__(self, plan: Json) -> None:
        command, *args = plan["mcpCommand"]
        self.mcp_server = MCPServerStdio(
            {"command": command, "args": args},
            cache_tools_list=True,
            require_approval="always",
            client_session_timeout_seconds=60,
        )
        self._tools = gated_tools(Path(plan["ledger"]), plan["modelUrl"])
        client = AsyncOpenAI(base_url=plan["modelUrl"], api_key="unused")
        self._model = OpenAIResponsesModel("scripted", client)

    def agent_for(self, job: Json) -> Agent:
        def agent(name: str, **options: Any) -> Agent:
            return Agent(name, instructions=name, model=self._model, **options)

        clerk = agent(
            "clerk",
            tools=self._tools,
            mcp_servers=[self.mcp_server],
            output_guardrails=[discretion] if job["guarded"] else [],
        )
        if job["entry"] == "triage":
            return agent("triage", handoffs=[clerk])
        if job["entry"] == "manager":
            return agent("manager", tools=[clerk.as_tool("ask", "Asks the clerk.")])
        return clerk

    async def park(self, kessai: Kessai, job: Json) -> Json:
        options = {"metadata": job, "conversation_id": job.get("conversation")}
        if not job["streamed"]:
            _, parked = await kessai.run(self.agent_for(job), job["id"], **options)
            return {"runId": parked and parked.id}
        stream = await kessai.stream(self.agent_for(job), job["id"], **options)
        raw = [event.data async for event in stream if event.type == "raw_response_event"]
        text = "".join(data.delta for data in raw if data.type == "response.output_text.delta")
        return {"runId": stream.parked and stream.parked.id, "text": text}


async def main(mode: str, plan: Json) -> None:
    app, parked = App(plan), {}

    async def serve(queue: Json) -> None:
        kessai = Kessai("scenarios", url=queue["url"], token=queue["token"])
        if mode == "work":
            await kessai.work(lambda job: app.agent_for(job.metadata))
            return
        for job in queue["jobs"]:
            try:
                parked[job["id"]] = await app.park(kessai, job)
            except Exception:
                parked[job["id"]] = {"error": traceback.format_exc()}

    async with app.mcp_server:
        if mode == "work":
            print("working", flush=True)
        await asyncio.gather(*map(serve, plan["queues"]))
    print(json.dumps(parked))


set_tracing_disabled(True)
asyncio.run(main(sys.argv[1], json.loads(Path(sys.argv[2]).read_text())))
