"""Runs the README's samples as they are printed."""

import asyncio
from typing import Any

from support.docs import python_samples
from support.model import call, calling
from support.server import PACKAGE, approved, resumed

WIRING, HELPERS = python_samples(PACKAGE / "README.md")


def names_in(sample: str) -> dict[str, Any]:
    names: dict[str, Any] = {}
    exec(sample, names)
    return names


async def test_ten_lines_wire_an_agent_in(own_server, shop, monkeypatch):
    monkeypatch.setenv("KESSAI_URL", own_server.url)
    monkeypatch.setenv("KESSAI_TOKEN", own_server.agent_token)
    assert len([line for line in WIRING.splitlines() if line]) <= 10
    app = names_in(WIRING)
    async with asyncio.TaskGroup() as tasks:
        worker = tasks.create_task(app["worker"](shop.agent()))
        answer = tasks.create_task(app["answer"](shop.agent(), "Refund me"))
        while not (pending := own_server.request("GET", "/reviews")["reviews"]):  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        own_server.approve(own_server.review(pending[0]["id"]))
        assert "Refunded 40" in await answer
        worker.cancel()


async def test_the_helpers_sample_escalates_with_a_diff(server, kessai):
    turns = [[call("set_limit", user="ada", limit=900)]]
    agent = calling(names_in(HELPERS)["set_limit"], turns=turns)
    run = await resumed(kessai, await approved(server, kessai, agent), lambda _: agent)
    [review] = run.reviews
    assert (review.before, review.guardrails[0].output_info) == ({"limit": 100}, {"most": 500})
    assert review.execution.output == f"Changed under review {review.id}"
