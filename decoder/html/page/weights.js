// Adds up samples: by stack under a selection, and from there by function.

import { ROW, ROW_SIZE } from "./data.js";
import { NO_FUNCTION } from "./model.js";

/** @import { Model, Side } from "./model.js" */

/**
 * @typedef {object} Selection
 * @property {number} from The first time bucket.
 * @property {number} to The bucket after the last.
 * @property {Set<number>} threads Empty for all of them.
 */

/** @typedef {"all" | "on" | "off"} CpuState */
/** @typedef {{self: Weight, total: Weight}} Totals */

/** What a set of samples adds up to. Samples need not weigh the same. */
export class Weight {
    samples = 0;
    value = 0;
    /** Of each sample's value, summed: it gives the sampling error. */
    squares = 0;
    /** The part of `value` that was off the CPU. */
    offCpu = 0;

    /** @param {Weight} other */
    add(other) {
        this.samples += other.samples;
        this.value += other.value;
        this.squares += other.squares;
        this.offCpu += other.offCpu;
        return this;
    }
}

/**
 * Of a part's value, given the whole's. For samples of equal weight it is binomial.
 * @param {Weight} part
 * @param {Weight} whole
 */
export function varianceWithin(part, whole) {
    const share = part.value / whole.value;
    const outside = Math.max(0, whole.squares - part.squares);
    return part.squares * (1 - share) ** 2 + outside * share ** 2;
}

/**
 * @param {Model} model
 * @param {Side} side
 * @param {Selection} selection
 * @param {CpuState} cpu
 */
export function weighStacks(model, { rows, firstStack }, { from, to, threads }, cpu) {
    const weights = Array.from({ length: model.stackCount }, () => new Weight());
    const unwanted = { all: -1, on: 1, off: 0 }[cpu];
    for (let at = 0; at < rows.length; at += ROW_SIZE) {
        const bucket = rows[at + ROW.bucket];
        if (bucket < from || bucket >= to || rows[at + ROW.offCpu] === unwanted) continue;
        if (threads.size && !threads.has(rows[at + ROW.thread])) continue;
        const weight = weights[firstStack + rows[at + ROW.stack]];
        weight.samples += rows[at + ROW.samples];
        weight.value += rows[at + ROW.value];
        weight.squares += rows[at + ROW.squares];
        weight.offCpu += rows[at + ROW.offCpu] * rows[at + ROW.value];
    }
    return weights;
}

/**
 * A function that recurs in a stack counts once.
 * @param {Model} model
 * @param {Weight[]} weights
 * @returns {Totals[]}
 */
export function weighFunctions({ functions, frames, bounds }, weights) {
    const totals = functions.map(() => ({ self: new Weight(), total: new Weight() }));
    const lastSeenIn = new Int32Array(functions.length).fill(-1);
    weights.forEach((weight, stack) => {
        if (!weight.samples) return;
        const end = bounds[stack + 1];
        totals[frames[end - 1]].self.add(weight);
        for (let at = bounds[stack]; at < end; at++) {
            const func = frames[at];
            if (lastSeenIn[func] !== stack) totals[func].total.add(weight);
            lastSeenIn[func] = stack;
        }
    });
    return totals;
}

/**
 * The value that passes between a function and each of its callers or callees. A stack that makes
 * the same call several times counts once.
 * @param {Model} model
 * @param {Weight[]} weights
 * @param {number} func
 * @param {-1 | 1} step Towards the callers, or the callees.
 */
export function weighNeighbours({ functions, frames, bounds }, weights, func, step) {
    /** @type {Map<number, number>} */
    const values = new Map();
    const lastSeenIn = new Int32Array(functions.length).fill(-1);
    let stack = 0;
    for (let at = frames.indexOf(func); at >= 0; at = frames.indexOf(func, at + 1)) {
        while (bounds[stack + 1] <= at) stack++;
        const inside = at + step >= bounds[stack] && at + step < bounds[stack + 1];
        const other = inside && weights[stack].samples ? frames[at + step] : NO_FUNCTION;
        if (other === NO_FUNCTION || lastSeenIn[other] === stack) continue;
        lastSeenIn[other] = stack;
        values.set(other, (values.get(other) ?? 0) + weights[stack].value);
    }
    return values;
}

/**
 * The value of the stacks that hold any matching function.
 * @param {Model} model
 * @param {Weight[]} weights
 * @param {boolean[]} matches By function.
 */
export function weighMatches({ frames, bounds }, weights, matches) {
    let sum = 0;
    weights.forEach(({ value }, stack) => {
        let at = bounds[stack];
        while (value && at < bounds[stack + 1] && !matches[frames[at]]) at++;
        if (at < bounds[stack + 1]) sum += value;
    });
    return sum;
}
