import assert from "node:assert/strict";
import { test } from "node:test";
import { admin, assertHas, assertSince, client, collect, newQueue, newTopic, receiveOne, send } from "./support.js";

const common = { defaultMessageTimeToLive: "P2D", autoDeleteOnIdle: "PT3H", userMetadata: "<owned> by 'sales' & co" };
const sending = {
  maxSizeInMegabytes: 2048,
  requiresDuplicateDetection: true,
  duplicateDetectionHistoryTimeWindow: "PT3M",
};
const receiving = {
  lockDuration: "PT45S",
  maxDeliveryCount: 4,
  requiresSession: true,
  deadLetteringOnMessageExpiration: true,
};

async function pages(listing, field = "name") {
  return (await collect(listing.byPage({ maxPageSize: 2 }))).map((page) => page.map((entity) => entity[field]));
}

test("a queue from creation to deletion", async () => {
  const settings = { ...common, ...sending, ...receiving };
  assertHas(await admin.createQueue("shop/orders", settings), { name: "shop/orders", ...settings });

  await admin.updateQueue({ ...(await admin.getQueue("shop/orders")), maxDeliveryCount: 7 });
  assertHas(await admin.getQueue("shop/orders"), { ...settings, maxDeliveryCount: 7 });

  await admin.deleteQueue("shop/orders");
  assert.equal(await admin.queueExists("shop/orders"), false);
});

test("a topic from creation to deletion", async () => {
  const settings = { ...common, ...sending };
  assertHas(await admin.createTopic("prices", settings), { name: "prices", ...settings });

  await admin.updateTopic({ ...(await admin.getTopic("prices")), userMetadata: "changed" });
  assertHas(await admin.getTopic("prices"), { ...settings, userMetadata: "changed" });

  await admin.deleteTopic("prices");
  assert.equal(await admin.topicExists("prices"), false);
});

test("a subscription from creation to deletion", async () => {
  const topic = await newTopic();
  const settings = { ...common, ...receiving, deadLetteringOnFilterEvaluationExceptions: false };
  assertHas(await admin.createSubscription(topic, "audit", settings), {
    topicName: topic,
    subscriptionName: "audit",
    ...settings,
  });

  await admin.updateSubscription({ ...(await admin.getSubscription(topic, "audit")), maxDeliveryCount: 7 });
  assertHas(await admin.getSubscription(topic, "audit"), { ...settings, maxDeliveryCount: 7 });

  await admin.deleteSubscription(topic, "audit");
  assert.equal(await admin.subscriptionExists(topic, "audit"), false);
});

test("a rule from creation to deletion", async () => {
  const topic = await newTopic();
  await admin.createSubscription(topic, "audit");
  const filter = {
    sqlExpression: `"a b" IN (@text, @number, @flag, @time, 'c')`,
    sqlParameters: { "@text": "<&>", "@number": 2, "@flag": true, "@time": new Date("2030-01-02T03:04:05Z") },
  };
  const action = { sqlExpression: "SET Aisle = @aisle", sqlParameters: { "@aisle": 3 } };
  await admin.createRule(topic, "audit", "rule", filter, action);
  const rule = await admin.getRule(topic, "audit", "rule");
  assertHas(rule, { name: "rule", filter, action });

  const correlation = { subject: "sale", applicationProperties: { StoreName: "Store1" } };
  await admin.updateRule(topic, "audit", { ...rule, filter: correlation });
  assertHas((await admin.getRule(topic, "audit", "rule")).filter, correlation);

  await admin.deleteRule(topic, "audit", "rule");
  assert.equal(await admin.ruleExists(topic, "audit", "rule"), false);
});

test("defaults are those of Azure", async () => {
  const never = "P10675199DT2H48M5.4775807S";
  assertHas(await admin.getQueue(await newQueue()), {
    lockDuration: "PT1M",
    maxDeliveryCount: 10,
    defaultMessageTimeToLive: never,
    autoDeleteOnIdle: never,
    duplicateDetectionHistoryTimeWindow: "PT10M",
    requiresDuplicateDetection: false,
    requiresSession: false,
    status: "Active",
  });
});

test("queues and topics are listed in pages", async () => {
  const queues = [await newQueue(), await newQueue(), await newQueue()];
  const topic = await newTopic();

  const paged = await pages(admin.listQueues());
  assert.equal(paged[0].length, 2);
  const names = (await collect(admin.listQueuesRuntimeProperties())).map(({ name }) => name);
  assert.deepEqual(paged.flat(), names);
  assert.ok(queues.every((queue) => names.includes(queue)) && !names.includes(topic));
  assert.ok((await pages(admin.listTopics())).flat().includes(topic));
});

test("subscriptions and rules are listed in pages", async () => {
  const topic = await newTopic();
  assert.deepEqual(await collect(admin.listSubscriptions(topic)), []);
  for (const name of ["a", "b", "c"]) await admin.createSubscription(topic, name);
  for (const name of ["x", "y"]) await admin.createRule(topic, "a", name, { subject: name });

  assert.deepEqual(await pages(admin.listSubscriptions(topic), "subscriptionName"), [["a", "b"], ["c"]]);
  assert.deepEqual(await pages(admin.listRules(topic, "a")), [["$Default", "x"], ["y"]]);
});

test("runtime counts of a queue", async () => {
  const started = Date.now();
  const queue = await newQueue();
  await send(queue, "a", "b", "c", "d");
  await client.createSender(queue).scheduleMessages([{ body: "e" }, { body: "f" }], new Date(started + 3_600_000));
  const receiver = client.createReceiver(queue);
  await receiver.deadLetterMessage(await receiveOne(receiver));

  const runtime = await admin.getQueueRuntimeProperties(queue);
  assertHas(runtime, {
    activeMessageCount: 3,
    scheduledMessageCount: 2,
    deadLetterMessageCount: 1,
    totalMessageCount: 6,
  });
  assert.ok(runtime.sizeInBytes > 0);
  assertSince(started, runtime.createdAt);
  assertSince(started, runtime.accessedAt);
});

test("runtime counts of a topic", async () => {
  const topic = await newTopic();
  for (const name of ["a", "b"]) await admin.createSubscription(topic, name);
  await send(topic, "a", "b", "c");

  assertHas(await admin.getTopicRuntimeProperties(topic), { subscriptionCount: 2 });
  assertHas(await admin.getSubscriptionRuntimeProperties(topic, "b"), { activeMessageCount: 3, totalMessageCount: 3 });
});

test("namespace properties", async () => {
  const namespace = await admin.getNamespaceProperties();
  assert.ok(namespace.name);
  assert.ok(namespace.createdAt <= Date.now());
});
