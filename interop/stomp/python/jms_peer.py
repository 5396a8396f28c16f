"""The STOMP end of the tests in interop/jms: jms_peer.py PORT ROLE DESTINATION [NAME:VALUE ...]

The headers go on the SEND, or for `consume` on the SUBSCRIBE. A body to send is read from standard input.
Each message that arrives is printed as a line in the form of a URL's query, with its body under the empty name.
"""

import sys
from urllib.parse import urlencode

import stomp
from stomp.utils import Frame

from inbox import Inbox

Headers = dict[str, str]


class Peer:
    def __init__(self, port: int, client_id: str | None) -> None:
        self.inbox = Inbox()
        self.conn = stomp.Connection([("127.0.0.1", port)], auto_decode=False)
        self.conn.set_listener("inbox", self.inbox)
        self.conn.connect(wait=True, headers={"client-id": client_id})

    def send(self, destination: str, headers: Headers) -> None:
        self.conn.send(destination, sys.stdin.buffer.read(), headers=headers)

    def request(self, destination: str, headers: Headers) -> None:
        """Subscribes to its reply-to, as on ActiveMQ."""
        self.conn.subscribe(headers["reply-to"], id="replies")
        self.request_unsubscribed(destination, headers)

    def request_unsubscribed(self, destination: str, headers: Headers) -> None:
        """Counts on the broker to subscribe it to its reply-to, as on RabbitMQ."""
        self.send(destination, headers)
        self.receive()

    def respond(self, destination: str, headers: Headers) -> None:
        """Answers one request. `quote` names the request's header that becomes the answer's correlation-id."""
        self.conn.subscribe(destination, id="requests", ack="client")
        request = self.receive()
        headers["correlation-id"] = request.headers[headers.pop("quote")]
        self.conn.auto_content_length = headers.pop("auto-content-length", "true") == "true"
        self.conn.send(request.headers["reply-to"], b"re: " + request.body, headers=headers)
        self.ack(request)

    def consume(self, destination: str, headers: Headers) -> None:
        """Prints an empty line once it is subscribed, then takes a message for each line of standard input."""
        with self.inbox.receipt() as receipt:
            self.conn.subscribe(destination, id="messages", ack="client-individual", headers=headers, receipt=receipt)
        print(flush=True)
        for _ in sys.stdin:
            self.ack(self.receive())

    def receive(self) -> Frame:
        message = self.inbox.next()
        print(urlencode({**message.headers, "": message.body}), flush=True)
        return message

    def ack(self, message: Frame) -> None:
        self.conn.ack(message.headers["message-id"], message.headers["subscription"])

    def disconnect(self) -> None:
        """Fails if the broker refused any frame."""
        with self.inbox.receipt() as receipt:
            self.conn.disconnect(receipt=receipt)


def main(port: str, role: str, destination: str, *pairs: str) -> None:
    headers = dict(pair.split(":", 1) for pair in pairs)
    peer = Peer(int(port), headers.pop("client-id", None))
    getattr(peer, role)(destination, headers)
    peer.disconnect()


if __name__ == "__main__":
    main(*sys.argv[1:])
