// Everything that the reader can choose. A state is replaced and never changed.

import { NEW, NO_FUNCTION } from "./model.js";

/** @import { Model } from "./model.js" */
/** @import { CpuState, Selection } from "./weights.js" */

/**
 * @typedef {object} State
 * @property {Selection[]} selections By side.
 * @property {Set<number>[]} toggled By side: the lanes that the reader has opened or closed.
 * @property {CpuState} cpu
 * @property {boolean} managed Whether to show only a runtime's own functions.
 * @property {boolean} inverted
 * @property {number} side The profile whose values are the widths of frames.
 * @property {Zoom} zoom
 * @property {string} query
 * @property {number} func NO_FUNCTION until the reader chooses one.
 * @property {{column: number, reversed: boolean}} sort
 * @property {string} theme "light", "dark", or "" for the system's.
 */

/**
 * @typedef {object} Zoom
 * @property {number[]} path To a frame.
 * @property {number} count Of the frames that fill the graph: that one and its next siblings.
 */

/** @type {Zoom} */
export const NO_ZOOM = { path: [], count: 1 };

/**
 * @param {Model} model
 * @returns {State}
 */
export function initialState({ sides, wallClock }) {
    // As in reports, an idle service or process must not outweigh a busy one by its waits.
    const hasServices = sides.some(({ clock, lanes }) => clock && lanes.roots.length > 1);
    const clocks = new Set(sides.flatMap((side) => side.processes.map((one) => one.wallClock)));
    return {
        selections: sides.map((side) => ({ from: 0, to: side.bucketCount, threads: new Set() })),
        toggled: sides.map(() => new Set()),
        cpu: wallClock && (clocks.size > 1 || hasServices) ? "on" : "all",
        managed: false,
        inverted: false,
        side: NEW,
        zoom: NO_ZOOM,
        query: "",
        func: NO_FUNCTION,
        sort: { column: 1, reversed: false },
        theme: "",
    };
}
