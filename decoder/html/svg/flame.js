// Adds zoom and search to the SVG flame graph, where scripts run.

"use strict";

const graph = /** @type {SVGGElement} */ (document.querySelector("#frames"));
const [left, width, letterWidth, labelPadding, pruned] = [
    "left",
    "width",
    "letterWidth",
    "labelPadding",
    "pruned",
].map((name) => Number(graph.dataset[name]));

/** Depth first, and so from left to right. */
const boxes = [...graph.querySelectorAll("g")].map((group) => {
    const [title, body, ...rest] = group.children;
    const label = rest[rest.length - 1];
    return {
        group,
        body,
        label,
        offCpu: rest.length > 1 ? rest[0] : null,
        name: (title.textContent ?? "").split("\n")[0],
        firstLabel: label.textContent,
        start: Number(group.dataset.start),
        value: Number(group.dataset.value),
        y: Number(body.getAttribute("y")),
    };
});

/** @typedef {(typeof boxes)[number]} Box */

const resetButton = document.createElementNS("http://www.w3.org/1999/xhtml", "button");
const matched = document.createElementNS("http://www.w3.org/1999/xhtml", "output");
const searchBox = /** @type {HTMLInputElement} */ (
    document.createElementNS("http://www.w3.org/1999/xhtml", "input")
);

/**
 * @param {Box} box
 * @param {number} pixels
 */
function fitName({ name, label }, pixels) {
    const columns = Math.floor((pixels - 2 * labelPadding) / letterWidth);
    if (name.length <= columns) return name;
    const letters = [...(label.getAttribute("data-least") ?? "")];
    if (letters.length <= columns) return letters.join("");
    return columns < 3 ? "" : `${letters.slice(0, columns - 1).join("")}…`;
}

/** @param {Box} target */
function zoom(target) {
    const scale = width / target.value;
    for (const box of boxes) {
        const from = Math.max(0, box.start - target.start) * scale;
        const to = Math.min(target.value, box.start + box.value - target.start) * scale;
        box.group.classList.toggle("hidden", to <= from);
        box.group.classList.toggle("above", box.y < target.y);
        if (to <= from) continue;

        const drawn = Math.max(to - from - 1, (to - from) / 2);
        const offCpu = drawn * Number(box.offCpu?.getAttribute("data-share"));
        box.body.setAttribute("x", String(left + from));
        box.body.setAttribute("width", String(drawn));
        box.offCpu?.setAttribute("x", String(left + from + drawn - offCpu));
        box.offCpu?.setAttribute("width", String(offCpu));
        box.label.setAttribute("x", String(left + from + labelPadding));
        box.label.textContent = target === boxes[0] ? box.firstLabel : fitName(box, to - from);
    }
    resetButton.hidden = target === boxes[0];
}

/** @param {string} query Plain text, in lower case. */
function search(query) {
    let value = 0;
    let countedUpTo = 0;
    for (const box of boxes.slice(1)) {
        const matches = query !== "" && box.name.toLowerCase().includes(query);
        box.group.classList.toggle("match", matches);
        if (!matches || box.start < countedUpTo) continue;
        value += box.value;
        countedUpTo = box.start + box.value;
    }
    graph.classList.toggle("searching", query !== "");
    const share = `${((100 * value) / boxes[0].value).toFixed(1)}% matched`;
    matched.textContent = query && (pruned ? `at least ${share}` : share);
}

function addControls() {
    resetButton.textContent = "Reset zoom";
    resetButton.hidden = true;
    Object.assign(searchBox, { type: "search", placeholder: "Search  ( / )", ariaLabel: "Search" });
    const controls = document.createElementNS("http://www.w3.org/1999/xhtml", "div");
    controls.id = "controls";
    controls.append(matched, resetButton, searchBox);

    const area = document.createElementNS("http://www.w3.org/2000/svg", "foreignObject");
    const place = { x: left + width - 500, y: 12, width: 500, height: 30 };
    for (const [name, value] of Object.entries(place)) area.setAttribute(name, String(value));
    area.append(controls);
    graph.before(area);
}

function listen() {
    graph.classList.add("live");
    for (const box of boxes) box.group.addEventListener("click", () => zoom(box));
    resetButton.addEventListener("click", () => zoom(boxes[0]));
    searchBox.addEventListener("input", () => search(searchBox.value.trim().toLowerCase()));
    addEventListener("keydown", (event) => {
        if (event.target === searchBox) return;
        if (event.key === "Escape") zoom(boxes[0]);
        if (event.key !== "/") return;
        event.preventDefault();
        searchBox.focus();
    });
}

if (boxes.length) {
    addControls();
    listen();
}
