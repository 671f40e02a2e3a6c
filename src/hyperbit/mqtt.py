"""A plant's nodes and their coordinator, over MQTT."""

import ipaddress
import math
import os
import queue
import ssl
import threading
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from hyperbit.errors import ArgumentError, HyperbitError, import_extra, quoted
from hyperbit.models.faults.coordinator import Coordinator, StepVerdict
from hyperbit.models.faults.messages import LONGEST_MESSAGE
from hyperbit.models.faults.node import check_node_name

PASSWORD_VARIABLE = "HYPERBIT_MQTT_PASSWORD"
MAX_UNREAD_MESSAGES = 8192
_AT_LEAST_ONCE = 1
_ANSWER_SECONDS = 10
_KEEP_ALIVE_SECONDS = 15
_RETRY_SECONDS = 1
_POLL_SECONDS = 0.05


class BrokerError(HyperbitError, ConnectionError):
    """The broker cannot be reached, or refuses us."""


@dataclass(frozen=True)
class Broker:
    """Where the messages go: `address` is HOST or HOST:PORT, and each node sends to TOPIC/NAME.

    A `ca_file` turns `tls` on, and replaces the system's authorities. The password that goes with
    `username` comes from HYPERBIT_MQTT_PASSWORD.
    """

    address: str = "localhost"
    topic: str = "hyperbit/faults"
    tls: bool = False
    ca_file: str | Path | None = None
    username: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "tls", self.tls or self.ca_file is not None)
        if (
            not 0 < len(self.topic) <= 256
            or not self.topic.isprintable()
            or {*self.topic} & {*"#+"}
        ):
            raise ArgumentError(
                f"the topic must be plain text with no # or +, not {quoted(self.topic)}."
            )
        host, _ = self.endpoint
        if self.password and self.username is None:
            raise ArgumentError(
                f"{PASSWORD_VARIABLE} is set. Give the user name that goes with it."
            )
        if self.password and not self.tls and not _is_loopback(host):
            raise ArgumentError(f"the password would travel to {host} unencrypted. Turn on TLS.")

    @property
    def password(self) -> str | None:
        return os.environ.get(PASSWORD_VARIABLE) or None

    @property
    def endpoint(self) -> tuple[str, int]:
        try:
            parts = urlsplit(f"//{self.address}")
            if parts.netloc == self.address and "@" not in self.address and parts.hostname:
                parts.hostname.encode("idna")
                return parts.hostname, parts.port or (8883 if self.tls else 1883)
        except ValueError:
            pass
        # The address is not shown, since it may hold a password.
        raise ArgumentError("give the broker as HOST or HOST:PORT, with an IPv6 address in [ ].")


class _Connection:
    """Fails at once if the broker is not there at the start, and never gives up on it later."""

    def __init__(self, broker: Broker) -> None:
        paho = import_extra("paho.mqtt.client", "mqtt")
        self._broker = broker
        self._answered, self._ready = threading.Event(), threading.Event()
        self._refusal: str | None = None
        self._ready_since = -math.inf  # when it came back, if it has been away
        self._closing = False
        self._client = client = paho.Client(paho.CallbackAPIVersion.VERSION2)
        client.on_connect, client.on_disconnect = self._on_connect, self._on_disconnect
        client.reconnect_delay_set(_RETRY_SECONDS, _RETRY_SECONDS)
        client.username_pw_set(broker.username, broker.password)
        if broker.tls:
            try:
                client.tls_set_context(ssl.create_default_context(cafile=broker.ca_file))
            except OSError as error:
                raise ArgumentError(
                    f"cannot read certificates from {broker.ca_file}: {error}."
                ) from error

    def __enter__(self) -> Self:
        host, port = self._broker.endpoint
        try:
            self._client.connect(host, port, _KEEP_ALIVE_SECONDS)
        except ssl.SSLCertVerificationError as error:
            raise BrokerError(
                f"the broker at {host}:{port} is not trusted: {error.verify_message}. "
                "Give the file of the authority that signed its certificate."
            ) from error
        except OSError as error:
            raise BrokerError(
                f"cannot reach a broker at {host}:{port}: {error.strerror or error}. "
                "Start one, or give its address."
            ) from error
        self._client.loop_start()
        if not self._answered.wait(_ANSWER_SECONDS) or self._refusal:
            self.__exit__()
            raise BrokerError(
                f"the broker at {host}:{port} refused us: {self._refusal or 'no answer'}. "
                f"Check whether it needs TLS, the user name, and {PASSWORD_VARIABLE}."
            )
        return self

    def __exit__(self, *_: object) -> None:
        self._closing = True
        self._client.disconnect()
        self._client.loop_stop()

    def _on_connect(self, _client: Any, _data: Any, _flags: Any, reason: Any, _more: Any) -> None:
        if reason.is_failure:
            self._refused(str(reason))
        else:
            self._connected()

    def _on_disconnect(self, *_: Any) -> None:
        if self._ready.is_set() and not self._closing:
            _note("lost the broker; trying again every second")
        self._ready.clear()
        if not self._answered.is_set():
            self._refused("it closed the connection")

    def _refused(self, reason: str) -> None:
        if self._answered.is_set() and reason != self._refusal:
            _note(f"the broker refuses us: {reason}")
        self._refusal = reason
        self._answered.set()

    def _connected(self) -> None:
        self._become_ready()

    def _become_ready(self) -> None:
        if self._answered.is_set():
            self._ready_since, self._refusal = time.monotonic(), None
            _note("the broker is back")
        self._ready.set()
        self._answered.set()


