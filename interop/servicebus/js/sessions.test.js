import assert from "node:assert/strict";
import { test } from "node:test";
import {
  admin,
  assertHas,
  assertHolds,
  assertSince,
  bodies,
  client,
  connect,
  newQueue,
  newTopic,
  noRenewal,
  plain,
  receive,
  receiveOne,
  send,
  shortLock,
} from "./support.js";

const sessionQueue = (settings) => newQueue({ requiresSession: true, ...settings });

// A message's session is the first letter of its body.
const sendInSessions = (entity, ...texts) => send(entity, ...texts.map((body) => ({ body, sessionId: body[0] })));

test("a named session gets its own messages, in order", async () => {
  const queue = await sessionQueue();
  await sendInSessions(queue, "a1", "b1", "a2", "b2");

  const receiver = await client.acceptSession(queue, "b");
  await assertHolds(receiver, ["b1", "b2"]);
  const received = await receive(receiver, 2);
  assert.deepEqual(bodies(received), ["b1", "b2"]);
  await Promise.all(received.map((message) => receiver.completeMessage(message)));
  await assertHolds(receiver, []);
});

test("the next available session is one that nobody holds, and is waited for", async () => {
  const topic = await newTopic();
  await admin.createSubscription(topic, "ordered", { requiresSession: true });
  await sendInSessions(topic, "a1");
  assertHas(await client.acceptNextSession(topic, "ordered"), { sessionId: "a" });

  const [receiver] = await Promise.all([client.acceptNextSession(topic, "ordered"), sendInSessions(topic, "a2", "b1")]);
  assertHas(receiver, { sessionId: "b" });
  assertHas(await receiveOne(receiver), { body: "b1", sessionId: "b" });
});

test("waiting for a session times out", async () => {
  const impatient = connect(plain, { retryOptions: { maxRetries: 0, timeoutInMs: 2000 } });
  await assert.rejects(impatient.acceptNextSession(await sessionQueue()), {
    code: "ServiceTimeout",
    message: /no session/,
  });
});

test("state outlives its receiver", async () => {
  const queue = await sessionQueue();
  const first = await client.acceptSession(queue, "a");
  assert.equal(await first.getSessionState(), null);
  await first.setSessionState({ step: 2 });
  await first.close();

  const second = await client.acceptSession(queue, "a");
  assert.deepEqual(await second.getSessionState(), { step: 2 });
});

test("renewal counts from now", async () => {
  const queue = await sessionQueue();
  const started = Date.now();
  const receiver = await client.acceptSession(queue, "a", noRenewal);
  assertSince(started, receiver.sessionLockedUntilUtc - 60_000);

  const asked = Date.now();
  assertSince(asked, (await receiver.renewSessionLock()) - 60_000);
});

test("a session that is held elsewhere", async () => {
  const queue = await sessionQueue();
  await client.acceptSession(queue, "a");

  await assert.rejects(connect().acceptSession(queue, "a"), { code: "SessionCannotBeLocked" });
});

test("a session is lost unless it is renewed", async () => {
  const queue = await sessionQueue({ lockDuration: shortLock });
  await sendInSessions(queue, "a1", "b1");
  const renewing = await client.acceptSession(queue, "a");
  const slow = await client.acceptSession(queue, "b", noRenewal);
  const [kept, lost] = [await receiveOne(renewing), await receiveOne(slow)];

  assertHas(await receiveOne(await connect().acceptNextSession(queue)), { body: "b1", deliveryCount: 1 });
  await renewing.completeMessage(kept);
  await assert.rejects(slow.completeMessage(lost), { code: "SessionLockLost" });
});

test("a subscriber hears that its session is lost", async () => {
  const receiver = await client.acceptSession(await sessionQueue({ lockDuration: shortLock }), "a", noRenewal);

  const { error } = await new Promise((resolve, reject) => {
    receiver.subscribe({
      processMessage: async (message) => reject(message),
      processError: async (args) => resolve(args),
    });
  });
  assertHas(error, { code: "SessionLockLost" });
});

test("abandon and defer in a session", async () => {
  const queue = await sessionQueue();
  await sendInSessions(queue, "a1", "a2");
  const receiver = await client.acceptSession(queue, "a");
  await receiver.abandonMessage(await receiveOne(receiver));
  const again = await receiveOne(receiver);
  assertHas(again, { body: "a1", deliveryCount: 1 });

  await receiver.deferMessage(again);
  await receiver.completeMessage(...(await receiver.receiveDeferredMessages(again.sequenceNumber)));
  await assertHolds(receiver, ["a2"]);
});

test("a session queue refuses what has no session", async () => {
  const queue = await sessionQueue();
  const refusal = { message: /^InvalidOperationError: .*session/i };
  await assert.rejects(send(queue, "a"), refusal);
  await assert.rejects(receiveOne(client.createReceiver(queue)), refusal);
});
