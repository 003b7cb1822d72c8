"""HTTP requests to the server, repeated until it answers."""

import asyncio
import json
import logging
import random
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import cache
from http import HTTPStatus
from ssl import SSLContext
from typing import Any

import httpx2

from ._json import describe

log = logging.getLogger("kessai")

LONG_POLL_SECONDS = 25
REPLY_SECONDS = 30


class KessaiError(Exception):
    """Kessai refused a request, or could not be reached (then `status` may be None)."""

    def __init__(self, message: str, status: int | None = None, code: str | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.code = code

    @property
    def is_temporary(self) -> bool:
        return self.status is None or is_temporary_status(self.status)


def is_temporary_status(status: int) -> bool:
    busy = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
    return status in busy or status >= HTTPStatus.INTERNAL_SERVER_ERROR


class Api:
    def __init__(self, http: httpx2.AsyncClient) -> None:
        self._http = http

    async def get(self, path: str, *, patience: float, **query: str | int) -> Any:
        return await self._send(self._http.build_request("GET", path, params=query), patience)

    async def post(
        self,
        path: str,
        body: Mapping[str, Any],
        *,
        patience: float,
        headers: Mapping[str, str] | None = None,
        timeout: float = LONG_POLL_SECONDS + REPLY_SECONDS,  # noqa: ASYNC109 (of each attempt)
    ) -> Any:
        # ASCII escapes carry the lone surrogates that UTF-8 cannot.
        content = json.dumps(body, allow_nan=False)
        headers = {"Content-Type": "application/json", **(headers or {})}
        request = self._http.build_request(
            "POST", path, content=content, headers=headers, timeout=timeout
        )
        return await self._send(request, patience)

    async def _send(self, request: httpx2.Request, patience: float) -> Any:
        """Repeats the very same request for `patience` seconds. The API makes that safe."""
        give_up_at = time.monotonic() + patience
        pause = 0.05
        while True:
            try:
                return await self._send_once(request)
            except KessaiError as error:
                if not error.is_temporary or time.monotonic() + pause > give_up_at:
                    raise
                log.warning("%s Trying again.", error)
            await asyncio.sleep(pause * random.uniform(0.5, 1))
            pause = min(pause * 2, 2)

    async def _send_once(self, request: httpx2.Request) -> Any:
        try:
            response = await self._http.send(request)
        except httpx2.RequestError as error:
            where = self._http.base_url
            raise KessaiError(f"Cannot reach Kessai at {where} ({describe(error)}).") from error
        try:
            body = response.json()
        except ValueError:
            body = None
        if response.is_success and body is not None:
            return body
        problem = body if isinstance(body, dict) else {}
        detail = problem.get("detail", "the reply is not from Kessai's API.")
        status = response.status_code
        raise KessaiError(f"Kessai answered {status}: {detail}", status, problem.get("code"))


@asynccontextmanager
async def connect(url: str, token: str) -> AsyncIterator[Api]:
    """Connections last for one operation, so a `Kessai` needs no closing and fits any loop."""
    async with httpx2.AsyncClient(
        base_url=f"{url}/api/v1",
        headers={"Authorization": f"Bearer {token}"},
        timeout=LONG_POLL_SECONDS + REPLY_SECONDS,
        limits=httpx2.Limits(max_connections=None),
        verify=_certificates(),
    ) as http:
        yield Api(http)


@cache
def _certificates() -> SSLContext:
    return httpx2.create_ssl_context()
