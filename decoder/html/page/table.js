// The table of functions: sorting, paging and selecting.

import { tableColumns } from "./columns.js";
import { byId, clamp, element, find, listKeys, onKeys } from "./dom.js";

/** @import { Column } from "./columns.js" */
/** @import { View } from "./view.js" */

const FIRST_ROWS = 25;
const MORE_ROWS = 200;

export class FunctionTable {
    body = find("#functions tbody", HTMLTableSectionElement);
    /** @type {number[]} Every function that is listed, in order. Only the first have rows. */
    order = [];

    /** @param {View} view */
    constructor(view) {
        this.view = view;
        this.columns = tableColumns(view);
        this.headers = this.columns.map((column, index) => this.buildHeader(column, index));
        find("#functions thead", HTMLElement).append(element("tr", "", ...this.headers));

        view.follow(["samples", "query", "sort"], () => this.rebuild());
        view.on(["function"], () => this.markSelected());
        byId("more").addEventListener("click", () => this.addRows(MORE_ROWS));
        this.body.addEventListener("click", (event) => this.select(event));
        this.body.addEventListener("dblclick", (event) => this.reveal(event));
        onKeys(this.body, {
            ...listKeys((steps) => this.moveBy(steps)),
            " ": (event) => this.select(event),
            Enter: (event) => this.reveal(event),
        });
    }

    /**
     * @param {Column} column
     * @param {number} index
     */
    buildHeader(column, index) {
        const button = element("button", "", column.title);
        button.addEventListener("click", () => {
            const { sort } = this.view.state;
            const reversed = index === sort.column && !sort.reversed;
            this.view.choose({ sort: { column: index, reversed } }, "glance");
        });
        return element("th", column.kind, button);
    }

    rebuild() {
        const { view } = this;
        const { column, reversed } = view.state.sort;
        const sortColumn = this.columns[column] ?? this.columns[1];
        const descends = sortColumn.kind.startsWith("figure") !== reversed;
        const keyed = view.listed.map((func) => ({ func, key: sortColumn.key(func) }));
        keyed.sort((a, b) => (a.key === b.key ? 0 : a.key < b.key === descends ? 1 : -1));
        this.order = keyed.map(({ func }) => func);
        this.headers.forEach((header, index) => {
            const direction = descends ? "descending" : "ascending";
            header.ariaSort = this.columns[index] === sortColumn ? direction : null;
        });

        byId("function-count").textContent =
            this.order.length.toLocaleString("en") + (view.matches ? " found" : "");
        this.body.replaceChildren();
        this.addRows(FIRST_ROWS);
    }

    /** @param {number} count */
    addRows(count) {
        const shown = this.body.rows.length;
        for (const func of this.order.slice(shown, shown + count)) {
            const cells = this.columns.map(({ kind, cell }) => element("td", kind, ...cell(func)));
            cells[0].title = this.view.model.functions[func].name;
            this.body.append(element("tr", "", ...cells));
        }
        const left = this.order.length - this.body.rows.length;
        byId("more").hidden = !left;
        byId("more").textContent = `Show ${Math.min(left, MORE_ROWS)} more`;
        this.markSelected();
    }

    /** Also makes that row, or else the first, the table's one stop for the Tab key. */
    markSelected() {
        const rows = [...this.body.rows];
        const selected = rows[this.order.indexOf(this.view.selectedFunction)];
        for (const row of rows) {
            row.ariaSelected = String(row === selected);
            row.tabIndex = row === (selected ?? rows[0]) ? 0 : -1;
        }
    }

    /** @param {number} steps */
    moveBy(steps) {
        const { rows } = this.body;
        const wanted = [...rows].findIndex((row) => row.tabIndex === 0) + steps;
        if (wanted >= rows.length) this.addRows(MORE_ROWS);
        const index = clamp(wanted, 0, rows.length - 1);
        this.view.choose({ func: this.order[index] }, "browsing");
        rows[index].focus();
    }

    /** @param {Event} event */
    functionAt({ target }) {
        const row = target instanceof Element ? target.closest("tr") : null;
        return row ? this.order[row.sectionRowIndex] : this.view.selectedFunction;
    }

    /** @param {Event} event */
    select(event) {
        this.view.choose({ func: this.functionAt(event) });
    }

    /** @param {Event} event */
    reveal(event) {
        byId("flame").focus();
        this.view.revealFunction(this.functionAt(event));
    }
}
