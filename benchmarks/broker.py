"""A real Mosquitto on loopback, with a password, that can be killed and restarted; and a device to put on it."""

import getpass
import subprocess
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self
from urllib.parse import unquote, urlsplit

import paho.mqtt.client as mqtt
from paho.mqtt.enums import CallbackAPIVersion
from rig import PATIENCE, Process, free_port, wait_for

MQTT_PASSWORD = "m0sq-zq"


class Broker:
    """It keeps nothing on disk, so a restart loses every retained message. `settings` are more lines for its file."""

    def __init__(self, folder: Path, settings: Sequence[str] = ()) -> None:
        self.port = free_port()
        self.url = f"mqtt://hall:{MQTT_PASSWORD}@127.0.0.1:{self.port}"
        self._running = ExitStack()
        self._config, passwords = folder / "mosquitto.conf", folder / "mosquitto.passwords"
        passwords.touch(mode=0o600)
        subprocess.run(["mosquitto_passwd", "-b", passwords, "hall", MQTT_PASSWORD], check=True)
        # Started by root, it would become a user who cannot read this folder.
        own = f"user {getpass.getuser()}", f"listener {self.port} 127.0.0.1", f"password_file {passwords}"
        self._config.write_text("\n".join([*own, "set_tcp_nodelay true", *settings, ""]))

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        self.process = self._running.enter_context(Process("mosquitto", "-c", self._config))
        self.process.expect(r"version \S+ running")

    def stop(self) -> None:
        """As kill -9 does."""
        self._running.close()

    def restart(self) -> None:
        self.stop()
        self.start()


class Client:
    """A display or a clock. It keeps what it hears on its topics, and reconnects by itself."""

    def __init__(self, url: str, topics: str = "boardcast/#") -> None:
        self.heard: list[tuple[str, bytes]] = []
        self.latest: dict[str, bytes] = {}
        """Since it last connected, and without the topics that have been cleared."""
        self._address, self._topics, self._subscribed = urlsplit(url), topics, False
        self._client = client = mqtt.Client(CallbackAPIVersion.VERSION2)
        client.username_pw_set(self._address.username, unquote(self._address.password or ""))
        client.reconnect_delay_set(1, 1)
        client.on_connect, client.on_subscribe, client.on_message = self._connected, self._confirmed, self._hear

    def __enter__(self) -> Self:
        self._client.connect(self._address.hostname or "", self._address.port or 1883)
        self._client.loop_start()
        wait_for(lambda: self._subscribed, "the broker to take a subscription")
        return self

    def __exit__(self, *_: object) -> None:
        self._client.disconnect()
        self._client.loop_stop()

    def publish(self, topic: str, payload: str | bytes, *, retain: bool = False) -> None:
        """Returns once the broker has it."""
        wait_for(self._client.is_connected, "the broker")
        self._client.publish(topic, payload, qos=1, retain=retain).wait_for_publish(PATIENCE)

    def _connected(self, *_: object) -> None:
        self.latest = {}
        self._client.subscribe(self._topics, qos=1)

    def _confirmed(self, *_: object) -> None:
        self._subscribed = True

    def _hear(self, _: mqtt.Client, __: object, message: mqtt.MQTTMessage) -> None:
        self.heard.append((message.topic, payload := bytes(message.payload)))
        # A new dictionary each time, so that another thread may go through the old one.
        self.latest = {topic: text for topic, text in {**self.latest, message.topic: payload}.items() if text}
