from datetime import timedelta

import pytest
from azure.servicebus import ServiceBusMessage, ServiceBusMessageState
from azure.servicebus.exceptions import MessageNotFoundError

from support import bodies, messages, now, peek, receive


def test_scheduled_messages_come_when_they_are_due(client, queue):
    due = now().replace(microsecond=0) + timedelta(seconds=2)
    sender = client.get_queue_sender(queue)
    sender.schedule_messages(ServiceBusMessage("by request"), due)
    sender.send_messages(ServiceBusMessage("by field", scheduled_enqueue_time_utc=due))

    receiver = client.get_queue_receiver(queue)
    for text in "by request", "by field":
        [message] = receive(receiver, 1)
        assert now() >= due
        assert (str(message), message.scheduled_enqueue_time_utc) == (text, due)
        assert message.state == ServiceBusMessageState.ACTIVE


def test_cancel(client, admin, queue):
    sender, receiver = client.get_queue_sender(queue), client.get_queue_receiver(queue)
    numbers = sender.schedule_messages(messages("a", "b", "c"), now() + timedelta(hours=1))
    assert [(message.sequence_number, message.state) for message in peek(receiver)] == [
        (number, ServiceBusMessageState.SCHEDULED) for number in numbers
    ]

    sender.cancel_scheduled_messages([numbers[0], numbers[2]])
    assert bodies(peek(receiver)) == ["b"]
    assert admin.get_queue_runtime_properties(queue).scheduled_message_count == 1
    with pytest.raises(MessageNotFoundError):
        sender.cancel_scheduled_messages(numbers[0])


def test_schedule_and_cancel_on_a_topic(client, admin, topic):
    admin.create_subscription(topic, "all")
    sender = client.get_topic_sender(topic)
    numbers = sender.schedule_messages(ServiceBusMessage("cancelled"), now() + timedelta(hours=1))
    assert admin.get_topic_runtime_properties(topic).scheduled_message_count == 1
    sender.cancel_scheduled_messages(numbers)
    assert admin.get_topic_runtime_properties(topic).scheduled_message_count == 0

    sender.schedule_messages(ServiceBusMessage("due"), now() + timedelta(seconds=1))
    assert bodies(receive(client.get_subscription_receiver(topic, "all"), 1)) == ["due"]
