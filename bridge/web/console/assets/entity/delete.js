import { call } from "../core/api.js";
import { fullName, href, pathOf } from "../core/route.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { button } from "../ui/parts.js";
import { toast } from "../ui/toast.js";

/** @import { Address } from "../core/types.js" */

/** @param {Address} address */
function confirmDelete(address) {
  const path = pathOf(address);
  const contents = address.kind === "topic" ? "its subscriptions and all their messages" : "its messages and dead letters";
  ask({
    title: `Delete this ${address.kind}?`,
    content: h("p", {}, h("strong", { class: "name" }, fullName(address)), ` is deleted with ${contents}. This cannot be undone.`),
    verb: "Delete",
    danger: true,
    async action() {
      await call("DELETE", path);
      toast(`Deleted the ${address.kind} ${address.name}.`);
      location.assign(href(path.slice(0, -1)));
    },
  });
}

/** @param {Address} address */
export const deleteButton = (address) => button("Delete", () => confirmDelete(address), { class: "danger" });
