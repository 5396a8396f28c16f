// The login lasts as long as the tab. Unlike a cookie, it goes only where the console's own code puts it.
import { utf8ToBase64 } from "./base64.js";

const KEY = "jetbus.login";

/** @typedef {{user: string, authorization: string}} Login */

/** @returns {Login | null} */
export const currentLogin = () => JSON.parse(sessionStorage.getItem(KEY) ?? "null");

/**
 * @param {string} user
 * @param {string} password
 */
export function keepLogin(user, password) {
  sessionStorage.setItem(KEY, JSON.stringify({ user, authorization: `Basic ${utf8ToBase64(`${user}:${password}`)}` }));
}

export const forgetLogin = () => sessionStorage.removeItem(KEY);
