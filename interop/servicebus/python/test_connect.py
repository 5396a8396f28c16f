"""Each way in. With TLS or a WebSocket the SDK drops the endpoint's port, and needs `custom_endpoint_address`."""

import asyncio

import pytest
from azure.servicebus import ServiceBusMessage, TransportType, aio
from azure.servicebus.management import ServiceBusAdministrationClient

from support import PATIENCE, bodies, connection_string, messages, peek, receive_one


@pytest.mark.parametrize(
    ("transport", "tls"),
    [(TransportType.Amqp, True), (TransportType.AmqpOverWebsocket, True), (TransportType.AmqpOverWebsocket, False)],
    ids=["amqps", "wss", "ws"],
)
def test_a_round_trip(broker, connect, queue, transport, tls):
    host = f"localhost:{broker.amqps_port if tls else broker.amqp_port}"
    client = connect(
        connection_string(host, emulator=not tls),
        custom_endpoint_address=f"sb://{host}",
        transport_type=transport,
        connection_verify=broker.ca,
    )
    text = "many records " * 10000
    client.get_queue_sender(queue).send_messages(ServiceBusMessage(text))

    receiver = client.get_queue_receiver(queue)
    message = receive_one(receiver)
    assert str(message) == text
    receiver.complete_message(message)
    assert peek(receiver) == []


def test_the_admin_client_on_the_tls_port(broker, queue):
    secure = connection_string(f"localhost:{broker.amqps_port}", emulator=False)
    with ServiceBusAdministrationClient.from_connection_string(secure, connection_verify=broker.ca) as admin:
        assert admin.get_queue(queue).name == queue


def test_names_match_without_case(client, queue):
    client.get_queue_sender(queue.upper()).send_messages(ServiceBusMessage("a"))
    assert bodies(peek(client.get_queue_receiver(queue))) == ["a"]


def test_the_async_client(broker, queue):
    async def round_trip():
        async with aio.ServiceBusClient.from_connection_string(broker.connection_string, retry_total=0) as client:
            await client.get_queue_sender(queue).send_messages(messages("a", "b"))
            receiver = client.get_queue_receiver(queue, max_wait_time=PATIENCE)
            for text in "a", "b":
                message = await anext(receiver)
                assert str(message) == text
                await receiver.renew_message_lock(message)
                await receiver.complete_message(message)
            assert await receiver.peek_messages(sequence_number=1) == []

    asyncio.run(round_trip())
