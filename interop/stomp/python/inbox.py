"""Turns stomp.py's callbacks into calls that wait."""

from collections.abc import Iterator
from contextlib import contextmanager
from queue import SimpleQueue
from uuid import uuid4

from stomp.listener import ConnectionListener
from stomp.utils import Frame

# Seconds. It only turns a missing frame into a failure.
PATIENCE = 20


class BrokerError(Exception):
    """An ERROR frame arrived in place of the awaited one."""


class Inbox(ConnectionListener):
    def __init__(self) -> None:
        self._messages: SimpleQueue[Frame] = SimpleQueue()
        self._receipts: SimpleQueue[Frame] = SimpleQueue()

    def on_message(self, frame: Frame) -> None:
        self._messages.put(frame)

    def on_receipt(self, frame: Frame) -> None:
        self._receipts.put(frame)

    def on_error(self, frame: Frame) -> None:
        self._messages.put(frame)
        self._receipts.put(frame)

    def next(self) -> Frame:
        """Waits for the next MESSAGE."""
        return _take(self._messages)

    @contextmanager
    def receipt(self) -> Iterator[str]:
        """Gives a value for a `receipt` header, and then waits for its RECEIPT."""
        wanted = str(uuid4())
        yield wanted
        got = _take(self._receipts).headers["receipt-id"]
        assert got == wanted, f"got the receipt {got}, not {wanted}"


def _take(frames: SimpleQueue[Frame]) -> Frame:
    frame = frames.get(timeout=PATIENCE)
    if frame.cmd == "ERROR":
        raise BrokerError(frame.headers["message"])
    return frame
