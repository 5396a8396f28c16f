import assert from "node:assert/strict";
import { test } from "node:test";
import Long from "long";
import {
  admin,
  assertHas,
  assertHolds,
  assertSince,
  bodies,
  client,
  newQueue,
  newTopic,
  receive,
  receiveOne,
  send,
} from "./support.js";

test("a message keeps its fields", async () => {
  const queue = await newQueue();
  const sent = {
    body: { greeting: "grüße" },
    messageId: "id-1",
    correlationId: "order-7",
    subject: "sale",
    contentType: "application/json",
    to: "there",
    replyTo: "here",
    replyToSessionId: "replies",
    partitionKey: "key",
    timeToLive: 300_000,
    applicationProperties: { text: "a", int: -7, long: 2 ** 40, double: 1.5, flag: true, nothing: null },
  };
  const started = Date.now();
  await send(queue, sent);

  const message = await receiveOne(client.createReceiver(queue));
  assertHas(message, { ...sent, deliveryCount: 0, state: "active" });
  assert.equal(message.sequenceNumber.toNumber(), 1);
  assertSince(started, message.enqueuedTimeUtc);
  assertSince(started, message.expiresAtUtc - sent.timeToLive);
  assertSince(started, message.lockedUntilUtc - 60_000);
});

test("a message without an id is given one", async () => {
  const queue = await newQueue();
  await send(queue, "a", "b");

  const [a, b] = await receive(client.createReceiver(queue), 2);
  assert.equal(typeof a.messageId, "string");
  assert.notEqual(a.messageId, b.messageId);
});

test("value and sequence bodies", async () => {
  const queue = await newQueue();
  await send(queue, { bodyType: "value", body: { total: 3 } }, { bodyType: "sequence", body: [1, 2] });

  const received = await receive(client.createReceiver(queue), 2);
  assert.deepEqual(bodies(received), [{ total: 3 }, [1, 2]]);
  assert.deepEqual(
    received.map((message) => message._rawAmqpMessage.bodyType),
    ["value", "sequence"],
  );
});

test("a message of many frames", async () => {
  const queue = await newQueue({ maxMessageSizeInKilobytes: 4096 });
  const body = "0123456789".repeat(300_000);
  await send(queue, body);

  assert.ok((await receiveOne(client.createReceiver(queue))).body === body);
});

test("a full batch arrives as its messages, in order", async () => {
  const queue = await newQueue({ maxMessageSizeInKilobytes: 1024 });
  const sender = client.createSender(queue);
  const batch = await sender.createMessageBatch();
  while (batch.tryAddMessage({ body: "x".repeat(10_000), subject: `${batch.count + 1}` }));
  await sender.sendMessages(batch);

  const received = await receive(client.createReceiver(queue), batch.count);
  assert.ok(received.length > 20);
  received.forEach(({ subject, sequenceNumber }, i) =>
    assert.equal(`${subject} ${sequenceNumber}`, `${i + 1} ${i + 1}`),
  );
});

test("receive and delete", async () => {
  const queue = await newQueue();
  await send(queue, "a", "b", "c");

  const receiver = client.createReceiver(queue, { receiveMode: "receiveAndDelete" });
  assert.deepEqual(bodies(await receive(receiver, 2)), ["a", "b"]);
  await assertHolds(receiver, ["c"]);
});

test("a receive that ends short takes back its credit", async () => {
  const queue = await newQueue();
  const first = client.createReceiver(queue);
  assert.deepEqual(await first.receiveMessages(10, { maxWaitTimeInMs: 50 }), []);

  await send(queue, "a");
  assertHas(await receiveOne(client.createReceiver(queue)), { body: "a", deliveryCount: 0 });
});

test("a subscriber streams and completes messages", async () => {
  const queue = await newQueue();
  const sent = Array.from({ length: 200 }, (_, body) => ({ body }));
  await send(queue, sent, "last");

  const receiver = client.createReceiver(queue);
  const seen = [];
  // With one call at a time, the last message comes once the others are completed.
  await new Promise((resolve, reject) => {
    receiver.subscribe({
      processMessage: async ({ body }) => (body === "last" ? resolve() : seen.push(body)),
      processError: async ({ error }) => reject(error),
    });
  });
  assert.deepEqual(seen, bodies(sent));
  assert.ok((await admin.getQueueRuntimeProperties(queue)).activeMessageCount <= 1);
});

test("peek goes on where it stopped, and takes nothing", async () => {
  const queue = await newQueue();
  await send(queue, "a", "b", "c");

  const receiver = client.createReceiver(queue);
  assert.deepEqual(bodies(await receiver.peekMessages(2)), ["a", "b"]);
  assert.deepEqual(bodies(await receiver.peekMessages(2)), ["c"]);
  assert.deepEqual(await receiver.peekMessages(2), []);
  assert.deepEqual(bodies(await receiver.peekMessages(1, { fromSequenceNumber: Long.fromInt(2) })), ["b"]);
  assertHas(await receiveOne(receiver), { body: "a", deliveryCount: 0 });
});

test("a topic drops a duplicate, even after the first was consumed", async () => {
  const topic = await newTopic({ requiresDuplicateDetection: true });
  await admin.createSubscription(topic, "all");
  const receiver = client.createReceiver(topic, "all");
  await send(topic, { body: "first", messageId: "same" });
  await receiver.completeMessage(await receiveOne(receiver));

  await send(topic, { body: "again", messageId: "same" }, { body: "other", messageId: "other" });
  await assertHolds(receiver, ["other"]);
});

test("forwarding from a queue to a topic", async () => {
  const topic = await newTopic();
  await admin.createSubscription(topic, "all");
  const queue = await newQueue({ forwardTo: topic });
  await send(queue, { body: "a", messageId: "id-1" });

  assertHas(await receiveOne(client.createReceiver(topic, "all")), { body: "a", messageId: "id-1" });
  assertHas(await admin.getQueueRuntimeProperties(queue), { totalMessageCount: 0 });
});
