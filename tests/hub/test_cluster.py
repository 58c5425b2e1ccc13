"""A NATS cluster that the settings name, set up as docs/many-doors.md says."""

import signal
import subprocess
from contextlib import closing

import pytest

from hub.sites import Door, Hub, free_port
from palmgate.certificates import self_signed, without_key
from palmgate.service.hub import commanding, doors
from palmgate.service.hub.broker import nats_server
from palmgate.service.people import removal
from palmgate.service.uplink.joining import join
from support import open_site, wait_until

CONFIGURATION = """
    server_name: "nats{number}", listen: "127.0.0.1:{port}", max_payload: 3MB
    tls {{ cert_file: "tls.pem", key_file: "tls.pem" }}
    jetstream {{ store_dir: "{number}" }}
    cluster {{ name: "site", listen: "127.0.0.1:{route}", routes: [{routes}] }}
    accounts {{
      palmgate {{
        jetstream: enabled
        include "users.conf"
      }}
    }}
"""


class Cluster:
    def __init__(self, folder):
        self._folder, self.servers = folder, {}
        folder.mkdir()
        (folder / "tls.pem").write_bytes(pem := self_signed(["localhost"]))
        (folder / "ca.crt").write_text(without_key(pem.decode()))
        ports, route_ports = ([free_port() for _ in range(3)] for _ in range(2))
        routes = ", ".join(f'"nats://127.0.0.1:{each}"' for each in route_ports)
        for number, (port, route) in enumerate(zip(ports, route_ports, strict=True)):
            text = CONFIGURATION.format(number=number, port=port, route=route, routes=routes)
            (folder / f"{number}.conf").write_text(text)
        nats = [f"localhost:{port}" for port in ports]
        self.settings = {"nats": nats, "nats_ca_file": str(folder / "ca.crt")}

    def take_users(self, hub):
        """Starts the servers, or has them reload."""
        (self._folder / "users.conf").write_bytes(users_of(hub))
        for number in range(3):
            if number in self.servers:
                self.servers[number].send_signal(signal.SIGHUP)
            else:
                command = [nats_server(), "--config", f"{number}.conf", "--log", f"{number}.log"]
                self.servers[number] = subprocess.Popen(command, cwd=self._folder)

    def kill(self, number):
        with self.servers.pop(number) as server:
            server.kill()

    def close(self):
        for number in [*self.servers]:
            self.kill(number)


class HubOnCluster(Hub):
    def __init__(self, folder, cluster):
        self._cluster = cluster
        super().__init__(folder, hub=cluster.settings)

    def wait_until_ready(self):
        if not self._cluster.servers:
            self._cluster.take_users(self)
        super().wait_until_ready()


def users_of(hub):
    return (hub.folder / "nats/users.conf").read_bytes()


@pytest.fixture
def cluster(tmp_path):
    with closing(Cluster(tmp_path / "cluster")) as cluster:
        yield cluster


def test_a_site_runs_on_a_cluster_and_outlasts_its_hub_or_a_server(cluster, tmp_path):
    with closing(HubOnCluster(tmp_path / "hub", cluster)) as hub:
        assert hub.server.broker.pid is None
        for number in "123":
            hub.put(number, card=f"1:{number}")
        invitation = doors.invite(hub.site, "front", True, "test").invitation
        cluster.take_users(hub)
        hub.doors.append(door := Door(tmp_path / "door"))
        with closing(open_site(door.folder)) as site:
            join(site, invitation, "test")
        door.start()
        hub.settle()
        assert door.admits("1:1")

        # The notices wait in the stream for a door that comes back while the hub is down.
        door.stop()
        notices = f"palmgate.{hub.site.state.keyring.site_code}.notices"
        hub.overhear(notices, lambda: removal.remove_person(hub.site, "1", "test"))
        hub.overhear(notices, lambda: commanding.set_lockdown(hub.site, None, True, "", "test"))
        hub.stop()
        door.start()
        wait_until(lambda: door.site.state.entrants.find("id", "1").suspensions)
        assert door.site.in_lockdown

        cluster.kill(0)
        hub.start()
        commanding.set_lockdown(hub.site, None, False, "", "test")
        removal.remove_person(hub.site, "2", "test")
        hub.settle()
        wait_until(lambda: not door.site.in_lockdown)
        assert [door.admits(f"1:{number}") for number in "123"] == [False, False, True]
        hub.settle()
        assert [each.person for each in hub.log(event=["granted"])] == ["1", "3"]
        assert hub.log(event=["alarm"]) == []
