// What surrounds every page.
import { capitalize } from "../core/format.js";
import { currentLogin, forgetLogin } from "../core/login.js";
import { currentRoute, href } from "../core/route.js";
import { latest } from "../core/status.js";
import { h, patch } from "./dom.js";
import { namespacePicker } from "./namespaces.js";
import { badge, button, callout, focusHeading, muted } from "./parts.js";
import { themeSwitch } from "./theme.js";
import { toasts } from "./toast.js";

const SECTIONS = [["", "Overview"], ["queues", "Queues"], ["topics", "Topics"], ["map", "Map"], ["consumers", "Consumers"], ["connections", "Connections"]];

function links() {
  const { section } = currentRoute();
  return SECTIONS.map(([path, label]) => h("a", { href: href([path]), "aria-current": path === section && "page" }, label));
}

function account() {
  const login = currentLogin();
  const user = latest.status?.user || login?.user;
  const signOut = () => {
    forgetLogin();
    location.reload(); // so that nothing that was read stays on the screen
  };
  return [user && muted(user), login !== null && button("Sign out", signOut, { class: "small" })];
}

function trouble() {
  const { refusal } = latest;
  if (refusal?.away) {
    const cause = refusal.status ? "The broker is not serving." : refusal.message;
    return callout("bad", h("strong", {}, cause), " What you see may be out of date. The console keeps trying.");
  }
  return refusal?.status === 404 && callout("warn", capitalize(refusal.message), " ", h("a", { href: "#/" }, "Open the default namespace"));
}

export function shell() {
  const navigation = h("nav", { "aria-label": "Sections" });
  const session = h("div", { class: "actions" });
  const namespaces = namespacePicker();
  const banner = h("div", { class: "banner", role: "alert" });
  const main = h("main");
  const brand = h("span", { class: "brand" }, h("img", { src: "console/icon.svg", alt: "" }), "jetbus");
  document.body.append(
    button("Skip to the content", focusHeading, { class: "skip" }),
    h("header", { class: "top" }, h("div", {}, brand, navigation, namespaces.elements, themeSwitch(), session)),
    banner, main, toasts);

  function update() {
    patch(navigation, links());
    patch(session, latest.status?.dev && badge("dev mode", "warn"), account());
    namespaces.update();
    patch(banner, trouble());
    main.classList.toggle("stale", latest.refusal?.away ?? false);
  }

  /** @param {HTMLElement} page */
  function show(page) {
    main.replaceChildren(page);
    update();
  }

  return { update, show };
}
