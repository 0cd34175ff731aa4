// The selected function, with its callers and its callees.

import { changeElement, shareBar } from "./columns.js";
import { breakable, byId, element, shrinkable } from "./dom.js";
import { formatCount, valueElement } from "./format.js";
import { NEW, NO_FUNCTION, OLD } from "./model.js";
import { describeOrigin } from "./tooltip.js";
import { weighNeighbours } from "./weights.js";

/** @import { View } from "./view.js" */
/** @import { Estimate } from "./weights.js" */

const MOST_NEIGHBOURS = 100;

/** @param {View} view */
export function setUpDetails(view) {
    view.follow(["samples", "function"], () => showDetails(view));
    view.follow(["func", "function"], () => {
        const isChosen = view.state.func === view.selectedFunction;
        byId("details").classList.toggle("chosen", isChosen);
    });
    byId("reveal").addEventListener("click", () => {
        byId("flame").focus();
        view.revealFunction(view.selectedFunction);
    });
    byId("close-details").addEventListener("click", () =>
        view.choose({ func: NO_FUNCTION }, "glance"),
    );
}

/** @param {View} view */
function showDetails(view) {
    const { selectedFunction, totals, sums } = view;
    byId("details").hidden = selectedFunction === NO_FUNCTION;
    if (selectedFunction === NO_FUNCTION) return;
    const func = view.model.functions[selectedFunction];
    byId("details-name").replaceChildren(breakable(func.name));
    byId("details-origin").replaceChildren(describeOrigin(func));
    for (const part of /** @type {const} */ (["self", "total"])) {
        const weights = totals.map((side) =>
            view.model.isDiff
                ? side[part].estimate(selectedFunction)
                : { value: side[part].value(selectedFunction), squares: 0 },
        );
        byId(`details-${part}`).replaceChildren(...figuresOf(view, weights, sums[NEW].value));
    }
    const nodes = view.calls.nodesOf(selectedFunction);
    byId("callers").replaceChildren(...neighbourItems(view, nodes, "callers"));
    byId("callees").replaceChildren(...neighbourItems(view, nodes, "callees"));
}

/**
 * @param {View} view
 * @param {Estimate[]} weights By side.
 * @param {number} whole
 */
function figuresOf(view, weights, whole) {
    const { value } = weights[NEW];
    return view.model.isDiff
        ? [changeElement(view, weights)]
        : [valueElement(view.model.metric, value), shareBar(value, whole)];
}

/**
 * @param {View} view
 * @param {number[]} nodes Those of the selected function.
 * @param {"callers" | "callees"} which
 */
function neighbourItems(view, nodes, which) {
    const { calls, weights, selectedFunction } = view;
    const neighbours = [...weighNeighbours(calls, weights, nodes, which)];
    if (!neighbours.length) return [element("li", "remark", "None")];
    const size = (/** @type {Estimate[]} */ sides) =>
        Math.abs(sides[NEW].value - (sides[OLD]?.value ?? 0));
    neighbours.sort(([, a], [, b]) => size(b) - size(a));

    const total = view.totals[NEW].total.value(selectedFunction);
    const items = neighbours
        .slice(0, MOST_NEIGHBOURS)
        .map(([func, sides]) => neighbourItem(view, func, figuresOf(view, sides, total)));
    const left = neighbours.length - items.length;
    return left ? [...items, element("li", "remark", `and ${formatCount(left, "others")}`)] : items;
}

/**
 * @param {View} view
 * @param {number} func
 * @param {Node[]} figures
 */
function neighbourItem(view, func, figures) {
    const button = element(
        "button",
        "",
        element("span", "name", shrinkable(view.model.functions[func])),
        element("span", "figure", ...figures),
    );
    button.title = view.model.functions[func].name;
    button.addEventListener("click", () => {
        view.choose({ func });
        // The button is gone with its list, and the keyboard must not lose its place.
        byId("details-name").focus({ preventScroll: true });
    });
    return element("li", "", button);
}
