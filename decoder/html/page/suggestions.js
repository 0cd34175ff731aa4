// The services, processes, threads and modules whose names hold the query. A click picks one.

import { byId, element } from "./dom.js";
import { MODULE_PREFIX, plainPattern } from "./matching.js";

/** @import { Lane } from "./lanes.js" */
/** @import { View } from "./view.js" */

const MOST_OF_A_KIND = 3;

/** @param {View} view */
export function setUpSuggestions(view) {
    view.follow(["query"], () => {
        const query = view.state.query.trim();
        const items = query
            ? [...laneSuggestions(view, query), ...moduleSuggestions(view, query)]
            : [];
        byId("suggestions").replaceChildren(...items);
        byId("suggestions").hidden = !items.length;
    });
}

/**
 * @param {string} kind
 * @param {string} name
 * @param {() => void} pick
 */
function suggestion(kind, name, pick) {
    const button = element("button", "quiet", `${kind} `, element("strong", "", name));
    button.addEventListener("click", () => {
        pick();
        // The button is gone with its list, and the keyboard must not lose its place.
        byId("search").focus({ preventScroll: true });
    });
    return element("li", "", button);
}

/**
 * One suggestion stands for all the lanes of a kind that have the same name. An id finds its own.
 * @param {View} view
 * @param {string} query
 */
function laneSuggestions(view, query) {
    const pattern = plainPattern(query);
    const nameFound = (/** @type {Lane} */ { name, id }) =>
        id && String(id) === query ? `${name} ${id}` : pattern.test(name) ? name : "";
    return ["service", "program", "process", "thread"].flatMap((kind) => {
        const bySide = view.model.sides.map(({ lanes }) =>
            lanes.all.length > 1 ? lanes.all.filter((lane) => lane.kind === kind) : [],
        );
        const names = [...new Set(bySide.flat().map(nameFound))].filter(Boolean);
        return names.slice(0, MOST_OF_A_KIND).map((name) => {
            const named = (/** @type {Lane} */ lane) => nameFound(lane) === name;
            const picked = bySide.map((lanes) => lanes.filter(named));
            return suggestion(kind, name, () => pickLanes(view, picked));
        });
    });
}

/**
 * @param {View} view
 * @param {Lane[][]} picked By side.
 */
function pickLanes(view, picked) {
    const { selections, toggled } = view.state;
    view.choose({
        query: "",
        selections: picked.map((lanes, side) => ({
            ...selections[side],
            threads: new Set(lanes.flatMap((lane) => lane.threads)),
        })),
        toggled: view.model.sides.map(({ lanes }, side) =>
            lanes.opened(picked[side], toggled[side]),
        ),
    });
}

/**
 * @param {View} view
 * @param {string} query
 */
function moduleSuggestions(view, query) {
    const pattern = plainPattern(query);
    const names = view.model.sides.flatMap(({ modules }) => modules.map(({ name }) => name));
    return [...new Set(names.filter((name) => pattern.test(name)))]
        .slice(0, MOST_OF_A_KIND)
        .map((name) =>
            suggestion("module", name, () => view.choose({ query: MODULE_PREFIX + name })),
        );
}
