// Numbers as people read them.

import { element } from "./dom.js";

/** @import { Metric } from "./data.js" */

const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
const TIME_UNITS = ["ns", "µs", "ms", "s"];

/**
 * To three figures, as in `prof report`: "1.25 s", "310 ms", "48.0 MiB".
 * @param {{inBytes: boolean}} metric
 * @param {number} value
 */
export function formatValue({ inBytes }, value) {
    if (!value) return inBytes ? "0 B" : "0 s";
    const units = inBytes ? BYTE_UNITS : TIME_UNITS;
    let unit = 0;
    for (; value >= 999.5 && unit + 1 < units.length; unit++) value /= inBytes ? 1024 : 1000;
    const decimals = !unit || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    return `${value.toFixed(decimals)} ${units[unit]}`;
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
export function formatCount(count, plural) {
    return `${count.toLocaleString("en")} ${count === 1 ? plural.replace(/s$/, "") : plural}`;
}

/**
 * A time since the first sample, with the decimals that tell one step from the next.
 * @param {number} nanoseconds
 * @param {number} step
 * @param {number} span Of the whole timeline. A long one is read as a clock.
 */
export function formatMoment(nanoseconds, step, span) {
    const seconds = nanoseconds / 1e9;
    if (span < 600e9) return `${seconds.toFixed(Math.max(0, Math.ceil(9 - Math.log10(step))))} s`;
    const twoDigits = (/** @type {number} */ part) => `${Math.floor(part % 60)}`.padStart(2, "0");
    return `${Math.floor(seconds / 3600)}:${twoDigits(seconds / 60)}:${twoDigits(seconds)}`;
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
