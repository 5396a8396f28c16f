"""The four settlements. This SDK cannot change a message's properties with them."""

from datetime import timedelta

import pytest
from azure.servicebus import ServiceBusMessage, ServiceBusMessageState, ServiceBusReceiveMode, ServiceBusSubQueue
from azure.servicebus.exceptions import MessageNotFoundError

from support import bodies, messages, peek, receive, receive_one


@pytest.fixture
def receiver(client, queue):
    """A receiver on a queue with one message, `a`."""
    client.get_queue_sender(queue).send_messages(ServiceBusMessage("a"))
    return client.get_queue_receiver(queue)


@pytest.fixture
def deferred(receiver):
    """The sequence number of that message, once it is deferred."""
    message = receive_one(receiver)
    receiver.defer_message(message)
    return message.sequence_number


def dead_letters(client, queue):
    return client.get_queue_receiver(queue, sub_queue=ServiceBusSubQueue.DEAD_LETTER)


def test_complete(receiver):
    message = receive_one(receiver)
    assert bodies(peek(receiver)) == ["a"]
    receiver.complete_message(message)
    assert peek(receiver) == []


def test_abandon(receiver):
    first = receive_one(receiver)
    token = first.lock_token
    receiver.abandon_message(first)

    again = receive_one(receiver)
    assert (again.sequence_number, again.delivery_count) == (first.sequence_number, 1)
    assert again.lock_token != token


def test_a_deferred_message_comes_only_by_its_number(client, queue, receiver, deferred):
    client.get_queue_sender(queue).send_messages(ServiceBusMessage("b"))
    assert str(receive_one(receiver)) == "b"
    assert peek(receiver)[0].state == ServiceBusMessageState.DEFERRED

    [message] = receiver.receive_deferred_messages(deferred)
    assert str(message) == "a"
    receiver.complete_message(message)
    with pytest.raises(MessageNotFoundError):
        receiver.receive_deferred_messages(deferred)


def test_a_deferred_message_takes_the_other_settlements(client, queue, receiver, deferred):
    for settle in receiver.abandon_message, receiver.defer_message:
        settle(*receiver.receive_deferred_messages(deferred))
    [message] = receiver.receive_deferred_messages(deferred)
    receiver.dead_letter_message(message, reason="Stale", error_description="nobody came")

    dead = receive_one(dead_letters(client, queue))
    assert (dead.dead_letter_reason, dead.dead_letter_error_description) == ("Stale", "nobody came")


def test_receive_and_delete_of_a_deferred_message(client, queue, deferred):
    receiver = client.get_queue_receiver(queue, receive_mode=ServiceBusReceiveMode.RECEIVE_AND_DELETE)
    assert bodies(receiver.receive_deferred_messages(deferred)) == ["a"]
    assert peek(receiver) == []


@pytest.mark.parametrize(("reason", "description"), [("Invalid", "no such product"), (None, None)])
def test_dead_letter(client, queue, receiver, reason, description):
    receiver.dead_letter_message(receive_one(receiver), reason=reason, error_description=description)
    assert peek(receiver) == []

    graveyard = dead_letters(client, queue)
    dead = receive_one(graveyard)
    assert (str(dead), dead.dead_letter_reason, dead.dead_letter_error_description) == ("a", reason, description)
    graveyard.complete_message(dead)
    assert peek(graveyard) == []


def test_dead_letter_after_the_last_delivery(client, admin, topic):
    admin.create_subscription(topic, "picky", max_delivery_count=2)
    client.get_topic_sender(topic).send_messages(ServiceBusMessage("a"))
    receiver = client.get_subscription_receiver(topic, "picky")
    for _ in range(2):
        receiver.abandon_message(receive_one(receiver))

    dead = receive_one(client.get_subscription_receiver(topic, "picky", sub_queue=ServiceBusSubQueue.DEAD_LETTER))
    assert dead.dead_letter_reason == "MaxDeliveryCountExceeded"


def test_dead_letter_on_expiry(client, new_queue):
    queue = new_queue(default_message_time_to_live=timedelta(seconds=1), dead_lettering_on_message_expiration=True)
    client.get_queue_sender(queue).send_messages(ServiceBusMessage("a"))

    assert receive_one(dead_letters(client, queue)).dead_letter_reason == "TTLExpiredException"


def test_forwarded_dead_letters_name_their_source(client, new_queue):
    failures = new_queue()
    queue = new_queue(forward_dead_lettered_messages_to=failures)
    client.get_queue_sender(queue).send_messages(ServiceBusMessage("a"))
    receiver = client.get_queue_receiver(queue)
    receiver.dead_letter_message(receive_one(receiver), reason="Invalid")

    dead = receive_one(client.get_queue_receiver(failures))
    assert (dead.dead_letter_reason, dead.dead_letter_source) == ("Invalid", queue)


def test_closing_gives_prefetched_messages_back_uncounted(client, queue):
    client.get_queue_sender(queue).send_messages(messages("a", "b", "c"))
    with client.get_queue_receiver(queue, prefetch_count=10) as receiver:
        receiver.complete_message(receive_one(receiver))

    rest = receive(client.get_queue_receiver(queue), 2)
    assert [(str(message), message.delivery_count) for message in rest] == [("b", 0), ("c", 0)]
