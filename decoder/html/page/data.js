// The data that decoder/html/data.c writes into the page.

/**
 * @typedef {object} RawProfile
 * @property {About} about
 * @property {RawFunction[]} functions
 * @property {{stacks: number, nodes: number, rows: number}} counts Nodes are the unshared frames.
 * @property {string} stacks Packed numbers. For each stack: how many frames it shares with the
 *     stack before it, how many follow, and their functions, root first.
 * @property {string} rows Packed numbers, ROW_SIZE for each row. Rows are sorted by thread.
 */

/**
 * @typedef {object} About
 * @property {Caption} caption
 * @property {Metric} metric
 * @property {boolean} wallClock
 * @property {boolean} runtimeIsNameless Whether its nameless code would lead the functions.
 * @property {number} clockSamples All that the clocks took, before any filter; 0 for other metrics.
 * @property {number} bucketCount
 * @property {number} bucketWidth In nanoseconds.
 * @property {Clock | null} clock Null if time is shown from the start of the recording.
 * @property {Heap | null} heap For bytes in use. The rows are then all of one moment.
 * @property {Module[]} modules Heaviest first.
 * @property {Process[]} processes
 * @property {Thread[]} threads
 */

/**
 * @typedef {object} Caption
 * @property {string} title
 * @property {string} subtitle
 * @property {string} whyEmpty
 * @property {{value: string, label: string}[]} facts
 * @property {string[]} losses
 * @property {string[]} notes
 * @property {string[]} omissions What was left out to keep the page small.
 */

/**
 * @typedef {object} Metric
 * @property {string[]} symbols Of its units, smallest first.
 * @property {number} step From each unit to the next.
 * @property {boolean} sampled
 * @property {string} samples What its samples are called.
 */

/**
 * @typedef {object} Clock The time zone is the one in which the page was exported.
 * @property {number} start Of the first bucket, in milliseconds since 1970.
 * @property {number[]} offsets From UTC, in seconds, at each edge of a bucket.
 */

/** @typedef {{inUse: number[], resident: number[], moment: number}} Heap Bytes by bucket, and the rows' bucket. */
/** @typedef {{name: string, managed: boolean, ownColour: boolean, light: string, dark: string}} Module */
/**
 * @typedef {[name: string, module: number, file: string, line: number, ...labels: string[]]}
 *     RawFunction Its labels are ever shorter names, each "" if it is the same as the one before.
 */
/** @typedef {{name: string, pid: number, service: string, wallClock: boolean}} Process */
/** @typedef {{name: string, tid: number, process: number}} Thread Its id is 0 if it is several. */

/** Where each field lies in a row. `grain` times `value` is the sum of its samples' squares. */
export const ROW = {
    stack: 0,
    thread: 1,
    bucket: 2,
    offCpu: 3,
    samples: 4,
    value: 5,
    grain: 6,
    managedStack: 7,
};
export const ROW_SIZE = 8;

/** @returns {RawProfile[]} The profile, and then its baseline if it has one. */
export function readProfiles() {
    return JSON.parse(document.getElementById("profiles")?.textContent ?? "");
}

const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const DIGIT_VALUES = Uint8Array.from({ length: 128 }, (_, code) =>
    DIGITS.indexOf(String.fromCharCode(code)),
);

/** Each digit holds five bits of a number, the lowest first, and 32 if another digit follows. */
export class PackedNumbers {
    at = 0;

    /** @param {string} text */
    constructor(text) {
        this.codes = new TextEncoder().encode(text);
    }

    next() {
        for (let number = 0, scale = 1; ; scale *= 32) {
            const digit = DIGIT_VALUES[this.codes[this.at++]];
            number += scale * (digit & 31);
            if (!(digit & 32)) return number;
        }
    }
}
