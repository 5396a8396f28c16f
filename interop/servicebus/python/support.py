import time
from datetime import UTC, datetime, timedelta

from azure.servicebus import ServiceBusMessage

# Seconds after which a wait for something that must happen fails.
PATIENCE = 30

# For a lock that a test lets run out, but not before the SDK has opened its links on a busy machine.
SHORT_LOCK = timedelta(seconds=2)


def connection_string(host, *, emulator):
    text = f"Endpoint=sb://{host};SharedAccessKeyName=RootManageSharedAccessKey;SharedAccessKey=SAS_KEY_VALUE"
    return f"{text};UseDevelopmentEmulator=true" if emulator else text


def now():
    return datetime.now(UTC)


def messages(*texts, **fields):
    return [ServiceBusMessage(text, **fields) for text in texts]


def bodies(received):
    return [str(message) for message in received]


def receive(receiver, count):
    """Waits for exactly so many messages."""
    received = []
    deadline = time.monotonic() + PATIENCE
    while len(received) < count:
        assert time.monotonic() < deadline, f"wanted {count} messages, and got {bodies(received)}"
        received += receiver.receive_messages(count - len(received), max_wait_time=PATIENCE)
    return received


def receive_one(receiver):
    return receive(receiver, 1)[0]


def peek(receiver):
    """All that the entity holds, which shows an absence without a wait."""
    return receiver.peek_messages(250, sequence_number=1)
