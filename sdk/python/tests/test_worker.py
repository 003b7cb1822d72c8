"""A lease from beginning to end."""

import asyncio
import json
from dataclasses import dataclass

import pytest
from agents import AgentHooks, RunContextWrapper, RunHooks, RunState, function_tool
from pydantic import BaseModel
from support.kinds import Kinds
from support.model import Script, answered_ids, call, calling, delegating, say
from support.proxy import Proxy, first
from support.server import approved, executions, resumed, working
from support.shop import outage

from kessai import Setup, with_before


class Blocker:
    """Holds whoever awaits it until it is let go or cancelled."""

    def __init__(self) -> None:
        self.entered, self.let_go, self.cancelled = (asyncio.Event() for _ in range(3))

    async def __call__(self, *_) -> None:
        self.entered.set()
        try:
            await self.let_go.wait()
        except asyncio.CancelledError:
            self.cancelled.set()
            raise


async def test_a_second_pause_is_parked_with_its_own_evidence(server, kessai, shop):
    turns = [[call("refund", "call_1", amount=1)], [call("refund", "call_2", amount=2)]]
    agent = calling(with_before(shop.refund, lambda arguments, _: arguments), turns=turns)
    parked = await approved(server, kessai, agent)
    async with working(kessai, lambda _: agent):
        run = await server.until(parked.id, lambda run: run.pauses == 2)
        assert (run.status, run.reviews[1].before, shop.refunds) == ("paused", {"amount": 2}, [1])
        server.approve(run.reviews[1])
        run = await kessai.wait(run.id)
    assert (executions(run), shop.refunds) == (["succeeded", "succeeded"], [1, 2])


async def test_after_an_outage_the_run_goes_on_from_its_last_checkpoint(
    server, proxy, proxied, shop
):
    notes = []
    note = function_tool(lambda: notes.append("sent"), name_override="note")
    turns = [[call("refund", amount=40)], [call("note", "call_2")]]
    agent = calling(shop.refund, note, turns=turns, on_request=outage(after="call_2"))
    run = await resumed(proxied, await approved(server, proxied, agent), lambda _: agent)
    assert [body["outcome"] for body in proxy.bodies("settle")] == ["released", "completed"]
    assert (len(proxy.bodies("start")), shop.refunds, notes) == (1, [40], ["sent"])
    assert answered_ids(json.loads(run.output)) == ["call_1", "call_2"]


async def test_a_checkpoint_after_a_handoff_resumes_with_the_new_agent(server, kessai, shop):
    billing = calling(turns=[], name="Billing", on_request=outage(after="call_2"))
    turns = [[call("refund", amount=40)], [call("transfer_to_billing", "call_2")]]
    agent = calling(shop.refund, turns=turns, handoffs=[billing])
    run = await resumed(kessai, await approved(server, kessai, agent), lambda _: agent)
    assert (run.status, shop.refunds) == ("completed", [40])
    assert answered_ids(json.loads(run.output)) == ["call_1", "call_2"]
    assert (len(agent.model.conversation_ids), len(billing.model.conversation_ids)) == (2, 2)


async def test_an_outage_during_a_hosted_call_leaves_it_unknown(server, proxy, proxied, tmp_path):
    agent = Kinds(tmp_path / "ledger").agent("hosted_mcp", "once")
    parked = await approved(server, proxied, agent)
    down = calling(*agent.tools, turns=[], on_request=outage(after="mcpr_1"))
    attempts = iter([down, agent])
    async with working(proxied, lambda _: next(attempts)):
        run = await proxied.wait(parked.id)
        assert (run.status, executions(run)) == ("stuck", ["unknown"])
        assert not any("state" in body for body in proxy.bodies("heartbeat"))

        server.request("POST", f"/reviews/{run.reviews[0].id}/resolve", {"output": "It was paid"})
        run = await proxied.wait(parked.id)
    assert "It was paid" in run.output
    assert not (tmp_path / "ledger").exists()


async def test_a_hosted_call_without_a_result_is_unknown(server, kessai, tmp_path):
    agent = Kinds(tmp_path / "ledger").agent("hosted_mcp", "once")
    silent = calling(*agent.tools, turns=[])
    run = await resumed(kessai, await approved(server, kessai, agent), lambda _: silent)
    assert (run.status, executions(run)) == ("stuck", ["unknown"])


async def test_any_other_error_fails_the_run(server, kessai, shop):
    async def broken(_):
        raise ValueError("a bad request \ud83d")

    parked = await approved(server, kessai, shop.agent())
    run = await resumed(kessai, parked, lambda _: shop.agent(on_request=broken))
    assert (run.status, run.reason) == ("failed", "ValueError: a bad request ?")


async def test_a_state_that_this_sdk_cannot_read_ends_stuck(server, proxy, proxied, shop):
    def from_the_future(action, body):
        if action != "runs":
            return body
        return body | {"state": json.dumps(json.loads(body["state"]) | {"$schemaVersion": "9.0"})}

    proxy.rewrite = from_the_future
    parked = await approved(server, proxied, shop.agent())
    run = await resumed(proxied, parked, lambda _: shop.agent())
    assert (run.status, shop.refunds) == ("stuck", [])
    assert "schema version" in run.reason


async def test_pausing_again_on_the_decided_call_does_not_loop(server, kessai, shop, monkeypatch):
    parked = await approved(server, kessai, shop.agent())
    # As in SDK releases that dropped an approval when the context was replaced.
    monkeypatch.setattr(RunState, "approve", lambda *_: None)
    run = await resumed(kessai, parked, lambda _: shop.agent())
    assert (run.status, run.pauses, shop.refunds) == ("stuck", 1, [])
    assert "paused again" in run.reason


