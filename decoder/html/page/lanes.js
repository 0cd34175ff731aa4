// A profile's services, their processes and their threads, as the timeline lists them.

import { ROW, ROW_SIZE } from "./data.js";

/** @import { About } from "./data.js" */

export class Lane {
    /** Its position in Lanes.all. */
    index = 0;
    depth = 0;
    /** @type {Lane | null} */
    parent = null;
    /** @type {Lane[]} Busiest first. */
    children = [];
    /** @type {number[]} */
    threads = [];
    value = 0;
    onCpuValue = 0;
    wallClock = false;
    startsOpen = false;

    /**
     * @param {"service" | "program" | "process" | "thread"} kind
     * @param {string} name
     * @param {number} id Of the process or thread; 0 for none.
     */
    constructor(kind, name, id) {
        this.kind = kind;
        this.name = name;
        this.id = id;
    }

    /** @param {Lane} child */
    adopt(child) {
        this.children.push(child);
        for (const thread of child.threads) this.threads.push(thread);
        this.value += child.value;
        this.onCpuValue += child.onCpuValue;
        this.wallClock ||= child.wallClock;
    }
}

export class Lanes {
    /** @type {Lane[]} Each is followed by its descendants. */
    all = [];

    /**
     * @param {About} about
     * @param {Float64Array} rows
     */
    constructor(about, rows) {
        const { processes, threads } = about;
        const threadLanes = threads.map(({ name, tid, process }, thread) => {
            const lane = new Lane("thread", name || processes[process].name, tid);
            lane.threads.push(thread);
            lane.wallClock = processes[process].wallClock;
            return lane;
        });
        /** A thread's rows lie from its bound up to the next thread's. */
        this.rowBounds = new Int32Array(threads.length + 1);
        for (let at = 0; at < rows.length; at += ROW_SIZE) {
            const lane = threadLanes[rows[at + ROW.thread]];
            lane.value += rows[at + ROW.value];
            lane.onCpuValue += rows[at + ROW.offCpu] ? 0 : rows[at + ROW.value];
            this.rowBounds[rows[at + ROW.thread] + 1] = at + ROW_SIZE;
        }

        const processLanes = processes.map(({ name, pid }) => new Lane("process", name, pid));
        threads.forEach(({ process }, thread) => processLanes[process].adopt(threadLanes[thread]));
        /** @type {Map<string, Lane>} */
        const services = new Map();
        processes.forEach(({ service }, process) => {
            const lane =
                services.get(service) ?? new Lane(about.clock ? "service" : "program", service, 0);
            services.set(service, lane);
            lane.adopt(processLanes[process]);
        });

        // A store lists each service. A recording leaves out the levels that would tell nothing.
        this.isStore = about.clock !== null;
        this.roots = [...services.values()].map((lane) =>
            this.isStore || lane.children.length > 1 ? lane : lane.children[0],
        );
        while (!this.isStore && this.roots.length === 1 && this.roots[0].children.length) {
            this.roots = this.roots[0].children;
        }
        this.list(this.roots, null);
    }

    /**
     * @param {Lane[]} siblings
     * @param {Lane | null} parent
     */
    list(siblings, parent) {
        siblings.sort((a, b) => b.onCpuValue - a.onCpuValue || b.value - a.value);
        const total = siblings.reduce((sum, lane) => sum + lane.value, 0);
        for (const lane of siblings) {
            const leads = !this.isStore && lane.kind === "process" && lane.value > total / 2;
            lane.startsOpen = leads || siblings.length === 1;
            lane.index = this.all.push(lane) - 1;
            lane.parent = parent;
            lane.depth = parent ? parent.depth + 1 : 0;
            this.list(lane.children, lane);
        }
    }

    /** @param {Lane} lane It is among them. */
    siblingsOf(lane) {
        return lane.parent?.children ?? this.roots;
    }

    /**
     * @param {Lane} lane
     * @param {Set<number>} toggled
     */
    isOpen(lane, toggled) {
        return lane.children.length > 0 && lane.startsOpen !== toggled.has(lane.index);
    }

    /**
     * The lanes that no closed lane hides.
     * @param {Set<number>} toggled
     * @returns {Lane[]}
     */
    shown(toggled, lanes = this.roots) {
        return lanes.flatMap((lane) =>
            this.isOpen(lane, toggled) ? [lane, ...this.shown(toggled, lane.children)] : [lane],
        );
    }

    /**
     * `toggled`, changed so that some lanes are shown.
     * @param {Lane[]} lanes
     * @param {Set<number>} toggled
     */
    opened(lanes, toggled) {
        const changed = new Set(toggled);
        for (const lane of lanes) {
            for (let above = lane.parent; above; above = above.parent) {
                if (!this.isOpen(above, changed) && !changed.delete(above.index)) {
                    changed.add(above.index);
                }
            }
        }
        return changed;
    }

    /**
     * The fewest lanes that make up a set of threads.
     * @param {Set<number>} threads
     * @returns {Lane[]}
     */
    covering(threads, lanes = this.roots) {
        return lanes.flatMap((lane) =>
            lane.threads.every((thread) => threads.has(thread))
                ? [lane]
                : this.covering(threads, lane.children),
        );
    }
}
