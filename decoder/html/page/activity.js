// What each thread did in each time bucket, and the small charts that show it.

import { ROW, ROW_SIZE } from "./data.js";

/** @import { Side } from "./model.js" */

export class Activity {
    value = 0;
    onCpuValue = 0;

    /** @param {number} bucketCount */
    constructor(bucketCount) {
        this.all = new Float64Array(bucketCount);
        this.onCpu = new Float64Array(bucketCount);
    }

    get peak() {
        return Math.max(...this.all);
    }

    /** @param {Activity} other */
    add(other) {
        this.value += other.value;
        other.all.forEach((value, bucket) => (this.all[bucket] += value));
        other.onCpu.forEach((value, bucket) => (this.onCpu[bucket] += value));
        return this;
    }

    /**
     * @param {SVGSVGElement} chart With a path for all the activity, and one for that on the CPU.
     * @param {number} peak The value that fills its height.
     */
    draw(chart, peak) {
        chart.setAttribute("viewBox", `0 0 ${this.all.length} 100`);
        const [all, onCpu] = chart.children;
        all.setAttribute("d", this.onCpuValue === this.value ? "" : stepPath(this.all, peak));
        onCpu.setAttribute("d", stepPath(this.onCpu, peak));
    }
}

/**
 * @param {Side} side
 * @returns {Activity[]} By thread.
 */
export function threadActivities({ rows, threads, bucketCount, bucketWidth, metric }) {
    const activities = threads.map(() => new Activity(bucketCount));
    for (let at = 0; at < rows.length; at += ROW_SIZE) {
        const activity = activities[rows[at + ROW.thread]];
        const value = rows[at + ROW.value];
        const onCpu = rows[at + ROW.offCpu] ? 0 : value;
        activity.all[rows[at + ROW.bucket]] += value;
        activity.onCpu[rows[at + ROW.bucket]] += onCpu;
        activity.value += value;
        activity.onCpuValue += onCpu;
    }
    for (const activity of metric.inBytes ? [] : activities) {
        spreadBack(activity.all, bucketWidth);
        spreadBack(activity.onCpu, bucketWidth);
    }
    return activities;
}

/**
 * A sample stands for the time before it, which may be more than its bucket holds.
 * @param {Float64Array} values
 * @param {number} bucketWidth
 */
function spreadBack(values, bucketWidth) {
    let excess = 0;
    for (let bucket = values.length - 1; bucket >= 0; bucket--) {
        excess += values[bucket];
        values[bucket] = Math.min(excess, bucketWidth);
        excess -= values[bucket];
    }
}

/**
 * @param {Float64Array} values
 * @param {number} peak
 */
function stepPath(values, peak) {
    const leastVisible = 6;
    const steps = Array.from(values, (value) => {
        const height = value ? Math.max(leastVisible, Math.round((100 * value) / peak)) : 0;
        return `V${100 - height}h1`;
    });
    return `M0 100${steps.join("")}V100z`;
}
