import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { describe, test } from "node:test";
import { Client, Versions } from "@stomp/stompjs";
import { WebSocket } from "ws";
import { CA_FILE, HTTP_PORT, idle, Inbox, newQueue, newTopic, sideBySide, STOMP_PORT, STOMPS_PORT, text } from "./support.js";

Object.assign(globalThis, { WebSocket });

const transports = {
  "the HTTP port": { brokerURL: `ws://127.0.0.1:${HTTP_PORT}/ws` },
  "the STOMP port": { brokerURL: `ws://127.0.0.1:${STOMP_PORT}/stomp` },
  "the TLS port": {
    webSocketFactory: () =>
      new WebSocket(`wss://127.0.0.1:${STOMPS_PORT}`, Versions.default.protocolVersions(), { ca: readFileSync(CA_FILE) }),
  },
};

// Sends a frame with a receipt header, and waits for the RECEIPT.
function confirmed(client, send) {
  const receipt = randomUUID();
  return new Promise((resolve) => {
    client.watchForReceipt(receipt, resolve);
    send({ receipt });
  });
}

const publish = (client, destination, body) =>
  confirmed(client, (headers) => client.publish({ destination, body, headers }));

async function subscribe(client, destination, headers = {}) {
  const inbox = new Inbox();
  await confirmed(client, (receipt) => {
    inbox.subscription = client.subscribe(destination, inbox.put, { ...headers, ...receipt });
  });
  return inbox;
}

// Sends a message through a new queue.
async function echo(client, message) {
  const destination = newQueue();
  client.publish({ destination, ...message });
  return (await subscribe(client, destination)).next();
}

async function assertEmpty(client, queue) {
  const inbox = await subscribe(client, queue);
  client.publish({ destination: queue, body: "marker" });
  assert.equal((await inbox.next()).body, "marker");
}

