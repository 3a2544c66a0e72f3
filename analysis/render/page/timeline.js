// The timeline view and its state: the rows, the time span in view, the selection and the search.
"use strict";

const MIN_VIEW_NS = 20;
/** With more devices or processes, their groups start folded. */
const MAX_OPEN_GROUPS = 2;

/** @typedef {{band: Band, element: HTMLElement, canvas: HTMLCanvasElement, inSight: boolean}} Row */
/** @typedef {{row: Row, bar: Bar}} Hit */

/**
 * A span widened by a margin, so that its ends are visible.
 * @param {number} start @param {number} end @returns {Span}
 */
function padded(start, end, share = 0.01) {
	const margin = Math.max((end - start) * share, MIN_VIEW_NS / 2);
	return {start: start - margin, end: end + margin};
}

class Timeline {
	/** @param {PageData} page */
	constructor(page) {
		const data = this.data = page.timeline;
		const {looks, bands} = unpackTimeline(data);
		this.looks = looks;
		this.whole = padded(data.all[0], data.all[1]);
		this.home = data.gpu.length ? padded(data.gpu[0], data.gpu[1]) : this.whole;
		this.view = this.home;
		this.palette = readPalette(data.categories);
		this.searching = false;
		this.scheduled = false;
		/** @type {?Hit} */
		this.selected = null;
		/** @type {Row[]} */
		this.rows = bands.map(band => {
			const canvas = html("canvas", {width: 0, style: `height: ${bandHeight(band)}px`});
			const element = html("div", {class: `band ${band.kind}`},
				html("span", {class: "label", title: band.label}, band.label), canvas);
			return {band, element, canvas, inSight: false};
		});
		this.addGroups(page);
		this.addLegend();
		this.watch();
	}

	/** @param {PageData} page */
	addGroups(page) {
		/** @type {Map<string, HTMLElement>} */
		const groups = new Map();
		for (const {band: {host, owner}, element} of this.rows) {
			const owners = host ? page.processes : page.devices, key = `${host} ${owner}`;
			if (!groups.has(key)) {
				const button = html("button",
					{"aria-expanded": String(owners.length <= MAX_OPEN_GROUPS)},
					host ? `Host: ${owners[owner]}` : owners[owner]);
				button.addEventListener("click", () => button.setAttribute("aria-expanded",
					String(button.getAttribute("aria-expanded") !== "true")));
				groups.set(key, part("#bands").appendChild(html("div", {class: "group"}, button)));
			}
			groups.get(key)?.append(element);
		}
	}

	addLegend() {
		const used = new Set(this.looks.map(look => look.category));
		for (const {band} of this.rows) {
			band.bins?.strips.forEach((strip, category) => /[^^]/.test(strip) && used.add(category));
			if (band.kind === "device")
				band.bars.forEach(bar => used.add(bar.look.category));
		}
		// Unaccounted time has a row of that name, which explains its colour.
		const entries = this.data.categories.map(({key, label}, category) =>
			used.has(category) && key !== "unaccounted" && html("li", {}, swatch(key), label));
		// The legend's line is too short for the device states too, so they go above the first GPU.
		const states = entries.splice(
			this.data.categories.findIndex(({key}) => key === "compute-only"));
		fill(part("#legend"), {}, entries);
		this.rows.find(({band}) => band.kind === "device")?.element.parentElement?.prepend(
			html("ul", {id: "states", class: "legend"},
				html("li", {class: "lead"}, "all streams:"), ...states));
	}

	/** Only rows in sight are painted and hold memory, however many there are. */
	watch() {
		const rows = new Map(this.rows.map(row => [/** @type {Element} */ (row.element), row]));
		const observer = new IntersectionObserver(entries => {
			for (const {target, isIntersecting} of entries) {
				const row = /** @type {Row} */ (rows.get(target));
				row.inSight = isIntersecting;
				row.canvas.width = 0;
			}
			this.paint();
		}, {rootMargin: "1000px"});
		rows.forEach(row => observer.observe(row.element));
		new ResizeObserver(() => this.paint()).observe(part("#axis"));
		for (const media of ["(prefers-color-scheme: dark)", "print"])
			matchMedia(media).addEventListener("change", () => {
				this.palette = readPalette(this.data.categories);
				this.paint();
			});
	}

