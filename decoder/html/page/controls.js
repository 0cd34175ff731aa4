// The switches above the flame graph, and the keys that work anywhere on the page.

import { byId, find, onKeys } from "./dom.js";
import { NEW, OLD } from "./model.js";

/** @import { View } from "./view.js" */
/** @import { CpuState } from "./weights.js" */

/** @param {View} view */
export function setUpControls(view) {
    onChoice("direction", true, (value) => view.reshape({ inverted: value === "bottom-up" }));
    onChoice("widths", view.model.isDiff, (value) =>
        view.reshape({ side: value === "old" ? OLD : NEW }),
    );
    onChoice("cpu", view.model.wallClock, (value) =>
        view.selectCpuState(/** @type {CpuState} */ (value)),
    );

    const help = find("#help", HTMLDialogElement);
    byId("show-help").addEventListener("click", () => help.showModal());
    help.addEventListener("click", (event) => event.target === help && help.close());
    onKeys(document.body, {
        "/": () => byId("search").focus(),
        "?": () => help.showModal(),
        g: () => byId("flame").focus(),
        i: () => find("#direction input:not(:checked)", HTMLInputElement).click(),
        t: () => byId("theme").click(),
    });
}

/**
 * @param {string} id Of a group of radio buttons.
 * @param {boolean} applies
 * @param {(value: string) => void} choose
 */
function onChoice(id, applies, choose) {
    const group = byId(id);
    group.hidden = !applies;
    // Some browsers keep the last choice through a reload.
    find("[checked]", HTMLInputElement, group).checked = true;
    group.addEventListener("change", () => choose(find(":checked", HTMLInputElement, group).value));
}
