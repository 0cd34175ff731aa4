// Tells a change from the noise of sampling, by the rule of decoder/model/change.c.

import { NEW, OLD } from "./model.js";
import { varianceWithin } from "./weights.js";

/** @import { View } from "./view.js" */
/** @import { Estimate } from "./weights.js" */

const STANDARD_ERRORS = 3;

/** So that colour is not the only sign of a verdict. */
export const VERDICT_MARKS = { grew: "▲", shrank: "▼", steady: "≈" };

/**
 * @param {View} view
 * @param {Estimate[]} weights By side.
 * @returns {"grew" | "shrank" | "steady"}
 */
export function verdict(view, weights) {
    const change = weights[NEW].value - weights[OLD].value;
    const variance = varianceOf(view, NEW, weights[NEW]) + varianceOf(view, OLD, weights[OLD]);
    if (Math.abs(change) <= STANDARD_ERRORS * Math.sqrt(variance)) return "steady";
    return change > 0 ? "grew" : "shrank";
}

/**
 * How strongly to colour a change: 0 if it may be noise, up to 3 if it doubled or halved.
 * @param {View} view
 * @param {Estimate[]} weights By side.
 */
export function changeStrength(view, weights) {
    if (verdict(view, weights) === "steady") return 0;
    const [after, before] = weights;
    const ratio = Math.max(after.value, before.value) / Math.min(after.value, before.value);
    return ratio >= 2 ? 3 : ratio >= 1.25 ? 2 : 1;
}

/**
 * @param {View} view
 * @param {number} side
 * @param {Estimate} part
 */
function varianceOf({ model, weights }, side, part) {
    const whole = weights[side].total;
    if (!model.metric.sampled || !whole.value) return 0;
    const isExact = whole.samples === model.sides[side].clockSamples;
    const oneSample = (whole.squares / whole.value) ** 2;
    return oneSample + (isExact ? varianceWithin(part, whole) : part.squares);
}
