// The timeline view and its state: the rows, the time span in view, the selection and the search.
"use strict";

const MIN_VIEW_NS = 20;
/** With more devices or processes, their groups start folded. */
const MAX_OPEN_GROUPS = 2;
/** An axis of fewer pixels has no room for long labels. */
const NARROW_AXIS = 650;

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
		this.gpu = data.gpu.length ? padded(data.gpu[0], data.gpu[1]) : this.whole;
		/** Where the page opens. */
		this.home = this.gpu;
		this.view = this.home;
		this.palette = readPalette(data.categories);
		this.searching = false;
		this.scheduled = false;
		/** @type {?Hit} */
		this.selected = null;
		/** @type {Relatives} Those of the selection. */
		this.relatives = {call: null, ranges: [], work: []};
		/** @type {Set<Bar>} */
		this.related = new Set();
		/** Tells of "paint" and "select". */
		this.events = new EventTarget();
		/** @type {Row[]} */
		this.rows = bands.map(band => {
			const canvas = html("canvas", {width: 0, style: `height: ${bandHeight(band)}px`});
			const element = html("div", {class: `band ${band.kind}`},
				html("span", {class: "label", title: band.label}, band.label), canvas);
			return {band, element, canvas, inSight: false};
		});
		this.relations = new Relations(data, this.rows);
		this.addGroups(page);
		this.addLegend();
		this.watch();
	}

	/** @param {PageData} page */
	addGroups(page) {
		/** @type {Map<string, HTMLElement>} */
		const groups = new Map();
		// A program's own ranges say what the GPU's rows are, so they come first.
		const hosts = new Set(this.rows.filter(row => row.band.host).map(row => row.band.owner));
		const leads = (/** @type {Row} */ {band}) =>
			band.kind === "ranges" && hosts.size <= MAX_OPEN_GROUPS + 1;
		this.rows.sort((a, b) => Number(leads(b)) - Number(leads(a)));
		const issuers = new Set(this.rows.filter(row => row.band.kind === "stream")
			.map(row => row.band.process));
		for (const row of this.rows) {
			const {band: {host, owner}, element} = row;
			const title = leads(row) ? "Ranges: " : host ? "Host: " : "", key = `${title}${owner}`;
			const owners = host ? page.processes : page.devices;
			// A launcher with no GPU work does not count.
			const open = !host ? owners.length <= MAX_OPEN_GROUPS :
				owners.length <= MAX_OPEN_GROUPS || issuers.size <= MAX_OPEN_GROUPS && issuers.has(owner);
			if (!groups.has(key)) {
				const button = html("button", {"aria-expanded": String(open)}, title + owners[owner]);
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
		const {view, width, selected, relatives: {call, ranges, work}} = this;
		this.paintAxis();
		part("#view").textContent = `${durationText(this.length)} in view`;
		// What happens to run at the same time on the other side is dimmed.
		const dimsHost = !selected?.row.band.host && (call !== null || ranges.length > 0);
		for (const row of this.rows.filter(each => each.inSight)) {
			const dims = this.searching ||
				(row.band.host ? dimsHost : row.band.kind === "stream" && work.length > 0);
			new Painter(row.canvas, row.band, view, width, this.palette, {dims, related: this.related})
				.paint(selected?.row === row ? selected.bar : call?.row === row ? call.bar : null);
		}
		if (this.data.least > 0)
			this.explainSummary();
		this.events.dispatchEvent(new Event("paint"));
	}

	paintAxis() {
		const {view, width} = this, {step, times} = ticksOf(view, width);
		const relative = width < NARROW_AXIS && times.some(time => instantText(time, step).length > 7);
		const label = (/** @type {number} */ time) =>
			relative ? `+${instantText(time - times[0], step)}` : instantText(time, step);
		const place = (/** @type {number} */ time) =>
			({style: `left: ${(time - view.start) / this.length * width}px`});
		part("#axis").replaceChildren();
		fill(part("#axis"), {}, [relative && html("b", place(times[0]), instantText(times[0], step)),
			...times.map(time => html("span", place(time), label(time)))]);
		// A label that the edge cuts could be misread: "25 m" for "25 ms".
		const last = part("#axis").lastElementChild;
		if (last && last.getBoundingClientRect().right > part("#axis").getBoundingClientRect().right)
			last.remove();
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
			const drawn = !row.band.bins || bar.look.matches || this.related.has(bar) ||
				bar.end - bar.start >= NARROW_BAR * pixel;
			if (bar.lane === lane && distance <= nearest && drawn)
				[best, nearest] = [bar, distance];
		}
		return best && {row, bar: best};
	}

	/** @param {Hit} hit @returns {Tip} */
	barTip({row, bar}) {
		const {start, end, look, bytes, delay, gap} = bar;
		/** @type {[string, string][]} */
		const facts = [["duration", durationText(end - start)],
			["start", instantText(start, Math.min(end - start, this.length, Math.abs(start)) / 100)]];
		if (gap)
			return {title: look.name, colour: gap.unaccounted > 0 ? "unaccounted" : "idle",
				facts: [...facts, ...this.gapFacts(row, bar, gap)]};
		const {key, label} = this.data.categories[look.category];
		if (bytes > 0)
			facts.push(["size", bytesText(bytes)]);
		if (bytes > 0 && end > start)
			facts.push(["rate", `${realText(bytes / (end - start))} GB/s`]);
		if (delay >= 0)
			facts.push(["after its call", durationText(delay)]);
		facts.push(["row", look.name === label ? row.band.label : `${row.band.label}, ${label}`]);
		return {title: look.name, colour: key, more: look.more, facts};
	}

	/** @param {Row} device @param {Span} time @param {NonNullable<Bar["gap"]>} gap */
	gapFacts(device, time, {host, percent, range, unaccounted}) {
		/** @type {[string, string][]} */
		const facts = [];
		if (unaccounted > 0) {
			const cause = this.rows
				.find(({band}) => band.kind === "unaccounted" && band.owner === device.band.owner)
				?.band.bars.find(bar => bar.start < time.end && bar.end > time.start)?.look.name;
			facts.push(["unaccounted for", durationText(unaccounted)]);
			if (cause)
				facts.push(["likely cause", cause]);
		}
		if (host)
			facts.push(["host was", percent < 100 ? `${host}, for ${percent}% of it` : host]);
		if (range)
			facts.push(["in range", range]);
		return facts;
	}

	/**
	 * The gap in a device's work at a point of one of its streams' rows.
	 * @param {Row} row @param {number} x @returns {?Hit}
	 */
	gapAt({band: {kind, owner}}, x) {
		const time = this.timeAt(x);
		const row = this.rows.find(({band}) => band.kind === "device" && band.owner === owner);
		const bar = kind === "stream" &&
			row?.band.bars.find(each => each.gap && each.start <= time && time < each.end);
		return row && bar && bar.end - bar.start >= NARROW_BAR * this.length / this.width ?
			{row, bar} : null;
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
	 * Outlines a bar, or none, and brings out what belongs to it.
	 * @param {?Hit} hit
	 */
	mark(hit) {
		this.selected = hit;
		this.relatives = hit ? this.relations.of(hit) : {call: null, ranges: [], work: []};
		const {call, ranges, work} = this.relatives;
		this.related = new Set([hit, call, ...ranges, ...work].flatMap(each => each?.bar ?? []));
		for (const each of [hit, call])
			if (each && each.row.band.kind !== "device")
				each.row.element.parentElement?.querySelector("button")
					?.setAttribute("aria-expanded", "true");
		this.events.dispatchEvent(new Event("select"));
		this.repaint();
	}

	/**
	 * Marks a bar, brings it into view, and points at it.
	 * @param {Hit} hit
	 */
	select(hit) {
		const {row, bar} = hit;
		this.mark(hit);
		if (bar.end <= this.view.start || bar.start >= this.view.end)
			this.pan(bar.start - this.view.start - this.length / 4);
		this.scrollTo(row);
		const box = row.canvas.getBoundingClientRect();
		const x = Math.max(bar.start - this.view.start, 0) / this.length * this.width;
		const {title, colour, facts} = this.barTip(hit);
		showTip({title, colour, facts: facts.slice(0, 2)}, box.left + x,
			box.top + (bar.lane + 0.5) * LANE_HEIGHT);
	}

	/** @param {Row} row It ends up between the toolbar and the details, which float over the rows. */
	scrollTo({element}) {
		element.style.scrollMarginTop = `${part("#controls").offsetHeight + 30}px`;
		element.style.scrollMarginBottom = `${part("#details").offsetHeight + 30}px`;
		element.scrollIntoView({block: "nearest"});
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
