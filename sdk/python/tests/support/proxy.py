"""A network between the adapter and the server that a test can make unreliable."""

import asyncio
import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

Rule = Callable[[str, Any], bool]


def first(action: str, times: int = 1, having: str | None = None) -> Rule:
    """Matches the first requests whose path ends in `action`."""
    left = iter(range(times))

    def matches(requested: str, body: Any) -> bool:
        fits = requested == action and (having is None or having in body)
        return fits and next(left, None) is not None

    return matches


class Proxy:
    def __init__(self, server_url: str) -> None:
        self._upstream = urlsplit(server_url)
        self.requests: list[tuple[str, Any]] = []
        self.lose_request: Rule = lambda *_: False
        self.lose_reply: Rule = lambda *_: False
        self.rewrite: Callable[[str, Any], Any] = lambda _, body: body

    async def __aenter__(self) -> "Proxy":
        self._listener = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self._listener.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_: object) -> None:
        self._listener.close()

    def bodies(self, action: str) -> list[Any]:
        return [body for requested, body in self.requests if requested == action]

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
            await self._relay(reader, writer)
        writer.close()

    async def _relay(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        head = (await reader.readuntil(b"\r\n\r\n")).decode()
        length = re.search(r"(?i)content-length: (\d+)", head)
        body = json.loads(await reader.readexactly(int(length[1]))) if length else {}
        action = urlsplit(head.split()[1]).path.rsplit("/", 1)[-1]
        self.requests.append((action, body))
        if self.lose_request(action, body):
            return
        content = json.dumps(self.rewrite(action, body)) if length else ""
        head = re.sub(r"(?i)content-length: \d+", f"content-length: {len(content)}", head)
        head = re.sub(r"(?i)connection: keep-alive", "connection: close", head)
        replies, upstream = await asyncio.open_connection("127.0.0.1", self._upstream.port)
        upstream.write((head + content).encode())
        # A long poll that its client has left must not take a lease.
        reply, hang_up = asyncio.create_task(replies.read()), asyncio.create_task(reader.read())
        try:
            await asyncio.wait([reply, hang_up], return_when=asyncio.FIRST_COMPLETED)
            if reply.done() and not self.lose_reply(action, body):
                writer.write(reply.result())
        finally:
            reply.cancel()
            hang_up.cancel()
            upstream.close()
