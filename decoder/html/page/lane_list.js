// The lanes of a timeline: opening them, picking them, and drawing those in sight.

import { Activity } from "./activity.js";
import { clamp, find, instantiate, listKeys, onKeys } from "./dom.js";
import { formatValue } from "./format.js";

/** @import { Lane } from "./lanes.js" */
/** @import { View } from "./view.js" */

export class LaneList {
    /** @type {Lane[]} */
    shown = [];
    /** @type {Map<Lane, HTMLElement>} Made when a lane is first shown. */
    elements = new Map();
    /** @type {Map<Lane, Activity>} */
    activities = new Map();
    /** @type {Map<Lane, number>} The value that fills a lane's height. */
    scales = new Map();

    /**
     * @param {View} view
     * @param {number} side
     * @param {HTMLElement} list
     */
    constructor(view, side, list) {
        this.view = view;
        this.side = side;
        this.list = list;
        this.profile = view.model.sides[side];
        this.lanes = this.profile.lanes;
        /** The lane that the keyboard is on, and that a shift-click extends from. */
        this.current = this.lanes.roots[0];
        // There may be thousands, so each is drawn when it first scrolls into view.
        this.observer = new IntersectionObserver((entries) => this.draw(entries), {
            root: list,
            rootMargin: "200px",
        });

        list.hidden = this.lanes.all.length === 1;
        list.classList.toggle("nested", this.lanes.all.length > this.lanes.roots.length);
        view.on(["cpu"], () => {
            this.activities.clear();
            this.scales.clear();
        });
        view.follow(["toggled", "cpu"], () => this.rebuild());
        view.follow(["toggled", "selections"], () => this.markPicked());
        list.addEventListener("click", (event) => this.click(event));
        onKeys(list, {
            ...listKeys((steps) => this.moveBy(steps)),
            ArrowRight: () =>
                this.isOpen(this.current) ? this.moveBy(1) : this.fold(this.current),
            ArrowLeft: () =>
                this.isOpen(this.current)
                    ? this.fold(this.current)
                    : this.moveTo(this.current.parent ?? this.current),
            " ": () => this.togglePick(this.current),
            Enter: () => this.pick(this.current.threads),
        });
    }

    get picked() {
        return this.view.state.selections[this.side].threads;
    }

    /** @param {Lane} lane */
    isOpen(lane) {
        return this.lanes.isOpen(lane, this.view.state.toggled[this.side]);
    }

    rebuild() {
        this.shown = this.lanes.shown(this.view.state.toggled[this.side]);
        this.observer.disconnect();
        const { scrollTop } = this.list;
        this.list.replaceChildren(...this.shown.map((lane) => this.elementOf(lane)));
        this.list.scrollTop = scrollTop;
        const { cpu } = this.view.state;
        for (const lane of this.shown) {
            const element = this.elementOf(lane);
            const { value, onCpuValue } = lane;
            const amount = { all: value, on: onCpuValue, off: value - onCpuValue }[cpu];
            const text = formatValue(this.profile.metric, amount);
            find(".amount", HTMLElement, element).textContent = text;
            element.ariaExpanded = lane.children.length ? String(this.isOpen(lane)) : null;
            this.observer.observe(element);
        }
        let { current } = this;
        while (current.parent && !this.shown.includes(current)) current = current.parent;
        this.setCurrent(current);
    }

    /** @param {Lane} lane */
    elementOf(lane) {
        const known = this.elements.get(lane);
        if (known) return known;
        const element = instantiate("lane-template");
        const part = (/** @type {string} */ selector) => find(selector, HTMLElement, element);
        element.id = `lane-${this.side}-${lane.index}`;
        element.dataset.lane = String(lane.index);
        element.ariaLevel = String(lane.depth + 1);
        element.style.setProperty("--depth", String(lane.depth));
        part(".thread").title = `${lane.name} (${lane.kind}${lane.id ? ` ${lane.id}` : ""})`;
        part(".name").textContent = lane.name;
        part(".id").textContent = lane.id ? String(lane.id) : "";
        this.elements.set(lane, element);
        return element;
    }

