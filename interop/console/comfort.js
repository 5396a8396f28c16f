import assert from "node:assert/strict";
import { test } from "node:test";
import { api, button, label, link, newQueue, polled, rows, said, screenshot, visit } from "./support.js";

const hasFocus = (locator) => locator.evaluate((element) => element === document.activeElement);

// Tabs until the target has the focus, which must then show, and presses Enter.
async function press(target) {
  const { keyboard } = target.page();
  for (let tabs = 0; !(await hasFocus(target)); tabs++) {
    assert.ok(tabs < 40, `Tab does not reach ${target}`);
    await keyboard.press("Tab");
  }
  assert.equal(await target.evaluate((element) => getComputedStyle(element).outlineStyle), "solid");
  await keyboard.press("Enter");
}

test("a queue is created, sent to, read and deleted by keyboard alone", (t) => visit(t, "/", async (page) => {
  const { keyboard } = page;
  const dialog = page.getByRole("dialog");
  await press(link(page, "Queues"));
  await press(button(page, "New queue"));
  await keyboard.type("typed\n");
  await press(button(page, "Send a message"));
  await keyboard.type("by keys");
  await press(button(dialog, "Send"));
  await said(page, "Sent a message to typed.");
  assert.ok(await hasFocus(button(page, "Send a message")));

  await press(page.getByRole("link", { name: /^Messages/ }));
  await press(page.getByRole("button", { name: /^Open message/ }));
  await dialog.getByText("by keys").waitFor();
  await keyboard.press("Escape");
  await press(button(page, "Delete"));
  assert.ok(await hasFocus(button(dialog, "Cancel")));
  await press(button(dialog, "Delete"));
  await page.getByRole("heading", { name: "Queues" }).waitFor();
  assert.deepEqual((await api("GET", "/queues?search=typed")).items, []);
}, { failures: ["404"] }));

test("polls keep the focus and what is typed", async (t) => {
  await newQueue("calm.b");
  await visit(t, "/queues?search=calm.", async (page) => {
    await link(page, "calm.b").focus();
    await newQueue("calm.a");
    await polled(link(page, "calm.a"));
    assert.ok(await hasFocus(link(page, "calm.b")));

    await page.goto(page.url().replace(/#.*/, "#/queues/calm.b/settings"));
    await label(page, "max-size").fill("12Mi");
    await api("POST", "/queues/calm.b/messages", { text: "news" });
    await polled(link(page, "Messages 1"));
    await page.keyboard.type("B");
    assert.equal(await label(page, "max-size").inputValue(), "12MiB");
  });
});

test("a hidden tab asks nothing, and catches up when it is shown", (t) => visit(t, "/queues?search=unseen", async (page) => {
  // A headless browser hides no tab by itself.
  const hide = (value) => page.evaluate((hidden) => {
    Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  }, value);

  await page.getByText("No queues match").waitFor();
  await hide(true);
  await page.clock.runFor(10_000);
  const polls = [];
  page.on("request", (request) => request.url().endsWith("/status") && polls.push(request));
  await newQueue("unseen");
  await page.clock.runFor(60_000);
  assert.equal(polls.length, 0);
  await Promise.all([page.waitForRequest("**/status"), hide(false)]);
  await link(page, "unseen").waitFor();
}));

test("it says when the broker is away, keeps what it had, and recovers", async (t) => {
  await newQueue("patient");
  await visit(t, "/queues?search=patient", async (page) => {
    await link(page, "patient").waitFor();
    await page.context().setOffline(true);
    await polled(page.getByRole("alert").getByText("The broker does not answer."));
    assert.equal(await rows(page).count(), 1);
    await screenshot(page, "away");
    await newQueue("patient.too");
    await page.context().setOffline(false);
    await polled(link(page, "patient.too"));
    assert.equal(await page.getByText("The broker does not answer.").count(), 0);
  }, { failures: ["ERR_INTERNET_DISCONNECTED"] });
});

test("the theme follows the system or the switch, and a narrow window needs no sideways scrolling", (t) => visit(t, "/", async (page) => {
  const background = () => page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
  await page.locator(".tiles").waitFor();
  const light = await background();
  await screenshot(page, "overview light");
  await page.emulateMedia({ colorScheme: "dark" });
  assert.notEqual(await background(), light);
  await screenshot(page, "overview dark");
  await label(page, "Theme").selectOption("light");
  await page.reload();
  await page.locator(".tiles").waitFor();
  assert.equal(await background(), light);

  const queue = await newQueue(`narrow.${"x".repeat(200)}`, { text: "y".repeat(2000) });
  await page.setViewportSize({ width: 360, height: 740 });
  for (const [address, content] of [["/", "table"], ["/queues", "table"], [`${queue}/settings`, ".settings"], [`${queue}/messages`, ".preview"]]) {
    await page.goto(page.url().replace(/#.*/, `#${address}`));
    await page.locator(content).waitFor();
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${address} is too wide`);
  }
  await screenshot(page, "narrow");
}));
