"""Notices that an MCP tool failed. Its server says so in a flag, which the SDK drops."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any

from agents.mcp import MCPServer

WATCHED = "_kessai_watched"

_results: ContextVar[list[Any] | None] = ContextVar("kessai_mcp_results", default=None)


def watch_results(server: MCPServer) -> None:
    call_tool = server.call_tool
    if getattr(call_tool, WATCHED, False):
        return

    @wraps(call_tool)
    async def call_and_note(*arguments: Any, **options: Any) -> Any:
        result = await call_tool(*arguments, **options)
        if (results := _results.get()) is not None:
            results.append(result)
        return result

    setattr(call_and_note, WATCHED, True)
    server.call_tool = call_and_note  # type: ignore[method-assign]


@contextmanager
def noting_results() -> Iterator[list[Any]]:
    results: list[Any] = []
    token = _results.set(results)
    try:
        yield results
    finally:
        _results.reset(token)


def has_failed(results: list[Any]) -> bool:
    # The two major versions of the `mcp` package name the flag differently.
    return any(result.model_dump(by_alias=True).get("isError") for result in results)
