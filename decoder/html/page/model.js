// Unpacks the profiles into functions, stacks, rows and lanes, which never change.

import { Calls } from "./calls.js";
import { PackedNumbers, ROW, ROW_SIZE } from "./data.js";
import { Lanes } from "./lanes.js";

/** @import { About, Metric, Module, RawProfile } from "./data.js" */

/**
 * @typedef {object} Func
 * @property {string} name
 * @property {string} label The name, shortened if it is long.
 * @property {string} brief Its class and method.
 * @property {string} least Its method alone.
 * @property {Module} module
 * @property {string} source
 */

/**
 * @typedef {About & {rows: Float64Array, firstStack: number, lanes: Lanes}} Side
 *     One of the profiles.
 */

export const NEW = 0;
export const OLD = 1;
export const NO_FUNCTION = -1;

export class Model {
    /** @type {Func[]} */
    functions = [];
    /** @type {Map<string, number>} */
    functionsByName = new Map();
    /** Whether the managed view differs from that of all code. */
    hasManagedView = false;

    /** @param {RawProfile[]} profiles */
    constructor(profiles) {
        this.isDiff = profiles.length > 1;
        /** @type {Metric} */
        this.metric = profiles[NEW].about.metric;
        this.wallClock = profiles.some((profile) => profile.about.wallClock);
        const count = (/** @type {"stacks" | "nodes"} */ what) =>
            profiles.reduce((sum, { counts }) => sum + counts[what], 0);
        this.calls = new Calls(count("stacks"), count("nodes"));
        /** @type {Side[]} */
        this.sides = profiles.map((profile) => this.addSide(profile));
        this.calls.finish(this.functions.length);
    }

    /** @param {RawProfile} profile */
    addSide({ about, functions: rawFunctions, counts, stacks, rows: packedRows }) {
        const functions = rawFunctions.map(([name, module, file, line, label, brief, least]) =>
            this.addFunction({
                name,
                label: label || name,
                brief: brief || label || name,
                least: least || brief || label || name,
                module: about.modules[module],
                source: file && line ? `${file}:${line}` : file,
            }),
        );
        const firstStack = this.calls.stackCount;
        this.addStacks(new PackedNumbers(stacks), counts.stacks, functions);

        const rows = new Float64Array(counts.rows * ROW_SIZE);
        const numbers = new PackedNumbers(packedRows);
        for (let at = 0; at < rows.length; at++) rows[at] = numbers.next();
        for (let at = 0; at < rows.length; at += ROW_SIZE) {
            this.hasManagedView ||= rows[at + ROW.managedStack] !== rows[at + ROW.stack];
        }
        return { ...about, rows, firstStack, lanes: new Lanes(about, rows) };
    }

    /**
     * @param {PackedNumbers} numbers
     * @param {number} count
     * @param {number[]} functions Our index for each of the profile's.
     */
    addStacks(numbers, count, functions) {
        const { calls } = this;
        for (let stack = 0; stack < count; stack++) {
            calls.returnTo(numbers.next());
            for (let left = numbers.next(); left > 0; left--) calls.call(functions[numbers.next()]);
            calls.endStack();
        }
    }

    /**
     * Two profiles are compared by name, since a rebuild may rename the module.
     * @param {Func} func
     */
    addFunction(func) {
        const known = this.functionsByName.get(func.name);
        if (known !== undefined) return known;
        if (this.isDiff) this.functionsByName.set(func.name, this.functions.length);
        return this.functions.push(func) - 1;
    }
}
