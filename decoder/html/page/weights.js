// Adds up samples: by stack under a selection, and from there by function.

import { ROOT_NODE } from "./calls.js";
import { ROW, ROW_SIZE } from "./data.js";

/** @import { Calls } from "./calls.js" */
/** @import { Side } from "./model.js" */

/**
 * @typedef {object} Selection
 * @property {number} from The first time bucket.
 * @property {number} to The bucket after the last.
 * @property {Set<number>} threads Empty for all of them.
 */

/** @typedef {"all" | "on" | "off"} CpuState */
/** @typedef {{self: FunctionWeights, total: FunctionWeights}} Totals */

/** For each state, the `offCpu` of the rows that it leaves out. */
export const UNWANTED_ROWS = { all: -1, on: 1, off: 0 };

/** Arrays of weights hold the fields of Weight in order: objects would be much slower to add. */
const FIELDS = 4;

/** What a set of samples adds up to. Samples need not weigh the same. */
export class Weight {
    /** A sample that is longer than a time bucket is counted in the last that it covers. */
    samples = 0;
    value = 0;
    /** Of each sample's value, summed: it gives the sampling error. */
    squares = 0;
    /** The part of `value` that was off the CPU. */
    offCpu = 0;

    /**
     * Adds a range of stacks.
     * @param {StackWeights} weights
     * @param {number} first
     * @param {number} end
     */
    add({ sums }, first, end) {
        this.samples += sums[FIELDS * end] - sums[FIELDS * first];
        this.value += sums[FIELDS * end + 1] - sums[FIELDS * first + 1];
        this.squares += sums[FIELDS * end + 2] - sums[FIELDS * first + 2];
        this.offCpu += sums[FIELDS * end + 3] - sums[FIELDS * first + 3];
        return this;
    }
}

/** The weight of each stack under a selection, as running sums. */
export class StackWeights {
    /**
     * @param {number} count Of the stacks of all sides.
     * @param {Side} side
     * @param {Selection} selection
     * @param {CpuState} cpu
     */
    constructor(count, { rows, firstStack }, { from, to, threads }, cpu) {
        const sums = new Float64Array(FIELDS * (count + 1));
        const unwanted = UNWANTED_ROWS[cpu];
        for (let at = 0; at < rows.length; at += ROW_SIZE) {
            const bucket = rows[at + ROW.bucket];
            if (bucket < from || bucket >= to || rows[at + ROW.offCpu] === unwanted) continue;
            if (threads.size && !threads.has(rows[at + ROW.thread])) continue;
            const cell = FIELDS * (firstStack + rows[at + ROW.stack] + 1);
            const value = rows[at + ROW.value];
            sums[cell] += rows[at + ROW.samples];
            sums[cell + 1] += value;
            sums[cell + 2] += value * rows[at + ROW.grain];
            sums[cell + 3] += value * rows[at + ROW.offCpu];
        }
        for (let cell = FIELDS; cell < sums.length; cell++) sums[cell] += sums[cell - FIELDS];
        this.sums = sums;
        this.total = new Weight().add(this, 0, count);
    }

    /**
     * @param {number} first
     * @param {number} end
     */
    value(first, end = first + 1) {
        return this.sums[FIELDS * end + 1] - this.sums[FIELDS * first + 1];
    }
}

export class FunctionWeights {
    /** @param {number} count */
    constructor(count) {
        this.cells = new Float64Array(FIELDS * count);
    }

    /** @param {number} func */
    at(func) {
        const [samples, value, squares, offCpu] = this.cells.subarray(FIELDS * func);
        return Object.assign(new Weight(), { samples, value, squares, offCpu });
    }

    /** @param {number} func */
    value(func) {
        return this.cells[FIELDS * func + 1];
    }

    /**
     * Adds a range of stacks.
     * @param {number} func
     * @param {StackWeights} weights
     * @param {number} first
     * @param {number} end
     */
    add(func, { sums }, first, end) {
        const { cells } = this;
        cells[FIELDS * func] += sums[FIELDS * end] - sums[FIELDS * first];
        cells[FIELDS * func + 1] += sums[FIELDS * end + 1] - sums[FIELDS * first + 1];
        cells[FIELDS * func + 2] += sums[FIELDS * end + 2] - sums[FIELDS * first + 2];
        cells[FIELDS * func + 3] += sums[FIELDS * end + 3] - sums[FIELDS * first + 3];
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
 * A function that recurs in a stack counts once.
 * @param {Calls} calls
 * @param {StackWeights} weights
 * @param {number} functionCount
 * @returns {Totals}
 */
export function weighFunctions({ func, first, after, leaf, nodeCount }, weights, functionCount) {
    const [self, total] = [new FunctionWeights(functionCount), new FunctionWeights(functionCount)];
    const countedUntil = new Int32Array(functionCount);
    for (let node = ROOT_NODE + 1; node < nodeCount;) {
        const stack = first[node];
        const end = first[after[node]];
        if (!weights.value(stack, end)) {
            node = after[node];
            continue;
        }
        if (leaf[stack] === node) self.add(func[node], weights, stack, stack + 1);
        if (stack >= countedUntil[func[node]]) {
            total.add(func[node], weights, stack, end);
            countedUntil[func[node]] = end;
        }
        node++;
    }
    return { self, total };
}

/**
 * What passes between a function and each of its callers or callees. A stack that makes the same
 * call several times counts once.
 * @param {Calls} calls
 * @param {StackWeights[]} weights By side.
 * @param {number} func
 * @param {"callers" | "callees"} which
 * @returns {Map<number, Weight[]>} By function, and then by side.
 */
export function weighNeighbours(calls, weights, func, which) {
    /** @type {number[]} For each call, the node of its callee. */
    const callees = [];
    for (const node of calls.nodesOf(func)) {
        if (which === "callees") {
            const end = calls.after[node];
            for (let child = node + 1; child < end; child = calls.after[child]) callees.push(child);
        } else if (calls.parent[node] !== ROOT_NODE) {
            callees.push(node);
        }
    }
    const neighbours = new Map();
    const countedUntil = new Map();
    for (const node of Int32Array.from(callees).sort()) {
        const other = calls.func[which === "callees" ? node : calls.parent[node]];
        const first = calls.first[node];
        const end = calls.end(node);
        if (first < countedUntil.get(other) || !weights.some((w) => w.value(first, end))) continue;
        countedUntil.set(other, end);
        const sums = neighbours.get(other) ?? weights.map(() => new Weight());
        weights.forEach((side, index) => sums[index].add(side, first, end));
        neighbours.set(other, sums);
    }
    return neighbours;
}
