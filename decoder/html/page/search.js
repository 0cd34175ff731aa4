// The search box, and the share of the profile that its matches make up.

import { byId, element, find, onKeys } from "./dom.js";
import { formatChange, formatCount, formatShare, valueElement } from "./format.js";
import { NEW, OLD } from "./model.js";

/** @import { View } from "./view.js" */

/** @param {View} view */
export function setUpSearch(view) {
    const input = find("#search", HTMLInputElement);
    input.addEventListener("input", () => view.choose({ query: input.value }, "typing"));
    onKeys(input, {
        Enter: (event) => revealNextMatch(view, event.shiftKey ? -1 : 1),
        Escape: () => (input.value ? view.choose({ query: "" }) : byId("flame").focus()),
    });
    view.follow(["query", "samples"], () => {
        if (input.value !== view.state.query) input.value = view.state.query;
        byId("matched").replaceChildren(...describeMatches(view));
        byId("as-pattern").hidden = !view.matching?.isPattern || !view.listed.length;
    });
}

/** @param {View} view */
function describeMatches({ model, matches, matchDepths, listed, weights }) {
    if (!matches) return [];
    if (!listed.length) return ["No match"];
    const values = weights.map((side) =>
        matchDepths.reduce((sum, depth, stack) => sum + (depth && side.value(stack)), 0),
    );
    const shares = values.map((value, side) => formatShare(value, weights[side].total.value));
    return [
        element("strong", "", shares.toReversed().join(" → ")),
        " · ",
        model.isDiff
            ? valueElement(model.metric, values[NEW] - values[OLD], formatChange)
            : valueElement(model.metric, values[NEW]),
        ` in ${formatCount(listed.length, "functions")}`,
    ];
}

/**
 * Goes through the matches from the heaviest down.
 * @param {View} view
 * @param {-1 | 1} step
 */
function revealNextMatch(view, step) {
    if (!view.matches || !view.listed.length) return;
    const size = (/** @type {number} */ func) =>
        Math.max(...view.totals.map(({ total }) => total.value(func)));
    const found = view.listed.toSorted((a, b) => size(b) - size(a));
    const next = (found.indexOf(view.state.func) + step) % found.length;
    view.revealFunction(found.at(next) ?? found[0]);
}
