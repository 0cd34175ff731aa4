// Paints rows of boxes on the flame graph's canvas.

import { VERDICT_MARKS, changeStrength, verdict } from "./change.js";
import { ROW_HEIGHT } from "./flame_layout.js";
import { formatGrowth, formatShare } from "./format.js";
import { deepestMatch } from "./hidden_matches.js";
import { NEW, NO_FUNCTION, OLD } from "./model.js";
import { moduleColour } from "./theme.js";

/** @import { Box } from "./flame_layout.js" */
/** @import { Frame } from "./tree.js" */
/** @import { View } from "./view.js" */

/** @typedef {{zoomed: Frame, hovered: Frame | null, cursor: Frame | null}} Marks */

const BOX_HEIGHT = ROW_HEIGHT - 1;
const LABEL_PADDING = 5;
const NARROWEST_LABEL = 22;
const MARK_WIDTH = 12;

export class FlamePainter {
    /** @type {Map<string, string>} */
    colours = new Map();
    pixelRatio = 1;

    /**
     * @param {View} view
     * @param {HTMLCanvasElement} canvas
     */
    constructor(view, canvas) {
        this.view = view;
        this.canvas = canvas;
        this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    }

    /**
     * @param {Box[][]} rows
     * @param {HTMLElement} viewport
     * @param {Marks} marks
     */
    paint(rows, { clientWidth, clientHeight, scrollTop }, marks) {
        this.prepare(clientWidth, clientHeight);
        const end = Math.min(rows.length, Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT));
        for (let depth = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT)); depth < end; depth++) {
            const top = this.snap(depth * ROW_HEIGHT - scrollTop);
            for (const box of rows[depth]) this.paintBox(box, top, marks);
        }
    }

    /**
     * @param {number} width
     * @param {number} height
     */
    prepare(width, height) {
        const { canvas, pen } = this;
        const ratio = (this.pixelRatio = devicePixelRatio);
        const size = { width: Math.round(width * ratio), height: Math.round(height * ratio) };
        if (canvas.width !== size.width || canvas.height !== size.height)
            Object.assign(canvas, size);
        canvas.style.width = `${width}px`;
        canvas.style.height = `${height}px`;
        pen.setTransform(ratio, 0, 0, ratio, 0, 0);
        pen.clearRect(0, 0, width + 1, height + 1);
        pen.font = `12px ${getComputedStyle(canvas).fontFamily}`;
        this.colours.clear();
    }

    /** @param {string} name A custom property of the style sheet. */
    colour(name) {
        const colour =
            this.colours.get(name) ?? getComputedStyle(this.canvas).getPropertyValue(`--${name}`);
        this.colours.set(name, colour);
        return colour;
    }

    /**
     * @param {Box} box
     * @param {number} top
     * @param {Marks} marks
     */
    paintBox({ frame, left, right, merged }, top, { zoomed, hovered, cursor }) {
        const { pen, view } = this;
        const x = this.snap(left);
        const width = Math.max(this.snap(right) - x - 1, 1 / this.pixelRatio);
        const isPassedOver = view.matches !== null && !view.matches[frame.func];
        const fill = (/** @type {string} */ colour, from = 0) => {
            pen.fillStyle = colour;
            pen.fillRect(x + from, top, width - from, BOX_HEIGHT);
        };
        if (merged) {
            return fill(
                this.colour(this.hidesMatch(frame, merged) ? "frame-match" : "frame-muted"),
            );
        }

        fill(isPassedOver ? this.colour("frame-muted") : this.frameColour(frame));
        const { offCpu, value } = frame.weights[view.state.side];
        if (offCpu && view.state.cpu === "all" && !view.model.isDiff) {
            fill(this.colour("frame-veil"), this.snap(width * (1 - offCpu / value)));
        }
        if (frame.depth < zoomed.depth) fill(this.colour("frame-veil"));
        if (frame.func === hovered?.func) fill(this.colour("frame-hover"));

        const isSelected = frame.func !== NO_FUNCTION && frame.func === view.selectedFunction;
        if (frame === cursor) this.outline(x, top, width, "accent", 2);
        else if (isSelected) this.outline(x, top, width, "text", 1);
        pen.fillStyle = this.colour(isPassedOver ? "text-muted" : "frame-text");
        this.label(frame, x + LABEL_PADDING, top + 14, width - 2 * LABEL_PADDING);
    }

    /**
     * Whether there is a match in or below a run of narrow frames.
     * @param {Frame} first
     * @param {number} count
     */
    hidesMatch(first, count) {
        const { view } = this;
        if (!view.matches) return false;
        const run = view.tree.runFrom(first, count);
        return run.some((frame) => deepestMatch(view, frame) >= frame.depth);
    }

    /** @param {Frame} frame */
    frameColour({ func, weights }) {
        const { model } = this.view;
        if (model.isDiff) {
            const strength = changeStrength(this.view, weights);
            if (strength) return this.colour(`${verdict(this.view, weights)}-${strength}`);
            return this.colour(this.view.matches ? "frame-match" : "frame-plain");
        }
        if (func === NO_FUNCTION) return this.colour("frame-plain");
        return this.view.matches
            ? this.colour("frame-match")
            : moduleColour(model.functions[func].module);
    }

    /**
     * @param {number} x
     * @param {number} top
     * @param {number} width
     * @param {string} colour
     * @param {number} line
     */
    outline(x, top, width, colour, line) {
        this.pen.strokeStyle = this.colour(colour);
        this.pen.lineWidth = line;
        this.pen.strokeRect(x + line / 2, top + line / 2, width - line, BOX_HEIGHT - line);
    }

    /**
     * A mark if the frame has changed, the name, and at the far end a figure if there is room for both.
     * @param {Frame} frame
     * @param {number} x
     * @param {number} baseline
     * @param {number} room
     */
    label(frame, x, baseline, room) {
        const { pen, view } = this;
        const outcome = view.model.isDiff ? verdict(view, frame.weights) : null;
        if (outcome && outcome !== "steady" && room > 0) {
            pen.fillText(VERDICT_MARKS[outcome], x, baseline, MARK_WIDTH - 3);
            [x, room] = [x + MARK_WIDTH, room - MARK_WIDTH];
        }
        if (room < NARROWEST_LABEL) return;
        const func = view.model.functions[frame.func];
        const name = this.fit(func ? [func.label, func.brief, func.least] : ["all"], room);
        pen.fillText(name, x, baseline);

        const figure = view.model.isDiff
            ? (outcome === "steady" ? `${VERDICT_MARKS.steady} ` : "") +
              formatGrowth(frame.weights[OLD].value, frame.weights[NEW].value)
            : formatShare(frame.width, view.tree.root.width);
        const figureStart = room - pen.measureText(figure).width;
        if (figureStart < pen.measureText(name).width + 4 * LABEL_PADDING) return;
        pen.globalAlpha = 0.72;
        pen.fillText(figure, x + figureStart, baseline);
        pen.globalAlpha = 1;
    }

    /**
     * The first of the names that fits, or else the start of the last.
     * @param {string[]} names
     * @param {number} room
     */
    fit(names, room) {
        const widthOf = (/** @type {string} */ text) => this.pen.measureText(text).width;
        const fitting = names.find((name) => widthOf(name) <= room);
        if (fitting) return fitting;

        const shortest = names[names.length - 1];
        const letters = [...shortest];
        const cut = () => `${letters.join("")}…`;
        letters.length = Math.floor((letters.length * room) / widthOf(shortest));
        while (letters.length && widthOf(cut()) > room) letters.pop();
        return letters.length > 1 ? cut() : "";
    }

    /**
     * To the nearest edge of a pixel of the screen, so that boxes are crisp.
     * @param {number} position
     */
    snap(position) {
        return Math.round(position * this.pixelRatio) / this.pixelRatio;
    }
}
