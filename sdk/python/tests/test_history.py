"""Conversations that live outside the state."""

import json

import pytest
from agents import GuardrailFunctionOutput, OutputGuardrail, RunConfig, SQLiteSession, function_tool
from support.model import call, calling
from support.proxy import first
from support.server import approved, resumed, working
from support.shop import outage

from kessai import Setup

ONE_TURN = ["user", "function_call", "function_call_output", "assistant"]


def outline(items):
    return [item.get("role") or item["type"] for item in items]


@pytest.fixture
def session():
    session = SQLiteSession("chat")
    yield session
    session.close()


@pytest.mark.parametrize("guarded", [False, True], ids=["plain", "output guardrail"])
@pytest.mark.parametrize("failing", ["heartbeat", "settle"])
async def test_a_session_gets_each_item_once(
    server, proxy, proxied, shop, session, failing, guarded
):
    # The SDK holds a turn's items back until output guardrails have passed.
    passing = OutputGuardrail(lambda *_: GuardrailFunctionOutput(None, False), "tone")
    agent = shop.agent(output_guardrails=[passing] if guarded else [])
    is_due = first(failing)
    proxy.rewrite = lambda action, body: {"state": 0} if is_due(action, body) else body
    parked = await approved(server, proxied, agent, session=session)
    run = await resumed(proxied, parked, lambda _: Setup(agent, session=session))
    assert (run.status, len(proxy.bodies("settle")) > 1) == ("completed", True)
    assert outline(await session.get_items()) == ONE_TURN


async def test_a_session_is_whole_after_an_outage_in_a_later_turn(server, kessai, shop, session):
    turns = [[call("refund", amount=40)], [call("note", "call_2")]]
    note = function_tool(lambda: "Noted", name_override="note")
    agent = calling(shop.refund, note, turns=turns, on_request=outage(after="call_2"))
    parked = await approved(server, kessai, agent, session=session)
    await resumed(kessai, parked, lambda _: Setup(agent, session=session))
    assert outline(await session.get_items()) == ONE_TURN[:3] + ONE_TURN[1:]


async def test_a_session_keeps_a_later_run_that_reuses_a_call_id(server, kessai, shop, session):
    earlier = [
        {"role": "user", "content": "Earlier"},
        {"type": "function_call", "call_id": "call_1", "name": "refund", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "call_1", "output": "Refunded 40"},
    ]
    await session.add_items(earlier)
    without_history = RunConfig(session_input_callback=lambda _, new: new)
    parked = await approved(
        server, kessai, shop.agent(), session=session, run_config=without_history
    )
    await resumed(kessai, parked, lambda _: Setup(shop.agent(), session=session))
    assert outline(await session.get_items()) == outline(earlier) + ONE_TURN


async def test_a_session_is_told_of_an_edit_once(server, kessai, shop, session):
    agent = shop.agent(on_request=outage())
    _, parked = await kessai.run(agent, "Go", session=session)
    server.approve(parked.reviews[0], {"amount": 25})
    await resumed(kessai, parked, lambda _: Setup(agent, session=session))
    items = await session.get_items()
    assert outline(items) == [*ONE_TURN[:3], "user", "assistant"]
    assert '{"amount": 25}' in items[3]["content"]


@pytest.mark.parametrize("outages", [0, 1])
async def test_a_stored_conversation_gets_the_output_and_the_edit(server, kessai, shop, outages):
    agent = shop.agent(on_request=outage(outages))
    _, parked = await kessai.run(agent, "Go", conversation_id="conv_1")
    server.approve(parked.reviews[0], {"amount": 25})
    run = await resumed(kessai, parked, lambda _: agent)
    output, note = json.loads(run.output)
    assert (output["output"], shop.refunds) == ("Refunded 25", [25])
    assert '{"amount": 25}' in note["content"]
    assert set(agent.model.conversation_ids) == {"conv_1"}


async def test_an_edit_is_not_pinned_on_a_later_call_with_the_same_id(server, kessai, shop):
    ask = shop.agent().as_tool("ask", "Delegates")
    agent = calling(ask, turns=[[call("ask", id, input="Go")] for id in "ab"], name="Manager")
    _, parked = await kessai.run(agent, "Go")
    server.approve(parked.reviews[0], {"amount": 25})
    async with working(kessai, lambda _: agent):
        run = await server.until(parked.id, lambda run: run.pauses == 2)
        server.approve(run.reviews[1])
        run = await kessai.wait(run.id)
    reports = [item["output"] for item in json.loads(run.output) if "output" in item]
    assert shop.refunds == [25, 40]
    assert ["A reviewer edited" in report for report in reports] == [True, False]
