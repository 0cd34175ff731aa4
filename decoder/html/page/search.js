// The search box, and the share of the profile that its matches make up.

import { byId, element, find, onKeys } from "./dom.js";
import { formatCount, formatShare, valueElement } from "./format.js";
import { weighMatches } from "./weights.js";

/** @import { View } from "./view.js" */

/** @param {View} view */
export function setUpSearch(view) {
    const input = find("#search", HTMLInputElement);
    const search = () => view.search(nameTest(input.value.trim()));
    input.addEventListener("input", search);
    onKeys(input, {
        Enter: (event) => revealNextMatch(view, event.shiftKey ? -1 : 1),
        Escape: () => {
            input.value = "";
            search();
        },
    });
    view.on(["search", "tree"], () => byId("matched").replaceChildren(...describeMatches(view)));
}

/**
 * Names are full of brackets and stars, so a query matches as plain text and also, if it is one,
 * as a regular expression. Case does not matter.
 * @param {string} query
 * @returns {((name: string) => boolean) | null}
 */
function nameTest(query) {
    if (!query) return null;
    const plain = new RegExp(query.replace(/[^\w\s]/g, "\\$&"), "i");
    try {
        const pattern = new RegExp(query, "i");
        // "operator|" is a name, though as a pattern it would match everything.
        if (!pattern.test("")) return (name) => plain.test(name) || pattern.test(name);
    } catch {
        // It is only plain text.
    }
    return (name) => plain.test(name);
}

/** @param {View} view */
function describeMatches(view) {
    const { model, matches, side } = view;
    if (!matches) return [];
    const count = view.listedFunctions().length;
    if (!count) return ["No match"];
    const value = weighMatches(model, view.weights[side], matches);
    return [
        element("strong", "", formatShare(value, view.sums[side].value)),
        " · ",
        valueElement(model.metric, value),
        ` in ${formatCount(count, "functions")}`,
    ];
}

/**
 * Goes through the matches from the heaviest down.
 * @param {View} view
 * @param {-1 | 1} step
 */
function revealNextMatch(view, step) {
    const total = (/** @type {number} */ func) => view.totals[view.side].total.value(func);
    const found = view.matches ? view.listedFunctions().filter(total) : [];
    if (!found.length) return;
    found.sort((a, b) => total(b) - total(a));
    const next = (found.indexOf(view.selectedFunction) + step) % found.length;
    view.revealFunction(found.at(next) ?? found[0]);
}
