// Keeps the state in the fragment of the page's address, for Back, reload and links.

import { NEW, OLD } from "./model.js";
import { initialState } from "./state.js";

/** @import { Model } from "./model.js" */
/** @import { State } from "./state.js" */
/** @import { View } from "./view.js" */

/** Browsers refuse changes of address that come too fast, as from a key that is held down. */
const RETRY_MILLISECONDS = 500;
const SIDE_PREFIXES = ["", "old-"];

/** @param {View} view */
export function followAddress(view) {
    let lastGesture = "";
    let retry = 0;
    const write = (/** @type {boolean} */ isStep) => {
        const fragment = encodeState(view.model, view.state);
        const address = location.href.split("#")[0] + (fragment && `#${fragment}`);
        clearTimeout(retry);
        if (address === location.href) return;
        retry = setTimeout(() => write(false), RETRY_MILLISECONDS);
        try {
            history[isStep ? "pushState" : "replaceState"](null, "", address);
        } catch {
            // The timer tries again.
        }
    };
    view.on(["choice"], () => {
        write(view.gesture !== "glance" && (!view.gesture || view.gesture !== lastGesture));
        lastGesture = view.gesture;
    });
    addEventListener("popstate", () => {
        clearTimeout(retry);
        lastGesture = "";
        view.enter(stateInAddress(view.model));
    });
}

/**
 * @param {Model} model
 * @param {State} state
 */
function encodeState(model, state) {
    const initial = parametersOf(model, initialState(model));
    const chosen = Object.entries(parametersOf(model, state));
    return String(new URLSearchParams(chosen.filter(([key, value]) => value !== initial[key])));
}

/**
 * @param {Model} model
 * @param {State} state
 */
function parametersOf(model, state) {
    /** @type {Record<string, string>} */
    const parameters = {};
    model.sides.forEach(({ lanes }, side) => {
        const { from, to, threads } = state.selections[side];
        const prefix = SIDE_PREFIXES[side];
        const picked = lanes.covering(threads).map((lane) => lane.index);
        parameters[`${prefix}range`] = `${from}_${to}`;
        parameters[`${prefix}lanes`] = picked.join("_");
        parameters[`${prefix}toggled`] = [...state.toggled[side]].join("_");
    });
    return Object.assign(parameters, {
        cpu: state.cpu,
        code: state.managed ? "managed" : "all",
        direction: state.inverted ? "bottom-up" : "top-down",
        widths: state.side === OLD ? "old" : "new",
        search: state.query,
        function: String(state.func),
        zoom: state.zoom.path.join("_"),
        frames: String(state.zoom.count),
        sort: String(state.sort.column),
        reversed: String(state.sort.reversed),
        theme: state.theme,
    });
}

/**
 * An address can be cut short or be meant for another page. What does not fit is ignored.
 * @param {Model} model
 * @returns {State}
 */
export function stateInAddress(model) {
    const initial = initialState(model);
    const parameters = new URLSearchParams(location.hash.slice(1));
    const is = (/** @type {string} */ key, /** @type {string} */ value) =>
        parameters.get(key) === value;
    const numbers = (/** @type {string} */ key, limit = Infinity) =>
        (parameters.get(key)?.split("_") ?? [])
            .filter((digits) => /^\d{1,9}$/.test(digits) && Number(digits) < limit)
            .map(Number);

    const selections = model.sides.map(({ lanes, bucketCount }, side) => {
        const [from, to] = numbers(`${SIDE_PREFIXES[side]}range`, bucketCount + 1);
        const picked = numbers(`${SIDE_PREFIXES[side]}lanes`, lanes.all.length);
        const threads = new Set(picked.flatMap((index) => lanes.all[index].threads));
        return from < to ? { from, to, threads } : { ...initial.selections[side], threads };
    });
    const cpuStates = /** @type {const} */ (["all", "on", "off"]);
    return {
        selections,
        toggled: model.sides.map((_, side) => new Set(numbers(`${SIDE_PREFIXES[side]}toggled`))),
        cpu: cpuStates.find((cpu) => model.wallClock && is("cpu", cpu)) ?? initial.cpu,
        managed: model.hasManagedView && is("code", "managed"),
        inverted: is("direction", "bottom-up"),
        side: model.isDiff && is("widths", "old") ? OLD : NEW,
        zoom: { path: numbers("zoom"), count: numbers("frames")[0] || 1 },
        query: parameters.get("search") ?? "",
        func: numbers("function", model.functions.length)[0] ?? initial.func,
        sort: {
            column: numbers("sort")[0] ?? initial.sort.column,
            reversed: is("reversed", "true"),
        },
        theme: ["light", "dark"].find((theme) => is("theme", theme)) ?? "",
    };
}
