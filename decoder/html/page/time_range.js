// Draws the timeline's axis, and chooses a range on it by dragging or with two sliders.

import { clamp, find, onKeys } from "./dom.js";
import { drawTicks, timeAxisOf } from "./time_axis.js";

/** @import { View } from "./view.js" */

const SHORTEST_DRAG = 4;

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
        this.bucketCount = view.model.sides[side].bucketCount;
        this.bucketWidth = view.model.sides[side].bucketWidth;
        this.times = timeAxisOf(view.model.sides[side]);
        this.axis = find(".axis", HTMLElement, timeline);
        this.sliders = {
            from: find(".handle.from", HTMLElement, timeline),
            to: find(".handle.to", HTMLElement, timeline),
        };

        timeline.addEventListener("pointerdown", (event) => this.startDrag(event));
        this.listenToKeys("from");
        this.listenToKeys("to");
        new ResizeObserver(() => drawTicks(this.axis, this.times)).observe(this.axis);
        view.follow(["selections"], () => this.show(this.selection));
    }

    get selection() {
        return this.view.state.selections[this.side];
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
            this.sliders[end].ariaValueText = this.times.moment(range[end] * this.bucketWidth);
        }
        const isWhole = range.to - range.from === this.bucketCount;
        const words = isWhole
            ? ""
            : this.times.range(range.from * this.bucketWidth, range.to * this.bucketWidth);
        this.timeline.classList.toggle("has-range", !isWhole);
        find(".range", HTMLElement, this.timeline).textContent = words;
    }

    /** @param {"from" | "to"} end */
    listenToKeys(end) {
        const move = (/** @type {number} */ buckets) => {
            const { selection } = this;
            const low = end === "from" ? 0 : selection.from + 1;
            const high = end === "from" ? selection.to - 1 : this.bucketCount;
            const edge = clamp(selection[end] + buckets, low, high);
            this.view.selectSamples(this.side, { [end]: edge }, "sliding");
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
}
