import assert from "node:assert/strict";
import { test } from "node:test";
import { addProperty, answer, api, button, label, link, newQueue, polled, rows, said, screenshot, visit } from "./support.js";

test("settings show what is inherited, and a save changes only what was edited", async (t) => {
  await api("POST", "/definitions", { topics: { prices: { "max-deliveries": 4, "subscriptions": { audit: { "default-ttl": "1h" } } } } });
  const path = "/topics/prices/subscriptions/audit";
  await visit(t, `${path}/settings`, async (page) => {
    assert.equal(await label(page, "max-deliveries").getAttribute("placeholder"), "inherited: 4");
    await api("PATCH", path, { settings: { "max-size": "1MiB" } });
    await label(page, "default-ttl").fill("");
    await label(page, "lock-duration").fill("soon");
    await button(page, "Save").click();
    await page.locator("main").getByRole("alert").getByText(/lock-duration/i).waitFor();
    await label(page, "lock-duration").fill("PT30S");
    await label(page, "dead-letter-expired").selectOption("true");
    await button(page, "Save").click();
    await said(page, "Saved 3 settings.");
    assert.equal(await label(page, "lock-duration").inputValue(), "30s");
    assert.equal(await label(page, "dead-letter-expired").inputValue(), "true");
    await screenshot(page, "settings");
  }, { failures: ["400"] });
  assert.deepEqual((await api("GET", path)).settings, { "lock-duration": "30s", "dead-letter-expired": true, "max-size": "1MiB" });
});

test("rules are created, edited and deleted", async (t) => {
  const day = { date: "2027-01-31T12:00:00Z" };
  await api("POST", "/definitions", { topics: { news: { subscriptions: { desk: { rules: { old: { correlation: { properties: { day } } } } } } } } });
  const path = "/topics/news/subscriptions/desk/rules";
  await visit(t, path, async (page) => {
    await button(page, "Edit the rule old").click();
    await addProperty(page, "urgent", "boolean", "true");
    await screenshot(page, "rule");
    await answer(page, "Save", { label: "sport" });
    await said(page, "Saved the rule old.");
    assert.deepEqual((await api("GET", `${path}/old`)).correlation, { label: "sport", properties: { day, urgent: true } });

    // A browser would take this name for a step up in the path.
    await button(page, "New rule").click();
    await answer(page, "Save", { Name: "..", Condition: "size > 3", Action: "SET big = TRUE" });
    await rows(page).filter({ hasText: "SET big = TRUE" }).waitFor();
    await screenshot(page, "rules");
    await button(page, "Delete the rule ..").click();
    await answer(page, "Delete");
    await said(page, "Deleted the rule ...");
  });
  assert.deepEqual((await api("GET", path)).items.map(({ name }) => name), ["old"]);
});

test("the map follows rules and forwards, also in a circle", async (t) => {
  await api("POST", "/definitions", {
    topics: { "map.in": { subscriptions: { eu: { "forward-to": "map.a", "rules": { eu: { sql: "region = 'eu'" } } }, none: { rules: {} } } } },
    queues: { "map.a": { "forward-dead-letters-to": "map.failed" }, "map.failed": {}, "map.x": { "forward-to": "map.y" }, "map.y": { "forward-to": "map.x" } },
  });
  await visit(t, "/map?search=map.", async (page) => {
    await page.locator(".map").waitFor();
    assert.deepEqual(await page.locator(".map .label").allTextContents(), ["map.in", "eu", "map.a", "map.failed", "none", "map.x", "map.y", "map.x"]);
    assert.deepEqual(await page.locator(".map .edge text").allTextContents(),
      ["region = 'eu'", "forward", "dead letters", "no rules, so no messages", "forward", "forward"]);
    await screenshot(page, "map");
    await link(page, "subscription map.in / eu").click();
    await page.getByText("forwards to map.a").waitFor();
  });
});

test("10,000 entities in another namespace are paged, searched and drawn", async (t) => {
  const many = (prefix) => Object.fromEntries(Array.from({ length: 5000 }, (_, n) => [`${prefix}${`${n}`.padStart(4, "0")}`, {}]));
  await api("POST", "/definitions?namespace=large", { queues: many("q"), topics: { wide: { subscriptions: many("s") } } });
  await api("POST", "/queues/q4999/messages?namespace=large", { text: "at the far end" });
  await visit(t, "/queues", async (page) => {
    await label(page, "Namespace").selectOption("large");
    await link(page, "q0000").waitFor();
    assert.equal(await rows(page).count(), 50);
    await button(page, "Next").click();
    await link(page, "q0050").waitFor();
    await label(page, "Search queues").fill("Q432");
    await link(page, "q4321").click();
    await page.getByRole("heading", { name: "q4321" }).waitFor();
    await page.goBack();
    await link(page, "q4329").waitFor();
    assert.equal(await rows(page).count(), 10);

    await link(page, "Map").click();
    await page.getByText("4,988 subscriptions not drawn").waitFor();
    await label(page, "Search names").fill("s4321");
    await link(page, "subscription wide / s4321").waitFor();
    assert.equal(await page.locator(".map .box").count(), 2);

    await link(page, "Overview").click();
    await polled(rows(page).filter({ hasText: "q4999" }).filter({ hasText: "No consumer" }));
  });
});

test("a queue that another has deleted says so", async (t) => {
  const queue = await newQueue("fleeting");
  await visit(t, queue, async (page) => {
    await page.locator(".tiles").waitFor();
    await api("DELETE", queue);
    await polled(page.locator(".callout.bad", { hasText: "fleeting" }));
    await page.locator(".tiles").waitFor({ state: "hidden" });
  }, { failures: ["404"] });
});
