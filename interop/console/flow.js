import assert from "node:assert/strict";
import { test } from "node:test";
import { addProperty, answer, api, button, consume, label, link, polled, rows, said, screenshot, tab, visit } from "./support.js";

const reading = (page, chart, series) => page.getByRole("region", { name: chart }).locator(".legend div", { hasText: series }).locator("dd");

// The heights of a chart's line, in the plot's units from its top.
async function heights(page, chart, series) {
  const path = await page.getByRole("region", { name: chart }).locator(`g[data-key="${series}"] .line`).getAttribute("d");
  return [...path.matchAll(/,([\d.]+)/g)].map(([, y]) => Number(y));
}

test("from an empty broker to a dead letter that is put right", (t) => visit(t, "/", async (page) => {
  await page.getByText("Nothing here yet").waitFor();
  await screenshot(page, "empty");

  await link(page, "Topics").click();
  await button(page, "New topic").click();
  await answer(page, "Create", { Name: "sales" });
  await button(page, "New subscription").click();
  await page.getByRole("dialog").getByText("Settings").click();
  await answer(page, "Create", { "Name": "europe", "Filter": "region = ", "max-deliveries": "1" });
  await page.getByRole("dialog").getByRole("alert").getByText(/at character/).waitFor();
  await screenshot(page, "new subscription");
  await answer(page, "Create", { Filter: "region = 'eu'" });
  await page.getByRole("heading", { name: "europe" }).waitFor();

  await polled(reading(page, "Messages per second", "In").getByText("0", { exact: true }));
  assert.deepEqual(new Set(await heights(page, "Messages held", "Ready")), new Set([200]));
  await button(page, "Send to the topic").click();
  await addProperty(page, "region", "string", "us");
  await answer(page, "Send", { Body: "not for Europe" });
  await said(page, "Sent a message to sales.");
  await button(page, "Send to the topic").click();
  await screenshot(page, "send");
  await answer(page, "Send", { "Body": '{"order":7}', "Property value": "eu" });
  await reading(page, "Messages held", "Ready").getByText("1", { exact: true }).waitFor();
  assert.equal((await heights(page, "Messages held", "Ready")).at(-1), 100);
  assert.ok((await heights(page, "Messages per second", "In")).some((y) => y < 200), "the rate did not rise");
  await label(page, "Notices").getByText(/no consumer/).waitFor();
  await screenshot(page, "subscription");

  const consumer = await consume(t, "/queue/sales/Subscriptions/europe");
  const first = await consumer.next();
  assert.equal(first.body, '{"order":7}');
  await tab(page, "Consumers").click();
  await rows(page).getByRole("link", { name: /^Message \d+$/ }).waitFor();
  await screenshot(page, "consumers");
  first.nack();

  await link(page, "Overview").click();
  const finding = rows(page).filter({ hasText: "1 dead letter" });
  await polled(finding);
  await link(finding, "sales / europe").click();
  await page.getByRole("button", { name: /^Open dead letter/ }).click();
  await page.getByRole("dialog").locator(".callout").getByText("MaxDeliveryCountExceeded").waitFor();
  await screenshot(page, "dead letter");
  await answer(page, "Resubmit");
  await answer(page, "Resubmit");
  await said(page, "Resubmitted 1 dead letter.");
  await page.getByText("No dead letters").waitFor();
  assert.equal((await consumer.next()).body, '{"order":7}');
}, { failures: ["400"] }));

test("a rule test says who would get a message, and sends nothing", async (t) => {
  const subscriptions = {
    large: { rules: { over: { sql: "total > 100", action: "SET review = TRUE" } } },
    small: { rules: { under: { sql: "total <= 100" } } },
  };
  await api("POST", "/definitions", { topics: { invoices: { subscriptions } } });
  await visit(t, "/topics/invoices/test", async (page) => {
    await addProperty(page, "total", "number", "a lot");
    await button(page, "Test").click();
    await page.getByText('The property "total" must be a number').waitFor();
    await label(page, "Property value").fill("250");
    await button(page, "Test").click();
    const verdicts = page.locator(".verdicts li");
    assert.match(await verdicts.first().innerText(), /^large\s+gets it\s+Through the rule over.*review\s+true/s);
    assert.match(await verdicts.last().innerText(), /^small\s+does not get it.*under/s);
    await screenshot(page, "rule test");
  });
  assert.equal((await api("GET", "/topics/invoices/subscriptions/large")).ready, 0);
});
