import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { answer, api, button, link, newPage, newQueue, OPEN_AMQP_PORT, OPEN_STOMP_PORT, OPEN_URL, said, screenshot, tab, visit } from "./support.js";

test("names, bodies and properties that look like markup stay text", async (t) => {
  const name = `<img src=x onerror=alert(1)> "'&amp; %2F #/ü`;
  const markup = "</code><script>alert(1)</script><b>bold</b>";
  const queue = await newQueue(name, { text: JSON.stringify({ [markup]: markup }), messageId: markup, properties: { [markup]: markup } });
  await api("POST", `${queue}/messages/dead-letter`, { reason: markup });
  await api("POST", "/definitions", { topics: { [name]: { subscriptions: { "<b>": { rules: { "<i>": { sql: "a = '<b>'" } } } } } } });

  await visit(t, "/", async (page) => {
    const assertNoMarkup = async () => assert.equal(await page.locator(":is(main, dialog) :is(img, script, b, i)").count(), 0);
    await link(page, name).click();
    await page.getByRole("heading", { name, exact: true }).waitFor();
    await page.getByRole("button", { name: /^Open dead letter/ }).click();
    // The reason and its property, the id, and a name and a value in both the properties and the body.
    await page.getByRole("dialog").getByText(markup).nth(6).waitFor();
    await assertNoMarkup();
    await screenshot(page, "markup");
    await answer(page, "Close");

    await link(page, "Map").click();
    await link(page, `subscription ${name} / <b>`).waitFor();
    await assertNoMarkup();
    await link(page, `subscription ${name} / <b>`).click();
    await tab(page, "Rules").click();
    await button(page, "Edit the rule <i>").waitFor();
    await assertNoMarkup();
  });
});

test("controls show as escapes, and a rule that has one is saved as it was", async (t) => {
  const sql = "a = '\u202e'";
  await api("POST", "/definitions", { topics: { "pay\u202ellor": { subscriptions: { s: { rules: { r: { sql } } } } } } });
  const rules = `/topics/${encodeURIComponent("pay\u202ellor")}/subscriptions/s/rules`;
  await visit(t, rules, async (page) => {
    await link(page, String.raw`pay\u202ellor`).waitFor();
    await button(page, "Edit the rule r").click();
    await answer(page, "Save", { Action: "SET b = 1" });
    await said(page, "Saved the rule r.");
  });
  assert.deepEqual(await api("GET", `${rules}/r`), { name: "r", sql, action: "SET b = 1" });
});

test("the browser refuses markup from a string, should the console ever try", async (t) => {
  const page = await newPage(t);
  await page.goto(OPEN_URL);
  await assert.rejects(page.evaluate(() => (document.body.innerHTML = "<b>bold</b>")), /TrustedHTML/);
});

// Runs in a page. It tries each way to the broker, and returns those that the browser lets it see succeed.
async function tryEveryWay({ api: base, queue, sockets }) {
  const reached = [];
  const attempt = (way, url, options) => fetch(url, options).then((response) => response.ok && reached.push(way), () => {});
  await attempt("read", `${base}${queue}/messages`);
  // A request of this kind is sent without asking, though its answer is hidden.
  await attempt("plain purge", `${base}${queue}/messages/purge`, { method: "POST", mode: "no-cors", body: "{}" });
  await attempt("purge", `${base}${queue}/messages/purge`, { method: "POST", headers: { "Content-Type": "application/json" }, body: "{}" });
  await attempt("delete", `${base}${queue}`, { method: "DELETE" });
  for (const [url, protocol] of sockets) {
    const socket = new WebSocket(url, protocol);
    if (await new Promise((resolve) => Object.assign(socket, { onopen: () => resolve(true), onerror: () => resolve(false) }))) reached.push(url);
    socket.close();
  }
  return reached;
}

test("a page from another origin can neither drive the API and the WebSockets nor frame the console", async (t) => {
  const site = createServer((_, response) => response.writeHead(200, { "Content-Type": "text/html" }).end(`<iframe src="${OPEN_URL}/"></iframe>`));
  await once(site.listen(0, "127.0.0.1"), "listening");
  t.after(() => site.close());

  const queue = await newQueue("precious", { text: "keep me" });
  const ws = OPEN_URL.replace("http", "ws");
  const own = [[`${ws}/ws`, "v12.stomp"], [`${ws}/$servicebus/websocket`, "AMQPWSB10"]];
  const others = [[`ws://127.0.0.1:${OPEN_STOMP_PORT}/`, "v12.stomp"], [`ws://127.0.0.1:${OPEN_AMQP_PORT}/$servicebus/websocket`, "AMQPWSB10"]];
  const ways = { api: `${OPEN_URL}/api/v1`, queue, sockets: [...own, ...others] };

  const page = await newPage(t);
  const statuses = [];
  page.on("response", (response) => response.url().endsWith("/purge") && statuses.push(response.status()));
  await page.goto(`http://127.0.0.1:${site.address().port}/`);
  assert.equal(await page.frames()[1].locator(".brand").count(), 0);
  assert.deepEqual(await page.evaluate(tryEveryWay, ways), []);
  assert.ok(statuses.every((status) => status === 403), `the broker answered ${statuses}`);
  assert.equal((await api("GET", queue)).ready, 1);

  // The same attempts succeed from the broker's own origin, so it is the origin that was refused.
  await page.goto(`${OPEN_URL}/healthz`);
  assert.deepEqual(await page.evaluate(tryEveryWay, ways), ["read", "purge", "delete", ...own.map(([url]) => url)]);
});
