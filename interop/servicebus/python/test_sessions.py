from datetime import timedelta

import pytest
from azure.servicebus import NEXT_AVAILABLE_SESSION, ServiceBusMessage
from azure.servicebus.exceptions import (
    OperationTimeoutError,
    ServiceBusError,
    SessionCannotBeLockedError,
    SessionLockLostError,
)

from support import PATIENCE, SHORT_LOCK, bodies, messages, now, peek, receive, receive_one


@pytest.fixture
def queue(new_queue):
    return new_queue(requires_session=True)


def test_a_named_session_gets_its_own_messages_in_order(client, queue):
    sender = client.get_queue_sender(queue)
    for text in "a1", "b1", "a2", "b2":
        sender.send_messages(ServiceBusMessage(text, session_id=text[0]))

    receiver = client.get_queue_receiver(queue, session_id="b")
    assert bodies(peek(receiver)) == ["b1", "b2"]
    received = receive(receiver, 2)
    assert [(str(message), message.session_id) for message in received] == [("b1", "b"), ("b2", "b")]
    for message in received:
        receiver.complete_message(message)
    assert peek(receiver) == []


def test_the_next_available_session_is_one_that_nobody_holds(client, admin, topic):
    admin.create_subscription(topic, "ordered", requires_session=True)
    sender = client.get_topic_sender(topic)
    for session in "a", "b":
        sender.send_messages(ServiceBusMessage(f"for {session}", session_id=session))

    receivers = [client.get_subscription_receiver(topic, "ordered", session_id=NEXT_AVAILABLE_SESSION) for _ in "ab"]
    got = {str(receive_one(receiver)): receiver.session.session_id for receiver in receivers}
    assert got == {"for a": "a", "for b": "b"}


def test_waiting_for_a_session_times_out(client, queue):
    receiver = client.get_queue_receiver(queue, session_id=NEXT_AVAILABLE_SESSION, max_wait_time=0.5)
    with pytest.raises(OperationTimeoutError, match="no session"), receiver:
        pass


def test_state_outlives_its_receiver(client, queue):
    with client.get_queue_receiver(queue, session_id="a") as first:
        assert first.session.get_state() is None
        first.session.set_state(b"step \x00\xff")

    second = client.get_queue_receiver(queue, session_id="a")
    assert second.session.get_state() == b"step \x00\xff"
    second.session.set_state(None)
    assert second.session.get_state() is None


def test_renewal_counts_from_now(client, queue):
    receiver = client.get_queue_receiver(queue, session_id="a")
    assert peek(receiver) == []
    assert now() < receiver.session.locked_until_utc <= now() + timedelta(minutes=1)

    asked = now() - timedelta(milliseconds=1)
    assert asked <= receiver.session.renew_lock() - timedelta(minutes=1) <= now()


def test_a_session_that_is_held_elsewhere(client, queue):
    holder = client.get_queue_receiver(queue, session_id="a")
    assert peek(holder) == []

    with pytest.raises(SessionCannotBeLockedError), client.get_queue_receiver(queue, session_id="a"):
        pass


def test_a_lost_session_goes_to_the_next_receiver(client, new_queue):
    queue = new_queue(requires_session=True, lock_duration=SHORT_LOCK)
    client.get_queue_sender(queue).send_messages(ServiceBusMessage("a1", session_id="a"))
    slow = client.get_queue_receiver(queue, session_id="a")
    lost = receive_one(slow)

    other = client.get_queue_receiver(queue, session_id=NEXT_AVAILABLE_SESSION, max_wait_time=PATIENCE)
    taken = receive_one(other)
    assert (str(taken), taken.delivery_count) == ("a1", 1)
    with pytest.raises(SessionLockLostError):
        slow.complete_message(lost)


def test_closing_gives_a_session_back_uncounted(client, queue):
    client.get_queue_sender(queue).send_messages(messages("a1", "a2", session_id="a"))
    with client.get_queue_receiver(queue, session_id="a", prefetch_count=10) as first:
        assert str(receive_one(first)) == "a1"

    again = receive(client.get_queue_receiver(queue, session_id="a"), 2)
    assert [(str(message), message.delivery_count) for message in again] == [("a1", 0), ("a2", 0)]


def test_abandon_and_defer_in_a_session(client, queue):
    client.get_queue_sender(queue).send_messages(messages("a1", "a2", session_id="a"))
    receiver = client.get_queue_receiver(queue, session_id="a")
    receiver.abandon_message(receive_one(receiver))
    again = receive_one(receiver)
    assert (str(again), again.delivery_count) == ("a1", 1)

    receiver.defer_message(again)
    receiver.complete_message(*receiver.receive_deferred_messages(again.sequence_number))
    assert bodies(peek(receiver)) == ["a2"]


def test_listing_sessions(client, queue):
    client.get_queue_sender(queue).send_messages(ServiceBusMessage("a1", session_id="with messages"))
    before = now() - timedelta(seconds=1)
    receiver = client.get_queue_receiver(queue, session_id="with state")
    receiver.session.set_state("step 1")

    assert sorted(client.list_queue_sessions(queue)) == ["with messages", "with state"]
    assert list(client.list_queue_sessions(queue, state_updated_after=before)) == ["with state"]


def test_a_session_queue_refuses_what_has_no_session(client, queue):
    with pytest.raises(ServiceBusError, match=r"(?i)session.*amqp:not-allowed"):
        client.get_queue_sender(queue).send_messages(ServiceBusMessage("a"))
    with pytest.raises(ServiceBusError, match=r"(?i)session.*amqp:not-allowed"), client.get_queue_receiver(queue):
        pass
