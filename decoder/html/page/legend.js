// Says what the flame graph's colours mean. A click on a module searches for it.

import { byId, element } from "./dom.js";
import { MODULE_PREFIX } from "./matching.js";
import { NEW } from "./model.js";
import { moduleSwatch } from "./theme.js";

/** @import { Module } from "./data.js" */
/** @import { View } from "./view.js" */

/** @param {View} view */
export function showLegend(view) {
    const { model } = view;
    byId("change-legend").hidden = !model.isDiff;
    byId("module-legend").hidden = model.isDiff;
    byId("off-cpu-legend").hidden = !model.wallClock;

    const { modules } = model.sides[NEW];
    const items = [true, false].flatMap((managed) => {
        const family = modules.filter((module) => module.managed === managed);
        const named = family.filter((module) => module.ownColour);
        const other = family.find((module) => !module.ownColour);
        return [
            ...named.map((module) => element("li", "", moduleButton(view, module))),
            ...(other
                ? [element("li", "", moduleSwatch(other), managed ? "other JIT code" : "other")]
                : []),
        ];
    });
    byId("module-legend").prepend(...items);
}

/**
 * @param {View} view
 * @param {Module} module
 */
function moduleButton(view, module) {
    const query = MODULE_PREFIX + module.name;
    const button = element("button", "", moduleSwatch(module), module.name);
    button.addEventListener("click", () =>
        view.choose({ query: view.state.query === query ? "" : query }),
    );
    view.follow(["query"], () => (button.ariaPressed = String(view.state.query === query)));
    return button;
}
