// Unpacks the profiles into one list of functions and one list of stacks, which never change.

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

/** @typedef {About & {rows: number[], firstStack: number}} Side One of the profiles. */

export const NEW = 0;
export const OLD = 1;
export const NO_FUNCTION = -1;

export class Model {
    /** @param {RawProfile[]} profiles */
    constructor(profiles) {
        this.isDiff = profiles.length > 1;
        /** @type {Metric} */
        this.metric = profiles[NEW].about.metric;
        this.wallClock = profiles.some((profile) => profile.about.wallClock);
        /** @type {Func[]} */
        this.functions = [];
        /** @type {Map<string, number>} */
        this.functionsByName = new Map();
        /** The functions of every stack, root first, end to end. */
        this.frames = new Int32Array(profiles.reduce((sum, raw) => sum + frameCount(raw), 0));
        /** Stack N lies in `frames` from bounds[N] up to bounds[N + 1]. */
        this.bounds = [0];
        /** @type {Side[]} */
        this.sides = profiles.map((profile) => this.addSide(profile));
    }

    get stackCount() {
        return this.bounds.length - 1;
    }

    /** @param {number} stack */
    stackFrames(stack) {
        return this.frames.subarray(this.bounds[stack], this.bounds[stack + 1]);
    }

    /** @param {RawProfile} profile */
    addSide({ about, stacks, rows }) {
        const firstStack = this.stackCount;
        const functions = about.functions.map(([name, module, file, line, label, brief, least]) =>
            this.addFunction({
                name,
                label: label || name,
                brief: brief || label || name,
                least: least || brief || label || name,
                module: about.modules[module],
                source: file && line ? `${file}:${line}` : file,
            }),
        );
        let previous = 0;
        for (let at = 0; at < stacks.length;) {
            const start = this.bounds[this.stackCount];
            const shared = stacks[at++];
            const end = start + shared + stacks[at++];
            this.frames.copyWithin(start, previous, previous + shared);
            for (let i = start + shared; i < end; i++) this.frames[i] = functions[stacks[at++]];
            this.bounds.push(end);
            previous = start;
        }
        return { ...about, rows, firstStack };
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

/** @param {RawProfile} profile */
function frameCount({ stacks }) {
    let count = 0;
    for (let at = 0; at < stacks.length; at += 2 + stacks[at + 1]) {
        count += stacks[at] + stacks[at + 1];
    }
    return count;
}
