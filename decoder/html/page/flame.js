// The flame graph: zooming, scrolling, and moving through it by pointer and keyboard.

import { byId, clamp, find, onKeys } from "./dom.js";
import { ROW_HEIGHT, layOut } from "./flame_layout.js";
import { FlamePainter } from "./flame_painter.js";
import { HiddenMatches } from "./hidden_matches.js";
import { NO_FUNCTION } from "./model.js";
import { NO_ZOOM } from "./state.js";
import { hideTooltip, showTooltip } from "./tooltip.js";

/** @import { Box, Stretch } from "./flame_layout.js" */
/** @import { Frame } from "./tree.js" */
/** @import { View } from "./view.js" */

const ZOOM_MILLISECONDS = 160;
/** Laid out below the last visible row, to learn whether the graph ends there. */
const ROWS_AHEAD = 40;
/** Left in sight above a frame that is scrolled to. */
const ROWS_ABOVE = 3;
const TRUNK_SHARE = 0.9;

export class FlameGraph {
    viewport = byId("flame");
    /** @type {Box[][]} */
    rows = [];
    /** @type {Frame | null} */
    hovered = null;
    /** @type {{from: Stretch, start: number} | null} */
    motion = null;
    paintIsDue = false;

    /** @param {View} view */
    constructor(view) {
        this.view = view;
        this.tree = view.tree;
        this.zoomed = this.cursor = view.tree.root;
        /** @type {Stretch} What fills the graph: the zoomed frame, or a run that begins with it. */
        this.stretch = this.zoomed;
        this.painter = new FlamePainter(view, find("canvas", HTMLCanvasElement, this.viewport));
        this.hiddenMatches = new HiddenMatches(view, (depth) =>
            this.scrollTo(depth * ROW_HEIGHT - this.viewport.clientHeight / 2),
        );
        const rowCount = layOut(this.tree, this.stretch, this.viewport.clientWidth, 60).length;
        this.viewport.style.setProperty("--content-height", `${(rowCount + 1) * ROW_HEIGHT}px`);

        view.on(["tree", "zoom"], () => this.followView());
        view.on(["query"], () => this.refresh());
        view.on(["function", "theme"], () => this.repaint());
        byId("reset-zoom").addEventListener("click", () => view.choose({ zoom: NO_ZOOM }));
        this.listenToPointer();
        this.listenToKeys();
        this.viewport.addEventListener("scroll", () => this.refresh());
        new ResizeObserver(() => this.refresh()).observe(this.viewport);
        this.followView(true);
    }

    listenToPointer() {
        const { viewport } = this;
        let isTouch = false;
        addEventListener("pointerdown", (event) => {
            isTouch = event.pointerType === "touch";
            if (isTouch) this.hover(null);
        });
        viewport.addEventListener("pointermove", (event) => {
            if (event.pointerType !== "touch") this.hover(event);
        });
        viewport.addEventListener("pointerleave", (event) => {
            if (event.pointerType !== "touch") this.hover(null);
        });
        viewport.addEventListener("wheel", () => this.hover(null), { passive: true });
        addEventListener("scroll", () => this.hovered && this.hover(null));
        viewport.addEventListener("click", (event) => {
            const box = this.boxAt(event);
            if (!box) return;
            this.hover(null);
            if (box.merged) return this.zoomTo(box.frame, box.merged);
            this.choose(box.frame);
            // A finger cannot hover, so a tap shows the figures until the next touch.
            if (isTouch) showTooltip(this.view, box, event.clientX, event.clientY);
        });
    }

    listenToKeys() {
        const { viewport } = this;
        const climb = (/** @type {number} */ rows) => this.moveCursor(this.relative(rows));
        onKeys(viewport, {
            ArrowUp: () => climb(-1),
            ArrowDown: () => climb(1),
            PageUp: () => climb(-20),
            PageDown: () => climb(20),
            Home: () => climb(-Infinity),
            End: () => climb(Infinity),
            ArrowLeft: () => this.moveCursor(this.neighbour(-1)),
            ArrowRight: () => this.moveCursor(this.neighbour(1)),
            Enter: () => this.choose(this.cursor),
            " ": () => this.view.choose({ func: this.cursor.func }),
            Backspace: () => this.zoomTo(this.zoomed.parent ?? this.zoomed),
            Escape: () => this.zoomTo(this.tree.root),
        });
        viewport.addEventListener("focus", () => this.describeCursor());
        viewport.addEventListener("blur", () => this.hover(null));
    }

