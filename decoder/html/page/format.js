// Numbers as people read them.

import { element } from "./dom.js";

/** @import { Metric } from "./data.js" */

/**
 * To three figures, as in `prof report`: "1.25 s", "310 ms", "48.0 MiB".
 * @param {Metric} metric
 * @param {number} value
 */
export function formatValue({ symbols, step }, value) {
    let unit = value ? 0 : Math.max(0, symbols.indexOf("s"));
    for (; value >= 999.5 && unit + 1 < symbols.length; unit++) value /= step;
    const decimals = !unit || !value || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    return `${value.toFixed(decimals)} ${symbols[unit].replace(/^us$/, "µs")}`.trim();
}

/**
 * @param {Metric} metric
 * @param {number} change
 */
export function formatChange(metric, change) {
    return signOf(change) + formatValue(metric, Math.abs(change));
}

/**
 * @param {number} before
 * @param {number} after
 */
export function formatGrowth(before, after) {
    if (!before || !after) return after ? "new" : before ? "gone" : "";
    if (after >= 10 * before) return `×${Math.round(after / before)}`;
    return signOf(after - before) + formatShare(Math.abs(after - before), before);
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function formatShare(part, whole) {
    const percent = whole ? (100 * part) / whole : 0;
    if (part && percent < 0.05) return "<0.1%";
    return `${(part < whole ? Math.min(percent, 99.9) : percent).toFixed(1)}%`;
}

/**
 * @param {number} count
 * @param {string} plural
 */
export function formatCount(count, plural, singular = plural.replace(/s$/, "")) {
    return `${count.toLocaleString("en")} ${count === 1 ? singular : plural}`;
}

/**
 * An element that shows a rounded value and carries the exact one.
 * @param {Metric} metric
 * @param {number} value
 * @param {(metric: Metric, value: number) => string} format
 */
export function valueElement(metric, value, format = formatValue) {
    const data = element("data", "", format(metric, value));
    data.value = String(value);
    return data;
}

/** @param {number} number */
function signOf(number) {
    return number > 0 ? "+" : number < 0 ? "−" : "";
}
