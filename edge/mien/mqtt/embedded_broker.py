"""A broker inside mien's own process, on loopback, for the demo."""

import asyncio
import hmac
import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from amqtt.broker import Broker
from amqtt.plugins.base import BaseAuthPlugin
from amqtt.session import Session

HOST = "127.0.0.1"
WITHIN_S = 15.0


def free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return int(probe.getsockname()[1])


class PasswordCheck(BaseAuthPlugin):  # type: ignore[misc]
    """A plugin, which amqtt loads by its name. With no password, it admits everybody."""

    @dataclass
    class Config:
        password: str | None = None

    async def authenticate(self, *, session: Session) -> bool:
        wanted = self.config.password
        given = session.password or ""
        return wanted is None or hmac.compare_digest(given.encode(), wanted.encode())


async def _start(port: int, password: str | None) -> Broker:
    broker = Broker(
        {
            "listeners": {"default": {"type": "tcp", "bind": f"{HOST}:{port}"}},
            "plugins": {f"{__name__}.{PasswordCheck.__name__}": {"password": password}},
        }
    )
    await broker.start()
    return broker


async def _shut_down(broker: Broker) -> None:
    await broker.shutdown()
    tasks = asyncio.all_tasks() - {asyncio.current_task()}
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


@contextmanager
def embedded_broker(port: int | None = None, *, password: str | None = None) -> Iterator[str]:
    """Yields the broker's address. Every user of the machine can reach it, so give a `password`."""
    for name in ("amqtt", "transitions"):  # they warn about every ordinary disconnect
        logging.getLogger(name).setLevel(logging.CRITICAL)
    port = port or free_port()
    event_loop = asyncio.new_event_loop()
    thread = threading.Thread(target=event_loop.run_forever, name="broker", daemon=True)
    thread.start()
    broker = asyncio.run_coroutine_threadsafe(_start(port, password), event_loop).result(WITHIN_S)
    try:
        yield f"mqtt://{HOST}:{port}"
    finally:
        asyncio.run_coroutine_threadsafe(_shut_down(broker), event_loop).result(WITHIN_S)
        event_loop.call_soon_threadsafe(event_loop.stop)
        thread.join()
        event_loop.close()