    /** @param {boolean} isFirst */
    followView(isFirst = false) {
        const { tree } = this.view;
        const { path, count } = this.view.state.zoom;
        const isNewTree = isFirst || tree !== this.tree;
        const isStill = isNewTree || matchMedia("(prefers-reduced-motion: reduce)").matches;
        this.motion = isStill ? null : { from: this.stretch, start: performance.now() };
        this.tree = tree;
        this.hovered = null;
        this.zoomed = this.cursor = tree.find(path);

        const run = tree.runFrom(this.zoomed, this.zoomed.depth === path.length ? count : 1);
        const width = run.reduce((sum, frame) => sum + frame.width, 0);
        this.stretch = { start: this.zoomed.start, width };
        if (isNewTree && this.zoomed === tree.root) this.scrollPastTrunk();
        else this.scrollToZoomed();
        hideTooltip();
        this.describeCursor();
    }

    /** Many programs start with a long chain of calls that nearly all the samples share. */
    scrollPastTrunk() {
        const { tree } = this;
        let fork = tree.root;
        for (let next; (next = tree.childrenOf(fork)[0])?.width > TRUNK_SHARE * tree.root.width;) {
            fork = next;
        }
        const isLong = fork.depth * ROW_HEIGHT > this.viewport.clientHeight / 2;
        if (isLong) this.cursor = fork;
        this.scrollTo(isLong ? (fork.depth - ROWS_ABOVE) * ROW_HEIGHT : 0);
    }

    /** @param {Frame} frame */
    choose(frame) {
        const func = frame.func === NO_FUNCTION ? this.view.state.func : frame.func;
        this.view.choose({ func, zoom: { path: frame.path(), count: 1 } });
    }

    /**
     * @param {Frame} frame
     * @param {number} count Of the frames to zoom to: that one and its next siblings.
     */
    zoomTo(frame, count = 1) {
        this.view.choose({ zoom: { path: frame.path(), count } });
    }

    /** Scrolls only if the zoomed frame is out of sight, or too low to show what it calls. */
    scrollToZoomed() {
        const { viewport } = this;
        const top = this.zoomed.depth * ROW_HEIGHT;
        const offset = top - viewport.scrollTop;
        const isWellPlaced = offset >= 0 && offset < viewport.clientHeight * 0.7;
        this.scrollTo(isWellPlaced ? viewport.scrollTop : top - ROWS_ABOVE * ROW_HEIGHT);
    }

    /** @param {number} top */
    scrollTo(top) {
        this.refresh(top);
        this.viewport.scrollTop = top;
    }

    /** @param {Frame} frame */
    moveCursor(frame) {
        const { start, width } = this.stretch;
        const isOutside = frame.start >= start + width || frame.start + frame.width <= start;
        if (isOutside) return this.zoomTo(frame);
        this.cursor = frame;
        const top = frame.depth * ROW_HEIGHT;
        const { scrollTop, clientHeight } = this.viewport;
        this.scrollTo(clamp(scrollTop, top + ROW_HEIGHT - clientHeight, top));
        this.describeCursor();
    }

    /**
     * An ancestor of the cursor, or a descendant by way of the widest frames in sight.
     * @param {number} rows
     */
    relative(rows) {
        let frame = this.cursor;
        for (; rows < 0 && frame.parent; rows++) frame = frame.parent;
        for (; rows > 0; rows--) {
            const children = this.tree.childrenOf(frame);
            const child = children.find(({ start, width }) => start + width > this.stretch.start);
            if (!child) break;
            frame = child;
        }
        return frame;
    }

