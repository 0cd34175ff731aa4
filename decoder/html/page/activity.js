// What some threads did in each time bucket, and the small chart that shows it.

import { ROW, ROW_SIZE } from "./data.js";
import { UNWANTED_ROWS } from "./weights.js";

/** @import { Side } from "./model.js" */
/** @import { CpuState } from "./weights.js" */

export class Activity {
    value = 0;
    onCpuValue = 0;

    /**
     * It adds up the same rows as a selection does, so the two agree.
     * @param {Side} side
     * @param {Iterable<number>} threads
     * @param {CpuState} cpu
     */
    constructor({ rows, bucketCount, lanes: { rowBounds } }, threads, cpu) {
        this.all = new Float64Array(bucketCount);
        this.onCpu = new Float64Array(bucketCount);
        const unwanted = UNWANTED_ROWS[cpu];
        for (const thread of threads) {
            for (let at = rowBounds[thread]; at < rowBounds[thread + 1]; at += ROW_SIZE) {
                if (rows[at + ROW.offCpu] === unwanted) continue;
                const value = rows[at + ROW.value];
                const onCpu = rows[at + ROW.offCpu] ? 0 : value;
                this.all[rows[at + ROW.bucket]] += value;
                this.onCpu[rows[at + ROW.bucket]] += onCpu;
                this.value += value;
                this.onCpuValue += onCpu;
            }
        }
        this.peak = Math.max(...this.all);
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
 * @param {Float64Array | number[]} values
 * @param {number} peak
 */
export function stepPath(values, peak) {
    const leastVisible = 6;
    const steps = Array.from(values, (value) => {
        const height = value ? Math.max(leastVisible, Math.round((100 * value) / peak)) : 0;
        return `V${100 - height}h1`;
    });
    return `M0 100${steps.join("")}V100z`;
}
