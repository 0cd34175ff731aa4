// The card that describes the frame under the pointer or the keyboard's cursor.

import { verdict } from "./change.js";
import { breakable, byId, clamp, element } from "./dom.js";
import { formatChange, formatCount, formatGrowth, formatShare, formatValue } from "./format.js";
import { NEW, OLD } from "./model.js";
import { moduleSwatch } from "./theme.js";
import { varianceWithin } from "./weights.js";

/** @import { Func } from "./model.js" */
/** @import { Frame } from "./tree.js" */
/** @import { View } from "./view.js" */

/** @typedef {[label: string, value: string, remark: string]} Line */

const POINTER_GAP = 14;
const CONFIDENCE_95 = 1.96;

/**
 * @param {View} view
 * @param {{frame: Frame, merged: number}} box
 * @param {number} x In the window.
 * @param {number} y
 */
export function showTooltip(view, { frame, merged }, x, y) {
    const tooltip = byId("tooltip");
    tooltip.replaceChildren(...(merged ? describeMerged(merged) : describeFrame(view, frame)));
    tooltip.hidden = false;
    const { offsetWidth, offsetHeight } = tooltip;
    const { clientWidth, clientHeight } = document.documentElement;
    const fitsBelow = y + POINTER_GAP + offsetHeight < clientHeight;
    const left = clamp(x + POINTER_GAP, 4, clientWidth - offsetWidth - 4);
    const top = fitsBelow ? y + POINTER_GAP : Math.max(4, y - POINTER_GAP - offsetHeight);
    tooltip.style.translate = `${Math.round(left)}px ${Math.round(top)}px`;
}

export function hideTooltip() {
    byId("tooltip").hidden = true;
}

/**
 * The module and the source line of a function.
 * @param {Func} func
 */
export function describeOrigin({ module, source }) {
    const words = [module.name, source].filter(Boolean);
    return element("p", "origin", moduleSwatch(module), words.join(" · "));
}

/** @param {number} count */
function describeMerged(count) {
    return [
        element("p", "name", formatCount(count, "narrow frames")),
        element("p", "origin", "Click to zoom in."),
    ];
}

/**
 * @param {View} view
 * @param {Frame} frame
 */
function describeFrame(view, frame) {
    const func = view.model.functions[frame.func];
    const lines = view.model.isDiff ? changeLines(view, frame) : valueLines(view, frame);
    const cells = lines.flatMap(([label, value, remark]) => [
        element("dt", "", label),
        element("dd", "", value),
        element("dd", "remark", remark),
    ]);
    return [
        element("p", "name", breakable(func?.name ?? "all")),
        func ? describeOrigin(func) : "",
        element("dl", "", ...cells),
    ];
}

/**
 * @param {View} view
 * @param {Frame} frame
 */
function valueLines({ model: { metric, wallClock }, tree }, frame) {
    const { value, samples, offCpu } = frame.weights[NEW];
    /** @type {(label: string, part: number, whole?: number) => Line} */
    const line = (label, part, whole = tree.root.width) => [
        label,
        formatValue(metric, part),
        formatShare(part, whole),
    ];
    const lines = [line("Total", value)];
    if (frame.parent && !tree.inverted) {
        const inCallees = tree.childrenOf(frame).reduce((sum, child) => sum + child.width, 0);
        lines.push(line("Self", Math.max(0, value - inCallees)));
    }
    if (wallClock) lines.push(line("On CPU", value - offCpu), line("Off CPU", offCpu));
    const counted = metric.samples.replace(/^./, (letter) => letter.toUpperCase());
    lines.push([counted, samples ? samples.toLocaleString("en") : "<1", ""]);
    const variance = varianceWithin(frame.weights[NEW], tree.root.weights[NEW]);
    if (metric.sampled && variance)
        lines.push(line("Sampling error ±", CONFIDENCE_95 * Math.sqrt(variance)));
    return lines;
}

/**
 * @param {View} view
 * @param {Frame} frame
 * @returns {Line[]}
 */
function changeLines(view, { weights }) {
    const { metric } = view.model;
    const { sums } = view;
    const [after, before] = weights.map((weight) => weight.value);
    const isNoise = verdict(view, weights) === "steady";
    const growth = isNoise ? "within noise" : formatGrowth(before, after);
    return [
        ["Old", formatValue(metric, before), formatShare(before, sums[OLD].value)],
        ["New", formatValue(metric, after), formatShare(after, sums[NEW].value)],
        ["Change", formatChange(metric, after - before), growth],
    ];
}
