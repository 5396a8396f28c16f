import { events, get, Refusal } from "../core/api.js";
import { forgetLogin, keepLogin } from "../core/login.js";
import { refresh } from "../core/poll.js";
import { openDialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { field, form, Mistake, textInput } from "../ui/fields.js";

/** @type {HTMLDialogElement | undefined} */
let dialog;

export const isSigningIn = () => dialog?.open ?? false;

/**
 * @param {string} user
 * @param {string} password
 */
async function signIn(user, password) {
  keepLogin(user, password);
  try {
    await get(["status"]);
  } catch (error) {
    // The broker says these only to someone whom it knows.
    if (error instanceof Refusal && [403, 404].includes(error.status)) return;
    forgetLogin();
    throw error instanceof Refusal && error.status === 401 ? new Mistake("The user or the password is wrong.") : error;
  }
}

/** The form covers the page and leaves it as it is, so that nothing typed there is lost. */
function open() {
  if (isSigningIn()) return;
  forgetLogin();
  const user = textInput({ required: true, autocomplete: "username" });
  const password = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const content = [h("p", { class: "muted" }, "This broker has users. Your login lasts until you close this tab."), field("User", user), field("Password", password)];
  dialog = openDialog("Sign in to jetbus", form(content, h("button", { class: "primary" }, "Sign in"), async () => {
    await signIn(user.value, password.value);
    dialog?.close();
  }), "signin");
  dialog.addEventListener("cancel", (event) => event.preventDefault());
  dialog.addEventListener("close", refresh);
}

export const signInWhenAsked = () => events.addEventListener("unauthorized", open);