for (const [name, transport] of Object.entries(transports)) {
  // The client does not reconnect within the test: that would hide a fault.
  function connect(t, options = {}) {
    return new Promise((resolve, reject) => {
      const client = new Client({
        ...transport,
        onConnect: () => resolve(client),
        onWebSocketError: (event) => reject(event.error),
        onWebSocketClose: () => client.deactivate(),
        onStompError: (frame) => t.diagnostic(`ERROR: ${frame.headers.message}`),
        ...options,
      });
      t.after(() => client.deactivate());
      client.activate();
    });
  }

  describe(`stompjs on ${name}`, sideBySide, () => {
    for (const version of ["1.0", "1.1", "1.2"]) {
      test(`an unacknowledged message is redelivered on ${version}`, async (t) => {
        const options = version === "1.2" ? {} : { stompVersions: new Versions([version]) };
        const queue = newQueue();
        const first = await connect(t, options);
        assert.equal(first.connectedVersion, version);
        await publish(first, queue, "one");
        await publish(first, queue, "two");
        let inbox = await subscribe(first, queue, { ack: "client" });
        const [one, two] = [await inbox.next(), await inbox.next()];
        assert.deepEqual([one.body, two.body, two.headers.redelivered], ["one", "two", "false"]);
        await confirmed(first, one.ack);
        first.forceDisconnect();

        const second = await connect(t, options);
        inbox = await subscribe(second, queue, { ack: "client" });
        for (const settle of ["nack", "ack"]) {
          const again = await inbox.next();
          assert.deepEqual([again.body, again.headers.redelivered], ["two", "true"]);
          again[settle]();
        }
        inbox.subscription.unsubscribe();
        await assertEmpty(second, queue);
      });
    }

    test("a topic reaches each subscriber", async (t) => {
      const [topic, publisher] = [newTopic(), await connect(t)];
      await publish(publisher, topic, "unheard");
      const inboxes = [await subscribe(await connect(t), topic), await subscribe(await connect(t), topic)];
      await publish(publisher, topic, "one");
      await publish(publisher, topic, "two");
      for (const inbox of inboxes) assert.deepEqual(await inbox.bodies(2), ["one", "two"]);
    });

    test("a transaction covers sends and acks", async (t) => {
      const [orders, results, client] = [newQueue(), newQueue(), await connect(t)];
      await publish(client, orders, "order");
      for (const end of ["abort", "commit"]) {
        const inbox = await subscribe(client, orders, { ack: "client" });
        const order = await inbox.next();
        const transaction = client.begin();
        order.ack({ transaction: transaction.id });
        client.publish({ destination: results, body: end, headers: { transaction: transaction.id } });
        client.publish({ destination: results, body: "outside" });
        transaction[end]();
        inbox.subscription.unsubscribe();
      }
      await assertEmpty(client, orders);
      assert.deepEqual(await (await subscribe(client, results)).bodies(3), ["outside", "outside", "commit"]);
    });

    test("a durable subscription is made, resumed and deleted as on RabbitMQ", async (t) => {
      const durable = { id: "audit", durable: "true", "auto-delete": "false" };
      const [topic, publisher, first] = [newTopic(), await connect(t), await connect(t)];
      await subscribe(first, topic, durable);
      await first.deactivate();
      await publish(publisher, topic, "kept");

      const second = await connect(t);
      const resumed = await subscribe(second, topic, durable);
      assert.equal((await resumed.next()).body, "kept");
      await confirmed(second, (receipt) => resumed.subscription.unsubscribe({ ...durable, ...receipt }));
      await publish(publisher, topic, "unheard");

      const fresh = await subscribe(second, topic, durable);
      await publish(publisher, topic, "new");
      assert.equal((await fresh.next()).body, "new");
    });

    test("replies to a temporary queue come unasked, as on RabbitMQ", async (t) => {
      const [destination, replies, responder] = [newQueue(), new Inbox(), await connect(t)];
      const requests = await subscribe(responder, destination);
      const requester = await connect(t, { onUnhandledMessage: replies.put });
      for (const body of ["one", "two"]) {
        requester.publish({ destination, body, headers: { "reply-to": "/temp-queue/replies" } });
        const request = await requests.next();
        responder.publish({ destination: request.headers["reply-to"], body: `re: ${request.body}` });
        const reply = await replies.next();
        assert.deepEqual([reply.body, reply.headers.subscription], [`re: ${body}`, "/temp-queue/replies"]);
      }
    });

    test("text and headers are unchanged", async (t) => {
      const note = `${text}: one\r\ntwo \\`;
      const message = await echo(await connect(t), { body: text, headers: { note } });
      assert.deepEqual([message.body, message.headers.note], [text, note]);
    });

    test("a binary body is unchanged", async (t) => {
      const binaryBody = Uint8Array.from({ length: 100_000 }, (_, i) => i);
      assert.deepEqual((await echo(await connect(t), { binaryBody })).binaryBody, binaryBody);
    });

    for (const option of ["splitLargeFrames", "forceBinaryWSFrames"]) {
      test(`a large frame arrives whole with ${option}`, async (t) => {
        const body = "Grüße, 世界".repeat(20_000); // stompjs would split a surrogate pair
        assert.equal((await echo(await connect(t, { [option]: true }), { body })).body, body);
      });
    }

    test("heart-beats keep an idle connection", async (t) => {
      const beats = new Inbox();
      const client = await connect(t, {
        heartbeatIncoming: 1000,
        heartbeatOutgoing: 1000,
        onHeartbeatReceived: beats.put,
        onHeartbeatLost: () => beats.put(new Error("a heart-beat was late")),
      });
      await idle(() => beats.next());
      await assertEmpty(client, newQueue());
    });

    test("a refusal says why", async (t) => {
      const errors = new Inbox();
      const client = await connect(t, { onStompError: errors.put });
      client.publish({ destination: "/exchange/logs/info", body: "refused" });
      assert.match((await errors.next()).headers.message, /exchange/);
    });
  });
}
