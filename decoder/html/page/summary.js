// The top of the page: what was measured, and what was lost.

import { verdict } from "./change.js";
import { byId, element } from "./dom.js";
import { formatChange, formatCount, formatGrowth } from "./format.js";
import { NEW, OLD } from "./model.js";

/** @import { Caption } from "./data.js" */
/** @import { View } from "./view.js" */

/** @param {View} view Before anything is selected. */
export function showSummary(view) {
    const { sides, isDiff } = view.model;
    const [after, before] = sides.map((side) => side.caption);
    const isRenamed = isDiff && before.title !== after.title;
    const title = isRenamed ? `${before.title} → ${after.title}` : after.title;
    document.title = `${title} – prof`;
    byId("title").textContent = title;
    byId("subtitle").textContent = isDiff
        ? `Old: ${before.subtitle}\nNew: ${after.subtitle}`
        : after.subtitle;

    byId("no-samples").textContent = after.whyEmpty;

    const facts = isDiff
        ? changeFacts(view)
        : after.facts.map(({ label, value }) => fact(label, value));
    byId("facts").append(...facts);

    const remarks = (/** @type {"losses" | "notes"} */ kind) =>
        sides.flatMap(({ caption }, side) => {
            const prefix = isDiff ? `${side === NEW ? "New" : "Old"} profile: ` : "";
            return caption[kind].map((text) => element("li", "", prefix + text));
        });
    const [losses, notes] = [remarks("losses"), remarks("notes")];
    byId("losses").append(...losses);
    byId("losses").hidden = !losses.length;
    byId("notes-list").append(...notes);
    byId("notes-count").textContent =
        `${formatCount(notes.length, "notes")} on ${isDiff ? "these recordings" : "this recording"}`;
    byId("notes").hidden = !notes.length;
}

/**
 * @param {string} label
 * @param {Node | string} value
 */
function fact(label, value) {
    return element("div", "", element("dt", "", label), element("dd", "", value));
}

/** @param {View} view */
function changeFacts(view) {
    const { sides, metric } = view.model;
    const { sums } = view;
    const [after, before] = sums.map((sum) => sum.value);
    const outcome = verdict(view, sums);
    const growth = outcome === "steady" ? "within noise" : formatGrowth(before, after);
    const amount = (/** @type {string} */ age, /** @type {Caption} */ { facts: [first] }) =>
        fact(`${age} ${first.label}`, first.value);
    return [
        amount("old", sides[OLD].caption),
        amount("new", sides[NEW].caption),
        fact(
            `change, ${growth || "none"}`,
            element("span", outcome, formatChange(metric, after - before)),
        ),
        fact(
            metric.samples,
            [sums[OLD], sums[NEW]].map((sum) => sum.samples.toLocaleString("en")).join(" → "),
        ),
    ];
}
