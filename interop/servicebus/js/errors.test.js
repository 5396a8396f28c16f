// Refusals arrive with the SDK's error codes.
import assert from "node:assert/strict";
import { test } from "node:test";
import { admin, assertHas, assertHolds, client, newQueue, newTopic, peek, receiveOne, send } from "./support.js";

test("not found", async () => {
  const notFound = { code: "MessagingEntityNotFound", message: /nowhere/ };
  await assert.rejects(send("nowhere", "a"), notFound);
  await assert.rejects(receiveOne(client.createReceiver("nowhere")), notFound);
  await assert.rejects(peek(client.createReceiver("nowhere")), notFound);
  await assert.rejects(receiveOne(client.createReceiver(await newTopic(), "nowhere")), notFound);
  await assert.rejects(admin.getQueue("nowhere"), { code: "MessageEntityNotFoundError" });
});

test("too large", async () => {
  const queue = await newQueue({ maxMessageSizeInKilobytes: 1024 });
  await assert.rejects(send(queue, { body: Buffer.alloc(1024 * 1024 + 1) }), { code: "MessageSizeExceeded" });
  await assertHolds(client.createReceiver(queue), []);
});

test("disabled", async () => {
  const queue = await newQueue({ status: "SendDisabled" });
  const setStatus = async (status) => admin.updateQueue({ ...(await admin.getQueue(queue)), status });
  await assert.rejects(send(queue, "refused"), { code: "MessagingEntityDisabled" });

  await setStatus("ReceiveDisabled");
  await send(queue, "taken");
  await assert.rejects(receiveOne(client.createReceiver(queue)), { code: "MessagingEntityDisabled" });

  await setStatus("Active");
  assertHas(await receiveOne(client.createReceiver(queue)), { body: "taken" });
});

test("a full queue refuses until it has room", async () => {
  const queue = await newQueue({ maxSizeInMegabytes: 1 });
  const large = { body: Buffer.alloc(200 * 1024) };
  await assert.rejects(send(queue, ...Array(7).fill(large)), { code: "QuotaExceeded" });

  const receiver = client.createReceiver(queue);
  await receiver.completeMessage(await receiveOne(receiver));
  await send(queue, large);
});

test("exists", async () => {
  const exists = { code: "MessageEntityAlreadyExistsError", statusCode: 409 };
  const topic = await newTopic();
  await admin.createSubscription(topic, "taken");
  await assert.rejects(admin.createQueue(await newQueue()), exists);
  await assert.rejects(admin.createTopic(topic), exists);
  await assert.rejects(admin.createSubscription(topic, "taken"), exists);
  await assert.rejects(admin.createRule(topic, "taken", "$Default", { sqlExpression: "1=0" }), exists);
});

test("a bad rule is refused with its position, and its subscription is not made", async () => {
  const topic = await newTopic();
  const defaultRuleOptions = { name: "bad", filter: { sqlExpression: "Total > > 1" } };
  await assert.rejects(admin.createSubscription(topic, "strict", { defaultRuleOptions }), {
    statusCode: 400,
    message: /\b9\b/,
  });
  assert.equal(await admin.subscriptionExists(topic, "strict"), false);
});
