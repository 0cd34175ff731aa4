// The top of the page: what was measured, and what was lost.

import { verdict } from "./change.js";
import { byId, element } from "./dom.js";
import { formatChange, formatCount, formatGrowth, formatValue } from "./format.js";
import { NEW, OLD } from "./model.js";

/** @import { View } from "./view.js" */

/** @param {View} view */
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

    if (isDiff) view.follow(["samples"], () => byId("facts").replaceChildren(...changeFacts(view)));
    else byId("facts").append(...after.facts.map(({ label, value }) => fact(label, value)));

    const remarks = (/** @type {"losses" | "notes" | "omissions"} */ kind) =>
        sides.flatMap(({ caption }, side) => {
            const prefix = isDiff ? `${side === NEW ? "New" : "Old"} profile: ` : "";
            return caption[kind].map((text) => element("li", "", prefix + text));
        });
    for (const kind of /** @type {const} */ (["losses", "omissions"])) {
        byId(kind).append(...remarks(kind));
        byId(kind).hidden = !byId(kind).hasChildNodes();
    }
    const notes = remarks("notes");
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

/**
 * They are those of the samples that are selected, like the graph's.
 * @param {View} view
 */
function changeFacts(view) {
    const { sides, metric } = view.model;
    const { sums } = view;
    const [after, before] = sums.map((sum) => sum.value);
    const outcome = verdict(view, sums);
    const growth = outcome === "steady" ? "within noise" : formatGrowth(before, after);
    const amount = (/** @type {string} */ age, /** @type {number} */ side) => {
        const { from, to, threads } = view.state.selections[side];
        const isPart = threads.size > 0 || to - from < sides[side].bucketCount;
        const { label } = sides[side].caption.facts[0];
        const what = { all: label, on: "time on CPU", off: "time off CPU" }[view.state.cpu];
        const words = `${age} ${what}${isPart ? ", selected" : ""}`;
        return fact(words, formatValue(metric, sums[side].value));
    };
    return [
        amount("old", OLD),
        amount("new", NEW),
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
