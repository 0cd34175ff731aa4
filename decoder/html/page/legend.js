// Says what the flame graph's colours mean.

import { byId, element } from "./dom.js";
import { NEW } from "./model.js";
import { moduleSwatch } from "./theme.js";

/** @import { Model } from "./model.js" */

/** @param {Model} model */
export function showLegend(model) {
    byId("change-legend").hidden = !model.isDiff;
    byId("module-legend").hidden = model.isDiff;
    byId("off-cpu-legend").hidden = !model.wallClock;

    const { modules } = model.sides[NEW];
    const items = [true, false].flatMap((managed) => {
        const family = modules.filter((module) => module.managed === managed);
        const named = family.filter((module) => module.ownColour);
        const other = family.find((module) => !module.ownColour);
        return [
            ...named.map((module) => element("li", "", moduleSwatch(module), module.name)),
            ...(other
                ? [element("li", "", moduleSwatch(other), managed ? "other JIT code" : "other")]
                : []),
        ];
    });
    byId("module-legend").prepend(...items);
}
