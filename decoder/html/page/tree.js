// The call tree behind the flame graph. A frame's children are found when they are first wanted,
// so the cost follows what is on the screen and not the size of the profile.

import { NO_FUNCTION } from "./model.js";
import { Weight, Weights } from "./weights.js";

/** @import { Model } from "./model.js" */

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
        /** The depth of its deepest descendant. */
        this.reach = this.depth;
        /** One for each side. */
        this.weights = sideCount > 1 ? [new Weight(), new Weight()] : [new Weight()];
        /** Its place across the graph, in the metric's unit. */
        this.start = 0;
        this.width = 0;
        /** @type {number[]} Those that pass through it, until its children take them over. */
        this.stacks = [];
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
    /**
     * @param {Model} model
     * @param {Weights[]} weights By side and stack.
     * @param {number} side The one whose values are the widths.
     * @param {boolean} inverted Whether a frame's children are its callers.
     */
    constructor(model, weights, side, inverted) {
        this.model = model;
        this.weights = weights;
        this.side = side;
        this.inverted = inverted;
        /** @type {(Frame | null)[]} Scratch space for split(). */
        this.childByFunction = model.functions.map(() => null);
        this.root = new Frame(NO_FUNCTION, null, weights.length);
        for (let stack = 0; stack < model.stackCount; stack++) {
            if (weights.some((side) => side.samples(stack))) this.addStack(this.root, stack);
        }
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
        /** @type {Frame | null} */
        let widest = null;
        // A tree of only the stacks that hold the function is small, and has the same frames of it.
        const weights = this.weights[this.side];
        const holders = new Weights(weights.count);
        for (let stack = 0; stack < weights.count; stack++) {
            if (this.model.stackFrames(stack).includes(func)) holders.add(stack, weights, stack);
        }
        const tree = new Tree(this.model, [holders], 0, this.inverted);
        const pending = [tree.root];
        for (let frame; (frame = pending.pop());) {
            if (widest && frame.width <= widest.width) continue;
            if (frame.func === func) widest = frame;
            else for (const child of tree.childrenOf(frame).reverse()) pending.push(child);
        }
        return this.find(widest?.path() ?? []);
    }

    /**
     * @param {Frame} frame
     * @param {number} stack
     */
    addStack(frame, stack) {
        const { bounds } = this.model;
        frame.stacks.push(stack);
        frame.reach = Math.max(frame.reach, bounds[stack + 1] - bounds[stack]);
        for (let side = 0; side < this.weights.length; side++) {
            frame.weights[side].add(this.weights[side], stack);
        }
    }

    /**
     * Deals a frame's stacks out by the function that comes next in each.
     * @param {Frame} frame
     */
    split(frame) {
        const { frames, bounds } = this.model;
        const children = [];
        for (const stack of frame.stacks) {
            const start = bounds[stack];
            const end = bounds[stack + 1];
            if (end - start === frame.depth) continue;
            const func = frames[this.inverted ? end - 1 - frame.depth : start + frame.depth];
            let child = this.childByFunction[func];
            if (!child) {
                child = this.childByFunction[func] = new Frame(func, frame, this.weights.length);
                children.push(child);
            }
            this.addStack(child, stack);
        }
        for (const child of children) this.childByFunction[child.func] = null;
        frame.stacks = [];
        return children;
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
