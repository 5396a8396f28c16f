// Starts a broker and one with users, and runs `node --test` against them with this program's arguments.
// The tests need a process of their own: Node reads NODE_EXTRA_CA_CERTS only when it starts,
// and the SDK has no other way to trust a CA for AMQP over TLS.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const jetbus = fileURLToPath(new URL("../../../jetbus", import.meta.url));
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("JETBUS_")));

function serve(home, moreFlags) {
  const flags = {
    ...moreFlags,
    amqp: "127.0.0.1:0",
    amqps: "127.0.0.1:0",
    stomps: "127.0.0.1:0",
    stomp: "off",
    http: "off",
    "tls-cert": join(home, "cert.pem"),
    "tls-key": join(home, "key.pem"),
    "log-level": "warn",
  };
  const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
  return spawn(jetbus, ["serve", ...args], { env, stdio: ["ignore", "pipe", "inherit"] });
}

// Reads lines such as `AMQP amqp://127.0.0.1:5672`, up to the two that are needed.
async function readPorts(banner) {
  const ports = {};
  for await (const line of createInterface(banner)) {
    const [protocol, url] = line.trim().split(/\s+/);
    if (protocol === "AMQP" || protocol === "AMQPS") ports[`${protocol}_PORT`] = new URL(url).port;
    if (ports.AMQP_PORT && ports.AMQPS_PORT) return ports;
  }
  throw new Error("jetbus did not start");
}

const home = mkdtempSync(join(tmpdir(), "jetbus-"));
process.on("exit", () => rmSync(home, { recursive: true }));
execFileSync(jetbus, ["cert", "--dir", home], { env });

const users = fileURLToPath(new URL("../testdata/users.yaml", import.meta.url));
const brokers = [serve(home, { data: join(home, "open") }), serve(home, { data: join(home, "guarded"), users })];
const stopped = brokers.map((broker) => once(broker, "exit"));
try {
  const [ports, guarded] = await Promise.all(brokers.map((broker) => readPorts(broker.stdout)));
  // One file at a time, so that nothing changes a list while a test pages through it.
  const flags = ["--test", "--test-concurrency=1", "--test-timeout=300000", "--test-reporter=spec"];
  const tests = spawn(process.execPath, [...flags, ...process.argv.slice(2)], {
    cwd: new URL(".", import.meta.url),
    env: { ...env, ...ports, GUARDED_PORT: guarded.AMQP_PORT, NODE_EXTRA_CA_CERTS: join(home, "ca.pem") },
    stdio: "inherit",
  });
  const [status] = await once(tests, "exit");
  process.exitCode = status ?? 1;
} finally {
  for (const broker of brokers) broker.kill();
  for (const ending of stopped) assert.deepEqual(await ending, [0, null], "jetbus did not stop cleanly");
}
