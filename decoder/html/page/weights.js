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
/** @typedef {{self: Weights, total: Weights}} Totals By function. */

/** What a set of samples adds up to. Samples need not weigh the same. */
export class Weight {
    samples = 0;
    value = 0;
    /** Of each sample's value, summed: it gives the sampling error. */
    squares = 0;
    /** The part of `value` that was off the CPU. */
    offCpu = 0;

    /**
     * @param {Weights} weights
     * @param {number} index
     */
    add({ cells }, index) {
        this.samples += cells[4 * index];
        this.value += cells[4 * index + 1];
        this.squares += cells[4 * index + 2];
        this.offCpu += cells[4 * index + 3];
        return this;
    }
}

/** A weight for each stack or function. Objects would be several times slower to add up. */
export class Weights {
    /** @param {number} count */
    constructor(count) {
        this.count = count;
        this.cells = new Float64Array(4 * count);
    }

    /** @param {number} index */
    at(index) {
        return new Weight().add(this, index);
    }

    /** @param {number} index */
    samples(index) {
        return this.cells[4 * index];
    }

    /** @param {number} index */
    value(index) {
        return this.cells[4 * index + 1];
    }

    /**
     * @param {number} index
     * @param {Weights} source
     * @param {number} from An index of the source.
     */
    add(index, source, from) {
        const { cells } = this;
        cells[4 * index] += source.cells[4 * from];
        cells[4 * index + 1] += source.cells[4 * from + 1];
        cells[4 * index + 2] += source.cells[4 * from + 2];
        cells[4 * index + 3] += source.cells[4 * from + 3];
    }

    sum() {
        const sum = new Weight();
        for (let index = 0; index < this.count; index++) sum.add(this, index);
        return sum;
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
    const weights = new Weights(model.stackCount);
    const unwanted = { all: -1, on: 1, off: 0 }[cpu];
    for (let at = 0; at < rows.length; at += ROW_SIZE) {
        const bucket = rows[at + ROW.bucket];
        if (bucket < from || bucket >= to || rows[at + ROW.offCpu] === unwanted) continue;
        if (threads.size && !threads.has(rows[at + ROW.thread])) continue;
        const cell = 4 * (firstStack + rows[at + ROW.stack]);
        weights.cells[cell] += rows[at + ROW.samples];
        weights.cells[cell + 1] += rows[at + ROW.value];
        weights.cells[cell + 2] += rows[at + ROW.squares];
        weights.cells[cell + 3] += rows[at + ROW.offCpu] * rows[at + ROW.value];
    }
    return weights;
}

/**
 * A function that recurs in a stack counts once.
 * @param {Model} model
 * @param {Weights} weights
 * @returns {Totals}
 */
export function weighFunctions({ functions, frames, bounds }, weights) {
    const [self, total] = [new Weights(functions.length), new Weights(functions.length)];
    const lastSeenIn = new Int32Array(functions.length).fill(-1);
    for (let stack = 0; stack < weights.count; stack++) {
        if (!weights.samples(stack)) continue;
        const end = bounds[stack + 1];
        self.add(frames[end - 1], weights, stack);
        for (let at = bounds[stack]; at < end; at++) {
            const func = frames[at];
            if (lastSeenIn[func] !== stack) total.add(func, weights, stack);
            lastSeenIn[func] = stack;
        }
    }
    return { self, total };
}

/**
 * The value that passes between a function and each of its callers or callees. A stack that makes
 * the same call several times counts once.
 * @param {Model} model
 * @param {Weights} weights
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
        const other = inside && weights.samples(stack) ? frames[at + step] : NO_FUNCTION;
        if (other === NO_FUNCTION || lastSeenIn[other] === stack) continue;
        lastSeenIn[other] = stack;
        values.set(other, (values.get(other) ?? 0) + weights.value(stack));
    }
    return values;
}

/**
 * The value of the stacks that hold any matching function.
 * @param {Model} model
 * @param {Weights} weights
 * @param {boolean[]} matches By function.
 */
export function weighMatches({ frames, bounds }, weights, matches) {
    let sum = 0;
    for (let stack = 0; stack < weights.count; stack++) {
        const value = weights.value(stack);
        let at = bounds[stack];
        while (value && at < bounds[stack + 1] && !matches[frames[at]]) at++;
        if (at < bounds[stack + 1]) sum += value;
    }
    return sum;
}
