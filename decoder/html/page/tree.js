// The call tree behind the flame graph. A frame's children are found when they are first wanted,
// so the cost follows what is on the screen and not the size of the profile.

import { ROOT_NODE } from "./calls.js";
import { NO_FUNCTION } from "./model.js";
import { Weight } from "./weights.js";

/** @import { Calls } from "./calls.js" */
/** @import { StackWeights } from "./weights.js" */

export class Frame {
    /**
     * @param {number} func NO_FUNCTION in the root.
     * @param {Frame | null} parent
     * @param {number} sideCount
     */
    constructor(func, parent, sideCount) {
        this.func = func;
        this.parent = parent;
        /** @type {number} */
        this.depth = parent ? parent.depth + 1 : 0;
        /** One for each side. */
        this.weights = sideCount > 1 ? [new Weight(), new Weight()] : [new Weight()];
        /** Where it lies across the graph, in the metric's unit. */
        this.start = 0;
        this.width = 0;
        /** @type {number[]} The nodes that it stands for; in an inverted tree, the stacks. */
        this.members = [];
        /** @type {Frame[] | null} */
        this.children = null;
    }

    /** The functions from below the root down to this frame. */
    path() {
        const path = [];
        for (let frame = /** @type {Frame} */ (this); frame.parent; frame = frame.parent) {
            path.push(frame.func);
        }
        return path.reverse();
    }
}

export class Tree {
    /** @type {Map<number, Frame>} The children that split() has found so far, by function. */
    found = new Map();

    /**
     * @param {Calls} calls
     * @param {StackWeights[]} weights By side.
     * @param {number} side The one whose values are the widths.
     * @param {boolean} inverted Whether a frame's children are its callers.
     */
    constructor(calls, weights, side, inverted) {
        this.calls = calls;
        this.weights = weights;
        this.side = side;
        this.inverted = inverted;
        /** If inverted: for each stack, the node that comes next on its way to the root. */
        this.nextNode = calls.leaf.slice(0, inverted ? calls.stackCount : 0);
        this.root = new Frame(NO_FUNCTION, null, weights.length);
        this.root.members = inverted ? [...calls.leaf.keys()] : [ROOT_NODE];
        this.root.weights = weights.map(({ total }) => total);
        this.root.width = this.root.weights[side].value;
    }

    /**
     * Widest first.
     * @param {Frame} frame
     */
    childrenOf(frame) {
        return (frame.children ??= this.arrange(frame, this.split(frame)));
    }

    /**
     * A frame and the siblings that follow it.
     * @param {Frame} frame
     * @param {number} count At most.
     */
    runFrom(frame, count) {
        const siblings = frame.parent ? this.childrenOf(frame.parent) : [frame];
        const index = siblings.indexOf(frame);
        return siblings.slice(index, index + count);
    }

    /**
     * The frame at the end of a path, or the last one on it that exists.
     * @param {Iterable<number>} path
     */
    find(path) {
        let frame = this.root;
        for (const func of path) {
            const child = this.childrenOf(frame).find((child) => child.func === func);
            if (!child) break;
            frame = child;
        }
        return frame;
    }

    /**
     * The widest frame of a function, or the root if it has none.
     * @param {number} func
     */
    findWidest(func) {
        const holders = new Uint8Array(this.calls.stackCount);
        for (const node of this.calls.nodesOf(func)) {
            holders.fill(1, this.calls.first[node], this.calls.end(node));
        }
        /** @type {Frame | null} */
        let widest = null;
        const pending = [this.root];
        for (let frame; (frame = pending.pop());) {
            if (widest && frame.width <= widest.width) continue;
            if (frame.func === func) widest = frame;
            else if (this.greatest(frame, (stack) => holders[stack])) {
                for (const child of this.childrenOf(frame).toReversed()) pending.push(child);
            }
        }
        return widest ?? this.root;
    }

    /**
     * The depth of a frame's deepest descendant.
     * @param {Frame} frame
     */
    reachOf(frame) {
        return this.greatest(frame, (stack) => this.calls.depth[this.calls.leaf[stack]]);
    }

    /**
     * The greatest measure of the stacks that give a frame its width, or 0.
     * @param {Frame} frame
     * @param {(stack: number) => number} measure
     */
    greatest(frame, measure) {
        const { calls, inverted } = this;
        const weights = this.weights[this.side];
        let most = 0;
        for (const member of frame.members) {
            const end = inverted ? member + 1 : calls.end(member);
            for (let stack = inverted ? member : calls.first[member]; stack < end; stack++) {
                if (weights.value(stack)) most = Math.max(most, measure(stack));
            }
        }
        return most;
    }

    /**
     * Deals a frame's stacks out by the function that comes next in each.
     * @param {Frame} frame
     */
    split(frame) {
        const { calls, nextNode } = this;
        this.found.clear();
        for (const member of frame.members) {
            if (!this.inverted) {
                for (let node = member + 1; node < calls.after[member]; node = calls.after[node]) {
                    this.deal(frame, calls.func[node], node, calls.first[node], calls.end(node));
                }
            } else if (nextNode[member] !== ROOT_NODE) {
                this.deal(frame, calls.func[nextNode[member]], member, member, member + 1);
                nextNode[member] = calls.parent[nextNode[member]];
            }
        }
        return [...this.found.values()];
    }

    /**
     * @param {Frame} parent
     * @param {number} func
     * @param {number} member
     * @param {number} first The member's first stack.
     * @param {number} end
     */
    deal(parent, func, member, first, end) {
        const { weights } = this;
        if (!weights[0].value(first, end) && !weights[1]?.value(first, end)) return;
        let child = this.found.get(func);
        if (!child) this.found.set(func, (child = new Frame(func, parent, weights.length)));
        child.members.push(member);
        for (let side = 0; side < weights.length; side++) {
            child.weights[side].add(weights[side], first, end);
        }
    }

    /**
     * @param {Frame} frame
     * @param {Frame[]} children
     */
    arrange(frame, children) {
        for (const child of children) child.width = child.weights[this.side].value;
        const shown = children.filter((child) => child.width);
        shown.sort((a, b) => b.width - a.width || a.func - b.func);
        let start = frame.start;
        for (const child of shown) {
            child.start = start;
            start += child.width;
        }
        return shown;
    }
}
