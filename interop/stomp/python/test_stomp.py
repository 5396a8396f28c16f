"""stomp.py, on each of its versions and transports."""

import os
import socket
import ssl
import threading
import time
from contextlib import contextmanager
from uuid import uuid4

import pytest
import stomp
from stomp.adapter.ws import WSStompConnection

from inbox import PATIENCE, BrokerError, Inbox

STOMP, STOMPS, HTTP = ([("127.0.0.1", int(os.environ[f"{name}_PORT"]))] for name in ("STOMP", "STOMPS", "HTTP"))
TEXT = "Grüße, 世界, 🚌"


def over_tls():
    conn = stomp.Connection(STOMPS)
    conn.set_ssl(STOMPS, ca_certs=os.environ["CA_FILE"])
    return conn


CONNECTIONS = {
    "1.0": lambda: stomp.Connection10(STOMP),
    "1.1": lambda: stomp.Connection(STOMP),
    "1.2": lambda: stomp.Connection12(STOMP),
    "tls": over_tls,
    "ws": lambda: WSStompConnection(STOMP),
    "ws-http": lambda: WSStompConnection(HTTP, ws_path="/ws"),
}


def only(*kinds):
    return pytest.mark.parametrize("kind", kinds)


everywhere = only(*CONNECTIONS)


@pytest.fixture
def kind():
    return "1.1"


@pytest.fixture
def connect(kind):
    opened = []

    def connect(headers=None, conn=None):
        conn, inbox = conn or CONNECTIONS[kind](), Inbox()
        conn.set_listener("inbox", inbox)
        conn.connect(wait=True, headers=headers)
        opened.append(conn)
        return conn, inbox

    yield connect
    for conn in opened:
        conn.disconnect()


@pytest.fixture
def queue():
    return f"/queue/{uuid4()}"


@pytest.fixture
def topic():
    return f"/topic/{uuid4()}"


def naming(conn, message):
    """The arguments by which this version's ack and nack name a message."""
    names = {"1.0": ["message-id"], "1.1": ["message-id", "subscription"], "1.2": ["ack"]}[conn.version]
    return [message.headers[name] for name in names]


def send(conn, inbox, destination, *bodies, **headers):
    for body in bodies:
        with inbox.receipt() as receipt:
            conn.send(destination, body, receipt=receipt, **headers)


def subscribe(conn, inbox, destination, headers=None, ack="auto"):
    with inbox.receipt() as receipt:
        conn.subscribe(destination, id="1", ack=ack, headers=headers, receipt=receipt)


@contextmanager
def ending(conn):
    """Afterwards, waits for the library to notice that the connection has ended."""
    listener = stomp.WaitingListener(None)
    conn.set_listener("ending", listener)
    yield
    if isinstance(conn.transport.socket, ssl.SSLSocket):
        conn.transport.running = False  # over TLS, stomp.py takes the end of the stream for "no data yet"
    listener.wait_on_disconnected()


def bodies(inbox, count):
    return [inbox.next().body for _ in range(count)]


def assert_empty(conn, inbox, queue):
    conn.subscribe(queue, id="check")
    conn.send(queue, "marker")
    assert inbox.next().body == "marker"


@everywhere
def test_unacknowledged_message_is_redelivered(connect, queue):
    conn, inbox = connect()
    send(conn, inbox, queue, "one", "two")
    conn.subscribe(queue, id="1", ack="client")
    one, two = inbox.next(), inbox.next()
    assert (one.body, two.body, two.headers["redelivered"]) == ("one", "two", "false")
    with inbox.receipt() as receipt:
        conn.ack(*naming(conn, one), receipt=receipt)
    with ending(conn):
        link = conn.transport.socket
        getattr(link, "sock", link).shutdown(socket.SHUT_RDWR)  # a WebSocket wraps its socket

    conn, inbox = connect()
    conn.subscribe(queue, id="1", ack="client")
    again = inbox.next()
    assert (again.body, again.headers["redelivered"]) == ("two", "true")
    conn.ack(*naming(conn, again))
    conn.unsubscribe(id="1")
    assert_empty(conn, inbox, queue)


@only("1.1", "1.2")
def test_nack_redelivers_or_dead_letters(connect, queue):
    conn, inbox = connect()
    conn.send(queue, "poison")
    conn.subscribe(queue, id="1", ack="client-individual")
    conn.nack(*naming(conn, inbox.next()))
    again = inbox.next()
    assert (again.body, again.headers["redelivered"]) == ("poison", "true")

    conn.nack(*naming(conn, again), **{"dead-letter-reason": "unreadable"})
    conn.subscribe(f"{queue}/$DeadLetterQueue", id="2")
    dead = inbox.next()
    assert (dead.body, dead.headers["DeadLetterReason"]) == ("poison", "unreadable")


@everywhere
def test_topic_reaches_each_subscriber(connect, topic):
    publisher, subscribers = connect(), [connect(), connect()]
    send(*publisher, topic, "unheard")
    for subscriber in subscribers:
        subscribe(*subscriber, topic)
    send(*publisher, topic, "one", "two")
    assert [bodies(inbox, 2) for _, inbox in subscribers] == [["one", "two"]] * 2


