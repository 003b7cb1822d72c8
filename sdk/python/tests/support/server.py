"""The real server, and a person at its review desk."""

import asyncio
import json
import os
import subprocess
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import httpx2

from kessai import Kessai, Review, Run

PACKAGE = Path(__file__).parents[2]
REPOSITORY = PACKAGE.parents[1]
BINARY = os.environ.get("KESSAI_BIN", str(REPOSITORY / "target/release/kessai"))
REVIEWER = "reviewer@example.com"
HTTP = httpx2.Client(timeout=60, headers={"Connection": "close"})


class Server:
    def __init__(self, data: Path, *flags: str) -> None:
        self._data, self._flags = data, flags
        self._cli("user", "add", REVIEWER, "--role", "admin", "--password-stdin")
        self.agent_token = self._cli("token", "create", "--agent", "tests")
        self._user_token = self._cli("token", "create", "--user", REVIEWER)
        self.url = "http://127.0.0.1:0"
        self.start()

    def _cli(self, *arguments: str) -> str:
        command = [BINARY, *arguments, "--data", str(self._data)]
        return subprocess.check_output(command, input="a long password", text=True).strip()

    def start(self) -> None:
        listen = ["--listen", self.url.removeprefix("http://")]
        command = [BINARY, "serve", "--data", str(self._data), *listen, *self._flags]
        with (self._data / "log").open("a") as log:
            self._process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True)
        self.url = next(line for line in self._process.stdout if "listening on" in line).split()[-1]

    def kill(self) -> None:
        self._process.kill()
        self._process.communicate()

    @property
    def environment(self) -> dict[str, str]:
        own = {"KESSAI_URL": self.url, "KESSAI_TOKEN": self.agent_token}
        return {name: value for name, value in os.environ.items() if name != "OPENAI_API_KEY"} | own

    def client(self, workflow: str, **options: Any) -> Kessai:
        return Kessai(workflow, **{"url": self.url, "token": self.agent_token, **options})

    def request(self, method: str, path: str, body: Any = None) -> Any:
        headers = {"Authorization": f"Bearer {self._user_token}"}
        url = f"{self.url}/api/v1{path}"
        reply = HTTP.request(method, url, json=body, headers=headers)
        assert reply.is_success, reply.text
        return reply.json()

    def run(self, run_id: str) -> Run:
        return Run.model_validate(self.request("GET", f"/runs/{run_id}"))

    def review(self, review_id: str) -> Review:
        return Review.model_validate(self.request("GET", f"/reviews/{review_id}"))

    def approve(self, review: Review, edit: Any = None) -> None:
        arguments = edit if edit is None or isinstance(edit, str) else json.dumps(edit)
        self._decide(review, verdict="approve", arguments=arguments)

    def reject(self, review: Review, message: str) -> None:
        self._decide(review, verdict="reject", message=message)

    def _decide(self, review: Review, **decision: Any) -> None:
        self.request("POST", f"/reviews/{review.id}/decision", {"digest": review.digest} | decision)

    async def until(self, run_id: str, holds: Callable[[Run], bool]) -> Run:
        """For the changes that the API's own long poll does not announce."""
        while not holds(run := await asyncio.to_thread(self.run, run_id)):  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        return run


@asynccontextmanager
async def working(kessai: Kessai, build: Any, **options: Any) -> AsyncIterator[asyncio.Task]:
    worker = asyncio.create_task(kessai.work(build, **options))
    try:
        yield worker
    finally:
        worker.cancel()
        with suppress(asyncio.CancelledError):
            await worker


async def resumed(kessai: Kessai, run: Run, build: Any) -> Run:
    """Works until the run has ended or is stuck."""
    async with working(kessai, build):
        return await kessai.wait(run.id)


async def approved(server: Server, kessai: Kessai, agent: Any, **options: Any) -> Run:
    _, parked = await kessai.run(agent, "Go", **options)
    for review in parked.reviews:
        server.approve(review)
    return parked


def executions(run: Run) -> list[str | None]:
    return [review.execution and review.execution.status for review in run.reviews]