class Sender(_Connection):
    """A node's connection, to use in a `with` block. It holds one message at a time."""

    def __init__(self, broker: Broker, name: str) -> None:
        check_node_name(name)
        super().__init__(broker)
        self._topic = f"{broker.topic}/{name}"
        self._delivered = threading.Event()
        self._client.on_publish = lambda *_: self._delivered.set()

    def send(self, payload: bytes) -> None:
        """Return once the broker has the message, however long it is away."""
        self._ready.wait()
        # A restarted broker has forgotten the coordinator, which needs a moment to return.
        time.sleep(max(self._ready_since + 1.5 * _RETRY_SECONDS - time.monotonic(), 0))
        self._delivered.clear()
        self._client.publish(self._topic, payload, _AT_LEAST_ONCE)
        self._delivered.wait()


class Watcher(_Connection):
    """The coordinator's connection, to use in a `with` block."""

    def __init__(self, broker: Broker, coordinator: Coordinator) -> None:
        super().__init__(broker)
        self._coordinator = coordinator
        self._unread: queue.Queue[tuple[str, bytes, float]] = queue.Queue(MAX_UNREAD_MESSAGES)
        self._client.on_subscribe, self._client.on_message = self._on_subscribe, self._on_message

    def verdicts(self, idle: float = math.inf) -> Iterator[StepVerdict]:
        """Yield each step's verdict. End when `idle` seconds have passed since a message."""
        heard = math.inf
        while True:
            try:
                node, payload, heard = self._unread.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                if time.monotonic() - heard >= idle:
                    yield from self._coordinator.poll(math.inf)
                    return
                yield from self._coordinator.poll(time.monotonic())
            else:
                # Its time of arrival, so that no node is blamed for our own backlog.
                yield from self._coordinator.receive(node, payload, heard)

    def _connected(self) -> None:
        self._client.subscribe(f"{self._broker.topic}/+", _AT_LEAST_ONCE)

    def _on_subscribe(self, _client: Any, _data: Any, _id: int, reasons: Any, _more: Any) -> None:
        if reasons[0].is_failure:
            self._refused(f"we may not read {self._broker.topic}")
        else:
            self._become_ready()

    def _on_message(self, _client: Any, _data: Any, message: Any) -> None:
        node = message.topic.rpartition("/")[2][:100]
        if message.retain:  # the broker kept it from some earlier time
            self._coordinator.count_dropped("late", node)
        elif self._unread.full():
            self._coordinator.count_dropped("overflow", node)
        else:
            self._unread.put((node, message.payload[:LONGEST_MESSAGE], time.monotonic()))


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _note(message: str) -> None:
    warnings.warn(f"{time.strftime('%Y-%m-%d %H:%M:%S')}: {message}.", stacklevel=2)
