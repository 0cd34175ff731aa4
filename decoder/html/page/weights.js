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

/** @typedef {{value: number, squares: number}} Estimate What the sampling error needs of a Weight. */

/** For each state, the `offCpu` of the rows that it leaves out. */
export const UNWANTED_ROWS = { all: -1, on: 1, off: 0 };

/** Arrays of weights hold the fields of Weight in order: objects would be much slower to add. */
const [SAMPLES, VALUE, SQUARES, OFF_CPU, FIELDS] = [0, 1, 2, 3, 4];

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
        this.samples += sums[FIELDS * end + SAMPLES] - sums[FIELDS * first + SAMPLES];
        this.value += sums[FIELDS * end + VALUE] - sums[FIELDS * first + VALUE];
        this.squares += sums[FIELDS * end + SQUARES] - sums[FIELDS * first + SQUARES];
        this.offCpu += sums[FIELDS * end + OFF_CPU] - sums[FIELDS * first + OFF_CPU];
        return this;
    }
}

/** The weight of each stack under a selection, as running sums. */
export class StackWeights {
    /**
     * @param {number} count Of the stacks of all sides.
     * @param {Side} side
     * @param {Selection} selection
     * @param {{cpu: CpuState, managed: boolean}} state
     */
    constructor(count, { rows, firstStack }, { from, to, threads }, { cpu, managed }) {
        const stackField = managed ? ROW.managedStack : ROW.stack;
        const sums = new Float64Array(FIELDS * (count + 1));
        const unwanted = UNWANTED_ROWS[cpu];
        for (let at = 0; at < rows.length; at += ROW_SIZE) {
            const bucket = rows[at + ROW.bucket];
            if (bucket < from || bucket >= to || rows[at + ROW.offCpu] === unwanted) continue;
            if (threads.size && !threads.has(rows[at + ROW.thread])) continue;
            const cell = FIELDS * (firstStack + rows[at + stackField] + 1);
            const value = rows[at + ROW.value];
            sums[cell + SAMPLES] += rows[at + ROW.samples];
            sums[cell + VALUE] += value;
            sums[cell + SQUARES] += value * rows[at + ROW.grain];
            sums[cell + OFF_CPU] += value * rows[at + ROW.offCpu];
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
        return this.sums[FIELDS * end + VALUE] - this.sums[FIELDS * first + VALUE];
    }
}

/** Each function's self or total weight. A field is added up only once it is wanted. */
export class FunctionWeights {
    /** @type {Float64Array[]} By field, and then by function. */
    columns = [];

    /**
     * @param {Calls} calls
     * @param {StackWeights} weights
     * @param {"self" | "total"} part
     */
    constructor(calls, weights, part) {
        this.calls = calls;
        this.weights = weights;
        this.addUp = part === "self" ? addUpSelf : addUpTotal;
    }

    /** @param {number} field */
    column(field) {
        return (this.columns[field] ??= this.addUp(this.calls, this.weights.sums, field));
    }

    /** @param {number} func */
    value(func) {
        return this.column(VALUE)[func];
    }

    /** @param {number} func */
    offCpu(func) {
        return this.column(OFF_CPU)[func];
    }

    /**
     * @param {number} func
     * @returns {Estimate}
     */
    estimate(func) {
        return { value: this.value(func), squares: this.column(SQUARES)[func] };
    }
}

/**
 * @param {Calls} calls
 * @param {Float64Array} sums
 * @param {number} field
 */
function addUpSelf({ func, leaf, functionCount }, sums, field) {
    const column = new Float64Array(functionCount);
    for (let stack = 0, at = field; stack < leaf.length; stack++, at += FIELDS) {
        column[func[leaf[stack]]] += sums[at + FIELDS] - sums[at];
    }
    return column;
}

/**
 * This visits every node, and is most of the time that a selection takes.
 * @param {Calls} calls
 * @param {Float64Array} sums
 * @param {number} field
 */
function addUpTotal({ func, leaf, first, after, countedEnd, functionCount }, sums, field) {
    const column = new Float64Array(functionCount);
    for (let stack = 0, node = ROOT_NODE + 1; stack < leaf.length; node = leaf[stack++] + 1) {
        const before = sums[FIELDS * stack + field];
        if (sums[FIELDS * first[after[node]] + field] === before) continue;
        for (const last = leaf[stack]; node <= last; node++) {
            column[func[node]] += sums[FIELDS * countedEnd[node] + field] - before;
        }
    }
    return column;
}

/**
 * Of a part's value, given the whole's. For samples of equal weight it is binomial.
 * @param {Estimate} part
 * @param {Weight} whole
 */
export function varianceWithin(part, whole) {
    const share = part.value / whole.value;
    const outside = Math.max(0, whole.squares - part.squares);
    return part.squares * (1 - share) ** 2 + outside * share ** 2;
}

/**
 * What passes between a function and each of its callers or callees. A stack that makes the same
 * call several times counts once.
 * @param {Calls} calls
 * @param {StackWeights[]} weights By side.
 * @param {number[]} nodes The function's.
 * @param {"callers" | "callees"} which
 * @returns {Map<number, Weight[]>} By function, and then by side.
 */
export function weighNeighbours(calls, weights, nodes, which) {
    /** @type {number[]} For each call, the node of its callee. */
    const callees = [];
    for (const node of nodes) {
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
