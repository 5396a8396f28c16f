import assert from "node:assert/strict";
import { test } from "node:test";
import { ServiceBusAdministrationClient } from "@azure/service-bus";
import WebSocket from "ws";
import { assertHas, assertHolds, connect, newQueue, plain, receiveOne, secure } from "./support.js";

// The SDK's WebSocket always has TLS, whatever the connection string says.
const webSocket = { webSocketOptions: { webSocket: WebSocket } };

for (const [name, connectionString, options] of [
  ["AMQP over TLS", secure],
  ["a WebSocket on the TLS port", secure, webSocket],
  ["a WebSocket on the plain port", plain, webSocket],
]) {
  test(name, async () => {
    const queue = await newQueue();
    const client = connect(connectionString, options);
    const body = "many records ".repeat(10_000);
    await client.createSender(queue).sendMessages({ body });

    const receiver = client.createReceiver(queue);
    const message = await receiveOne(receiver);
    assert.ok(message.body === body);
    await receiver.completeMessage(message);
    await assertHolds(receiver, []);
  });
}

test("the admin client on the TLS port", async () => {
  const name = await newQueue();
  assertHas(await new ServiceBusAdministrationClient(secure).getQueue(name), { name });
});
