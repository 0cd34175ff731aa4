// The columns of the function table: what each shows, and what it sorts by.

import { verdict } from "./change.js";
import { element } from "./dom.js";
import { formatChange, formatGrowth, formatShare, valueElement } from "./format.js";
import { NEW, OLD } from "./model.js";
import { moduleSwatch } from "./theme.js";

/** @import { View } from "./view.js" */

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {string} kind The class of its cells.
 * @property {(func: number) => number | string} key Numbers sort downwards first, and text upwards.
 * @property {(func: number) => (Node | string)[]} cell
 */

/**
 * The table starts out sorted by the second.
 * @param {View} view
 * @returns {Column[]}
 */
export function tableColumns(view) {
    const { functions, isDiff, wallClock } = view.model;
    const totals = (side = NEW) => view.totals[side];
    const figures = isDiff
        ? [
              changeColumn(view, "Self change", "self"),
              changeColumn(view, "Total change", "total"),
              valueColumn(view, "Old total", OLD, (func) => totals(OLD).total.value(func), "spare"),
              valueColumn(view, "New total", NEW, (func) => totals().total.value(func), "spare"),
          ]
        : [
              valueColumn(view, "Self", NEW, (func) => totals().self.value(func)),
              valueColumn(view, "Total", NEW, (func) => totals().total.value(func)),
          ];
    if (wallClock && !isDiff) {
        figures.push(
            valueColumn(
                view,
                "Total off CPU",
                NEW,
                (func) => totals().total.at(func).offCpu,
                "spare",
            ),
        );
    }
    return [
        {
            title: "Function",
            kind: "name",
            key: (func) => functions[func].name.toLowerCase(),
            cell: (func) => [functions[func].label],
        },
        ...figures,
        {
            title: "Module",
            kind: "module spare",
            key: (func) => functions[func].module.name.toLowerCase(),
            cell: (func) => [moduleSwatch(functions[func].module), functions[func].module.name],
        },
    ];
}

/**
 * A share in figures, over a bar of that length.
 * @param {number} part
 * @param {number} whole
 */
export function shareBar(part, whole) {
    const share = element("span", "share bar", formatShare(part, whole));
    share.style.setProperty("--share", `${whole ? (100 * part) / whole : 0}%`);
    return share;
}

/**
 * @param {View} view
 * @param {string} title
 * @param {number} side
 * @param {(func: number) => number} key
 * @param {string} [kind] "spare" if a narrow window may leave it out.
 * @returns {Column}
 */
function valueColumn(view, title, side, key, kind = "") {
    const cell = (/** @type {number} */ func) =>
        key(func)
            ? [
                  valueElement(view.model.metric, key(func)),
                  shareBar(key(func), view.sums[side].value),
              ]
            : [valueElement(view.model.metric, 0, () => "–"), element("span", "share")];
    return { title, kind: `figure ${kind}`, key, cell };
}

/**
 * @param {View} view
 * @param {string} title
 * @param {"self" | "total"} part
 * @returns {Column}
 */
function changeColumn(view, title, part) {
    const { metric } = view.model;
    const weights = (/** @type {number} */ func) => view.totals.map((side) => side[part].at(func));
    const cell = (/** @type {number} */ func) => {
        const [after, before] = weights(func).map((weight) => weight.value);
        const change = valueElement(
            metric,
            after - before,
            after || before ? formatChange : () => "–",
        );
        const growth = element("span", "share", formatGrowth(before, after));
        return [element("span", verdict(view, weights(func)), change, growth)];
    };
    const key = (/** @type {number} */ func) =>
        Math.abs(view.totals[NEW][part].value(func) - view.totals[OLD][part].value(func));
    return { title, kind: "figure", key, cell };
}
