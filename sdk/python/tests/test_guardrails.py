"""The evidence that reaches a reviewer."""

import json

import agents
import pytest
from agents import GuardrailFunctionOutput as Verdict
from agents import ToolGuardrailFunctionOutput as ToolVerdict
from agents import function_tool
from support.model import call, calling, delegating
from support.server import approved, executions, resumed, working

from kessai import escalate, with_before


@agents.tool_input_guardrail
def limit(data):
    amount = json.loads(data.context.tool_arguments)["amount"]
    if amount > 1000:
        return ToolVerdict.raise_exception({"amount": amount})
    if amount > 100:
        return ToolVerdict.reject_content("Over the limit", {"amount": amount})
    return ToolVerdict.allow({"amount": amount})


def checking(kind, name, *, trips):
    return kind(lambda *_: Verdict({"by": name}, tripwire_triggered=trips), name=name)


def evidence(holder):
    return [(of.stage, of.name, of.tripped, of.output_info) for of in holder.guardrails]


async def test_each_result_is_tied_to_its_own_call_even_when_ids_collide(kessai, shop):
    shop.refund.tool_input_guardrails = [limit]
    top = delegating("Top", shop.agent(1, name="Left"), shop.agent(2, name="Right"))
    _, parked = await kessai.run(top, "Go")
    assert {review.call_id for review in parked.reviews} == {"call_1"}
    assert {review.agent: evidence(review) for review in parked.reviews} == {
        "Left": [("tool_input", "limit", False, {"amount": 1})],
        "Right": [("tool_input", "limit", False, {"amount": 2})],
    }
    assert len(parked.guardrails) == 2


async def test_a_streamed_run_ties_results_to_calls_too(kessai, shop):
    shop.refund.tool_input_guardrails = [limit]
    streamed = await kessai.stream(shop.agent(), "Go")
    async for _ in streamed:
        pass
    assert evidence(streamed.parked.reviews[0]) == [("tool_input", "limit", False, {"amount": 40})]


@pytest.mark.parametrize(("amount", "status"), [(500, "completed"), (5000, "blocked")])
async def test_guardrails_check_the_edited_values(server, kessai, shop, amount, status):
    shop.refund.tool_input_guardrails = [limit]
    _, parked = await kessai.run(shop.agent(), "Go")
    server.approve(parked.reviews[0], {"amount": amount})
    run = await resumed(kessai, parked, lambda _: shop.agent())
    assert (run.status, executions(run), shop.refunds) == (status, ["not_run"], [])
    assert ("tool_input", "limit", True, {"amount": amount}) in evidence(run)


async def test_a_call_that_a_guardrail_declines_does_not_hold_up_the_next_pause(
    server, kessai, shop
):
    shop.refund.tool_input_guardrails = [limit]
    turns = [[call("refund", "call_1", amount=1)], [call("refund", "call_2", amount=2)]]
    top = delegating("Top", calling(shop.refund, turns=turns))
    _, parked = await kessai.run(top, "Go")
    server.approve(parked.reviews[0], {"amount": 500})
    async with working(kessai, lambda _: top):
        run = await server.until(parked.id, lambda run: run.pauses == 2)
    assert (executions(run), shop.refunds) == (["not_run", None], [])
    assert evidence(run.reviews[1]) == [("tool_input", "limit", False, {"amount": 2})]


@pytest.mark.parametrize("streaming", [False, True])
async def test_an_input_tripwire_is_recorded_and_raised(kessai, shop, streaming):
    agent = shop.agent(input_guardrails=[checking(agents.InputGuardrail, "topic", trips=True)])

    async def stream(*arguments):
        return [event async for event in await kessai.stream(*arguments)]

    with pytest.raises(agents.InputGuardrailTripwireTriggered):
        await (stream if streaming else kessai.run)(agent, "Go")
    [run] = [run async for run, _ in kessai.ended()]
    assert (run.status, evidence(run)) == ("blocked", [("input", "topic", True, {"by": "topic"})])


async def test_a_tool_tripwire_is_recorded_and_raised(kessai, shop):
    shop.refund.tool_input_guardrails = [limit]
    with pytest.raises(agents.ToolInputGuardrailTripwireTriggered):
        await kessai.run(shop.agent(5000), "Go")
    [run] = [run async for run, _ in kessai.ended()]
    assert evidence(run) == [("tool_input", "limit", True, {"amount": 5000})]


@pytest.mark.parametrize(("trips", "status"), [(False, "completed"), (True, "blocked")])
async def test_output_guardrail_results_reach_the_run(server, kessai, shop, trips, status):
    agent = shop.agent(
        input_guardrails=[checking(agents.InputGuardrail, "topic", trips=False)],
        output_guardrails=[checking(agents.OutputGuardrail, "tone", trips=trips)],
    )
    run = await resumed(kessai, await approved(server, kessai, agent), lambda _: agent)
    assert (run.status, shop.refunds) == (status, [40])
    assert evidence(run) == [
        ("input", "topic", False, {"by": "topic"}),
        ("output", "tone", trips, {"by": "tone"}),
    ]


async def test_escalate_pauses_only_calls_with_a_finding_and_asks_once(server, kessai):
    paid, checked = [], []

    @function_tool
    def pay(amount: int) -> None:
        paid.append(amount)

    async def large(arguments, _):
        checked.append(arguments["amount"])
        return arguments["amount"] > 100 and {"over_by": arguments["amount"] - 100}

    turn = [call("pay", "small", amount=5), call("pay", "large", amount=150)]
    agent = calling(escalate(pay, "large", large), turns=[turn])
    parked = await approved(server, kessai, agent)
    assert [evidence(of) for of in parked.reviews] == [
        [("tool_input", "large", False, {"over_by": 50})]
    ]
    assert (paid, sorted(checked)) == ([5], [5, 150])
    run = await resumed(kessai, parked, lambda _: agent)
    assert (executions(run), paid) == (["succeeded"], [5, 150])


async def test_escalate_keeps_the_tools_own_need_for_approval(kessai, shop):
    escalate(shop.refund, "nothing", lambda *_: None)
    _, parked = await kessai.run(shop.agent(), "Go")
    assert (len(parked.reviews), shop.refunds) == (1, [])


async def test_with_before_supplies_the_record_and_a_failing_hook_does_not_lose_the_run(
    kessai, shop
):
    tool = with_before(shop.refund, lambda arguments, run: run.context[str(arguments["amount"])])
    turn = [call("refund", "known", amount=1), call("refund", "unknown", amount=2)]
    agent = delegating("Top", calling(tool, turns=[turn]))
    _, parked = await kessai.run(agent, "Go", context={"1": {"amount": 0}})
    assert [review.before for review in parked.reviews] == [{"amount": 0}, None]
