// Paints one row of the timeline on its canvas. A bar narrower than a pixel is drawn as high as
// the share of the pixel that it covers, so that a GPU that mostly idles never looks full.
"use strict";

const LANE_HEIGHT = 20, BAND_PADDING = 2;
/** Bars narrower than this many pixels are blended with their neighbours. */
const NARROW_BAR = 2;
/** The least height of blended bars in pixels, so that even the briefest record shows. */
const LOWEST_BLEND = 4;
/** A range of fewer pixels has its name at its side. */
const SHORT_RANGE = 20;
const DIMMED = 0.22;
/** With more related bars, the narrow ones are blended too, or the row would look full. */
const FEW_RELATED = 50;

/**
 * What stands out in a row: the bars that match the search and those related to the selection.
 * @typedef {{dims: boolean, related: Set<Bar>}} Emphasis
 */

/** @typedef {{start: number, end: number}} Span */

/** @param {Band} band */
function bandHeight(band) {
	return band.lanes * LANE_HEIGHT + 2 * BAND_PADDING;
}

/**
 * The axis ticks of a view: round times at least 100 pixels apart, or less on a narrow screen.
 * @param {Span} view @param {number} width
 */
function ticksOf(view, width) {
	const step = Math.max(1, roundStep((view.end - view.start) * Math.min(100 / width, 1 / 6.5)));
	const first = Math.ceil(view.start / step), count = Math.floor(view.end / step) - first + 1;
	return {step, times: Array.from({length: count}, (_, index) => (first + index) * step)};
}

/**
 * Reads each category's colour from style.css, in the current light or dark theme.
 * @param {TimelineData["categories"]} categories
 */
function readPalette(categories) {
	const style = getComputedStyle(document.documentElement);
	const colour = (/** @type {string} */ name) => style.getPropertyValue(`--${name}`).trim();
	const fills = categories.map(({key}) => colour(key));
	const inks = fills.map(hex => {
		const [red, green, blue] = [1, 3, 5]
			.map(at => (parseInt(hex.slice(at, at + 2), 16) / 255) ** 2.2);
		return 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.18 ? "#000" : "#fff";
	});
	return {fills, inks, grid: colour("rule"), ink: colour("ink"), font: `11.5px ${style.fontFamily}`};
}

class Painter {
	/**
	 * @param {HTMLCanvasElement} canvas @param {Band} band @param {Span} view @param {number} width
	 * @param {ReturnType<typeof readPalette>} palette @param {Emphasis} emphasis
	 */
	constructor(canvas, band, view, width, palette, emphasis) {
		this.band = band;
		this.view = view;
		this.width = width;
		this.palette = palette;
		this.emphasis = emphasis;
		this.scale = width / (view.end - view.start);
		canvas.width = Math.round(width * devicePixelRatio);
		canvas.height = Math.round(bandHeight(band) * devicePixelRatio);
		this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
		this.context.scale(devicePixelRatio, devicePixelRatio);
		this.context.font = palette.font;
		this.context.textBaseline = "middle";
	}

	/**
	 * The x of a time, clamped to just outside the canvas, which draws huge coordinates wrongly.
	 * @param {number} time
	 */
	x(time) {
		return Math.max(-4, Math.min((time - this.view.start) * this.scale, this.width + 4));
	}

	/** @param {Bar} bar */
	dims(bar) {
		return this.emphasis.dims && !bar.look.matches && !this.emphasis.related.has(bar);
	}

	/** @param {?Bar} selected */
	paint(selected) {
		const {context, band} = this;
		context.fillStyle = this.palette.grid;
		for (const time of ticksOf(this.view, this.width).times)
			context.fillRect(Math.round(this.x(time)), 0, 1, bandHeight(band));
		if (band.bins)
			this.paintBins(band.bins);
		this.paintBars();
		if (band.kind === "ranges")
			this.nameShortRanges();
		if (selected) {
			context.globalAlpha = 1;
			context.strokeStyle = this.palette.ink;
			context.lineWidth = 2;
			context.strokeRect(this.x(selected.start), BAND_PADDING + selected.lane * LANE_HEIGHT,
				Math.max(this.x(selected.end) - this.x(selected.start), 1), LANE_HEIGHT - 1);
		}
	}

	/**
	 * Paints a summarised row as columns, whose height is the busy share of their time.
	 * @param {Bins} bins
	 */
	paintBins(bins) {
		const {context} = this;
		const perPixel = 1 / (this.scale * bins.width);
		// Fade bins that are many pixels wide, or they would look like single records.
		context.globalAlpha = this.emphasis.dims ? DIMMED : perPixel < 1 / 8 ? 0.4 : 1;
		const strips = [...bins.strips.entries()].filter(([, strip]) => strip);
		for (let x = 0; x < this.width; x++) {
			const from = (this.view.start - bins.start) / bins.width + x * perPixel;
			let room = LANE_HEIGHT - 1;
			for (const [category, strip] of strips) {
				let sum = 0;
				const end = Math.min(from + perPixel, strip.length);
				for (let bin = Math.max(Math.floor(from), 0); bin < end; bin++)
					sum += binShare(strip, bin) * (Math.min(bin + 1, end) - Math.max(bin, from));
				const height = Math.min(room, sum && Math.max(sum / perPixel * (LANE_HEIGHT - 1), 1));
				room -= height;
				context.fillStyle = this.palette.fills[category];
				context.fillRect(x, BAND_PADDING + room, 1, height);
			}
		}
	}