	get width() {
		return Math.max(part("#axis").clientWidth, 1);
	}

	get length() {
		return this.view.end - this.view.start;
	}

	/** @param {number} x In window coordinates. */
	timeAt(x) {
		const {left} = part("#axis").getBoundingClientRect();
		return this.view.start + (x - left) / this.width * this.length;
	}

	/**
	 * Shows as much of a span as lies within the run.
	 * @param {Span} span
	 */
	show({start, end}) {
		const length = Math.min(Math.max(end - start, MIN_VIEW_NS, Math.abs(end) * 1e-14),
			this.whole.end - this.whole.start);
		start = Math.max(this.whole.start, Math.min(start, this.whole.end - length));
		this.view = {start, end: start + length};
		this.repaint();
	}

	/** @param {number} time */
	pan(time) {
		this.show({start: this.view.start + time, end: this.view.end + time});
	}

	/** @param {number} factor Scales the span in view. @param {number} [anchor] The time held still. */
	zoom(factor, anchor) {
		const {start, end} = this.view, bar = this.selected?.bar;
		const middle = bar ? (bar.start + bar.end) / 2 : NaN;
		anchor ??= middle > start && middle < end ? middle : (start + end) / 2;
		factor = Math.max(factor, MIN_VIEW_NS / this.length);
		this.show({start: anchor - (anchor - start) * factor, end: anchor + (end - anchor) * factor});
	}

	repaint() {
		if (!this.scheduled)
			requestAnimationFrame(() => this.paint());
		this.scheduled = true;
	}

	paint() {
		this.scheduled = false;
		const {view, width} = this, {step, times} = ticksOf(view, width);
		part("#axis").replaceChildren(...times.map(time => html("span",
			{style: `left: ${(time - view.start) / this.length * width}px`}, instantText(time, step))));
		// A label that the edge cuts could be misread: "25 m" for "25 ms".
		const last = part("#axis").lastElementChild;
		if (last && last.getBoundingClientRect().right > part("#axis").getBoundingClientRect().right)
			last.remove();
		part("#view").textContent = `${durationText(this.length)} in view`;
		for (const row of this.rows)
			if (row.inSight)
				new Painter(row.canvas, row.band, view, width, this.palette, this.searching)
					.paint(this.selected?.row === row ? this.selected.bar : null);
		if (this.data.least > 0)
			this.explainSummary();
	}

	explainSummary() {
		const {records, kept, limit, least} = this.data;
		const [from, to] = [this.view.start, this.view.end].map(time =>
			instantText(Math.max(time, 0), this.length / 100).replace(" ", "").replace("µ", "u"));
		part("#summarised").hidden = false;
		// A report merged from summaries has no single records at all.
		if (least >= 2 ** 63) {
			part("#summarised").replaceChildren(html("div", {}, html("strong", {}, "Summarised. "),
				`The columns show how busy each GPU was with all ${countText(records)} records. ` +
				"To see single records and the host's side, report on the traces themselves, " +
				"or on a window of them."));
			return;
		}
		part("#summarised").replaceChildren(
			html("div", {}, html("strong", {}, "Summarised. "),
				`The columns show how busy each row was with all ${countText(records)} records. ` +
				`Only the ${countText(kept)} of ${durationText(least)} or more are drawn singly ` +
				"and searched."),
			html("div", {}, `A window of up to ${countText(limit)} records has full detail: zoom ` +
				"in, and make the report again with ",
				html("code", {}, this.view.end > 0 ? `--from ${from} --to ${to}` : "--from and --to")));
	}

