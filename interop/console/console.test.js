// One process, so that the suites share a browser.
import "./flow.js";
import "./messages.js";
import "./entities.js";
import "./comfort.js";
import "./safety.js";
import "./signin.js";
