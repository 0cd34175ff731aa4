// A profile's timeline: all its activity, and a lane for each thread that can be selected.

import { Activity, threadActivities } from "./activity.js";
import { byId, clamp, find, instantiate, listKeys, onKeys } from "./dom.js";
import { formatCount, formatShare, formatValue, valueElement } from "./format.js";
import { NEW } from "./model.js";
import { TimeRange } from "./time_range.js";

/** @import { View } from "./view.js" */

export class Timeline {
    element = instantiate("timeline-template");
    list = find(".lanes", HTMLElement, this.element);
    /** The lane that the keyboard is on, and that a shift-click extends from. */
    current = 0;

    /**
     * @param {View} view
     * @param {number} side
     */
    constructor(view, side) {
        this.view = view;
        this.side = side;
        this.profile = view.model.sides[side];
        this.selection = view.selections[side];
        this.activities = threadActivities(this.profile);
        /** The threads that have samples, busiest first. */
        this.threads = [...this.activities.keys()].filter(
            (thread) => this.activities[thread].value,
        );
        this.threads.sort((a, b) => {
            const [first, second] = [this.activities[a], this.activities[b]];
            return second.onCpuValue - first.onCpuValue || second.value - first.value;
        });
        this.whole = this.activities.reduce(
            (sum, one) => sum.add(one),
            new Activity(this.profile.bucketCount),
        );
        this.lanes = this.threads.map((thread) => this.buildLane(thread));
        if (!this.lanes.length) return;

        this.describe();
        this.whole.draw(find(".overview svg", SVGSVGElement, this.element), this.whole.peak);
        for (const lane of this.lanes) this.list.append(lane);
        this.list.hidden = this.lanes.length === 1;
        byId("timelines").append(this.element);

        new TimeRange(view, side, this.element);
        this.drawLanesInSight();
        this.listen();
        view.on(["samples"], () => this.showSelection());
    }

    /** @param {string} selector */
    part(selector) {
        return find(selector, HTMLElement, this.element);
    }

    describe() {
        const { metric, threads, wallClock } = this.profile;
        if (this.view.model.isDiff) this.part("h2").textContent = this.side === NEW ? "New" : "Old";
        this.part(".hint").textContent =
            `Drag across a range${this.lanes.length > 1 ? ", or pick threads," : ""} to filter.` +
            (wallClock ? " Grey is off the CPU." : "");
        // A thread that changed its name has a lane for each name.
        const ids = new Set(this.threads.map((at) => `${threads[at].pid} ${threads[at].tid}`));
        this.part(".overview .name").textContent = formatCount(ids.size, "threads");
        this.part(".overview .amount").textContent = formatValue(metric, this.whole.value);
    }

    /** @param {number} thread */
    buildLane(thread) {
        const { name, tid, process, pid } = this.profile.threads[thread];
        const lane = instantiate("lane-template");
        const part = (/** @type {string} */ selector) => find(selector, HTMLElement, lane);
        lane.id = `lane-${this.side}-${thread}`;
        part(".thread").title = `Thread ${tid} of ${process} (process ${pid})`;
        part(".name").textContent = name || process;
        part(".id").textContent = String(tid);
        part(".amount").textContent = formatValue(
            this.profile.metric,
            this.activities[thread].value,
        );
        return lane;
    }

    /** There may be thousands, so each is drawn when it first scrolls into view. */
    drawLanesInSight() {
        const peak = this.activities.reduce((peak, activity) => Math.max(peak, activity.peak), 0);
        /** @type {Map<Element, number>} */
        const threadOf = new Map(this.lanes.map((lane, index) => [lane, this.threads[index]]));
        const observer = new IntersectionObserver(
            (entries) => {
                for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
                    const activity = this.activities[threadOf.get(target) ?? 0];
                    activity.draw(find("svg", SVGSVGElement, target), peak);
                    observer.unobserve(target);
                }
            },
            { root: this.list, rootMargin: "200px" },
        );
        for (const lane of this.lanes) observer.observe(lane);
    }

    listen() {
        const clear = () =>
            this.view.selectSamples(this.side, {
                from: 0,
                to: this.profile.bucketCount,
                threads: new Set(),
            });
        this.part(".clear").addEventListener("click", clear);
        onKeys(this.element, { Escape: clear });
        onKeys(this.list, {
            ...listKeys((steps) => this.moveTo(this.current + steps)),
            " ": () => this.toggle(this.current),
            Enter: () => this.select([this.threads[this.current]]),
        });
        this.list.addEventListener("click", ({ target, shiftKey }) => {
            const lane = target instanceof Element && target.closest(".thread")?.parentElement;
            if (!lane) return;
            const index = this.lanes.indexOf(lane);
            if (shiftKey) this.extendTo(index);
            else this.toggle(index);
            this.moveTo(index);
        });
        this.markCurrent(true);
    }

    /** @param {number} index */
    moveTo(index) {
        this.markCurrent(false);
        this.current = clamp(index, 0, this.lanes.length - 1);
        this.markCurrent(true);
        this.lanes[this.current].scrollIntoView({ block: "nearest" });
    }

    /** @param {boolean} isCurrent */
    markCurrent(isCurrent) {
        this.lanes[this.current].classList.toggle("current", isCurrent);
        this.list.setAttribute("aria-activedescendant", this.lanes[this.current].id);
    }

    /** @param {number} index */
    toggle(index) {
        const threads = new Set(this.selection.threads);
        if (!threads.delete(this.threads[index])) threads.add(this.threads[index]);
        this.select(threads);
    }

    /** @param {number} index */
    extendTo(index) {
        const [first, last] = [Math.min(index, this.current), Math.max(index, this.current)];
        this.select([...this.selection.threads, ...this.threads.slice(first, last + 1)]);
    }

    /** @param {Iterable<number>} threads */
    select(threads) {
        this.view.selectSamples(this.side, { threads: new Set(threads) });
    }

    showSelection() {
        const { from, to, threads } = this.selection;
        this.lanes.forEach((lane, index) => {
            const selected = String(threads.has(this.threads[index]));
            if (lane.ariaSelected !== selected) lane.ariaSelected = selected;
        });
        this.list.classList.toggle("filtering", threads.size > 0);

        const isFiltered = threads.size > 0 || to - from < this.profile.bucketCount;
        const { value } = this.view.sums[this.side];
        this.part(".hint").hidden = isFiltered;
        this.part(".selected").hidden = this.part(".clear").hidden = !isFiltered;
        this.part(".selected").replaceChildren(
            threads.size ? `${formatCount(threads.size, "threads")} · ` : "",
            valueElement(this.profile.metric, value),
            ` selected (${formatShare(value, this.whole.value)})`,
        );
    }
}
