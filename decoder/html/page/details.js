// The selected function, with its callers and its callees.

import { shareBar } from "./columns.js";
import { breakable, byId, element } from "./dom.js";
import { formatChange, formatCount, valueElement } from "./format.js";
import { NEW, NO_FUNCTION, OLD } from "./model.js";
import { describeOrigin } from "./tooltip.js";
import { weighNeighbours } from "./weights.js";

/** @import { View } from "./view.js" */

const MOST_NEIGHBOURS = 100;
const NAME_COLUMNS = 30;

/** @param {View} view */
export function setUpDetails(view) {
    view.on(["samples", "function"], () => showDetails(view));
    byId("reveal").addEventListener("click", () => {
        byId("flame").focus();
        view.revealFunction(view.selectedFunction);
    });
}

/** @param {View} view */
function showDetails(view) {
    byId("details").hidden = view.selectedFunction === NO_FUNCTION;
    if (view.selectedFunction === NO_FUNCTION) return;
    const func = view.model.functions[view.selectedFunction];
    byId("details-name").replaceChildren(breakable(func.name));
    byId("details-origin").replaceChildren(describeOrigin(func));
    byId("callers").replaceChildren(...neighbourItems(view, -1));
    byId("callees").replaceChildren(...neighbourItems(view, 1));
}

/**
 * @param {View} view
 * @param {-1 | 1} step Towards the callers, or the callees.
 */
function neighbourItems(view, step) {
    const { model, selectedFunction } = view;
    const sides = view.weights.map((side) => weighNeighbours(model, side, selectedFunction, step));
    const valueOf = (/** @type {number} */ func, /** @type {number} */ side) =>
        sides[side]?.get(func) ?? 0;
    const size = (/** @type {number} */ func) => Math.abs(valueOf(func, NEW) - valueOf(func, OLD));
    const neighbours = [...new Set(sides.flatMap((side) => [...side.keys()]))];
    if (!neighbours.length) return [element("li", "remark", "None")];
    neighbours.sort((a, b) => size(b) - size(a));

    const total = view.totals[NEW].total.value(selectedFunction);
    const items = neighbours.slice(0, MOST_NEIGHBOURS).map((func) => {
        const value = valueOf(func, NEW);
        const figures = model.isDiff
            ? [valueElement(model.metric, value - valueOf(func, OLD), formatChange)]
            : [valueElement(model.metric, value), shareBar(value, total)];
        return neighbourItem(view, func, figures);
    });
    const left = neighbours.length - items.length;
    return left ? [...items, element("li", "remark", `and ${formatCount(left, "others")}`)] : items;
}

/**
 * @param {View} view
 * @param {number} func
 * @param {Node[]} figures
 */
function neighbourItem(view, func, figures) {
    const { name, label, brief } = view.model.functions[func];
    const button = element(
        "button",
        "",
        element("span", "name", label.length > NAME_COLUMNS ? brief : label),
        element("span", "figure", ...figures),
    );
    button.title = name;
    button.addEventListener("click", () => {
        view.selectFunction(func);
        // The button is gone with its list, and the keyboard must not lose its place.
        byId("details-name").focus({ preventScroll: true });
    });
    return element("li", "", button);
}
