"""A connection to an MQTT broker that reconnects automatically.

It guarantees no delivery: messages published while it is down are dropped, and the protocol
repeats them.
"""

import asyncio
import logging
import math
import secrets
import socket
import ssl
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from typing import Any, Self

import aiomqtt
from aiomqtt.exceptions import MqttConnectError

from ..errors import MonotoneError
from .broker_address import BrokerAddress

_MAX_PENDING_CALLS = 2000
_RETRY_SECONDS = 0.25
_SUBSCRIPTION_DENIED = 0x80
_SILENT_LOGGER = logging.Logger(__name__, logging.CRITICAL + 1)  # we report the failures ourselves


class BrokerUnavailableError(MonotoneError):
    """No broker, or no server behind it, answers."""


class MqttConnection:
    """Entering connects or raises; from then on it reconnects for as long as it is open."""

    def __init__(
        self,
        address: BrokerAddress,
        topics: Sequence[str],
        on_message: Callable[[str, bytes], None],
        on_connection_change: Callable[[bool], None] = lambda is_connected: None,
    ) -> None:
        self._address, self._topics = address, topics
        self._on_message, self._on_connection_change = on_message, on_connection_change
        self._client: aiomqtt.Client | None = None
        self._pending_calls: set[asyncio.Task[bool]] = set()

    @property
    def connected(self) -> bool:
        return self._client is not None

    async def __aenter__(self) -> Self:
        connected = asyncio.get_running_loop().create_future()
        self._task = asyncio.create_task(self._keep_connected(connected))
        try:
            await asyncio.wait([connected, self._task], return_when=asyncio.FIRST_COMPLETED)
            if not connected.done():
                self._task.result()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._pending_calls:
            await asyncio.wait(self._pending_calls, timeout=1)
        self._on_connection_change = lambda is_connected: None
        self._task.cancel()
        await asyncio.wait([self._task])

    def publish_message(self, topic: str, payload: bytes) -> None:
        self._start_call(lambda client: client.publish(topic, payload, qos=1, timeout=math.inf))

    def pause_subscription(self, topic: str, seconds: float) -> None:
        """Unsubscribes for a while, so that the broker discards that topic's messages."""

        async def resubscribe_later(client: aiomqtt.Client) -> None:
            await client.unsubscribe(topic, timeout=math.inf)
            await asyncio.sleep(seconds)
            await client.subscribe(topic, qos=1, timeout=math.inf)

        self._start_call(resubscribe_later)

    async def ping_broker(self) -> bool:
        """Waits for one round trip to the broker. Returns False if the connection is down."""
        # A broker acknowledges an UNSUBSCRIBE whatever its ACL, and aiomqtt exposes no PINGREQ.
        call = self._start_call(lambda client: client.unsubscribe("ping", timeout=1))
        if call is None:
            return False
        await asyncio.wait([call])
        return not call.cancelled() and call.result()

    def _start_call(
        self, call: Callable[[aiomqtt.Client], Coroutine[Any, Any, None]]
    ) -> asyncio.Task[bool] | None:
        async def run_call(client: aiomqtt.Client) -> bool:
            with suppress(aiomqtt.MqttError):
                await call(client)
                return True
            return False

        if not self._client or len(self._pending_calls) >= _MAX_PENDING_CALLS:
            return None
        task = asyncio.create_task(run_call(self._client))
        self._pending_calls.add(task)
        task.add_done_callback(self._pending_calls.discard)
        return task

    async def _keep_connected(self, connected: asyncio.Future[None]) -> None:
        while True:
            try:
                async with self._create_client() as client:
                    await self._subscribe_topics(client)
                    self._client = client
                    if not connected.done():
                        connected.set_result(None)
                    self._on_connection_change(True)
                    await anext(client.messages)  # nothing is queued, so this awaits disconnection
            except (aiomqtt.MqttError, MonotoneError) as error:
                if not connected.done():
                    raise self._translate_error(error) from None
                if self._task.cancelling():  # the error replaced the cancellation
                    return
            finally:
                if self._client:
                    self._client = None
                    for call in self._pending_calls:
                        call.cancel()
                    self._on_connection_change(False)
            await asyncio.sleep(_RETRY_SECONDS)

    async def _subscribe_topics(self, client: aiomqtt.Client) -> None:
        codes: Any = await client.subscribe([(topic, 1) for topic in self._topics])
        for topic, code in zip(self._topics, codes, strict=False):
            if (code if isinstance(code, int) else code.value) >= _SUBSCRIPTION_DENIED:
                prefix = topic.rpartition("/")[0]  # the last level may be a secret token
                raise MonotoneError(
                    f"the broker at {self._address} denied the subscription to {prefix}/…; "
                    f"its access rules do not let {self._address.user or 'a guest'} read that topic"
                )

    def _translate_error(self, error: aiomqtt.MqttError | MonotoneError) -> MonotoneError:
        address = self._address
        if isinstance(error, MonotoneError):
            return error
        if not isinstance(error, MqttConnectError):
            return BrokerUnavailableError(f"no MQTT broker answers at {address} ({error})")
        # paho reports CONNACK codes 1 to 5 as the MQTT 5 reason codes.
        match getattr(error.rc, "value", error.rc):
            case 0x84:
                return MonotoneError(f"the broker at {address} does not support MQTT 3.1.1")
            case 0x85:
                return MonotoneError(f"the broker at {address} rejected the client identifier")
            case 0x88:
                return MonotoneError(f"the broker at {address} says that it is unavailable; retry")
        subject = f"the password of {address.user}" if address.user else "us; give --credentials"
        return MonotoneError(f"the broker at {address} refused {subject}")

    def _create_client(self) -> aiomqtt.Client:
        address, on_message, loop = self._address, self._on_message, asyncio.get_running_loop()

        class DirectDispatchQueue(asyncio.Queue[aiomqtt.Message]):
            # With no queue there is nothing to overflow: a slow reader slows the socket.
            def put_nowait(self, item: aiomqtt.Message) -> None:
                loop.call_soon(on_message, item.topic.value, item.payload)

        return aiomqtt.Client(
            address.host,
            address.port,
            username=address.user,
            password=address.password,
            identifier=secrets.token_hex(11),  # whoever knew it could disconnect us
            tls_context=ssl.create_default_context(cadata=address.ca) if address.tls else None,
            logger=_SILENT_LOGGER,
            queue_type=DirectDispatchQueue,
            timeout=5,
            keepalive=15,
            max_inflight_messages=_MAX_PENDING_CALLS,
            socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],  # or a turn takes 40 ms
        )
