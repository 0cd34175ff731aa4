// Which functions a query finds.

/** @import { Func } from "./model.js" */

/**
 * @typedef {object} Matching
 * @property {Uint8Array} matches By function.
 * @property {boolean} isPattern Whether the query was read as a regular expression.
 */

export const MODULE_PREFIX = "module:";

/**
 * Names are full of brackets and stars, so a query is plain text if any name holds it. Otherwise,
 * or if it stands between slashes, it is a regular expression. Case does not matter.
 * @param {Func[]} functions
 * @param {string} typed
 * @returns {Matching | null} Null if there is no query.
 */
export function matchFunctions(functions, typed) {
    const query = typed.trim();
    if (!query) return null;
    const where = (/** @type {(func: Func) => boolean} */ test, isPattern = false) => ({
        matches: Uint8Array.from(functions, (func) => Number(test(func))),
        isPattern,
    });
    if (query.toLowerCase().startsWith(MODULE_PREFIX)) {
        const name = query.slice(MODULE_PREFIX.length).trim();
        const plain = plainPattern(name);
        const isWhole = functions.some(({ module }) => module.name === name);
        return where(({ module }) => (isWhole ? module.name === name : plain.test(module.name)));
    }

    const plain = plainPattern(query);
    const asText = where(({ name }) => plain.test(name));
    // A name such as "[alloc]" must not become a class of letters just because it is absent.
    if (asText.matches.includes(1) || query.startsWith("[")) return asText;
    const pattern = patternOf(query.match(/^\/(.+)\/$/)?.[1] ?? query);
    return pattern ? where(({ name }) => pattern.test(name), true) : asText;
}

/** @param {string} text */
export function plainPattern(text) {
    return new RegExp(text.replace(/[^\w\s]/g, "\\$&"), "i");
}

/** @param {string} source */
function patternOf(source) {
    try {
        const pattern = new RegExp(source, "i");
        // "operator|" is a name, though as a pattern it would match everything.
        return pattern.test("") ? null : pattern;
    } catch {
        return null;
    }
}
