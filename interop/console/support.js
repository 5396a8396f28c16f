import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { EventEmitter, on } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { after, before } from "node:test";
import { fileURLToPath } from "node:url";
import { Client } from "@stomp/stompjs";
import { chromium } from "playwright-core";
import { WebSocket } from "ws";

// The broker at OPEN_URL has no users and a second namespace. That at GUARDED_URL has users.
export const { OPEN_URL, OPEN_AMQP_PORT, OPEN_STOMP_PORT, GUARDED_URL, PASSWORD } = process.env;
assert.ok(OPEN_URL && GUARDED_URL, "no broker: start the tests with `make interop-console`");

// It only turns something that never shows into a failure.
const patience = 60_000;

let browser;

// Each page's requests that are under way.
const unanswered = new WeakMap();

before(async () => {
  const executablePath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium")).find(existsSync);
  assert.ok(executablePath, "there is no chromium on the PATH");
  // Chromium must reach nothing but this machine. Playwright turns off its background traffic.
  const args = ["--disable-gpu", "--disable-quic", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
  browser = await chromium.launch({ executablePath, args });
});
after(() => browser?.close());

// A page in a profile of its own, until the test ends.
export async function newPage(t) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 860 }, locale: "en-GB" });
  context.setDefaultTimeout(patience);
  t.after(() => context.close());
  return context.newPage();
}

// Runs a visit to the console, which must ask nothing of another origin and log no error.
// Chromium logs each request that fails, so `failures` names those that the visit brings about.
export async function visit(t, address, steps, { origin = OPEN_URL, failures = [] } = {}) {
  const page = await newPage(t);
  const faults = [];
  page.on("request", (request) => new URL(request.url()).origin === origin || faults.push(`a request for ${request.url()}`));
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => {
    const expected = message.text().startsWith("Failed to load resource") && failures.some((failure) => message.text().includes(failure));
    if (!expected) faults.push(`${message.text()} at ${message.location().url}`);
  });
  const requests = new Set();
  unanswered.set(page, requests);
  page.on("request", (request) => requests.add(request));
  for (const end of ["requestfinished", "requestfailed"]) page.on(end, (request) => requests.delete(request));

  await page.clock.install();
  await page.goto(`${origin}/#${address}`);
  try {
    await steps(page);
  } catch (error) {
    await screenshot(page, `failed ${t.name}`);
    for (const fault of faults) t.diagnostic(fault);
    throw error;
  }
  assert.deepEqual(faults, []);
}

// Waits for something that only a poll brings. Between requests it moves the page's clock past the pause.
export async function polled(locator) {
  const page = locator.page();
  const shown = () => locator.waitFor({ timeout: 50 }).then(() => true, () => false);
  for (const deadline = performance.now() + patience; performance.now() < deadline; ) {
    if (!unanswered.get(page).size) await page.clock.runFor(2000);
    if (await shown()) return;
  }
  assert.fail(`no poll brought ${locator}`);
}

export async function screenshot(page, name) {
  await page.screenshot({ path: fileURLToPath(new URL(`screenshots/${name.replace(/\W+/g, "-")}.png`, import.meta.url)) });
}

export const button = (scope, name) => scope.getByRole("button", { name, exact: true });
export const link = (scope, name) => scope.getByRole("link", { name, exact: true });
export const label = (scope, text) => scope.getByLabel(text, { exact: true });
export const tab = (page, name) => page.locator(".tabs").getByRole("link", { name });
export const rows = (page) => page.locator("main tbody tr");
export const said = (page, text) => page.locator(".toasts").getByText(text, { exact: true }).waitFor();

// Fills in the open dialog by its labels, and presses one of its buttons.
export async function answer(page, verb, fields = {}) {
  const dialog = page.getByRole("dialog");
  for (const [name, value] of Object.entries(fields)) await label(dialog, name).fill(value);
  await button(dialog, verb).click();
}

export async function addProperty(scope, name, type, value) {
  await button(scope, "Add a property").click();
  await label(scope, "Property name").last().fill(name);
  await label(scope, "Property type").last().selectOption(type);
  await label(scope, "Property value").last().fill(value);
}

// Calls the REST API of the open broker, to set a scene or to see what the console did.
export async function api(method, path, body) {
  const response = await fetch(`${OPEN_URL}/api/v1${path}`, { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
  const text = await response.text();
  assert.ok(response.ok, `${method} ${path}: ${text}`);
  return text && JSON.parse(text);
}

export async function newQueue(name, ...messages) {
  await api("POST", "/queues", { name });
  const path = `/queues/${encodeURIComponent(name)}`;
  for (const message of messages) await api("POST", `${path}/messages`, message);
  return path;
}

// A real consumer, which holds what it gets until the test settles it.
export async function consume(t, destination) {
  const inbox = new EventEmitter();
  const messages = on(inbox, "message");
  const client = new Client({ webSocketFactory: () => new WebSocket(`${OPEN_URL.replace("http", "ws")}/ws`, "v12.stomp"), reconnectDelay: 0 });
  const closed = new Promise((resolve) => (client.onWebSocketClose = resolve));
  await new Promise((resolve, reject) => {
    const receipt = randomUUID();
    client.onStompError = (frame) => reject(new Error(frame.headers.message));
    client.onConnect = () => {
      client.watchForReceipt(receipt, resolve);
      client.subscribe(destination, (message) => inbox.emit("message", message), { ack: "client-individual", receipt });
    };
    client.activate();
  });
  t.after(() => client.deactivate({ force: true }));
  return { next: async () => (await messages.next()).value[0], closed };
}