	paintBars() {
		/** @type {Map<number, Float32Array>} By lane, dimming and category, the share of each pixel. */
		const blends = new Map();
		const categories = this.palette.fills.length;
		const {related} = this.emphasis;
		/** @type {Bar[]} */
		const found = [];
		for (const bar of this.band.bars) {
			if (bar.start > this.view.end)
				break;
			if (bar.end < this.view.start || bar.gap)
				continue;
			const left = this.x(bar.start), right = this.x(bar.end);
			if (right - left >= NARROW_BAR) {
				this.paintBar(bar, left, right);
			} else if (bar.look.matches || related.size <= FEW_RELATED && related.has(bar)) {
				found.push(bar);
			} else if (!this.band.bins) {
				const key = (2 * bar.lane + Number(this.dims(bar))) * categories + bar.look.category;
				const shares = blends.get(key) ?? new Float32Array(this.width);
				blends.set(key, shares);
				for (let x = Math.max(Math.floor(left), 0); x <= right && x < this.width; x++)
					shares[x] += Math.max(Math.min(x + 1, right) - Math.max(x, left), 1e-6);
			}
		}
		for (let lane = 0; lane < this.band.lanes; lane++)
			this.paintBlends(lane, [...blends]
				.filter(([key]) => Math.floor(key / categories / 2) === lane)
				.map(([key, shares]) => ({category: key % categories, shares,
					dimmed: Math.floor(key / categories) % 2 === 1}))
				.sort((a, b) => a.category - b.category));
		for (const bar of found)
			this.paintBar(bar, this.x(bar.start), this.x(bar.start) + NARROW_BAR);
	}

	/**
	 * @param {number} lane
	 * @param {{category: number, shares: Float32Array, dimmed: boolean}[]} blends
	 */
	paintBlends(lane, blends) {
		const {context} = this;
		for (let x = 0; blends.length && x < this.width; x++) {
			const total = blends.reduce((sum, {shares}) => sum + shares[x], 0);
			if (total === 0)
				continue;
			const whole = Math.max(Math.min(total, 1) * (LANE_HEIGHT - 1), LOWEST_BLEND);
			let y = BAND_PADDING + (lane + 1) * LANE_HEIGHT - 1;
			for (const {category, shares, dimmed} of blends) {
				context.globalAlpha = dimmed ? DIMMED : 1;
				const height = whole * shares[x] / total;
				y -= height;
				context.fillStyle = this.palette.fills[category];
				context.fillRect(x, y, 1, height);
			}
		}
	}

	/** A range or a mark that is too narrow for its name has it at its side, if there is room. */
	nameShortRanges() {
		const {context, view} = this;
		const bars = this.band.bars.filter(bar => bar.end >= view.start && bar.start <= view.end);
		context.fillStyle = this.palette.ink;
		for (let lane = 0; lane < this.band.lanes && bars.length < this.width; lane++) {
			let free = 0;
			bars.filter(bar => bar.lane === lane).forEach((bar, index, all) => {
				const left = this.x(bar.start), right = this.x(bar.end);
				const width = context.measureText(bar.look.name).width + 8;
				const after = (all[index + 1] ? this.x(all[index + 1].start) : this.width) - right > width;
				const named = right - left < SHORT_RANGE && (after || left - free > width);
				context.globalAlpha = this.dims(bar) ? 0.45 : 1;
				if (named)
					context.fillText(bar.look.name, 4 + (after ? right : left - width),
						BAND_PADDING + (lane + 0.5) * LANE_HEIGHT);
				free = named && after ? right + width : right;
			});
		}
	}

	/** @param {Bar} bar @param {number} left @param {number} right */
	paintBar(bar, left, right) {
		const {context} = this, {look, lane} = bar;
		const y = BAND_PADDING + lane * LANE_HEIGHT, width = right - left;
		const dimmed = this.dims(bar), isRecord = this.band.kind !== "device";
		context.globalAlpha = dimmed ? DIMMED : 1;
		context.fillStyle = this.palette.fills[look.category];
		context.fillRect(left, y, width, LANE_HEIGHT - 1);
		if (isRecord && width > 6)
			context.clearRect(right - 1, y, 1, LANE_HEIGHT - 1);
		const start = Math.max(left, 0) + 4, room = Math.min(right, this.width) - start - 3;
		if (room < 30)
			return;
		let text = look.name.slice(0, room / 3);
		for (let length = text.length; length > 0 && context.measureText(text).width > room;)
			text = `${text.slice(0, length = Math.floor(length * 0.9))}…`;
		context.globalAlpha = dimmed ? 0.45 : 1;
		context.fillStyle = dimmed ? this.palette.ink : this.palette.inks[look.category];
		context.fillText(text, start, y + LANE_HEIGHT / 2);
	}
}
