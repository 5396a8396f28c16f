"""One broker for each pytest worker, and clients and entities for each test."""

import os
import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import pytest
from azure.servicebus import ServiceBusClient
from azure.servicebus.management import ServiceBusAdministrationClient

from support import PATIENCE, connection_string

HERE = Path(__file__).parent
JETBUS = HERE.parents[2] / "jetbus"


@dataclass
class Broker:
    amqp_port: int
    amqps_port: int
    ca: str

    @property
    def connection_string(self):
        return connection_string(f"localhost:{self.amqp_port}", emulator=True)


def read_ports(banner):
    """Reads lines such as `AMQP amqp://127.0.0.1:5672`, up to the two that are needed."""
    ports = {}
    for line in banner:
        match line.split():
            case [("AMQP" | "AMQPS") as protocol, url]:
                ports[protocol] = int(url.rpartition(":")[2])
        if len(ports) == 2:
            return ports["AMQP"], ports["AMQPS"]
    raise RuntimeError("jetbus did not start")


def serve(home, **more_flags):
    """Runs the built binary. pytest shows what it logged during a test that fails."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("JETBUS_")}
    subprocess.run([JETBUS, "cert", "--dir", home], env=env, check=True)
    flags = {
        "data": home / "data",
        "amqp": "127.0.0.1:0",
        "amqps": "127.0.0.1:0",
        "stomps": "127.0.0.1:0",
        "stomp": "off",
        "http": "off",
        "tls-cert": home / "cert.pem",
        "tls-key": home / "key.pem",
        **more_flags,
    }
    command = [JETBUS, "serve", *(f"--{flag}={value}" for flag, value in flags.items())]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Broker(*read_ports(process.stdout), ca=str(home / "ca.pem"))
            process.terminate()
            assert process.wait(PATIENCE) == 0
        finally:
            process.kill()


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    yield from serve(tmp_path_factory.mktemp("jetbus"), entities=HERE / "Config.json")


@pytest.fixture
def guarded(tmp_path):
    """A broker of the test's own, with users."""
    yield from serve(tmp_path, users=HERE.parent / "testdata" / "users.yaml")


@pytest.fixture(scope="session")
def close_later(broker):
    """The SDK takes a second to close each sender and receiver, which the next test need not wait for."""
    closing = []
    with ThreadPoolExecutor(max_workers=16) as pool:
        yield lambda client: closing.append(pool.submit(client.close))
    for closed in closing:
        closed.result()


@pytest.fixture
def connect(close_later):
    """Makes clients that do not retry, since a retry would hide a fault."""
    clients = []

    def connect(connection_string, **options):
        clients.append(ServiceBusClient.from_connection_string(connection_string, retry_total=0, **options))
        return clients[-1]

    yield connect
    for client in clients:
        close_later(client)


@pytest.fixture
def client(broker, connect):
    return connect(broker.connection_string)


@pytest.fixture(scope="session")
def admin(broker):
    with ServiceBusAdministrationClient.from_connection_string(
        broker.connection_string, connection_verify=broker.ca, retry_total=0
    ) as admin:
        yield admin


@pytest.fixture
def new_queue(admin):
    return lambda **settings: admin.create_queue(f"queue-{uuid.uuid4()}", **settings).name


@pytest.fixture
def queue(new_queue):
    return new_queue()


@pytest.fixture
def topic(admin):
    return admin.create_topic(f"topic-{uuid.uuid4()}").name