    /**
     * The next sibling, however narrow; or else the next box in the row.
     * @param {-1 | 1} step
     */
    neighbour(step) {
        const { cursor } = this;
        const siblings = cursor.parent ? this.tree.childrenOf(cursor.parent) : [];
        const row = this.rows[cursor.depth]?.map((box) => box.frame) ?? [];
        const beyond = row.filter((frame) => Math.sign(frame.start - cursor.start) === step);
        return siblings[siblings.indexOf(cursor) + step] ?? beyond.at(step > 0 ? 0 : -1) ?? cursor;
    }

    get showsCursor() {
        return this.viewport.matches(":focus-visible") && this.tree.root.width > 0;
    }

    describeCursor() {
        if (!this.showsCursor) return;
        const { cursor, stretch, viewport } = this;
        const { left, top, width } = viewport.getBoundingClientRect();
        const x = left + Math.max(0, (cursor.start - stretch.start) / stretch.width) * width;
        const y = top + (cursor.depth + 0.5) * ROW_HEIGHT - viewport.scrollTop;
        showTooltip(this.view, { frame: cursor, merged: 0 }, x, y);
        byId("announcer").textContent = byId("tooltip").innerText;
        this.repaint();
    }

    /** @param {MouseEvent | null} event */
    hover(event) {
        const box = event && this.boxAt(event);
        if (event && box) showTooltip(this.view, box, event.clientX, event.clientY);
        else hideTooltip();
        this.viewport.classList.toggle("on-frame", Boolean(box));
        const hovered = box?.frame ?? null;
        if (hovered !== this.hovered || !event) this.repaint();
        this.hovered = hovered;
    }

    /** @param {MouseEvent} event */
    boxAt({ clientX, clientY }) {
        const { left, top } = this.viewport.getBoundingClientRect();
        const depth = Math.floor((clientY - top + this.viewport.scrollTop) / ROW_HEIGHT);
        const x = clientX - left;
        return this.rows[depth]?.find((box) => box.left <= x && x < box.right);
    }

    refresh(scrollTop = this.viewport.scrollTop) {
        const { clientWidth, clientHeight } = this.viewport;
        const limit = Math.ceil((Math.max(0, scrollTop) + clientHeight) / ROW_HEIGHT) + ROWS_AHEAD;
        this.rows = layOut(this.tree, this.stretch, clientWidth, limit);
        const rowCount = this.rows.length < limit ? this.rows.length : this.reach() + 1;
        byId("flame-extent").style.height =
            `${Math.max(rowCount, this.cursor.depth + 1) * ROW_HEIGHT}px`;
        byId("flame-empty").hidden = this.rows.length > 0;
        byId("reset-zoom").hidden = this.zoomed === this.tree.root;
        const [first, end] = [scrollTop, scrollTop + clientHeight].map((y) =>
            Math.round(Math.max(0, y) / ROW_HEIGHT),
        );
        this.hiddenMatches.show(this.rows, first, end - 1);
        this.repaint();
    }

    /** How deep the graph could go below the rows that are laid out. */
    reach() {
        const frames = this.rows.at(-1)?.map((box) => box.frame) ?? [];
        return Math.max(...frames.map((frame) => this.tree.reachOf(frame)));
    }

    repaint() {
        if (this.paintIsDue) return;
        this.paintIsDue = true;
        requestAnimationFrame(() => {
            this.paintIsDue = false;
            const { zoomed, hovered } = this;
            const cursor = this.showsCursor ? this.cursor : null;
            this.painter.paint(this.rowsInMotion(), this.viewport, { zoomed, hovered, cursor });
        });
    }

    /** The rows to paint now, which during a zoom lie between the old and the new. */
    rowsInMotion() {
        const progress = this.motion
            ? (performance.now() - this.motion.start) / ZOOM_MILLISECONDS
            : 1;
        if (!this.motion || progress >= 1) return this.rows;
        const { from } = this.motion;
        const left = (1 - progress) ** 3;
        const start = this.stretch.start + (from.start - this.stretch.start) * left;
        const width = this.stretch.width + (from.width - this.stretch.width) * left;
        const { clientWidth, clientHeight, scrollTop } = this.viewport;
        this.repaint();
        return layOut(
            this.tree,
            { start, width },
            clientWidth,
            (scrollTop + clientHeight) / ROW_HEIGHT,
        );
    }
}
