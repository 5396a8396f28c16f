import assert from "node:assert/strict";
import { test } from "node:test";
import { assertHas, assertHolds, client, newQueue, peek, receiveOne, send } from "./support.js";

test("scheduled messages come when they are due", async () => {
  const queue = await newQueue();
  const due = new Date(Date.now() + 1000);
  await client.createSender(queue).scheduleMessages({ body: "by request" }, due);
  await send(queue, { body: "by field", scheduledEnqueueTimeUtc: due });

  const receiver = client.createReceiver(queue);
  for (const body of ["by request", "by field"]) {
    assertHas(await receiveOne(receiver), { body, scheduledEnqueueTimeUtc: due, state: "active" });
    assert.ok(Date.now() >= due);
  }
});

test("cancel", async () => {
  const queue = await newQueue();
  const [sender, receiver] = [client.createSender(queue), client.createReceiver(queue)];
  const messages = [{ body: "a" }, { body: "b" }, { body: "c" }];
  const numbers = await sender.scheduleMessages(messages, new Date(Date.now() + 3_600_000));
  assert.deepEqual(
    (await peek(receiver)).map(({ sequenceNumber, state }) => `${sequenceNumber} ${state}`),
    numbers.map((number) => `${number} scheduled`),
  );

  await sender.cancelScheduledMessages([numbers[0], numbers[2]]);
  await assertHolds(receiver, ["b"]);
  await assert.rejects(sender.cancelScheduledMessages(numbers[0]), { code: "MessageNotFound" });
});
