import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { describe, test } from "node:test";
import { promisify } from "node:util";
import stompit from "stompit";
import { idle, Inbox, newQueue, newTopic, sideBySide, STOMP_PORT, text } from "./support.js";

const address = { host: "127.0.0.1", port: Number(STOMP_PORT) };

async function connect(t, connectHeaders = {}) {
  const client = await promisify(stompit.connect)({ ...address, connectHeaders });
  t.after(() => client.destroy());
  return client;
}

const disconnect = (client) => promisify(client.disconnect).call(client);

const send = (sender, headers, body) =>
  new Promise((onReceipt, onError) => sender.send(headers, { onReceipt, onError }).end(body));

function collect(inbox) {
  return (error, message) => {
    if (error) inbox.put(error);
    else message.readString("utf-8", (failure, body) => inbox.put(failure ?? Object.assign(message, { body })));
  };
}

function subscribe(client, headers) {
  const inbox = new Inbox();
  inbox.subscription = client.subscribe(headers, collect(inbox));
  return inbox;
}

// Returns once the broker has acted on the client's earlier frames. stompit has no receipt for SUBSCRIBE.
const flush = (client) => send(client, newTopic(), "");

async function assertEmpty(client, queue) {
  const inbox = subscribe(client, queue);
  await send(client, queue, "marker");
  assert.equal((await inbox.next()).body, "marker");
}

describe("stompit", sideBySide, () => {
  test("an unacknowledged message is redelivered", async (t) => {
    const [destination, first] = [newQueue(), await connect(t)];
    await send(first, destination, "one");
    await send(first, destination, "two");
    let inbox = subscribe(first, { destination, ack: "client-individual" });
    const [one, two] = [await inbox.next(), await inbox.next()];
    assert.deepEqual([one.body, two.body, one.headers.redelivered], ["one", "two", "false"]);
    first.ack(two);
    await flush(first);
    first.destroy();

    const second = await connect(t);
    inbox = subscribe(second, { destination, ack: "client-individual" });
    for (const settle of ["nack", "ack"]) {
      const again = await inbox.next();
      assert.deepEqual([again.body, again.headers.redelivered], ["one", "true"]);
      second[settle](again);
    }
    inbox.subscription.unsubscribe();
    await assertEmpty(second, destination);
  });

  test("a topic reaches each subscriber", async (t) => {
    const [topic, publisher, subscribers] = [newTopic(), await connect(t), [await connect(t), await connect(t)]];
    await send(publisher, topic, "unheard");
    const inboxes = subscribers.map((client) => subscribe(client, topic));
    await Promise.all(subscribers.map(flush));
    await send(publisher, topic, "one");
    await send(publisher, topic, "two");
    for (const inbox of inboxes) assert.deepEqual(await inbox.bodies(2), ["one", "two"]);
  });

  test("a transaction covers sends and acks", async (t) => {
    const [orders, results, client] = [newQueue(), newQueue(), await connect(t)];
    await send(client, orders, "order");
    for (const end of ["abort", "commit"]) {
      const inbox = subscribe(client, { destination: orders, ack: "client" });
      const order = await inbox.next();
      const transaction = client.begin();
      client.ack(order, { transaction: transaction.id });
      await send(transaction, results, end);
      await send(client, results, "outside");
      transaction[end]();
      inbox.subscription.unsubscribe();
    }
    await assertEmpty(client, orders);
    assert.deepEqual(await subscribe(client, results).bodies(3), ["outside", "outside", "commit"]);
  });

  test("a durable subscription is made, resumed and deleted as on Artemis", async (t) => {
    const [login, name] = [{ "client-id": randomUUID() }, { "durable-subscription-name": "audit" }];
    const [destination, publisher, first] = [newTopic(), await connect(t), await connect(t, login)];
    subscribe(first, { destination, ...name });
    await disconnect(first);
    await send(publisher, destination, "kept");

    const second = await connect(t, login);
    const resumed = subscribe(second, { destination, ...name });
    assert.equal((await resumed.next()).body, "kept");
    resumed.subscription.unsubscribe(name);
    await flush(second);
    await send(publisher, destination, "unheard");

    const fresh = subscribe(second, { destination, ...name });
    await send(second, destination, "new");
    assert.equal((await fresh.next()).body, "new");
  });

  // stompit drops the connection on a MESSAGE for a subscription that it does not know.
  for (const [style, listen] of Object.entries({
    ActiveMQ: (client, queue, listener) => client.subscribe(queue, listener),
    RabbitMQ: (client, queue, listener) => client.setImplicitSubscription(queue, "auto", listener),
  })) {
    test(`a reply comes through a temporary queue as on ${style}`, async (t) => {
      const [destination, replies, requester, responder] = [newQueue(), new Inbox(), await connect(t), await connect(t)];
      await send(requester, { destination, "reply-to": "/temp-queue/replies" }, "question");
      listen(requester, "/temp-queue/replies", collect(replies));
      await flush(requester);
      const request = await subscribe(responder, destination).next();
      await send(responder, request.headers["reply-to"], `re: ${request.body}`);
      assert.equal((await replies.next()).body, "re: question");
    });
  }

  test("no message follows the receipt of UNSUBSCRIBE", async (t) => {
    const [destination, client] = [newQueue(), await connect(t)];
    const bodies = Array.from({ length: 200 }, (_, i) => String(i));
    for (const body of bodies) client.send(destination).end(body);
    subscribe(client, { destination, ack: "client" }).subscription.unsubscribe();
    assert.deepEqual(await subscribe(client, destination).bodies(bodies.length), bodies);
  });

  test("text and headers are unchanged", async (t) => {
    const [destination, note, client] = [newQueue(), `${text}: one\r\ntwo \\`, await connect(t)];
    await send(client, { destination, note }, text);
    const message = await subscribe(client, destination).next();
    assert.deepEqual([message.body, message.headers.note], [text, note]);
  });

  test("heart-beats come within the slack of 100 ms", async (t) => {
    const client = await connect(t, { "heart-beat": "1000,1000" });
    await idle(() => once(client.getTransportSocket(), "data"));
    await assertEmpty(client, newQueue());
  });

  test("a refusal says why", async (t) => {
    await assert.rejects(send(await connect(t), "/exchange/logs/info", "refused"), /exchange/);
  });
});
