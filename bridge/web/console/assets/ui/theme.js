import { select } from "./fields.js";

const KEY = "jetbus.theme";

/** Applies the theme that was last chosen, and returns the control that chooses. */
export function themeSwitch() {
  const { dataset } = document.documentElement;
  dataset.theme = localStorage.getItem(KEY) ?? "system";
  const control = select([["system", "Auto theme"], ["light", "Light"], ["dark", "Dark"]], dataset.theme, {
    "aria-label": "Theme",
    onchange: () => localStorage.setItem(KEY, (dataset.theme = control.value)),
  });
  return control;
}