    /** @param {Element} element */
    laneOf(element) {
        return this.lanes.all[Number(element.getAttribute("data-lane"))];
    }

    /** @param {IntersectionObserverEntry[]} entries */
    draw(entries) {
        for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
            const lane = this.laneOf(target);
            if (!this.activities.has(lane)) this.measure(this.lanes.siblingsOf(lane));
            const chart = find(".track svg", SVGSVGElement, target);
            this.activities.get(lane)?.draw(chart, this.scales.get(lane) ?? 0);
            this.observer.unobserve(target);
        }
    }

    /**
     * Siblings share a scale, but those that count waiting time would flatten those that do not.
     * @param {Lane[]} siblings
     */
    measure(siblings) {
        const { cpu } = this.view.state;
        const scaleOf = (/** @type {Lane} */ lane) => Number(lane.wallClock && cpu === "all");
        const peaks = [0, 0];
        for (const lane of siblings) {
            const activity = new Activity(this.profile, lane.threads, cpu);
            this.activities.set(lane, activity);
            peaks[scaleOf(lane)] = Math.max(peaks[scaleOf(lane)], activity.peak);
        }
        for (const lane of siblings) this.scales.set(lane, peaks[scaleOf(lane)]);
    }

    markPicked() {
        const { picked } = this;
        for (const lane of this.shown) {
            const count = lane.threads.filter((thread) => picked.has(thread)).length;
            const element = this.elementOf(lane);
            const selected = String(count === lane.threads.length);
            if (element.ariaSelected !== selected) element.ariaSelected = selected;
            element.classList.toggle("partly", count > 0 && count < lane.threads.length);
        }
        this.list.classList.toggle("filtering", picked.size > 0);
    }

    /** @param {MouseEvent} event */
    click({ target, shiftKey }) {
        if (!(target instanceof Element)) return;
        const element = target.closest(".thread")?.parentElement;
        if (!element) return;
        const lane = this.laneOf(element);
        if (target.closest(".twisty") && lane.children.length) this.fold(lane);
        else if (shiftKey) this.extendTo(lane);
        else this.togglePick(lane);
        this.moveTo(lane);
    }

    /** @param {number} steps */
    moveBy(steps) {
        const { shown } = this;
        this.moveTo(shown[clamp(shown.indexOf(this.current) + steps, 0, shown.length - 1)]);
    }

    /** @param {Lane} lane */
    moveTo(lane) {
        this.setCurrent(lane);
        this.elementOf(lane).scrollIntoView({ block: "nearest" });
    }

    /** @param {Lane} lane */
    setCurrent(lane) {
        this.elementOf(this.current).classList.remove("current");
        this.current = lane;
        this.elementOf(lane).classList.add("current");
        this.list.setAttribute("aria-activedescendant", this.elementOf(lane).id);
    }

    /**
     * Opens or closes it.
     * @param {Lane} lane
     */
    fold(lane) {
        if (!lane.children.length) return;
        const { toggled } = this.view.state;
        const changed = new Set(toggled[this.side]);
        if (!changed.delete(lane.index)) changed.add(lane.index);
        this.view.choose({ toggled: toggled.with(this.side, changed) }, "glance");
    }

    /** @param {Lane} lane */
    togglePick(lane) {
        const threads = new Set(this.picked);
        const isPicked = lane.threads.every((thread) => threads.has(thread));
        for (const thread of lane.threads) threads[isPicked ? "delete" : "add"](thread);
        this.pick(threads);
    }

    /** @param {Lane} lane */
    extendTo(lane) {
        const ends = [this.shown.indexOf(lane), this.shown.indexOf(this.current)];
        const between = this.shown.slice(Math.min(...ends), Math.max(...ends) + 1);
        const whole = between.filter((other) => other === lane || !this.isOpen(other));
        this.pick([...this.picked, ...whole.flatMap((other) => other.threads)]);
    }

    /** @param {Iterable<number>} threads */
    pick(threads) {
        this.view.selectSamples(this.side, { threads: new Set(threads) });
    }
}
