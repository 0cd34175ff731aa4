// The timeline's axis, and choosing a range on it by dragging or with two sliders.

import { clamp, element, find, onKeys } from "./dom.js";
import { formatMoment } from "./format.js";

/** @import { View } from "./view.js" */

const SHORTEST_DRAG = 4;
const TICK_SPACING = 90;

export class TimeRange {
    /**
     * @param {View} view
     * @param {number} side
     * @param {HTMLElement} timeline
     */
    constructor(view, side, timeline) {
        this.view = view;
        this.side = side;
        this.timeline = timeline;
        this.selection = view.selections[side];
        this.bucketCount = view.model.sides[side].bucketCount;
        this.bucketWidth = view.model.sides[side].bucketWidth;
        this.span = this.bucketCount * this.bucketWidth;
        this.axis = find(".axis", HTMLElement, timeline);
        this.sliders = {
            from: find(".handle.from", HTMLElement, timeline),
            to: find(".handle.to", HTMLElement, timeline),
        };

        timeline.addEventListener("pointerdown", (event) => this.startDrag(event));
        this.listenToKeys("from");
        this.listenToKeys("to");
        new ResizeObserver(() => this.drawTicks()).observe(this.axis);
        view.on(["samples"], () => this.show(this.selection));
    }

    /** @param {number} bucket */
    moment(bucket) {
        return formatMoment(bucket * this.bucketWidth, this.bucketWidth, this.span);
    }

    /** @param {{from: number, to: number}} range */
    show(range) {
        for (const end of /** @type {const} */ (["from", "to"])) {
            this.timeline.style.setProperty(
                `--${end}`,
                `${(100 * range[end]) / this.bucketCount}%`,
            );
            this.sliders[end].ariaValueMax = String(this.bucketCount);
            this.sliders[end].ariaValueNow = String(range[end]);
            this.sliders[end].ariaValueText = this.moment(range[end]);
        }
        const isWhole = range.to - range.from === this.bucketCount;
        const words = isWhole ? "" : `${this.moment(range.from)} to ${this.moment(range.to)}`;
        find(".range", HTMLElement, this.timeline).textContent = words;
    }

    /** @param {"from" | "to"} end */
    listenToKeys(end) {
        const { selection } = this;
        const move = (/** @type {number} */ buckets) => {
            const low = end === "from" ? 0 : selection.from + 1;
            const high = end === "from" ? selection.to - 1 : this.bucketCount;
            this.view.selectSamples(this.side, {
                [end]: clamp(selection[end] + buckets, low, high),
            });
        };
        onKeys(this.sliders[end], {
            ArrowLeft: (event) => move(event.shiftKey ? -10 : -1),
            ArrowRight: (event) => move(event.shiftKey ? 10 : 1),
            PageDown: () => move(-10),
            PageUp: () => move(10),
            Home: () => move(-Infinity),
            End: () => move(Infinity),
        });
    }

    /**
     * The rest of the page follows when the drag ends. A click selects all the time again.
     * @param {PointerEvent} down
     */
    startDrag(down) {
        const { target } = down;
        if (down.button || !(target instanceof Element) || !target.closest(".track")) return;
        const { from, to } = this.selection;
        const otherEnd =
            target === this.sliders.from ? to : target === this.sliders.to ? from : null;
        const anchor = otherEnd ?? this.edgeAt(down.clientX);
        const rangeTo = (/** @type {PointerEvent} */ { clientX }) => {
            if (Math.abs(clientX - down.clientX) < SHORTEST_DRAG) {
                return otherEnd === null ? { from: 0, to: this.bucketCount } : { from, to };
            }
            const edge = this.edgeAt(clientX);
            const first = Math.min(anchor, edge, this.bucketCount - 1);
            return { from: first, to: Math.max(anchor, edge, first + 1) };
        };

        const drag = new AbortController();
        const { timeline } = this;
        timeline.setPointerCapture(down.pointerId);
        timeline.addEventListener("pointermove", (event) => this.show(rangeTo(event)), drag);
        timeline.addEventListener("pointercancel", () => this.show(this.selection), drag);
        timeline.addEventListener(
            "pointerup",
            (event) => this.view.selectSamples(this.side, rangeTo(event)),
            drag,
        );
        timeline.addEventListener("lostpointercapture", () => drag.abort(), drag);
    }

    /**
     * The nearest edge between two buckets.
     * @param {number} clientX
     */
    edgeAt(clientX) {
        const { left, width } = this.axis.getBoundingClientRect();
        return Math.round(clamp((clientX - left) / width, 0, 1) * this.bucketCount);
    }

    drawTicks() {
        const { span } = this;
        const perPixel = span / Math.max(1, this.axis.clientWidth);
        const step = roundStep(perPixel * TICK_SPACING);
        const ticks = [];
        for (let time = 0; time < span - (perPixel * TICK_SPACING) / 2; time += step) {
            const tick = element("span", "", formatMoment(time, step, span));
            tick.style.left = `${(100 * time) / span}%`;
            ticks.push(tick);
        }
        this.axis.replaceChildren(...ticks);
    }
}

/**
 * The next round length of time.
 * @param {number} nanoseconds
 */
function roundStep(nanoseconds) {
    const seconds = nanoseconds / 1e9;
    const onTheClock = [10, 30, 60, 120, 300, 600, 1800, 3600].find((step) => step >= seconds);
    if (seconds > 5 && onTheClock) return onTheClock * 1e9;
    const unit = seconds > 5 ? 3600e9 : 1;
    const power = unit * 10 ** Math.floor(Math.log10(nanoseconds / unit));
    return power * ([1, 2, 5].find((factor) => power * factor >= nanoseconds) ?? 10);
}
