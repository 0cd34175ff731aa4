// The reader's choices, and the figures that follow from them. Every panel draws from here.

import { matchFunctions } from "./matching.js";
import { NEW, NO_FUNCTION, OLD } from "./model.js";
import { NO_ZOOM } from "./state.js";
import { Tree } from "./tree.js";
import { FunctionWeights, StackWeights } from "./weights.js";

/** @import { Model } from "./model.js" */
/** @import { State } from "./state.js" */
/** @import { Selection, Totals } from "./weights.js" */

/**
 * @typedef {keyof State | "samples" | "tree" | "function" | "choice"} Topic What has changed: a
 *     field of the state, or something that follows from those. "choice" is any act of the reader.
 */

/**
 * @typedef {"" | "glance" | "typing" | "sliding" | "browsing"} Gesture A run of changes with one
 *     gesture is a single step for Back. A glance is no step.
 */

export class View {
    /** @type {Gesture} Of the last change. */
    gesture = "";
    /** @type {StackWeights[]} By side. */
    weights = [];
    /** @type {Totals[]} By side. */
    totals = [];
    /** @type {import("./matching.js").Matching | null} */
    matching = null;
    /** @type {Int32Array} By stack, while there is a query: see Calls.matchDepths. */
    matchDepths = new Int32Array();
    /** @type {number[]} The functions that have samples and pass the search. */
    listed = [];
    selectedFunction = NO_FUNCTION;
    /** @type {{topics: Topic[], listener: () => void}[]} */
    listeners = [];

    /**
     * @param {Model} model
     * @param {State} state
     */
    constructor(model, state) {
        this.model = model;
        this.state = state;
        this.calls = model.calls;
        model.sides.forEach((_, side) => this.weigh(side));
        this.tree = new Tree(this.calls, this.weights, state.side, state.inverted);
        this.derive(new Set(["samples", "tree", "query"]));
    }

    /** By side. */
    get sums() {
        return this.weights.map(({ total }) => total);
    }

    get matches() {
        return this.matching?.matches ?? null;
    }

    /**
     * The listener is also called at once, to draw for the first time.
     * @param {Topic[]} topics
     * @param {() => void} listener
     */
    follow(topics, listener) {
        this.on(topics, listener);
        listener();
    }

    /**
     * @param {Topic[]} topics
     * @param {() => void} listener
     */
    on(topics, listener) {
        this.listeners.push({ topics, listener });
    }

    /** @param {Iterable<Topic>} changed */
    announce(changed) {
        const set = new Set(changed);
        for (const { topics, listener } of this.listeners) {
            if (topics.some((topic) => set.has(topic))) listener();
        }
    }

    /**
     * @param {Partial<State>} choices
     * @param {Gesture} gesture
     */
    choose(choices, gesture = "") {
        this.gesture = gesture;
        const state = { ...this.state, ...choices };
        // A path through the graph means nothing in a graph of another shape.
        if (state.inverted !== this.state.inverted || state.managed !== this.state.managed) {
            state.zoom = NO_ZOOM;
        }
        this.enter(state);
        this.announce(["choice"]);
    }

    /**
     * @param {number} side
     * @param {Partial<Selection>} change
     * @param {Gesture} gesture
     */
    selectSamples(side, change, gesture = "") {
        const { selections } = this.state;
        const selection = { ...selections[side], ...change };
        this.choose({ selections: selections.with(side, selection) }, gesture);
    }

    /**
     * Selects a function and zooms to it. One that is new or gone has a frame on only one side.
     * @param {number} func
     */
    revealFunction(func) {
        const { side: shown, inverted } = this.state;
        const isHere = !this.model.isDiff || this.totals[shown].total.value(func);
        const side = isHere ? shown : NEW + OLD - shown;
        const tree = isHere ? this.tree : new Tree(this.calls, this.weights, side, inverted);
        this.choose({ func, side, zoom: { path: tree.findWidest(func).path(), count: 1 } });
    }

    /** @param {State} state */
    enter(state) {
        const before = this.state;
        this.state = state;
        const fields = /** @type {(keyof State)[]} */ (Object.keys(state));
        /** @type {Set<Topic>} */
        const changed = new Set(fields.filter((field) => state[field] !== before[field]));
        const affectsAll = changed.has("cpu") || changed.has("managed");
        state.selections.forEach((selection, side) => {
            if (selection === before.selections[side] && !affectsAll) return;
            this.weigh(side);
            changed.add("samples");
        });
        if (changed.has("samples") || changed.has("inverted") || changed.has("side")) {
            this.tree = new Tree(this.calls, this.weights, state.side, state.inverted);
            changed.add("tree");
        }
        this.derive(changed);
        this.announce(changed);
    }

    /** @param {number} side */
    weigh(side) {
        const { model, calls } = this;
        const selection = this.state.selections[side];
        const weights = new StackWeights(
            calls.stackCount,
            model.sides[side],
            selection,
            this.state,
        );
        this.weights[side] = weights;
        this.totals[side] = {
            self: new FunctionWeights(calls, weights, "self"),
            total: new FunctionWeights(calls, weights, "total"),
        };
    }

    /**
     * Brings the matches and the selected function up to date.
     * @param {Set<Topic>} changed
     */
    derive(changed) {
        const { functions } = this.model;
        const { query, inverted, func } = this.state;
        if (changed.has("query")) this.matching = matchFunctions(functions, query);
        const { matches } = this;
        if (matches && (changed.has("query") || changed.has("inverted"))) {
            this.matchDepths = this.calls.matchDepths(matches, inverted);
        }
        if (changed.has("query") || changed.has("samples")) {
            this.listed = [...functions.keys()].filter(
                (func) => (matches?.[func] ?? 1) && this.hasSamples(func),
            );
        }
        const selected = this.hasSamples(func) ? func : this.leadingFunction();
        if (selected !== this.selectedFunction) changed.add("function");
        this.selectedFunction = selected;
    }

    /** @param {number} func */
    hasSamples(func) {
        return this.totals.some(({ total }) => total.value(func));
    }

    /** Of those listed, the one with the most self time, or with the greatest change in it. */
    leadingFunction() {
        const [after, before] = this.totals;
        const size = (/** @type {number} */ func) =>
            Math.abs(after.self.value(func) - (before?.self.value(func) ?? 0));
        return this.listed.reduce(
            (leader, func) => (size(func) > size(leader) ? func : leader),
            this.listed[0] ?? NO_FUNCTION,
        );
    }
}
