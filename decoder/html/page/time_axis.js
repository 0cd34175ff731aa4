// Names the moments of a timeline: by the clock for a store, and otherwise from the start.

import { clamp, element } from "./dom.js";

/** @import { Clock } from "./data.js" */
/** @import { Side } from "./model.js" */

/** @typedef {{time: number, text: string}} Tick Times are in nanoseconds from the start. */

const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
const TICK_SPACING = 76;
const DAY_MILLISECONDS = 86_400_000;

/** @param {Side} side */
export function timeAxisOf(side) {
    return side.clock ? new ClockAxis(side, side.clock) : new ElapsedAxis(side);
}

/**
 * @param {HTMLElement} axis
 * @param {ElapsedAxis | ClockAxis} times
 */
export function drawTicks(axis, times) {
    const { span } = times;
    const spacing = (span * TICK_SPACING) / Math.max(TICK_SPACING, axis.clientWidth);
    const ticks = times.ticks(spacing).filter(({ time }) => time < span - spacing * 0.6);
    axis.replaceChildren(
        ...ticks.map(({ time, text }) => {
            const tick = element("span", "", text);
            tick.style.left = `${(100 * time) / span}%`;
            return tick;
        }),
    );
}

class ElapsedAxis {
    /** @param {Side} side */
    constructor({ bucketCount, bucketWidth }) {
        this.bucketWidth = bucketWidth;
        this.span = bucketCount * bucketWidth;
    }

    /**
     * @param {number} time
     * @param {number} step It gets the decimals that tell one step from the next.
     */
    moment(time, step = this.bucketWidth) {
        const seconds = time / 1e9;
        if (this.span < 600e9) return `${seconds.toFixed(decimalsFor(step))} s`;
        const twoDigits = (/** @type {number} */ part) =>
            `${Math.floor(part % 60)}`.padStart(2, "0");
        return `${Math.floor(seconds / 3600)}:${twoDigits(seconds / 60)}:${twoDigits(seconds)}`;
    }

    /**
     * @param {number} from
     * @param {number} to
     */
    range(from, to) {
        return `${this.moment(from)} to ${this.moment(to)}`;
    }

    /**
     * @param {number} spacing At least.
     * @returns {Tick[]}
     */
    ticks(spacing) {
        const step = roundStep(spacing);
        return Array.from({ length: Math.ceil(this.span / step) }, (_, index) => ({
            time: index * step,
            text: this.moment(index * step, step),
        }));
    }
}

class ClockAxis {
    /**
     * @param {Side} side
     * @param {Clock} clock
     */
    constructor({ bucketCount, bucketWidth }, clock) {
        this.bucketWidth = bucketWidth;
        this.span = bucketCount * bucketWidth;
        this.clock = clock;
    }

    /**
     * What the clock read, as milliseconds that Date's UTC methods show.
     * @param {number} time
     */
    reading(time) {
        const { start, offsets } = this.clock;
        const edge = clamp(Math.floor(time / this.bucketWidth), 0, offsets.length - 1);
        return start + time / 1e6 + 1000 * offsets[edge];
    }

    /** @param {number} time */
    moment(time) {
        const reading = this.reading(time);
        return `${dayOf(reading)} ${timeOfDay(reading, Math.min(this.bucketWidth, 1e9))}`;
    }

    /**
     * @param {number} from
     * @param {number} to
     */
    range(from, to) {
        const end = this.moment(to).replace(`${dayOf(this.reading(from))} `, "");
        return `${this.moment(from)} to ${end}`;
    }

    /**
     * They fall on round readings of the clock. Midnight is named for the day that it begins.
     * @param {number} spacing At least.
     * @returns {Tick[]}
     */
    ticks(spacing) {
        const step = Math.max(1, roundStep(spacing) / 1e6);
        const first = this.reading(0);
        const ticks = [];
        for (let round = Math.ceil(first / step) * step; ; round += step) {
            let time = (round - first) * 1e6;
            // Where the clock was put forward or back, a short step keeps its distance, and a long
            // one its reading.
            if (step > 3_600_000) time -= (this.reading(time) - round) * 1e6;
            if (time >= this.span) return ticks;
            const reading = Math.round(step > 3_600_000 ? round : this.reading(time));
            const text =
                reading % DAY_MILLISECONDS ? timeOfDay(reading, step * 1e6) : dayOf(reading);
            ticks.push({ time, text });
        }
    }
}

/** @param {number} reading */
function dayOf(reading) {
    const date = new Date(reading);
    return `${MONTHS[date.getUTCMonth()]} ${date.getUTCDate()}`;
}

/**
 * @param {number} reading
 * @param {number} step In nanoseconds. It decides whether seconds and decimals are shown.
 */
function timeOfDay(reading, step) {
    const decimals = Math.min(3, decimalsFor(step));
    const length = step >= 60e9 ? "12:00".length : "12:00:00".length + (decimals && decimals + 1);
    return new Date(reading).toISOString().split("T")[1].slice(0, length);
}

/** @param {number} step In nanoseconds. */
function decimalsFor(step) {
    return Math.max(0, Math.ceil(9 - Math.log10(step)));
}

/**
 * The next round length of time.
 * @param {number} nanoseconds
 */
function roundStep(nanoseconds) {
    const seconds = nanoseconds / 1e9;
    const steps = [10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 10800, 21600, 43200];
    const onTheClock = steps.find((step) => step >= seconds);
    if (seconds > 5 && onTheClock) return onTheClock * 1e9;
    const unit = seconds > 5 ? DAY_MILLISECONDS * 1e6 : 1;
    const power = unit * 10 ** Math.floor(Math.log10(Math.max(1, nanoseconds / unit)));
    return power * ([1, 2, 5].find((factor) => power * factor >= nanoseconds) ?? 10);
}