@everywhere
def test_transaction_covers_sends_and_acks(connect, queue):
    conn, inbox = connect()
    results = f"{queue}.results"
    conn.send(queue, "order")
    for end in (conn.abort, conn.commit):
        conn.subscribe(queue, id="1", ack="client")
        order = inbox.next()
        assert order.body == "order"
        transaction = conn.begin()
        conn.ack(*naming(conn, order), transaction=transaction)
        conn.send(results, end.__name__, transaction=transaction)
        conn.send(results, "outside")
        end(transaction)
        conn.unsubscribe(id="1")

    assert_empty(conn, inbox, queue)
    conn.subscribe(results, id="2")
    assert bodies(inbox, 3) == ["outside", "outside", "commit"]


def test_ack_in_a_transaction_makes_room_as_on_activemq(connect, queue):
    conn, inbox = connect()
    send(conn, inbox, queue, "one", "two", "three")
    subscribe(conn, inbox, queue, {"activemq.prefetchSize": 1}, ack="client")
    transaction = conn.begin()
    for body in ("one", "two", "three"):
        message = inbox.next()
        assert message.body == body
        conn.ack(*naming(conn, message), transaction=transaction)
    conn.commit(transaction)
    conn.unsubscribe(id="1")
    assert_empty(conn, inbox, queue)


@only("1.0", "1.1", "1.2")
@pytest.mark.parametrize("broker", ["classic", "artemis", "rabbitmq"])
def test_durable_subscription_is_made_resumed_and_deleted(connect, topic, broker):
    name = str(uuid4())
    login, durable = {
        "classic": ({"client-id": name}, {"activemq.subscriptionName": name}),
        "artemis": ({"client-id": name}, {"durable-subscription-name": "audit"}),
        "rabbitmq": ({}, {"durable": "true", "auto-delete": "false"}),
    }[broker]
    publisher = connect()
    conn, inbox = connect(login)
    subscribe(conn, inbox, topic, durable)
    conn.disconnect(receipt="bye")
    send(*publisher, topic, "kept")

    conn, inbox = connect(login)
    subscribe(conn, inbox, topic, durable)
    assert inbox.next().body == "kept"
    if broker == "classic":
        conn.unsubscribe(id="1")
    with inbox.receipt() as receipt:
        conn.unsubscribe(id="1", headers=durable, receipt=receipt)
    send(*publisher, topic, "unheard")

    subscribe(conn, inbox, topic, durable)
    send(*publisher, topic, "new")
    assert inbox.next().body == "new"


@everywhere
def test_text_and_headers_are_unchanged(connect, queue):
    conn, inbox = connect()
    headers = {"größe": TEXT, "url": "http://host:80/"}
    conn.send(queue, TEXT, headers=headers)
    conn.subscribe(queue, id="1")
    message = inbox.next()
    assert message.body == TEXT
    assert headers.items() <= message.headers.items()


@only("1.1", "1.2")
def test_escapes_are_undone(connect, queue):
    conn, inbox = connect()
    conn.send(queue, "", path="C:\\new\nline")
    conn.subscribe(queue, id="1")
    message = inbox.next()
    assert (message.body, message.headers["path"]) == ("", "C:\\new\nline")


@everywhere
def test_large_body(connect, queue):
    conn, inbox = connect()
    body = f"{TEXT}\0" * 10_000
    conn.send(queue, body)
    conn.subscribe(queue, id="1")
    assert inbox.next().body == body


@only("1.0")
def test_subscription_needs_no_id(connect, queue):
    conn, inbox = connect()
    conn.subscribe(queue, ack="client")
    conn.send(queue, "returned")
    assert inbox.next().body == "returned"
    conn.unsubscribe(queue)
    conn.subscribe(queue)
    assert inbox.next().body == "returned"


def test_selector_compares_headers_as_numbers(connect, queue):
    conn, inbox = connect()
    conn.send(queue, "child", age=9)
    conn.send(queue, "adult", age=21)
    conn.subscribe(queue, id="1", selector="age > 18")
    assert inbox.next().body == "adult"


def test_browser_leaves_the_messages(connect, queue):
    conn, inbox = connect()
    send(conn, inbox, queue, "one", "two")
    conn.subscribe(queue, id="1", browser="true")
    assert bodies(inbox, 2) == ["one", "two"]
    assert inbox.next().headers["browser"] == "end"
    conn.unsubscribe(id="1")
    conn.subscribe(queue, id="2")
    assert bodies(inbox, 2) == ["one", "two"]


def test_max_messages_leaves_the_rest(connect, queue):
    conn, inbox = connect()
    send(conn, inbox, queue, "one", "two")
    subscribe(conn, inbox, queue, {"max-messages": 1})
    assert inbox.next().body == "one"

    conn, inbox = connect()
    subscribe(conn, inbox, queue)
    assert inbox.next().body == "two"


def test_heart_beats_keep_an_idle_connection(connect, queue):
    beats = threading.Semaphore(0)

    class Counter(stomp.ConnectionListener):
        def on_heartbeat(self):
            beats.release()

    conn = stomp.Connection(STOMP, heartbeats=(1000, 1000))
    conn.set_listener("counter", Counter())
    conn, inbox = connect(conn=conn)
    end = time.monotonic() + 3  # longer than either side bears silence
    while time.monotonic() < end:
        assert beats.acquire(timeout=PATIENCE)
    assert_empty(conn, inbox, queue)


@everywhere
def test_refusal_says_why(connect):
    conn, inbox = connect()
    with ending(conn), pytest.raises(BrokerError, match="exchange"):
        send(conn, inbox, "/exchange/logs/info", "refused")
