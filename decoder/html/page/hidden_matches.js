// The signs that a search has matches above or below the rows of the flame graph that are in sight.

import { byId } from "./dom.js";

/** @import { Box } from "./flame_layout.js" */
/** @import { Frame } from "./tree.js" */
/** @import { View } from "./view.js" */

/**
 * The deepest row in which any of a frame's stacks has a match; 0 if none has.
 * @param {View} view
 * @param {Frame} frame
 */
export function deepestMatch({ tree, matchDepths }, frame) {
    return tree.greatest(frame, (stack) => matchDepths[stack]);
}

export class HiddenMatches {
    /** The row that each sign leads to. */
    targets = { above: 0, below: 0 };

    /**
     * @param {View} view
     * @param {(depth: number) => void} scrollToRow
     */
    constructor(view, scrollToRow) {
        this.view = view;
        for (const where of /** @type {const} */ (["above", "below"])) {
            byId(`matches-${where}`).addEventListener("click", () =>
                scrollToRow(this.targets[where]),
            );
        }
    }

    /**
     * @param {Box[][]} rows
     * @param {number} first The first row that is in sight.
     * @param {number} last
     */
    show(rows, first, last) {
        const { view, targets } = this;
        const { matches } = view;
        const frames = (/** @type {Box[]} */ row = []) =>
            row.filter((box) => !box.merged).map((box) => box.frame);
        targets.above = targets.below = 0;
        if (matches) {
            const hasMatch = (/** @type {Box[]} */ row) => frames(row).some((f) => matches[f.func]);
            targets.above = Math.max(0, rows.slice(0, first).findLastIndex(hasMatch));
            const depths = frames(rows[last]).map((frame) => deepestMatch(view, frame));
            const deeper = depths.filter((depth) => depth > last);
            targets.below = deeper.length && Math.min(...deeper);
        }
        byId("matches-above").hidden = !targets.above;
        byId("matches-below").hidden = !targets.below;
    }
}