@dataclass
class Account:
    name: str


@function_tool(needs_approval=True)
def close_account(run: RunContextWrapper[Account]) -> str:
    return f"Closed {run.context.name}"


async def test_build_supplies_the_context_from_the_metadata(server, kessai):
    agent = delegating("Top", calling(close_account, turns=[[call("close_account")]]))
    parked = await approved(server, kessai, agent, context=Account("old"), metadata="new")

    async def build(job):
        assert job.run_id == parked.id
        return Setup(agent, context=Account(job.metadata))

    assert "Closed new" in (await resumed(kessai, parked, build)).output


async def test_a_context_that_was_not_rebuilt_does_not_spend_the_approval(server, kessai):
    agent = calling(close_account, turns=[[call("close_account")]])
    parked = await approved(server, kessai, agent, context=Account("old"))
    run = await resumed(kessai, parked, lambda _: agent)
    assert (run.status, executions(run)) == ("stuck", [None])
    assert "context" in run.reason


async def test_the_apps_own_hooks_still_run(server, kessai, tmp_path):
    class Counting:
        requests = 0

        async def on_llm_start(self, *_):
            self.requests += 1

    class OfRun(Counting, RunHooks): ...

    class OfAgent(Counting, AgentHooks): ...

    of_run, agent = OfRun(), Kinds(tmp_path / "ledger").agent("hosted_mcp", "once")
    agent.hooks = OfAgent()
    parked = await approved(server, kessai, agent)
    await resumed(kessai, parked, lambda _: Setup(agent, hooks=of_run))
    assert (of_run.requests, agent.hooks.requests) == (1, 2)


async def test_a_structured_answer_arrives_as_json(server, kessai, shop):
    class Receipt(BaseModel):
        amount: int

    class Answering(Script):
        async def _output(self, items):
            return [say('{"amount": 40}')]

    agent = shop.agent(output_type=Receipt)
    parked = await approved(server, kessai, agent)
    run = await resumed(kessai, parked, lambda _: agent.clone(model=Answering()))
    assert run.output == {"amount": 40}


async def test_shutdown_lets_a_running_call_end_and_releases_the_lease(server, kessai, shop):
    shop.during_refund = blocker = Blocker()
    parked = await approved(server, kessai, shop.agent())
    async with working(kessai, lambda _: shop.agent(), grace=60) as worker:
        await blocker.entered.wait()
        worker.cancel()
        asyncio.get_running_loop().call_later(0.05, blocker.let_go.set)
        await asyncio.wait([worker])
    run = server.run(parked.id)
    assert (run.status, executions(run)) == ("ready", ["succeeded"])
    run = await resumed(kessai, parked, lambda _: shop.agent())
    assert (run.status, shop.refunds) == ("completed", [40])


async def test_a_call_that_outlasts_the_grace_period_is_unknown(server, kessai, shop):
    shop.during_refund = blocker = Blocker()
    parked = await approved(server, kessai, shop.agent())
    async with working(kessai, lambda _: shop.agent(), grace=0):
        await blocker.entered.wait()
    run = server.run(parked.id)
    assert (run.status, executions(run)) == ("stuck", ["unknown"])


async def test_shutdown_does_not_wait_for_the_model(server, kessai, shop):
    blocker = Blocker()
    parked = await approved(server, kessai, shop.agent())
    async with working(kessai, lambda _: shop.agent(on_request=blocker), grace=600):
        await blocker.entered.wait()
    run = server.run(parked.id)
    assert (run.status, run.reason) == ("ready", "Its worker was shut down.")


@pytest.fixture
async def short(short_lease_server, workflow):
    async with Proxy(short_lease_server.url) as proxy:
        yield short_lease_server, proxy, short_lease_server.client(workflow, url=proxy.url)


async def test_heartbeats_keep_a_lease_beyond_its_lifetime(short, shop):
    server, proxy, kessai = short
    shop.during_refund = blocker = Blocker()
    is_early = first("heartbeat", times=3)

    def let_go_at_the_fourth_heartbeat(action, body):
        if action == "heartbeat" and not is_early(action, body):
            blocker.let_go.set()
        return body

    proxy.rewrite = let_go_at_the_fourth_heartbeat
    run = await resumed(
        kessai, await approved(server, kessai, shop.agent()), lambda _: shop.agent()
    )
    assert (run.status, len(proxy.bodies("start"))) == ("completed", 1)


async def test_a_lost_lease_aborts_a_nested_agent(short, shop):
    server, _, kessai = short
    blocker = Blocker()
    parked = await approved(server, kessai, delegating("Top", shop.agent()))
    async with working(kessai, lambda _: delegating("Top", shop.agent(on_request=blocker))):
        await blocker.entered.wait()
        server.request("POST", f"/runs/{parked.id}/cancel")
        await blocker.cancelled.wait()
    assert server.run(parked.id).status == "cancelled"


async def test_a_result_is_reported_even_after_the_lease_has_lapsed(short, shop):
    server, proxy, kessai = short
    shop.during_refund = blocker = Blocker()
    parked = await approved(server, kessai, shop.agent())
    async with working(kessai, lambda _: shop.agent()):
        await blocker.entered.wait()
        proxy.lose_request = lambda *_: True
        await server.until(parked.id, lambda run: executions(run) == ["unknown"])
        proxy.lose_request = first("finish", times=3)
        blocker.let_go.set()
        run = await server.until(parked.id, lambda run: run.status == "completed")
    assert (executions(run), shop.refunds) == (["succeeded"], [40])
