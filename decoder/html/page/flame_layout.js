// Turns the call tree into rows of boxes for a stretch of its width.

/** @import { Frame, Tree } from "./tree.js" */

/** @typedef {{start: number, width: number}} Stretch In the metric's unit. */

/**
 * @typedef {object} Box
 * @property {Frame} frame
 * @property {number} left In pixels.
 * @property {number} right
 * @property {number} merged If not 0, the box stands for this many siblings that are too narrow to
 *     draw, of which `frame` is the first.
 */

export const ROW_HEIGHT = 20;
const NARROWEST_BOX = 2;
/** A long run of narrow frames is cut into boxes, so that zooming into one makes them wide enough. */
const MERGED_FRAMES = 200;
const MERGED_PIXELS = 8;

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
    const end = (/** @type {number} */ index) =>
        place(children[index].start + children[index].width);
    for (let index = 0; index < children.length; index++) {
        const frame = children[index];
        const start = place(frame.start);
        if (start >= pixels) break;
        if (end(index) <= 0.25) continue;
        const first = index;
        const isNarrow = end(index) - start < NARROWEST_BOX;
        const isFull = () =>
            index - first + 1 >= MERGED_FRAMES && end(index) - start >= MERGED_PIXELS;
        while (isNarrow && index + 1 < children.length && end(index) < pixels && !isFull()) index++;
        const [left, right] = [Math.max(0, start), Math.min(pixels, end(index))];
        const merged = isNarrow ? index - first + 1 : 0;
        if (right - left > 0.25) boxes.push({ frame, left, right, merged });
    }
    return boxes;
}
