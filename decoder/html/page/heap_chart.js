// The heap over time. It takes the place of the timeline's overview when the values are a level,
// such as bytes in use: those hold at one moment, so there is no range to select.

import { stepPath } from "./activity.js";
import { clamp, find } from "./dom.js";
import { formatValue } from "./format.js";
import { drawTicks, timeAxisOf } from "./time_axis.js";

/** @import { Heap } from "./data.js" */
/** @import { Side } from "./model.js" */

/**
 * @param {HTMLElement} timeline
 * @param {Side} side
 * @param {Heap} heap
 */
export function showHeapChart(timeline, side, { inUse, resident, moment }) {
    const part = (/** @type {string} */ selector) => find(selector, HTMLElement, timeline);
    const amount = (/** @type {number} */ bytes) => formatValue(side.metric, bytes);
    const times = timeAxisOf(side);
    timeline.classList.add("level");
    timeline.style.setProperty("--moment", `${(100 * (moment + 0.5)) / inUse.length}%`);

    const top = Math.max(...inUse, ...resident);
    const chart = find(".overview svg", SVGSVGElement, timeline);
    chart.setAttribute("viewBox", `0 0 ${inUse.length} 100`);
    chart.children[0].setAttribute("d", stepPath(resident, top));
    chart.children[1].setAttribute("d", stepPath(inUse, top));
    part(".overview .name").textContent = "Most in use";
    part(".overview .amount").textContent = amount(Math.max(...inUse));
    part(".hint").textContent = "Grey is resident memory. The line marks the moment shown below.";
    const axis = part(".axis");
    new ResizeObserver(() => drawTicks(axis, times)).observe(axis);

    const read = (/** @type {PointerEvent} */ { clientX }) => {
        const { left, width } = axis.getBoundingClientRect();
        const step = clamp(
            Math.floor(((clientX - left) / width) * inUse.length),
            0,
            inUse.length - 1,
        );
        part(".range").textContent =
            `${times.moment(step * side.bucketWidth)}: ` +
            `${amount(inUse[step])} in use, ${amount(resident[step])} resident`;
    };
    const track = part(".overview .track");
    track.addEventListener("pointermove", read);
    track.addEventListener("pointerdown", read);
    track.addEventListener("mouseleave", () => (part(".range").textContent = ""));
}
