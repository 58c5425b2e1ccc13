"""The real other ends: Mosquitto on loopback, and libosdp's control panel on a pseudo-terminal."""

import getpass
import json
import os
import shutil
import socket
import subprocess
import tty
from contextlib import suppress

import osdp
import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from palmgate.web.tls import own_certificate
from support import wait_until

PASSWORD = "pässword with spaces"
KEY = bytes(range(100, 116))


class Broker:
    """With TLS and passwords. The door has a port of its own, so that it alone can be cut off."""

    def __init__(self, folder):
        self.program = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
        if not self.program:
            assert not os.environ.get("PALMGATE_REQUIRE_BROKER"), "Mosquitto is missing"
            pytest.skip("needs Mosquitto: apt install mosquitto")
        folder.mkdir()
        self.folder, self.clients, self.process = folder, [], None
        self.certificate = own_certificate(folder, ["localhost"])
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        subprocess.run(
            ["mosquitto_passwd", "-c", "-b", folder / "users", "door", PASSWORD], check=True
        )
        (folder / "password").write_bytes(f"\ufeff{PASSWORD}\r\n".encode())  # as Notepad saves it
        self.start()

    def settings(self, **changes):
        values = {"host": "localhost", "port": self.port, "username": "door", "topic": "door"}
        values |= {"ca_file": str(self.certificate), "password_file": str(self.folder / "password")}
        lines = (f"{key} = {json.dumps(value)}" for key, value in (values | changes).items())
        return "\n".join(["[mqtt]", *(line for line in lines if not line.endswith("null")), ""])

    def start(self, acl="topic readwrite #"):
        folder = self.folder
        (folder / "acl").write_text(f"user door\n{acl}\n")
        (folder / "conf").write_text(
            f"user {getpass.getuser()}\nlistener {self.port} 127.0.0.1\nlog_dest none\n"
            f"certfile {self.certificate}\nkeyfile {self.certificate}\nacl_file {folder}/acl\n"
            f"password_file {folder}/users\npersistence true\npersistence_location {folder}/\n"
        )
        self.process = subprocess.Popen([self.program, "-c", folder / "conf"])

        def is_listening():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self.port)) == 0

        wait_until(is_listening)

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def listen(self):
        """A subscriber to everything, whose session outlasts the broker's restart."""
        name, ready = f"listener {len(self.clients)}", []
        client = Client(CallbackAPIVersion.VERSION2, name, clean_session=False)
        client.messages = []
        client.on_message = lambda _, __, message: client.messages.append(message)
        client.on_subscribe = lambda *_: ready.append(True)
        client.heard = lambda end: [m.payload for m in client.messages if m.topic.endswith(end)]
        client.events = lambda: list(map(json.loads, client.heard("/event")))
        client.tls_set(self.certificate)
        client.username_pw_set("door", PASSWORD)
        client.reconnect_delay_set(1, 1)
        client.connect("localhost", self.port)
        client.subscribe("#", qos=1)
        client.loop_start()
        self.clients.append(client)
        wait_until(lambda: ready)
        return client

    def close(self):
        self.process.kill()
        self.process.wait()
        for client in self.clients:
            client.disconnect()
            client.loop_stop()


class ControlPanel(osdp.Channel):
    """`hears` and `speaks` are the two directions of its line."""

    ADDRESS = 7

    def __init__(self):
        self.master, self.slave = os.openpty()
        tty.setraw(self.slave)
        os.set_blocking(self.master, False)
        self.settings = f'[osdp]\ndevice = "{os.ttyname(self.slave)}"\naddress = {self.ADDRESS}\n'
        self.hears = self.speaks = True
        self.device, self.events, self.bytes_heard = None, [], 0
        osdp.set_log_handler(lambda *_: None)

    def start(self, key=KEY, flags=(osdp.LibFlag.EnforceSecure,)):
        self.stop()
        self.read(100_000)
        info = osdp.PDInfo(self.ADDRESS, self, scbk=key, flags=list(flags))
        self.device = osdp.ControlPanel([info], event_handler=self._on_event)
        self.device.start()

    def stop(self):
        if self.device:
            self.device.teardown()
        self.device = None

    @property
    def is_secure(self):
        return self.device.is_sc_active(self.ADDRESS)

    def command(self, command):
        assert self.device.submit_command(self.ADDRESS, command)

    def cards(self):
        reads = (event for event in self.events if isinstance(event, osdp.events.CardRead))
        return ["".join(f"{byte:08b}" for byte in read.data)[: read.bits] for read in reads]

    def tampers(self):
        return [event.report[0] for event in self.events if isinstance(event, osdp.events.Status)]

    def read(self, max_bytes):
        with suppress(BlockingIOError):
            data = os.read(self.master, max_bytes)
            self.bytes_heard += len(data)
            return data if self.hears else b""
        return b""

    def write(self, buf):
        with suppress(BlockingIOError):
            return os.write(self.master, buf) if self.speaks else len(buf)
        return 0

    def flush(self):
        pass

    def close(self):
        self.stop()
        os.close(self.master)
        os.close(self.slave)

    def _on_event(self, _address, event):
        self.events.append(event)
        return 0
