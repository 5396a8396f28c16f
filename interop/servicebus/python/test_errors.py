"""Refusals arrive as the SDK's typed exceptions."""

import pytest
from azure.core.exceptions import HttpResponseError, ResourceExistsError, ResourceNotFoundError
from azure.servicebus import ServiceBusMessage
from azure.servicebus.exceptions import (
    MessageSizeExceededError,
    MessagingEntityDisabledError,
    MessagingEntityNotFoundError,
    ServiceBusQuotaExceededError,
)
from azure.servicebus.management import EntityStatus, SqlRuleFilter

from support import peek, receive_one


def test_not_found(client, admin, topic):
    with pytest.raises(MessagingEntityNotFoundError, match="nowhere"):
        client.get_queue_sender("nowhere").send_messages(ServiceBusMessage("a"))
    with pytest.raises(MessagingEntityNotFoundError, match="nowhere"):
        receive_one(client.get_queue_receiver("nowhere"))
    with pytest.raises(MessagingEntityNotFoundError, match="nobody"):
        receive_one(client.get_subscription_receiver(topic, "nobody"))
    with pytest.raises(ResourceNotFoundError):
        admin.get_queue("nowhere")


def test_too_large(client, new_queue):
    queue = new_queue(max_message_size_in_kilobytes=1024)
    with pytest.raises(MessageSizeExceededError):
        client.get_queue_sender(queue).send_messages(ServiceBusMessage(bytes(1024 * 1024 + 1)))
    assert peek(client.get_queue_receiver(queue)) == []


def test_disabled(client, admin, queue):
    admin.update_queue(admin.get_queue(queue), status=EntityStatus.SEND_DISABLED)
    with pytest.raises(MessagingEntityDisabledError):
        client.get_queue_sender(queue).send_messages(ServiceBusMessage("refused"))

    admin.update_queue(admin.get_queue(queue), status=EntityStatus.RECEIVE_DISABLED)
    client.get_queue_sender(queue).send_messages(ServiceBusMessage("taken"))
    with pytest.raises(MessagingEntityDisabledError):
        receive_one(client.get_queue_receiver(queue))

    admin.update_queue(admin.get_queue(queue), status=EntityStatus.ACTIVE)
    assert str(receive_one(client.get_queue_receiver(queue))) == "taken"


def test_a_full_queue_refuses_until_it_has_room(client, new_queue):
    queue = new_queue(max_size_in_megabytes=1)
    sender, receiver = client.get_queue_sender(queue), client.get_queue_receiver(queue)
    large = ServiceBusMessage(bytes(200 * 1024))
    with pytest.raises(ServiceBusQuotaExceededError):  # noqa: PT012 - one of them finds the queue full
        for _ in range(7):
            sender.send_messages(large)

    receiver.complete_message(receive_one(receiver))
    sender.send_messages(large)


def test_exists(admin, queue, topic):
    admin.create_subscription(topic, "taken")
    with pytest.raises(ResourceExistsError):
        admin.create_queue(queue)
    with pytest.raises(ResourceExistsError):
        admin.create_topic(topic)
    with pytest.raises(ResourceExistsError):
        admin.create_subscription(topic, "taken")
    with pytest.raises(ResourceExistsError):
        admin.create_rule(topic, "taken", "$Default")


def test_a_bad_rule_is_refused_with_its_position(admin, topic):
    admin.create_subscription(topic, "strict")
    with pytest.raises(HttpResponseError, match=r"\b9\b") as refusal:
        admin.create_rule(topic, "strict", "bad", filter=SqlRuleFilter("Total > > 1"))
    assert refusal.value.status_code == 400
    assert [rule.name for rule in admin.list_rules(topic, "strict")] == ["$Default"]
