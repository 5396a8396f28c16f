import assert from "node:assert/strict";
import { test } from "node:test";
import { admin, assertHas, assertHolds, client, newQueue, newTopic, peek, receiveOne, send } from "./support.js";

const deadLetter = { subQueueType: "deadLetter" };
const reason = { deadLetterReason: "Invalid", deadLetterErrorDescription: "no such product" };

// A new queue, whose one message a receiver holds.
async function held(settings) {
  const queue = await newQueue(settings);
  await send(queue, { body: "a", applicationProperties: { kept: "yes", step: 0 } });
  const receiver = client.createReceiver(queue);
  return { queue, receiver, message: await receiveOne(receiver) };
}

const receiveDeferred = async (receiver, { sequenceNumber }) =>
  (await receiver.receiveDeferredMessages(sequenceNumber))[0];

test("complete", async () => {
  const { receiver, message } = await held();
  await assertHolds(receiver, ["a"]);
  await receiver.completeMessage(message);
  await assertHolds(receiver, []);
});

test("abandon, with changed properties", async () => {
  const { receiver, message } = await held();
  await receiver.abandonMessage(message, { step: 1, cause: "busy" });

  const again = await receiveOne(receiver);
  assertHas(again, { deliveryCount: 1, applicationProperties: { kept: "yes", step: 1, cause: "busy" } });
  assert.notEqual(again.lockToken, message.lockToken);
});

test("a deferred message comes only by its number, with changed properties", async () => {
  const { queue, receiver, message } = await held();
  await receiver.deferMessage(message, { step: 1 });
  await send(queue, "b");
  assertHas(await receiveOne(receiver), { body: "b" });
  assertHas((await peek(receiver))[0], { body: "a", state: "deferred" });

  const deferred = await receiveDeferred(receiver, message);
  assertHas(deferred, { body: "a", applicationProperties: { kept: "yes", step: 1 } });
  await receiver.completeMessage(deferred);
  await assert.rejects(receiveDeferred(receiver, message), { code: "MessageNotFound" });
});

test("a deferred message takes the other settlements", async () => {
  const { queue, receiver, message } = await held();
  await receiver.deferMessage(message);
  await receiver.abandonMessage(await receiveDeferred(receiver, message), { abandoned: true });
  await receiver.deferMessage(await receiveDeferred(receiver, message), { deferred: true });
  await receiver.deadLetterMessage(await receiveDeferred(receiver, message), { ...reason, step: 3 });

  const dead = await receiveOne(client.createReceiver(queue, deadLetter));
  assertHas(dead, reason);
  assertHas(dead.applicationProperties, { kept: "yes", abandoned: true, deferred: true, step: 3 });
});

test("dead-letter, with a reason and changed properties", async () => {
  const { queue, receiver, message } = await held();
  await receiver.deadLetterMessage(message, { ...reason, step: 1 });
  await assertHolds(receiver, []);

  const graveyard = client.createReceiver(queue, deadLetter);
  const dead = await receiveOne(graveyard);
  assertHas(dead, { body: "a", ...reason });
  assertHas(dead.applicationProperties, { kept: "yes", step: 1 });
  await graveyard.completeMessage(dead);
  await assertHolds(graveyard, []);
});

test("dead-letter after a handler has failed on the last delivery", async () => {
  const topic = await newTopic();
  await admin.createSubscription(topic, "picky", { maxDeliveryCount: 3 });
  await send(topic, "a");
  const counts = [];
  client.createReceiver(topic, "picky").subscribe({
    async processMessage({ deliveryCount }) {
      counts.push(deliveryCount);
      throw new Error("cannot handle it");
    },
    async processError() {},
  });

  const dead = await receiveOne(client.createReceiver(topic, "picky", deadLetter));
  assertHas(dead, { body: "a", deadLetterReason: "MaxDeliveryCountExceeded" });
  assert.deepEqual(counts, [0, 1, 2]);
});

test("dead-letter on expiry", async () => {
  const queue = await newQueue({ deadLetteringOnMessageExpiration: true });
  await send(queue, { body: "a", timeToLive: 100 });

  assertHas(await receiveOne(client.createReceiver(queue, deadLetter)), { deadLetterReason: "TTLExpiredException" });
});

test("forwarded dead letters name their source", async () => {
  const failures = await newQueue();
  const { queue, receiver, message } = await held({ forwardDeadLetteredMessagesTo: failures });
  await receiver.deadLetterMessage(message, reason);

  assertHas(await receiveOne(client.createReceiver(failures)), { ...reason, deadLetterSource: queue });
});

test("the transfer dead-letter queue can be read", async () => {
  await assertHolds(client.createReceiver(await newQueue(), { subQueueType: "transferDeadLetter" }), []);
});
