// The data that decoder/html/data.c writes into the page.

/**
 * @typedef {object} RawProfile
 * @property {About} about
 * @property {number[]} stacks For each: how many frames it shares with the stack before it, how
 *     many follow, and their functions, root first.
 * @property {number[]} rows ROW_SIZE numbers for each.
 */

/**
 * @typedef {object} About
 * @property {Caption} caption
 * @property {Metric} metric
 * @property {boolean} wallClock
 * @property {number} clockSamples All that the clocks took, before any filter; 0 for other metrics.
 * @property {number} bucketCount
 * @property {number} bucketWidth In nanoseconds.
 * @property {Module[]} modules Heaviest first.
 * @property {RawFunction[]} functions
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
 */

/** @typedef {{inBytes: boolean, sampled: boolean, samples: string}} Metric */
/** @typedef {{name: string, managed: boolean, ownColour: boolean, light: string, dark: string}} Module */
/**
 * @typedef {[name: string, module: number, file: string, line: number, ...labels: string[]]}
 *     RawFunction Its labels are ever shorter names, each "" if it is the same as the one before.
 */
/** @typedef {{name: string, tid: number, process: string, pid: number}} Thread */

/** Where each field lies in a row. */
export const ROW = { stack: 0, thread: 1, bucket: 2, offCpu: 3, samples: 4, value: 5, squares: 6 };
export const ROW_SIZE = 7;

/** @returns {RawProfile[]} The profile, and then its baseline if it has one. */
export function readProfiles() {
    return JSON.parse(document.getElementById("profiles")?.textContent ?? "");
}
