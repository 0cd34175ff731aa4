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
    const system = matchMedia("(prefers-color-scheme: dark)");
    view.follow(["theme"], () => {
        const theme = view.state.theme || (system.matches ? "dark" : "light");
        document.documentElement.dataset.theme = theme;
        byId("theme").textContent = isDark() ? "Light" : "Dark";
    });
    system.addEventListener("change", () => view.announce(["theme"]));
    byId("theme").addEventListener("click", () =>
        view.choose({ theme: isDark() ? "light" : "dark" }, "glance"),
    );
}