	/**
	 * The bar at a point of the window, or within three pixels of it.
	 * @param {Row} row @param {number} x @param {number} y @returns {?Hit}
	 */
	hit(row, x, y) {
		const {top} = row.canvas.getBoundingClientRect();
		const lane = Math.floor((y - top - BAND_PADDING) / LANE_HEIGHT);
		const time = this.timeAt(x), pixel = this.length / this.width;
		let best = null, nearest = row.band.bins ? 0 : 3 * pixel;
		for (const bar of row.band.bars) {
			const distance = Math.max(bar.start - time, time - bar.end, 0);
			const drawn = !row.band.bins || bar.look.matches ||
				bar.end - bar.start >= NARROW_BAR * pixel;
			if (bar.lane === lane && distance <= nearest && drawn)
				[best, nearest] = [bar, distance];
		}
		return best && {row, bar: best};
	}

	/** @param {Hit} hit @returns {Tip} */
	barTip({row, bar: {start, end, look, bytes, delay}}) {
		const {key, label} = this.data.categories[look.category];
		/** @type {[string, string][]} */
		const facts = [["duration", durationText(end - start)],
			["start", instantText(start, Math.min(end - start, this.length) / 100)]];
		if (bytes > 0)
			facts.push(["size", bytesText(bytes)]);
		if (bytes > 0 && end > start)
			facts.push(["rate", `${realText(bytes / (end - start))} GB/s`]);
		if (delay >= 0)
			facts.push(["after its call", durationText(delay)]);
		facts.push(["row", look.name === label ? row.band.label : `${row.band.label}, ${label}`]);
		return {title: look.name, colour: key, more: look.more, facts};
	}

	/** @param {Row} row @param {number} x @returns {?Tip} */
	binTip({band: {bins, label}}, x) {
		if (!bins)
			return null;
		const bin = Math.floor((this.timeAt(x) - bins.start) / bins.width);
		/** @type {[string, string][]} */
		const facts = [];
		bins.strips.forEach((strip, category) => {
			const share = binShare(strip, bin);
			if (share > 0)
				facts.push([this.data.categories[category].label,
					share * BIN_LEVELS > 1 ? `about ${Math.round(100 * share)}%` : "under 5%"]);
		});
		const start = instantText(bins.start + bin * bins.width, bins.width / 10);
		return facts.length === 0 ? null :
			{title: label, more: `Summary of ${durationText(bins.width)} from ${start}`, facts};
	}

	/**
	 * Brings a bar into view, outlines it and shows its details.
	 * @param {Hit} hit
	 */
	select(hit) {
		const {row, bar} = this.selected = hit;
		row.element.parentElement?.firstElementChild?.setAttribute("aria-expanded", "true");
		if (bar.end <= this.view.start || bar.start >= this.view.end)
			this.pan(bar.start - this.view.start - this.length / 4);
		row.element.scrollIntoView({block: "nearest"});
		const box = row.canvas.getBoundingClientRect();
		const x = Math.max(bar.start - this.view.start, 0) / this.length * this.width;
		showTip(this.barTip(hit), box.left + x, box.top + (bar.lane + 0.5) * LANE_HEIGHT);
		this.repaint();
	}

	/** @param {Hit} hit */
	fit(hit) {
		this.show(padded(hit.bar.start, hit.bar.end, 0.25));
		this.select(hit);
	}

	/**
	 * Dims all but the bars whose name holds the text, and returns those by start.
	 * @param {string} text
	 */
	search(text) {
		const wanted = text.trim().toLowerCase();
		this.searching = wanted !== "";
		for (const look of this.looks)
			look.matches = this.searching &&
				`${look.name}\n${look.more}`.toLowerCase().includes(wanted);
		this.repaint();
		return this.rows
			.flatMap(row => row.band.bars.filter(bar => bar.look.matches).map(bar => ({row, bar})))
			.sort((a, b) => a.bar.start - b.bar.start);
	}
}
