from collections.abc import AsyncIterator, Iterator
from uuid import uuid4

import pytest
from agents import set_tracing_disabled
from support.proxy import Proxy
from support.server import Server
from support.shop import Shop

from kessai import Kessai

set_tracing_disabled(True)


def serve(folders: pytest.TempPathFactory, *flags: str) -> Iterator[Server]:
    server = Server(folders.mktemp("data"), *flags)
    yield server
    server.kill()


@pytest.fixture(scope="session")
def server(tmp_path_factory) -> Iterator[Server]:
    """A run gets one more attempt, at once, and is then stuck."""
    yield from serve(tmp_path_factory, "--max-attempts", "2")


@pytest.fixture(scope="session")
def short_lease_server(tmp_path_factory) -> Iterator[Server]:
    yield from serve(tmp_path_factory, "--lease-ttl", "3s")


@pytest.fixture
def own_server(tmp_path_factory) -> Iterator[Server]:
    yield from serve(tmp_path_factory)


@pytest.fixture
def workflow() -> str:
    return uuid4().hex


@pytest.fixture
def kessai(server, workflow) -> Kessai:
    return server.client(workflow)


@pytest.fixture
async def proxy(server) -> AsyncIterator[Proxy]:
    async with Proxy(server.url) as proxy:
        yield proxy


@pytest.fixture
def proxied(server, workflow, proxy) -> Kessai:
    return server.client(workflow, url=proxy.url)


@pytest.fixture
def shop() -> Shop:
    return Shop()
