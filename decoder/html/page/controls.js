// The switches above the flame graph, and the keys that work anywhere on the page.

import { byId, find, onKeys } from "./dom.js";
import { NEW, OLD } from "./model.js";

/** @import { View } from "./view.js" */

/** @param {View} view */
export function setUpControls(view) {
    const { isDiff, wallClock, hasManagedView } = view.model;
    setUpSwitch(view, "direction", true, "inverted", { "top-down": false, "bottom-up": true });
    setUpSwitch(view, "widths", isDiff, "side", { old: OLD, new: NEW });
    setUpSwitch(view, "cpu", wallClock, "cpu", { all: "all", on: "on", off: "off" });
    setUpSwitch(view, "code", hasManagedView, "managed", { all: false, managed: true });
    const isWorthAHint = view.model.sides.some((side) => side.runtimeIsNameless);
    view.follow(
        ["managed"],
        () => (byId("managed-hint").hidden = !isWorthAHint || view.state.managed),
    );

    const help = find("#help", HTMLDialogElement);
    byId("show-help").addEventListener("click", () => help.showModal());
    help.addEventListener("click", (event) => event.target === help && help.close());
    onKeys(document.body, {
        "/": () => byId("search").focus(),
        "?": () => help.showModal(),
        g: () => byId("flame").focus(),
        i: () => view.choose({ inverted: !view.state.inverted }),
        m: () => hasManagedView && view.choose({ managed: !view.state.managed }),
        t: () => byId("theme").click(),
    });
}

/**
 * @template {keyof import("./state.js").State} Field
 * @param {View} view
 * @param {string} id Of a group of radio buttons.
 * @param {boolean} applies
 * @param {Field} field
 * @param {Record<string, View["state"][Field]>} values By the value of each button.
 */
function setUpSwitch(view, id, applies, field, values) {
    const group = byId(id);
    group.hidden = !applies;
    const show = () => {
        for (const button of group.querySelectorAll("input")) {
            button.checked = values[button.value] === view.state[field];
        }
    };
    view.follow([field], show);
    // On the way back from another page, browsers restore the buttons as they remember them.
    addEventListener("pageshow", show);
    group.addEventListener("change", () =>
        view.choose({ [field]: values[find(":checked", HTMLInputElement, group).value] }),
    );
}
