// The fields of a message to send, or to test rules with.
import { utf8ToBase64 } from "../core/base64.js";
import { h } from "../ui/dom.js";
import { field, select, textArea, textInput } from "../ui/fields.js";
import { propertyEditor } from "../ui/properties.js";

/** @import { Outgoing } from "../core/types.js" */

/** @type {["messageId" | "correlationId" | "type" | "contentType" | "groupId" | "to" | "replyTo", string][]} */
export const HEADERS = [
  ["messageId", "Message id"],
  ["correlationId", "Correlation id"],
  ["type", "Type (label)"],
  ["contentType", "Content type"],
  ["groupId", "Group (session)"],
  ["to", "To"],
  ["replyTo", "Reply to"],
];

export function composer() {
  const body = textArea("", { rows: 5 });
  const encoding = select([["text", "Text"], ["bytes", "Bytes (UTF-8)"]], "text");
  const properties = propertyEditor();
  const headers = HEADERS.map(([key, label]) => ({ key, label, input: textInput() }));
  const priority = select([["", "default"], ..."0123456789"], "");
  const ttl = textInput({ placeholder: "such as 10m" });
  const delay = textInput({ placeholder: "such as 30s" });

  /** @returns {Outgoing} */
  function read() {
    return {
      ...Object.fromEntries(headers.map(({ key, input }) => [key, input.value || undefined])),
      ...(encoding.value === "text" ? { text: body.value } : { bytes: utf8ToBase64(body.value) }),
      properties: properties.read(),
      priority: priority.value ? Number(priority.value) : undefined,
      ttl: ttl.value.trim() || undefined,
      delay: delay.value.trim() || undefined,
    };
  }

  const more = h("details", {}, h("summary", {}, "More fields"), h("div", { class: "grid" },
    headers.map(({ label, input }) => field(label, input)),
    field("Priority", priority), field("Time to live", ttl), field("Delay", delay), field("Send the body as", encoding)));
  return { body: field("Body", body), properties: properties.element, more, read };
}
