"""Detects that this process or its broker was stalled or disconnected.

MQTT's keepalive is too slow for that: it takes longer than a deadline to notice a silent broker.
"""

import asyncio
import time

from ..core.transport.mqtt_connection import MqttConnection

_PING_INTERVAL_SECONDS = 0.1
_OUTAGE_SECONDS = 0.6
"""Below the latency allowance, which absorbs any shorter stall."""


class OutageMonitor:
    def __init__(self, connection: MqttConnection) -> None:
        self._connection = connection
        self._last_response_time = time.monotonic()
        self._outage_count = 0

    async def run(self) -> None:
        while True:
            if await self._connection.ping_broker():
                self.count_outages()
                self._last_response_time = time.monotonic()
            await asyncio.sleep(_PING_INTERVAL_SECONDS)

    def record_outage(self) -> None:
        self._outage_count += 1

    def count_outages(self) -> int:
        """Two calls return different counts if an outage overlapped the time between them."""
        if time.monotonic() - self._last_response_time > _OUTAGE_SECONDS:
            self.record_outage()
        return self._outage_count
