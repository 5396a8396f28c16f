from datetime import timedelta

import pytest
from azure.servicebus import AutoLockRenewer, ServiceBusMessage
from azure.servicebus.exceptions import MessageLockLostError

from support import SHORT_LOCK, messages, now, peek, receive, receive_one


def test_renewal_counts_from_now(client, queue):
    client.get_queue_sender(queue).send_messages(ServiceBusMessage("a"))
    receiver = client.get_queue_receiver(queue)
    message = receive_one(receiver)

    asked = now() - timedelta(milliseconds=1)
    assert asked <= receiver.renew_message_lock(message) - timedelta(minutes=1) <= now()
    receiver.complete_message(message)


def test_a_lost_lock_renews_and_settles_nothing(client, new_queue):
    queue = new_queue(lock_duration=SHORT_LOCK)
    client.get_queue_sender(queue).send_messages(ServiceBusMessage("a"))
    slow, other = client.get_queue_receiver(queue), client.get_queue_receiver(queue)
    lost = receive_one(slow)

    taken = receive_one(other)
    assert (taken.sequence_number, taken.delivery_count) == (lost.sequence_number, 1)
    other.complete_message(taken)
    with pytest.raises(MessageLockLostError, match="Status Code: 410"):
        slow.renew_message_lock(lost)
    with pytest.raises(MessageLockLostError):
        slow.complete_message(lost)


def test_the_auto_lock_renewer_keeps_a_lock(client, new_queue):
    # The renewer counts in whole seconds, and needs a few.
    queue = new_queue(lock_duration=timedelta(seconds=4))
    client.get_queue_sender(queue).send_messages(messages("renewed", "left"))
    holder, other = client.get_queue_receiver(queue), client.get_queue_receiver(queue)
    renewed, _ = receive(holder, 2)

    with AutoLockRenewer() as renewer:
        renewer.register(holder, renewed)
        left = receive_one(other)
    assert str(left) == "left"
    other.complete_message(left)
    holder.complete_message(renewed)
    assert peek(other) == []
