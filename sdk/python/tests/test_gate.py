"""An approved call runs at most once, and never without Kessai's word."""

import asyncio
import json

import pytest
from agents import Agent, Runner, function_tool
from openai.types.responses import ResponseCustomToolCall
from support.kinds import HOSTED_KINDS, LOCAL_KINDS, Kinds, arguments_for
from support.model import Script, call, calling, delegating
from support.proxy import Proxy, first
from support.server import approved, executions, resumed, working

from kessai import review_id

IN_PROCESS_KINDS = [kind for kind in LOCAL_KINDS if "mcp" not in kind] + HOSTED_KINDS


@pytest.fixture
def kinds(tmp_path):
    return Kinds(tmp_path / "ledger")


def refusing_first_checkpoint():
    """Ends the first attempt just after its tools have run."""
    is_due = first("heartbeat", having="state")
    return lambda action, body: {"state": 0} if is_due(action, body) else body


@pytest.mark.parametrize("kind", [kind for kind in IN_PROCESS_KINDS if kind != "hosted_mcp"])
async def test_a_second_attempt_replays_the_result(server, proxy, proxied, kinds, kind):
    agent = kinds.agent(kind, "once")
    proxy.rewrite = refusing_first_checkpoint()
    run = await resumed(proxied, await approved(server, proxied, agent), lambda _: agent)
    assert (run.status, kinds.done()) == ("completed", ["once"])
    assert [body["outcome"] for body in proxy.bodies("settle")] == ["released", "completed"]
    assert "did once" in run.output


async def test_a_second_attempt_replays_the_error(server, proxy, proxied, kinds):
    agent = kinds.agent("custom", "sql/throw")
    proxy.rewrite = refusing_first_checkpoint()
    run = await resumed(proxied, await approved(server, proxied, agent), lambda _: agent)
    assert (len(proxy.bodies("start")), kinds.done()) == (2, ["sql/throw"])
    assert "the bank is closed" in run.output


@pytest.mark.parametrize("kind", IN_PROCESS_KINDS)
async def test_a_refused_call_does_not_run(server, proxy, proxied, kinds, kind):
    agent = kinds.agent(kind, "never")
    proxy.rewrite = lambda action, body: body | {"arguments": "{}"} if action == "start" else body
    run = await resumed(proxied, await approved(server, proxied, agent), lambda _: agent)
    assert (run.status, executions(run), kinds.done()) == ("completed", ["refused"], [])
    assert "Kessai refused" in run.output


@pytest.mark.parametrize("action", ["start", "finish"])
async def test_a_request_whose_reply_is_lost_is_repeated_as_it_was(
    server, proxy, proxied, shop, action
):
    proxy.lose_reply = first(action, times=2)
    parked = await approved(server, proxied, shop.agent())
    run = await resumed(proxied, parked, lambda _: shop.agent())
    [once, *again] = proxy.bodies(action)
    assert again == [once, once]
    assert (run.status, shop.refunds) == ("completed", [40])


async def test_no_gated_tool_runs_while_start_cannot_reach_kessai(
    short_lease_server, workflow, kinds
):
    server = short_lease_server
    agents = {kind: kinds.agent(kind, kind) for kind in IN_PROCESS_KINDS}
    async with Proxy(server.url) as proxy:
        proxy.lose_request = lambda action, _: action == "start"
        kessai = server.client(workflow, url=proxy.url)
        runs = [await approved(server, kessai, agents[kind], metadata=kind) for kind in agents]
        async with working(kessai, lambda job: agents[job.metadata], concurrency=len(runs)):
            for run in runs:
                await server.until(run.id, lambda run: "could not be started" in str(run.reason))
    assert kinds.done() == []


async def test_a_tool_that_cannot_be_gated_does_not_run(server, kessai, shop):
    class ListsItsOwnTools(Agent):
        async def get_all_tools(self, run_context):
            return [shop.refund]

    agent = ListsItsOwnTools("Support", model=Script([call("refund", amount=40)]))
    run = await resumed(kessai, await approved(server, kessai, agent), lambda _: agent)
    assert (run.status, shop.refunds) == ("stuck", [])
    assert "cannot be tied to the gate" in run.reason


async def test_a_call_is_journalled_even_if_its_tool_no_longer_needs_approval(server, kessai, shop):
    parked = await approved(server, kessai, shop.agent())
    shop.refund.needs_approval = False
    run = await resumed(kessai, parked, lambda _: shop.agent())
    assert (executions(run), shop.refunds) == (["succeeded"], [40])


