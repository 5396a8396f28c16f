import uuid
from datetime import UTC, datetime, timedelta

import pytest
from azure.servicebus import ServiceBusMessage, ServiceBusMessageState, ServiceBusReceiveMode
from azure.servicebus.amqp import AmqpAnnotatedMessage
from azure.servicebus.exceptions import MessageSizeExceededError

from support import bodies, messages, now, peek, receive, receive_one

FIELDS = {
    "message_id": "id-1",
    "correlation_id": "order-7",
    "subject": "sale",
    "content_type": "text/plain",
    "to": "there",
    "reply_to": "here",
    "reply_to_session_id": "replies",
    "partition_key": "key",
    "time_to_live": timedelta(minutes=5),
}


def test_a_message_keeps_its_fields(client, queue):
    started = now() - timedelta(milliseconds=1)
    client.get_queue_sender(queue).send_messages(ServiceBusMessage("grüße", **FIELDS))

    message = receive_one(client.get_queue_receiver(queue))
    assert str(message) == "grüße"
    assert {field: getattr(message, field) for field in FIELDS} == FIELDS
    assert (message.sequence_number, message.delivery_count) == (1, 0)
    assert message.state == ServiceBusMessageState.ACTIVE
    assert started <= message.enqueued_time_utc <= now()
    assert message.expires_at_utc == message.enqueued_time_utc + FIELDS["time_to_live"]
    assert started <= message.locked_until_utc - timedelta(minutes=1) <= now()


def test_properties_keep_their_types(client, queue):
    key = uuid.uuid4()
    when = datetime(2030, 1, 2, tzinfo=UTC)
    properties = {"text": "a", "int": 7, "double": 1.5, "flag": True, "uuid": key, "time": when}
    client.get_queue_sender(queue).send_messages(ServiceBusMessage("", application_properties=properties))

    # The SDK reads strings as bytes, and a time as milliseconds.
    assert receive_one(client.get_queue_receiver(queue)).application_properties == {
        b"text": b"a",
        b"int": 7,
        b"double": 1.5,
        b"flag": True,
        b"uuid": key,
        b"time": when.timestamp() * 1000,
    }


def test_value_and_sequence_bodies(client, queue):
    sender = client.get_queue_sender(queue)
    sender.send_messages(AmqpAnnotatedMessage(value_body={"total": 3}))
    sender.send_messages(AmqpAnnotatedMessage(sequence_body=[1, 2]))

    value, sequence = receive(client.get_queue_receiver(queue), 2)
    assert value.body == {b"total": 3}
    assert list(sequence.body) == [[1, 2]]


def test_delivery_annotations_which_the_sdk_writes_last(client, queue):
    def annotated():
        return AmqpAnnotatedMessage(data_body=b"a", delivery_annotations={"d": 1}, footer={"f": 2})

    sender = client.get_queue_sender(queue)
    sender.send_messages(annotated())
    sender.send_messages([annotated(), annotated()])

    for message in receive(client.get_queue_receiver(queue), 3):
        assert message.raw_amqp_message.delivery_annotations[b"d"] == 1
        assert message.raw_amqp_message.footer == {b"f": 2}
        assert message.time_to_live is None


def test_a_message_of_many_frames(client, new_queue):
    queue = new_queue(max_message_size_in_kilobytes=4096)
    body = bytes(range(256)) * 3 * 4096
    client.get_queue_sender(queue).send_messages(ServiceBusMessage(body))

    assert b"".join(receive_one(client.get_queue_receiver(queue)).body) == body


def test_a_full_batch_arrives_as_its_messages_in_order(client, queue):
    sender = client.get_queue_sender(queue)
    batch = sender.create_message_batch()
    texts = [f"{n:10000}" for n in range(batch.max_size_in_bytes // 10000 + 1)]
    with pytest.raises(MessageSizeExceededError):  # noqa: PT012 - one of them is the first not to fit
        for message in messages(*texts):
            batch.add_message(message)
    sender.send_messages(batch)

    received = receive(client.get_queue_receiver(queue), len(batch))
    assert bodies(received) == texts[: len(batch)]
    assert [message.sequence_number for message in received] == list(range(1, len(batch) + 1))


def test_receive_and_delete(client, queue):
    client.get_queue_sender(queue).send_messages(messages("a", "b"))

    receiver = client.get_queue_receiver(queue, receive_mode=ServiceBusReceiveMode.RECEIVE_AND_DELETE)
    assert bodies(receive(receiver, 2)) == ["a", "b"]
    assert peek(receiver) == []


@pytest.mark.parametrize("prefetch", [0, 20])
def test_iterating_over_a_receiver(client, queue, prefetch):
    texts = [str(n) for n in range(50)]
    client.get_queue_sender(queue).send_messages(messages(*texts))

    receiver = client.get_queue_receiver(queue, prefetch_count=prefetch)
    for text, message in zip(texts, receiver, strict=False):
        assert str(message) == text
        receiver.complete_message(message)
    assert peek(receiver) == []


def test_peek_goes_on_where_it_stopped_and_takes_nothing(client, queue):
    client.get_queue_sender(queue).send_messages(messages("a", "b", "c"))

    receiver = client.get_queue_receiver(queue)
    assert bodies(receiver.peek_messages(2)) == ["a", "b"]
    assert bodies(receiver.peek_messages(2)) == ["c"]
    assert receiver.peek_messages(2) == []
    assert bodies(receiver.peek_messages(1, sequence_number=2)) == ["b"]
    assert [message.delivery_count for message in receive(receiver, 3)] == [0, 0, 0]


def test_a_duplicate_is_dropped_even_after_the_first_was_consumed(client, new_queue):
    queue = new_queue(requires_duplicate_detection=True)
    sender, receiver = client.get_queue_sender(queue), client.get_queue_receiver(queue)
    sender.send_messages(messages("first", "in the batch", message_id="same"))
    receiver.complete_message(receive_one(receiver))

    sender.send_messages(ServiceBusMessage("later", message_id="same"))
    sender.send_messages(ServiceBusMessage("other", message_id="other"))
    assert bodies(peek(receiver)) == ["other"]


def test_an_express_queue(client, new_queue):
    queue = new_queue(enable_express=True)
    client.get_queue_sender(queue).send_messages(messages("a", "b"))

    assert bodies(receive(client.get_queue_receiver(queue), 2)) == ["a", "b"]


def test_forwarding_from_a_subscription_through_a_queue(client, admin, topic, new_queue):
    last = new_queue()
    admin.create_subscription(topic, "first", forward_to=new_queue(forward_to=last))
    client.get_topic_sender(topic).send_messages(ServiceBusMessage("a", message_id="id-1"))

    message = receive_one(client.get_queue_receiver(last))
    assert (str(message), message.message_id) == ("a", "id-1")
    assert admin.get_subscription_runtime_properties(topic, "first").total_message_count == 0
