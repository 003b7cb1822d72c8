"""What the app sees: parking, waiting and collecting."""

import asyncio
from contextlib import aclosing

import pytest
from support.model import calling
from support.proxy import first
from support.server import approved, resumed

from kessai import Kessai, KessaiError


async def test_a_paused_run_is_parked_with_who_asked_and_its_metadata(server, kessai, shop):
    about = {"requested_by": "customer@example.com", "metadata": {"ticket": 7}}
    result, parked = await kessai.run(shop.agent(), "Go", **about)
    run = server.run(parked.id)
    assert (run.status, run.requested_by, run.metadata) == ("paused", *about.values())
    assert [(of.tool, of.arguments) for of in run.reviews] == [("refund", '{"amount": 40}')]
    assert len(result.interruptions) == 1
    assert shop.refunds == []


async def test_a_run_that_never_pauses_does_not_contact_kessai(proxy, proxied):
    result, parked = await proxied.run(calling(turns=[]), "Hello")
    assert (parked, proxy.requests) == (None, [])
    assert "Hello" in result.final_output


async def test_a_streamed_run_is_parked_when_its_events_end(server, kessai, shop):
    streamed = await kessai.stream(shop.agent(), "Go")
    assert "run_item_stream_event" in [event.type async for event in streamed]
    server.approve(streamed.parked.reviews[0])
    run = await resumed(kessai, streamed.parked, lambda _: shop.agent())
    assert (run.status, shop.refunds) == ("completed", [40])


async def test_a_lost_reply_does_not_park_the_run_twice(server, proxy, proxied, workflow, shop):
    proxy.lose_reply = first("runs")
    _, parked = await proxied.run(shop.agent(), "Go")
    reviews = server.request("GET", f"/reviews?q={workflow}")["reviews"]
    assert len(proxy.bodies("runs")) == 2
    assert [review["run_id"] for review in reviews] == [parked.id]


async def test_values_that_json_cannot_hold_do_not_cost_the_run(kessai, shop):
    metadata = {"score": float("nan"), "half": "\ud83d", "tags": {"a"}}
    _, parked = await kessai.run(shop.agent(), "Go \ud83d", metadata=metadata)
    assert parked.metadata == {"score": None, "half": "\ud83d", "tags": ["a"]}


async def test_wait_outlasts_a_restart_of_the_server(own_server, shop, caplog):
    kessai = own_server.client("restart")
    _, parked = await kessai.run(shop.agent(), "Go")
    waiting = asyncio.create_task(kessai.wait(parked.id))
    own_server.kill()
    while "Cannot reach Kessai" not in caplog.text:  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    own_server.start()
    own_server.approve(parked.reviews[0])
    await resumed(kessai, parked, lambda _: shop.agent())
    assert "Refunded 40" in (await waiting).output


async def test_ended_goes_on_from_any_cursor_and_skips_other_workflows(server, kessai, shop):
    for client, ticket in [(kessai, 1), (server.client("other"), 2), (kessai, 3)]:
        parked = await approved(server, client, shop.agent(), metadata=ticket)
        await resumed(client, parked, lambda _: shop.agent())
    one, three = [ended async for ended in kessai.ended()]
    assert (one.run.metadata, three.run.metadata) == (1, 3)
    assert [run.metadata async for run, _ in kessai.ended(after=one.cursor)] == [3]
    assert [run async for run, _ in kessai.ended(after=three.cursor)] == []

    async with aclosing(kessai.ended(after=three.cursor, follow=True)) as following:
        upcoming = asyncio.ensure_future(anext(following))
        parked = await approved(server, kessai, shop.agent())
        await resumed(kessai, parked, lambda _: shop.agent())
        assert (await upcoming).run.id == parked.id


async def test_a_wrong_token_raises_in_the_app_and_in_the_worker(server, shop):
    kessai = server.client("support", token="wrong")
    with pytest.raises(KessaiError, match="401"):
        await kessai.run(shop.agent(), "Go")
    with pytest.raises(KessaiError, match="401"):
        await kessai.work(lambda _: shop.agent())


def test_a_missing_token_is_explained(monkeypatch):
    monkeypatch.delenv("KESSAI_TOKEN", raising=False)
    with pytest.raises(ValueError, match="KESSAI_TOKEN"):
        Kessai("support")
