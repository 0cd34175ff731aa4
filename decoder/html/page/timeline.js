// A profile's timeline: all its activity, its lanes, and what is selected of it.

import { Activity } from "./activity.js";
import { byId, find, instantiate, onKeys } from "./dom.js";
import { formatCount, formatShare, formatValue, valueElement } from "./format.js";
import { showHeapChart } from "./heap_chart.js";
import { LaneList } from "./lane_list.js";
import { NEW } from "./model.js";
import { TimeRange } from "./time_range.js";

/** @import { Lane } from "./lanes.js" */
/** @import { View } from "./view.js" */

const LANE_PLURALS = {
    service: "services",
    program: "programs",
    process: "processes",
    thread: "threads",
};

export class Timeline {
    element = instantiate("timeline-template");
    /** What the chart of all lanes adds up to. */
    whole = 0;

    /**
     * @param {View} view
     * @param {number} side
     */
    constructor(view, side) {
        this.view = view;
        this.side = side;
        this.profile = view.model.sides[side];
        const hasLanes = this.profile.threads.length > 0;
        if (!hasLanes && !this.profile.heap) return;

        this.describe();
        byId("timelines").append(this.element);
        if (this.profile.heap) {
            showHeapChart(this.element, this.profile, this.profile.heap);
            this.whole = this.profile.lanes.roots.reduce((sum, lane) => sum + lane.value, 0);
        } else {
            new TimeRange(view, side, this.element);
            view.follow(["cpu"], () => this.drawOverview());
        }
        if (hasLanes) new LaneList(view, side, this.part(".lanes"));
        else this.part(".lanes").hidden = true;
        view.follow(["samples"], () => this.showSelection());

        const all = { from: 0, to: this.profile.bucketCount };
        const clear = () => view.selectSamples(side, { ...all, threads: new Set() });
        this.part(".clear").addEventListener("click", clear);
        onKeys(this.element, { Escape: clear });
    }

    /** @param {string} selector */
    part(selector) {
        return find(selector, HTMLElement, this.element);
    }

    describe() {
        const { lanes, wallClock } = this.profile;
        if (this.view.model.isDiff) this.part("h2").textContent = this.side === NEW ? "New" : "Old";
        const pick = lanes.all.length > 1 ? `, or pick ${LANE_PLURALS[lanes.roots[0].kind]},` : "";
        this.part(".hint").textContent =
            `Drag across a range${pick} to filter.` + (wallClock ? " Grey is off the CPU." : "");
        this.part(".overview .name").textContent = countLanes(lanes.roots);
    }

    drawOverview() {
        const { profile } = this;
        const activity = new Activity(profile, profile.threads.keys(), this.view.state.cpu);
        activity.draw(find(".overview svg", SVGSVGElement, this.element), activity.peak);
        this.whole = activity.value;
        this.part(".overview .amount").textContent = formatValue(profile.metric, this.whole);
    }

    showSelection() {
        const { lanes, metric, bucketCount } = this.profile;
        const { from, to, threads } = this.view.state.selections[this.side];
        const isFiltered = threads.size > 0 || to - from < bucketCount;
        const { value } = this.view.sums[this.side];
        this.part(".hint").hidden = isFiltered;
        this.part(".selected").hidden = this.part(".clear").hidden = !isFiltered;
        this.part(".selected").replaceChildren(
            threads.size ? `${countLanes(lanes.covering(threads))} · ` : "",
            valueElement(metric, value),
            ` selected (${formatShare(value, this.whole)})`,
        );
    }
}

/**
 * Such as "2 services, 1 thread". A thread that changed its name has two lanes, and counts once.
 * @param {Lane[]} lanes
 */
function countLanes(lanes) {
    const counts = Object.entries(LANE_PLURALS).map(([kind, plural]) => {
        const ofKind = lanes.filter((lane) => lane.kind === kind);
        const { size } = new Set(ofKind.map((lane) => lane.id || lane));
        return size && formatCount(size, plural, kind);
    });
    return counts.filter(Boolean).join(", ");
}
