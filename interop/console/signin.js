import assert from "node:assert/strict";
import { test } from "node:test";
import { answer, button, GUARDED_URL, label, link, PASSWORD, rows, said, screenshot, tab, visit } from "./support.js";

const guarded = { origin: GUARDED_URL, failures: ["401", "403"] };

test("signing in takes the right password, sets no cookie, and lasts until signing out", (t) => visit(t, "/queues", async (page) => {
  await answer(page, "Sign in", { User: "operator", Password: "wrong" });
  await page.getByText("The user or the password is wrong.").waitFor();
  await screenshot(page, "sign in");
  await answer(page, "Sign in", { Password: PASSWORD });
  await link(page, "payroll").waitFor();
  await page.reload();
  await link(page, "payroll").waitFor();
  assert.deepEqual(await page.context().cookies(), []);

  await button(page, "Sign out").click();
  await label(page, "Password").waitFor();
  assert.equal(await rows(page).count(), 0);
}, guarded));

test("a user who may only send is told what is refused, and can send", (t) => visit(t, "/", async (page) => {
  await answer(page, "Sign in", { User: "shop", Password: PASSWORD });
  await page.getByText("You do not have the right to see this").first().waitFor();
  await screenshot(page, "few rights");
  await link(page, "Queues").click();
  await button(page, "Open a queue by name").click();
  await answer(page, "Open", { Name: "orders" });
  await button(page, "Send a message").click();
  await answer(page, "Send", { Body: "an order" });
  await said(page, "Sent a message to orders.");

  await tab(page, "Messages").click();
  await page.getByText(/Listen/).waitFor();
  await button(page, "Delete").click();
  await answer(page, "Delete");
  await page.getByRole("dialog").getByRole("alert").getByText(/Manage/).waitFor();
}, guarded));
