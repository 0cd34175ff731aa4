// The columns of the function table: what each shows, and what it sorts by.

import { VERDICT_MARKS, verdict } from "./change.js";
import { element, shrinkable } from "./dom.js";
import { formatChange, formatGrowth, formatShare, valueElement } from "./format.js";
import { NEW, OLD } from "./model.js";
import { moduleSwatch } from "./theme.js";

/** @import { View } from "./view.js" */
/** @import { Estimate } from "./weights.js" */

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
            valueColumn(view, "Total off CPU", NEW, (func) => totals().total.offCpu(func), "spare"),
        );
    }
    return [
        {
            title: "Function",
            kind: "name",
            key: (func) => functions[func].name.toLowerCase(),
            cell: (func) => [shrinkable(functions[func])],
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
 * A change as an amount, a ratio and a verdict.
 * @param {View} view
 * @param {Estimate[]} weights By side.
 */
export function changeElement(view, weights) {
    const [after, before] = weights.map((weight) => weight.value);
    const outcome = verdict(view, weights);
    const exists = after > 0 || before > 0;
    return element(
        "span",
        outcome,
        valueElement(view.model.metric, after - before, exists ? formatChange : () => "–"),
        element("span", "share", formatGrowth(before, after)),
        element("span", "mark", exists ? VERDICT_MARKS[outcome] : ""),
    );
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
    const cell = (/** @type {number} */ func) => [
        changeElement(
            view,
            view.totals.map((side) => side[part].estimate(func)),
        ),
    ];
    const key = (/** @type {number} */ func) =>
        Math.abs(view.totals[NEW][part].value(func) - view.totals[OLD][part].value(func));
    return { title, kind: "figure", key, cell };
}
