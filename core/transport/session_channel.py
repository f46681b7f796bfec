"""A client's channel to the server: a pair of topics that only he uses, named by a token."""

import secrets
from collections.abc import Callable

import msgspec

from ..protocol.messages import Refused, ToClient, ToServer, build_topic, decode_to_client, encode
from .broker_address import BrokerAddress
from .mqtt_connection import MqttConnection


def generate_token() -> str:
    return secrets.token_hex(12)


class SessionChannel(MqttConnection):
    def __init__(
        self,
        address: BrokerAddress,
        token: str,
        on_message: Callable[[ToClient], None],
        on_connection_change: Callable[[bool], None] = lambda is_connected: None,
    ) -> None:
        def decode_message(_topic: str, payload: bytes) -> None:
            try:
                message = decode_to_client(payload)
            except (ValueError, msgspec.DecodeError) as error:
                message = Refused(f"the server's reply cannot be read: {error}")
            on_message(message)

        user = address.user or "guest"
        topics = [build_topic("client", user, token)]
        super().__init__(address, topics, decode_message, on_connection_change)
        self._server_topic = build_topic("server", user, token)

    def send_message(self, message: ToServer) -> None:
        self.publish_message(self._server_topic, encode(message))
