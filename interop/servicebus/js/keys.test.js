// A broker with users, which checks each token's signature and audience.
import assert from "node:assert/strict";
import { test } from "node:test";
import { ServiceBusAdministrationClient } from "@azure/service-bus";
import { assertHolds, collect, connect, receiveOne } from "./support.js";

// Has a user's name, and the key that the holder has in the users file.
const login = (user, holder = user) =>
  `Endpoint=sb://localhost:${process.env.GUARDED_PORT};SharedAccessKeyName=${user};` +
  `SharedAccessKey=${holder}+key/only+for/these+tests/0000000000000=;UseDevelopmentEmulator=true`;
const manage = (user, holder) => new ServiceBusAdministrationClient(login(user, holder));
const names = async (list) => (await collect(list)).map((item) => item.name);

test("a key has its user's rights and no more", async () => {
  const owner = manage("owner");
  await owner.createQueue("eu/orders");
  await owner.createQueue("inbox", { forwardTo: "eu/orders" });
  await owner.createTopic("Prices");
  await owner.createSubscription("Prices", "audit");
  assert.deepEqual(await names(owner.listQueues()), ["eu/orders", "inbox"]);

  const [shop, billing] = [connect(login("shop")), connect(login("billing"))];
  await shop.createSender("eu/orders").sendMessages({ body: "tea" });
  await shop.createSender("Prices").scheduleMessages({ body: "dear" }, new Date());
  const receiver = billing.createReceiver("eu/orders");
  await receiver.deadLetterMessage(await receiveOne(receiver));
  await assertHolds(billing.createReceiver("eu/orders", { subQueueType: "deadLetter" }), ["tea"]);
  assert.equal((await receiveOne(billing.createReceiver("Prices", "audit"))).body, "dear");
  assert.deepEqual(await names(billing.createRuleManager("Prices", "audit").listRules()), ["$Default"]);

  const refused = (message) => ({ code: "UnauthorizedAccess", message });
  await assert.rejects(receiveOne(shop.createReceiver("eu/orders")), refused(/lacks the Listen right/));
  await assert.rejects(billing.createSender("eu/orders").sendMessages({ body: "tea" }), refused(/lacks the Send right/));
  await assert.rejects(manage("shop").deleteQueue("eu/orders"), { statusCode: 401, message: /lacks the Manage right/ });

  const impostor = connect(login("owner", "shop")).createSender("eu/orders");
  await assert.rejects(impostor.sendMessages({ body: "tea" }), refused(/made by no key of that name/));
  await assert.rejects(manage("owner", "shop").getQueue("eu/orders"), { statusCode: 401, message: /made by no key/ });
});
