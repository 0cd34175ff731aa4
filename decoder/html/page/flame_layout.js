// Turns the call tree into rows of boxes for a stretch of its width.

/** @import { Frame, Tree } from "./tree.js" */

/** @typedef {{start: number, width: number}} Stretch In the metric's unit. */

/**
 * @typedef {object} Box
 * @property {Frame} frame
 * @property {number} left In pixels.
 * @property {number} right
 * @property {number} merged If not 0, the box stands for this many frames that are too narrow to
 *     draw, of which `frame` is the first.
 */

export const ROW_HEIGHT = 20;
const NARROWEST_BOX = 2;

/**
 * @param {Tree} tree
 * @param {Stretch} stretch
 * @param {number} pixels
 * @param {number} rowLimit
 * @returns {Box[][]} By depth, and from left to right.
 */
export function layOut(tree, stretch, pixels, rowLimit) {
    const scale = pixels / stretch.width;
    const place = (/** @type {number} */ value) => (value - stretch.start) * scale;
    const rows = [];
    let row = tree.root.width ? [{ frame: tree.root, left: 0, right: pixels, merged: 0 }] : [];
    while (row.length && rows.push(row) < rowLimit) {
        const parents = row.filter((box) => !box.merged);
        row = parents.flatMap((box) => childBoxes(tree.childrenOf(box.frame), place, pixels));
    }
    return rows;
}

/**
 * @param {Frame[]} children Widest first.
 * @param {(value: number) => number} place
 * @param {number} pixels
 */
function childBoxes(children, place, pixels) {
    /** @type {Box[]} */
    const boxes = [];
    for (const [index, frame] of children.entries()) {
        const isNarrow = place(frame.start + frame.width) - place(frame.start) < NARROWEST_BOX;
        const last = isNarrow ? children[children.length - 1] : frame;
        const left = Math.max(0, place(frame.start));
        const right = Math.min(pixels, place(last.start + last.width));
        const merged = isNarrow ? children.length - index : 0;
        if (right - left > 0.25) boxes.push({ frame, left, right, merged });
        if (isNarrow || left >= pixels) break;
    }
    return boxes;
}
