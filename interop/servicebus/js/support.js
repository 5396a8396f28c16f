import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { afterEach, beforeEach } from "node:test";
import { ServiceBusAdministrationClient, ServiceBusClient } from "@azure/service-bus";
import Long from "long";

const { AMQP_PORT, AMQPS_PORT } = process.env;
assert.ok(AMQP_PORT && AMQPS_PORT, "no broker: start the tests with `node run.js`");

const key = "SharedAccessKeyName=RootManageSharedAccessKey;SharedAccessKey=SAS_KEY_VALUE";
export const plain = `Endpoint=sb://localhost:${AMQP_PORT};${key};UseDevelopmentEmulator=true`;
export const secure = `Endpoint=sb://localhost:${AMQPS_PORT};${key}`;

// Milliseconds after which a wait for something that must happen fails.
export const patience = 30_000;

// For a lock that a test lets run out, but not before the SDK has opened its links on a busy machine.
export const shortLock = "PT2S";

// A receiver renews its locks unless it is told not to.
export const noRenewal = { maxAutoLockRenewalDurationInMs: 0 };

// A retry would hide a fault.
const retryOptions = { maxRetries: 0, timeoutInMs: patience };

export const admin = new ServiceBusAdministrationClient(plain, { retryOptions });

const clients = [];

// Makes a client, which is closed when the test ends.
export function connect(connectionString = plain, options = {}) {
  clients.push(new ServiceBusClient(connectionString, { retryOptions, ...options }));
  return clients.at(-1);
}

// The running test's own client.
export let client;

beforeEach(() => {
  client = connect();
});
afterEach(() => Promise.all(clients.splice(0).map((used) => used.close())));

export async function newQueue(settings) {
  return (await admin.createQueue(`queue-${randomUUID()}`, settings)).name;
}

export async function newTopic(settings) {
  return (await admin.createTopic(`topic-${randomUUID()}`, settings)).name;
}

// Sends each on its own. A string is a message with that body.
export async function send(entity, ...messages) {
  const sender = client.createSender(entity);
  for (const message of messages) {
    await sender.sendMessages(typeof message === "string" ? { body: message } : message);
  }
}

export const bodies = (messages) => messages.map((message) => message.body);

// Waits for exactly so many messages.
export async function receive(receiver, count) {
  const received = [];
  while (received.length < count) {
    const more = await receiver.receiveMessages(count - received.length, { maxWaitTimeInMs: patience });
    assert.notEqual(more.length, 0, `wanted ${count} messages, and got ${received.length}`);
    received.push(...more);
  }
  return received;
}

export const receiveOne = async (receiver) => (await receive(receiver, 1))[0];

// All that the entity holds, which shows an absence without a wait.
export const peek = (receiver) => receiver.peekMessages(250, { fromSequenceNumber: Long.ONE });

export const assertHolds = async (receiver, expected) => assert.deepEqual(bodies(await peek(receiver)), expected);

// Compares only the fields that `expected` has.
export function assertHas(actual, expected) {
  assert.deepEqual(Object.fromEntries(Object.keys(expected).map((field) => [field, actual[field]])), expected);
}

export function assertSince(started, time) {
  assert.ok(started <= time && time <= Date.now(), `${Number(time)} is not between ${started} and now`);
}

export async function collect(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}
