import assert from "node:assert/strict";
import { test } from "node:test";
import {
  assertHas,
  assertHolds,
  assertSince,
  client,
  newQueue,
  noRenewal,
  receiveOne,
  send,
  shortLock,
} from "./support.js";

test("renewal counts from now", async () => {
  const queue = await newQueue();
  await send(queue, "a");
  const receiver = client.createReceiver(queue, noRenewal);
  const message = await receiveOne(receiver);

  const asked = Date.now();
  assertSince(asked, (await receiver.renewMessageLock(message)) - 60_000);
  await receiver.completeMessage(message);
});

test("a lost lock renews and settles nothing", async () => {
  const queue = await newQueue({ lockDuration: shortLock });
  await send(queue, "a");
  const slow = client.createReceiver(queue, noRenewal);
  const lost = await receiveOne(slow);

  const other = client.createReceiver(queue);
  const taken = await receiveOne(other);
  assertHas(taken, { body: "a", deliveryCount: 1 });
  await assert.rejects(slow.renewMessageLock(lost), { code: "MessageLockLost" });
  await assert.rejects(slow.completeMessage(lost), { code: "MessageLockLost" });
  await other.completeMessage(taken);
});

test("automatic renewal keeps a lock", async () => {
  const queue = await newQueue({ lockDuration: shortLock });
  await send(queue, "renewed", "left");
  const holder = client.createReceiver(queue);
  const renewed = await receiveOne(holder);

  const other = client.createReceiver(queue, noRenewal);
  assertHas(await receiveOne(other), { body: "left", deliveryCount: 0 });
  assertHas(await receiveOne(other), { body: "left", deliveryCount: 1 });
  await holder.completeMessage(renewed);
  await assertHolds(holder, ["left"]);
});

test("a lock outlives its receiver", async () => {
  const queue = await newQueue();
  await send(queue, "a");
  const closed = client.createReceiver(queue);
  const message = await receiveOne(closed);
  await closed.close();

  const other = client.createReceiver(queue);
  await other.renewMessageLock(message);
  await other.completeMessage(message);
  await assertHolds(other, []);
});
