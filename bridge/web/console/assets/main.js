import { refresh, startPolling } from "./core/poll.js";
import { currentRoute } from "./core/route.js";
import { readStatus } from "./core/status.js";
import { connectionsPage, consumersPage } from "./pages/connections.js";
import { entityPage } from "./pages/entity.js";
import { queuesPage, topicsPage } from "./pages/lists.js";
import { mapPage } from "./pages/map.js";
import { overviewPage } from "./pages/overview.js";
import { isSigningIn, signInWhenAsked } from "./pages/signin.js";
import { h } from "./ui/dom.js";
import { focusHeading, heading } from "./ui/parts.js";
import { shell } from "./ui/shell.js";

/** @import { Page } from "./core/types.js" */

/** @type {Map<string, () => Page>} */
const sections = new Map([
  ["", overviewPage],
  ["queues", queuesPage],
  ["topics", topicsPage],
  ["map", mapPage],
  ["consumers", consumersPage],
  ["connections", connectionsPage],
]);

/** @returns {Page} */
function missingPage() {
  return { title: "No such page", element: h("div", {}, heading("No such page")), refresh: async () => {} };
}

function open() {
  const { section, address, tab } = currentRoute();
  const opened = address ? entityPage(address, tab) : (sections.get(section) ?? missingPage)();
  document.title = `${opened.title} · jetbus`;
  frame.show(opened.element);
  return opened;
}

const frame = shell();
let page = open();

addEventListener("hashchange", () => {
  const from = document.activeElement;
  const fromTab = from?.closest(".tabs");
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  page = open();
  const tab = document.querySelector(".tabs [aria-current]");
  if (fromTab && tab instanceof HTMLElement) tab.focus();
  // Each arrow key in the list of namespaces opens one, and the next key must reach the list too.
  else if (!from?.closest(".namespace")) focusHeading();
  refresh();
});

signInWhenAsked();
startPolling(async () => {
  if (isSigningIn()) return;
  await readStatus();
  frame.update();
  if (!isSigningIn()) await page.refresh();
});
