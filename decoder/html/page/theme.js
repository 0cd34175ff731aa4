// Light or dark: the system's choice until the reader makes one.

import { byId, element } from "./dom.js";

/** @import { Module } from "./data.js" */
/** @import { View } from "./view.js" */

export function isDark() {
    return document.documentElement.dataset.theme === "dark";
}

/** @param {Module} module */
export function moduleColour(module) {
    return isDark() ? module.dark : module.light;
}

/**
 * A small square in a module's colour, which follows the theme.
 * @param {Module} module
 */
export function moduleSwatch(module) {
    const swatch = element("span", "swatch module-colour");
    swatch.style.setProperty("--light", module.light);
    swatch.style.setProperty("--dark", module.dark);
    return swatch;
}

/** @param {View} view */
export function setUpTheme(view) {
    const apply = (/** @type {boolean} */ dark) => {
        document.documentElement.dataset.theme = dark ? "dark" : "light";
        byId("theme").textContent = dark ? "Light" : "Dark";
        view.announce("theme");
    };
    const system = matchMedia("(prefers-color-scheme: dark)");
    system.addEventListener("change", () => apply(system.matches));
    byId("theme").addEventListener("click", () => apply(!isDark()));
    apply(system.matches);
}