@pytest.mark.parametrize("kind", ["function", "shell", "apply_patch", "custom"])
async def test_calls_with_one_id_get_their_own_decisions(server, kessai, kinds, kind):
    tools = kinds.agent(kind, "").tools
    inner = [kinds.agent(kind, name).clone(name=name, tools=tools) for name in ("A", "B", "C")]
    top = delegating("Top", *inner)
    _, parked = await kessai.run(top, "Go")
    rejected, edited, plain = parked.reviews
    server.reject(rejected, "No")
    server.approve(edited, arguments_for(kind, "B2"))
    server.approve(plain)
    run = await resumed(kessai, parked, lambda _: top)
    assert sorted(kinds.done()) == ["B2", "C"]
    assert "did B2" in str(run.reviews[1].execution.output)
    assert "did C" in str(run.reviews[2].execution.output)


async def test_a_patch_of_several_operations_is_one_execution(server, proxy, proxied, kinds):
    operations = [arguments_for("apply_patch", path) for path in ("a", "b")]
    text = json.dumps({"operations": operations})
    patch = ResponseCustomToolCall(
        type="custom_tool_call", name="apply_patch", call_id="call_1", input=text
    )
    agent = kinds.agent("apply_patch", "").clone(model=Script([patch]))
    proxy.rewrite = refusing_first_checkpoint()
    run = await resumed(proxied, await approved(server, proxied, agent), lambda _: agent)
    assert (run.reviews[0].execution.output, kinds.done()) == ("did a\ndid b", ["a", "b"])
    assert json.loads(run.output)[-1]["output"] == "did a\ndid b"


async def test_a_model_that_repeats_an_approved_call_does_not_get_it_run_again(
    server, kessai, shop
):
    repeats = [call("refund", amount=40)]

    class Repeating(Script):
        async def _output(self, items):
            return [repeats.pop()] if repeats else await super()._output(items)

    parked = await approved(server, kessai, shop.agent())
    await resumed(kessai, parked, lambda _: shop.agent().clone(model=Repeating()))
    assert (repeats, shop.refunds) == ([], [40])


async def test_a_gated_agent_tool_may_pause_inside(server, kessai, shop):
    inner = calling(shop.refund, turns=[[call("refund", "call_2", amount=40)]])
    top = delegating("Top", inner, needs_approval=True)
    parked = await approved(server, kessai, top)
    async with working(kessai, lambda _: top):
        run = await server.until(parked.id, lambda run: run.pauses == 2)
        server.approve(run.reviews[1])
        run = await kessai.wait(run.id)
    assert (executions(run), shop.refunds) == (["succeeded", "succeeded"], [40])
    assert "Refunded 40" in run.output


async def test_an_unstarted_approval_is_not_carried_into_another_pause(server, kessai, shop):
    # When the two calls share an id, the SDK asks about the outer one again.
    top = delegating("Top", shop.agent(), needs_approval=True)
    parked = await approved(server, kessai, top)
    async with working(kessai, lambda _: top):
        run = await server.until(parked.id, lambda run: run.pauses == 2)
        server.approve(run.reviews[1])
        run = await kessai.wait(run.id)
    assert (run.status, run.pauses, shop.refunds) == ("stuck", 2, [])
    assert "before the call to refund could start" in run.reason


async def test_leases_and_an_ordinary_run_can_share_one_agent(server, kessai):
    all_inside = asyncio.Barrier(4)

    @function_tool(needs_approval=True)
    async def whose() -> str:
        await all_inside.wait()
        return f"review {review_id()}"

    agent = calling(whose, turns=[[call("whose")]])
    parked = [await approved(server, kessai, agent) for _ in range(3)]
    state = (await Runner.run(agent, "Go")).to_state()
    state.approve(*state.get_interruptions())
    async with working(kessai, lambda _: agent, concurrency=3):
        ordinary = await Runner.run(agent, state)
        runs = [await kessai.wait(run.id) for run in parked]
    assert "review None" in ordinary.final_output
    for [review] in (run.reviews for run in runs):
        assert review.execution.output == f"review {review.id}"


async def test_a_synchronous_tool_gets_the_review_id_too(server, kessai):
    tool = function_tool(lambda: review_id(), name_override="whose", needs_approval=True)
    agent = calling(tool, turns=[[call("whose")]])
    run = await resumed(kessai, await approved(server, kessai, agent), lambda _: agent)
    assert run.reviews[0].execution.output == run.reviews[0].id


async def test_a_call_that_times_out_has_an_unknown_outcome(server, kessai, shop):
    shop.refund.timeout_seconds = 1
    shop.during_refund = asyncio.Event().wait
    run = await resumed(
        kessai, await approved(server, kessai, shop.agent()), lambda _: shop.agent()
    )
    assert (run.status, executions(run)) == ("stuck", ["unknown"])
