// Finds and makes elements. Text only ever enters the page as text, never as markup.

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} [within]
 * @returns {T}
 */
export function find(selector, type, within = document) {
    const found = within.querySelector(selector);
    if (!(found instanceof type)) throw new Error(`The page has no ${selector}`);
    return found;
}

/** @param {string} id */
export function byId(id) {
    return find(`#${id}`, HTMLElement);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function element(tag, className, ...children) {
    const made = document.createElement(tag);
    if (className) made.className = className;
    made.append(...children);
    return made;
}

/**
 * A function's name that wraps between its parts and not in the middle of a word.
 * @param {string} name
 */
export function breakable(name) {
    const parts = document.createDocumentFragment();
    for (const part of name.split(/(?<=::|[.(<])/)) parts.append(part, element("wbr", ""));
    return parts;
}

/**
 * A name for one line. When room is short it loses its parameters, and then its outer scopes.
 * @param {{label: string, least: string}} func
 */
export function shrinkable({ label, least }) {
    const parameters = label.indexOf(`${least}(`);
    const start = parameters < 0 ? label.lastIndexOf(least) : parameters;
    if (start <= 0) return element("span", "shrinkable", element("span", "method", label));
    return element(
        "span",
        "shrinkable",
        element("span", "scope", element("bdi", "", label.slice(0, start))),
        element("span", "method", least),
        element("span", "parameters", label.slice(start + least.length)),
    );
}

/**
 * A copy of what a <template> holds.
 * @param {string} id
 */
export function instantiate(id) {
    const { content } = find(`#${id}`, HTMLTemplateElement);
    return document.importNode(find("*", HTMLElement, content), true);
}

/**
 * Runs the action that is listed for a key, unless it is part of a shortcut of the browser's.
 * @param {HTMLElement} target
 * @param {Record<string, (event: KeyboardEvent) => void>} actions
 */
export function onKeys(target, actions) {
    target.addEventListener("keydown", (event) => {
        const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
        if (isShortcut || event.defaultPrevented || !Object.hasOwn(actions, event.key)) return;
        const isTyping = event.target instanceof HTMLInputElement && event.target.type === "search";
        if (isTyping && event.key.length === 1) return;
        event.preventDefault();
        actions[event.key](event);
    });
}

/**
 * Keys that move through a list. `move` is given a number of steps, which it must clamp.
 * @param {(steps: number) => void} move
 */
export function listKeys(move) {
    return {
        ArrowUp: () => move(-1),
        ArrowDown: () => move(1),
        PageUp: () => move(-10),
        PageDown: () => move(10),
        Home: () => move(-Infinity),
        End: () => move(Infinity),
    };
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export function clamp(value, low, high) {
    return Math.max(low, Math.min(high, value));
}
