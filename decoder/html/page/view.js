// What the reader has chosen, and the figures that follow from it. Every panel draws from here.

import { NEW, NO_FUNCTION } from "./model.js";
import { Tree } from "./tree.js";
import { weighFunctions, weighStacks } from "./weights.js";

/** @import { Model } from "./model.js" */
/** @import { CpuState, Selection, Totals, Weight, Weights } from "./weights.js" */

/** @typedef {"samples" | "tree" | "search" | "function" | "reveal" | "theme"} Topic */

export class View {
    /** @type {CpuState} */
    cpu = "all";
    inverted = false;
    /** The profile whose values are the widths of frames. */
    side = NEW;
    /** @type {boolean[] | null} By function; null when nothing is searched for. */
    matches = null;
    selectedFunction = NO_FUNCTION;
    /** @type {Weights[]} By side and stack. */
    weights = [];
    /** @type {Totals[]} By side. */
    totals = [];
    /** @type {Weight[]} By side. */
    sums = [];
    /** @type {{topics: Topic[], listener: () => void}[]} */
    listeners = [];

    /** @param {Model} model */
    constructor(model) {
        this.model = model;
        /** @type {Selection[]} By side. */
        this.selections = model.sides.map((side) => ({
            from: 0,
            to: side.bucketCount,
            threads: new Set(),
        }));
        model.sides.forEach((_, side) => this.weigh(side));
        this.tree = this.buildTree();
    }

    /**
     * @param {Topic[]} topics
     * @param {() => void} listener
     */
    on(topics, listener) {
        this.listeners.push({ topics, listener });
    }

    /** @param {Topic[]} changed */
    announce(...changed) {
        for (const { topics, listener } of this.listeners) {
            if (topics.some((topic) => changed.includes(topic))) listener();
        }
    }

    /**
     * @param {number} side
     * @param {Partial<Selection>} change
     */
    selectSamples(side, change) {
        Object.assign(this.selections[side], change);
        this.weigh(side);
        this.tree = this.buildTree();
        this.announce("samples", "tree");
    }

    /** @param {CpuState} cpu */
    selectCpuState(cpu) {
        this.cpu = cpu;
        this.model.sides.forEach((_, side) => this.weigh(side));
        this.tree = this.buildTree();
        this.announce("samples", "tree");
    }

    /** @param {{inverted?: boolean, side?: number}} change */
    reshape(change) {
        Object.assign(this, change);
        this.tree = this.buildTree();
        this.announce("tree");
    }

    /** @param {((name: string) => boolean) | null} test */
    search(test) {
        this.matches = test && this.model.functions.map((func) => test(func.name));
        this.announce("search");
    }

    /** @param {number} func */
    selectFunction(func) {
        this.selectedFunction = func;
        this.announce("function");
    }

    /**
     * Selects a function, and has the flame graph go to it.
     * @param {number} func
     */
    revealFunction(func) {
        this.selectedFunction = func;
        this.announce("function", "reveal");
    }

    /** The functions that have samples and pass the search. */
    listedFunctions() {
        return [...this.model.functions.keys()].filter(
            (func) =>
                (this.matches?.[func] ?? true) &&
                this.totals.some((totals) => totals.total.samples(func)),
        );
    }

    /** @param {number} side */
    weigh(side) {
        const { model } = this;
        const weights = weighStacks(model, model.sides[side], this.selections[side], this.cpu);
        this.weights[side] = weights;
        this.totals[side] = weighFunctions(model, weights);
        this.sums[side] = weights.sum();
    }

    buildTree() {
        return new Tree(this.model, this.weights, this.side, this.inverted);
    }
}
