import assert from "node:assert/strict";
import { test } from "node:test";
import { admin, assertHas, assertHolds, client, collect, newTopic, receiveOne, send } from "./support.js";

const sales = [
  { body: "a", subject: "sale", applicationProperties: { StoreName: "Store1", Total: 5 } },
  { body: "b", subject: "sale", applicationProperties: { StoreName: "Store2", Total: 21 } },
  { body: "c", subject: "refund", applicationProperties: { StoreName: "Store1", Total: 21 } },
];

// Makes a subscription that starts with this rule in place of $Default, and its receiver.
async function subscribe(topic, name, filter, action) {
  await admin.createSubscription(topic, name, { defaultRuleOptions: { name, filter, action } });
  return client.createReceiver(topic, name);
}

async function managed() {
  const topic = await newTopic();
  await admin.createSubscription(topic, "managed");
  return { topic, rules: client.createRuleManager(topic, "managed") };
}

test("each subscription gets what its filter selects", async () => {
  const topic = await newTopic();
  const sql = await subscribe(topic, "sql", { sqlExpression: "StoreName = 'Store1' AND sys.Label = 'sale'" });
  const correlation = await subscribe(topic, "correlation", { subject: "sale", applicationProperties: { Total: 21 } });
  const parameters = await subscribe(topic, "parameters", {
    sqlExpression: "StoreName = @store AND Total > @least",
    sqlParameters: { "@store": "Store1", "@least": 20 },
  });
  await send(topic, sales);

  await assertHolds(sql, ["a"]);
  await assertHolds(correlation, ["b"]);
  await assertHolds(parameters, ["c"]);
});

test("an action changes only its own copy", async () => {
  const topic = await newTopic();
  const action = {
    sqlExpression: "SET Total = Total * @by; SET sys.Label = 'doubled'; REMOVE StoreName",
    sqlParameters: { "@by": 2 },
  };
  const changed = await subscribe(topic, "double", { sqlExpression: "1=1" }, action);
  await admin.createSubscription(topic, "untouched");
  await send(topic, sales[1]);

  assertHas(await receiveOne(changed), {
    subject: "doubled",
    applicationProperties: { Total: 42, RuleName: "double" },
  });
  assertHas(await receiveOne(client.createReceiver(topic, "untouched")), sales[1]);
});

test("the rule manager's rules take effect", async () => {
  const { topic, rules } = await managed();
  await rules.deleteRule("$Default");
  await rules.createRule("small", { sqlExpression: "Total < 10" }, { sqlExpression: "SET Small = TRUE" });
  await rules.createRule("refunds", { subject: "refund", applicationProperties: { Total: 21 } });
  await send(topic, sales);

  const receiver = client.createReceiver(topic, "managed");
  await assertHolds(receiver, ["a", "c"]);
  assertHas((await receiveOne(receiver)).applicationProperties, { Small: true, RuleName: "small" });
});

test("the rule manager lists rules as they were written", async () => {
  const { topic, rules } = await managed();
  const fields = [
    "correlationId",
    "messageId",
    "to",
    "replyTo",
    "subject",
    "sessionId",
    "replyToSessionId",
    "contentType",
  ];
  const correlation = {
    ...Object.fromEntries(fields.map((field) => [field, `the ${field}`])),
    applicationProperties: { text: "a", number: 2, flag: true },
  };
  const written = [
    { name: "correlation", filter: correlation, action: {} },
    { name: "sql", filter: { sqlExpression: "Total > 1" }, action: { sqlExpression: "REMOVE Total" } },
  ];
  await rules.createRule("correlation", correlation);
  await rules.createRule("sql", written[1].filter, written[1].action);

  assert.deepEqual(await collect(rules.listRules().byPage({ maxPageSize: 2 })), [
    [{ name: "$Default", filter: { sqlExpression: "1=1" }, action: {} }, written[0]],
    [written[1]],
  ]);
  assertHas((await admin.getRule(topic, "managed", "correlation")).filter, correlation);
});

test("the rule manager's refusals", async () => {
  const { rules } = await managed();
  await assert.rejects(rules.createRule("$Default", { sqlExpression: "1=0" }), {
    code: "MessagingEntityAlreadyExists",
  });
  await assert.rejects(rules.createRule("bad", { sqlExpression: "Total > > 1" }), {
    message: /^ArgumentError: .*\b9\b/,
  });
  await assert.rejects(rules.deleteRule("bad"), { code: "MessagingEntityNotFound" });
});
