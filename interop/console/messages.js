import assert from "node:assert/strict";
import { EventEmitter, on } from "node:events";
import { test } from "node:test";
import { addProperty, answer, api, button, consume, label, newQueue, polled, rows, said, screenshot, tab, visit } from "./support.js";

const numbered = (count) => Array.from({ length: count }, (_, n) => ({ text: `job ${n}`, properties: { n } }));
const bodies = async (path) => (await api("GET", path)).items.map(({ text }) => text);

test("messages are paged, and set aside, resubmitted or purged by tick, by selector or all", async (t) => {
  const queue = await newQueue("jobs", ...numbered(30));
  await visit(t, `${queue}/messages`, async (page) => {
    await button(page, "Next").click();
    await rows(page).getByText("job 29").waitFor();
    assert.equal(await rows(page).count(), 5);

    await label(page, "Selector").fill("n <");
    await button(page, "Refresh").click();
    await page.locator("main").getByRole("alert").waitFor();
    assert.equal(await page.getByRole("button", { name: /^Purge ./ }).count(), 0);
    await label(page, "Selector").fill("n < 4");
    await button(page, "Refresh").click();
    await button(page, "Dead-letter all that match").click();
    await answer(page, "Dead-letter", { Reason: "BadInput" });
    await said(page, "Dead-lettered 4 messages.");

    await tab(page, "Dead letters").click();
    await rows(page).filter({ hasText: "BadInput" }).filter({ hasText: "job 1" }).getByRole("checkbox").check();
    await rows(page).filter({ hasText: "job 3" }).getByRole("checkbox").check();
    await screenshot(page, "dead letters");
    await button(page, "Purge 2 selected").click();
    await answer(page, "Purge");
    await said(page, "Purged 2 dead letters.");
    assert.deepEqual(await bodies(`${queue}/dead-letters`), ["job 0", "job 2"]);
    await button(page, "Resubmit all").click();
    await answer(page, "Resubmit");
    await said(page, "Resubmitted 2 dead letters.");

    await tab(page, "Messages").click();
    await button(page, "Purge all").click();
    await answer(page, "Cancel");
    assert.equal((await api("GET", queue)).ready, 28);
    await button(page, "Purge all").click();
    await answer(page, "Purge");
    await said(page, "Purged 28 messages.");
  }, { failures: ["400"] });
});

test("long work shows its progress, and can be stopped", async (t) => {
  const queue = await newQueue("deep", { text: "the first of millions" });
  await visit(t, queue, async (page) => {
    // A real broker would need a backlog that takes it seconds, so these answers are made up.
    const pieces = new EventEmitter();
    const requests = on(pieces, "request");
    const next = async () => (await requests.next()).value[0];
    await page.route("**/purge", (route) => pieces.emit("request", route));

    await button(page, "Purge").click();
    await answer(page, "Purge");
    await (await next()).fulfill({ json: { count: 1500, skipped: 0, refused: 0, cursor: "a" } });
    await page.getByText("Purged 1,500 so far").waitFor();
    const second = await next();
    assert.deepEqual(second.request().postDataJSON(), { cursor: "a" });
    await answer(page, "Cancel");
    await page.locator("dialog").waitFor({ state: "detached" });
    await second.fulfill({ json: { count: 500, skipped: 0, refused: 0, cursor: "b" } });
    await said(page, "Stopped. Purged 2,000 messages.");
  });
});

test("dead letters that were forwarded go back, unless their queue is gone", async (t) => {
  const forwarding = { "forward-dead-letters-to": "failed" };
  await api("POST", "/definitions", { queues: { failed: {}, kept: forwarding, gone: forwarding } });
  for (const name of ["kept", "gone"]) {
    await api("POST", `/queues/${name}/messages`, { text: name });
    await api("POST", `/queues/${name}/messages/dead-letter`, {});
  }
  await api("DELETE", "/queues/gone");
  await visit(t, "/queues/failed/messages", async (page) => {
    await button(page, "Resubmit all").click();
    await answer(page, "Resubmit");
    await page.getByRole("dialog").getByRole("alert").getByText(/^1 message cannot go back: .*gone/).waitFor();
    await page.getByText("Resubmitted 1 message.").waitFor();
  });
  assert.deepEqual([await bodies("/queues/kept/messages"), await bodies("/queues/failed/messages")], [["kept"], ["gone"]]);
});

test("a body shows as JSON or bytes, and numbers keep their digits and their types", async (t) => {
  const long = "9007199254740993";
  const queue = await newQueue("bodies", { bytes: Buffer.from([0, 0xff, 0x41]).toString("base64") });
  await visit(t, `${queue}/messages`, async (page) => {
    const body = page.getByRole("region", { name: "Body" });
    await page.getByRole("button", { name: /^Open message/ }).click();
    assert.match(await body.innerText(), /^0000 {2}00 ff 41 +··A$/);
    await answer(page, "Close");

    // It is longer than what a list has of a body.
    const note = "é".repeat(600);
    await button(page, "Send a message").click();
    await addProperty(page, "id", "number", long);
    await addProperty(page, "price", "number", "2.0");
    await page.getByText("More fields").click();
    await label(page, "Send the body as").selectOption("bytes");
    await answer(page, "Send", { Body: `{"id":${long},"tags":["a,\\"b",{}],"note":"${note}"}` });
    await said(page, "Sent a message to bodies.");
    await rows(page).filter({ hasText: long }).getByRole("button").click();
    assert.equal(await body.innerText(), `{\n  "id": ${long},\n  "tags": [\n    "a,\\"b",\n    {}\n  ],\n  "note": "${note}"\n}`);
    assert.deepEqual(await page.getByRole("dialog").locator("code.number").allInnerTexts(), [long, "2.0"]);
    await screenshot(page, "message");
  });
});

test("a stuck consumer is disconnected, which frees its message", async (t) => {
  const queue = await newQueue("stuck", { text: "held" });
  const consumer = await consume(t, "/queue/stuck");
  await consumer.next();
  await visit(t, "/consumers", async (page) => {
    await rows(page).filter({ hasText: "stuck" }).getByRole("link", { name: /^Message/ }).click();
    await rows(page).filter({ hasText: "locked" }).waitFor();
    await button(page, "Purge all").click();
    await answer(page, "Purge");
    await said(page, "Purged 0 messages. Left 1 that a consumer holds.");

    await tab(page, "Consumers").click();
    await page.getByRole("button", { name: /^Disconnect / }).click();
    await answer(page, "Disconnect");
    await consumer.closed;
    await polled(page.getByText("No consumers"));
  });
  assert.equal((await api("GET", queue)).ready, 1);
});
