// Finds in the timeline what a table's row or a fix speaks of, and the step that the page opens on.
"use strict";

/** A summarised timeline opens on a step only if that covers this many bins. */
const LEAST_STEP_BINS = 50;
const DETECTED_STEP = "(repeating work)";
/** These fixes are for the time between two calls. */
const GAP_RULES = ["feed-the-gpu", "overlap-cpu-gpu"];

/** @typedef {Record<string, any>} TableRow */
/** @typedef {(row: TableRow, hit: Hit, instances: Instances) => unknown} Matcher */

/** @type {Matcher} */
const named = (row, {bar: {look}}) => sameName(look.name, row.name);
/** @type {Matcher} */
const namedInFull = (row, {bar: {look}}) => sameName(look.more || look.name, row.name);
/** @type {Matcher} */
const onThread = (row, hit) => String(hit.row.band.id) === row.thread;
/** @type {Matcher} */
const transferred = (row, {bar: {look: {name}}}) => name === `prefetch ${row.direction}` ?
	[row.src, row.dst].includes("managed") : name === `copy ${row.direction}, ${row.src} to ${row.dst}`;

/** @type {Matcher} The row for what has no stack; a bar of overhead is not even a call. */
const stackless = (row, {row: {band}, bar}) =>
	row.file === null && row.function === null && (bar.call || !band.host);

/**
 * By table: the kinds of band in which its rows have instances, and what makes a bar one.
 * @type {Record<string, [string[], Matcher]>}
 */
const INSTANCES = {
	kernel_names: [["stream"], namedInFull],
	kernel_stalls: [["stream"], namedInFull],
	transfers: [["stream"], transferred],
	transfer_sizes: [["stream"], (row, hit, all) => transferred(row, hit, all) &&
		hit.bar.bytes >= row.min_bytes && hit.bar.bytes <= row.max_bytes],
	directions: [["stream"], (row, {bar}, all) => all.category(bar) !== "kernel" &&
		bar.look.name.split(/,? /)[1] === row.direction],
	migrations: [["stream", "paging"], (row, {bar}) => bar.look.name === (row.cause === "prefetch" ?
		`prefetch ${row.direction}` : `migration ${row.direction}, ${row.cause}`)],
	streams: [["stream"], (row, {row: {band}}, all) => String(band.id) === row.stream &&
		[null, all.data.processes[band.process]].includes(row.process)],
	ranks: [["stream"], (row, {row: {band}, bar}, all) => all.category(bar) === "comm" &&
		all.data.devices[band.owner] === row.device &&
		[null, all.data.processes[band.process]].includes(row.process)],
	launch_delay: [["stream"], (row, {bar}) => bar.delay === row.max_ns],
	longest_gaps: [["device"], (row, {bar}) => bar.gap && bar.start === row.start_ns],
	ranges: [["ranges"], named],
	operators: [["operators"], named],
	marks: [["ranges"], (row, hit, all) => named(row, hit, all) && hit.bar.start === row.first_ns],
	steps: [["ranges"], (row, hit, all) => named(row, hit, all) && hit.bar.start === row.start_ns],
	step_summary: [["ranges"], (row, {bar}) => bar.end - bar.start === row.max_ns &&
		(bar.look.name.startsWith(row.name) || row.name === "(number)")],
	calls: [["calls"], (row, hit, all) => named(row, hit, all) && onThread(row, hit, all)],
	threads: [["calls"], (row, hit, all) => hit.bar.call && onThread(row, hit, all)],
	sites: [["stream", "calls"], (row, hit, all) => {
		const label = all.timeline.relations.stack(hit.bar).find(frame => frame.isSite)?.label ?? "";
		return sameName(label, row.site) || label.endsWith(` (${row.site})`) ||
			row.line === null && label.startsWith(`${row.site} (`) ||
			label === "" && stackless(row, hit, all);
	}],
	call_tree: [["stream", "calls"], (row, hit, all) => {
		const frames = all.timeline.relations.stack(hit.bar).reverse();
		if (frames.length === 0)
			return stackless(row, hit, all);
		row.branch ??= all.branch(row);
		return row.branch.every((/** @type {string} */ name, /** @type {number} */ depth) =>
			sameName(frames[depth]?.label ?? "", name));
	}],
};

/**
 * The tables whose instances are in the timeline's `longest`, with the columns that are its keys.
 * @type {Record<string, string[]>}
 */
const LISTED = {
	allocations: ["memory"],
	buffers: ["name", "memory"],
	collectives: ["collective"],
	handshakes: ["name"],
	idle_causes: ["host"],
	matched_collectives: ["collective"],
	memory_types: ["memory", "use", "declared"],
	spin: [],
	standstills: ["cause"],
	unified_memory: [],
};

/** @param {Hit[]} hits @returns {?Hit} */
function longest(hits) {
	const length = (/** @type {Hit} */ {bar}) => bar.end - bar.start;
	return hits.length === 0 ? null : hits.reduce((a, b) => length(b) > length(a) ? b : a);
}

/**
 * From the start of a range until it and the work that it launched have ended.
 * @param {Timeline} timeline @param {Hit} hit
 */
function withItsWork(timeline, hit) {
	return padded(hit.bar.start, timeline.relations.of(hit).work
		.reduce((end, {bar}) => Math.max(end, bar.end), hit.bar.end), 0.03);
}

/** @param {TableRow} step */
function stepSpan(step) {
	return padded(step.start_ns, step.start_ns + step.time_ns, 0.03);
}

/**
 * The step of the first process that has any whose time is nearest to their median.
 * @param {PageData} data @param {Timeline} timeline
 */
function typicalStep(data, timeline) {
	const [summary] = rowsOf(data, "step_summary");
	const distance = (/** @type {TableRow} */ row) => Math.abs(row.time_ns - summary.median_ns);
	const [step] = rowsOf(data, "steps").filter(row => row.owner_index === summary.owner_index)
		.sort((a, b) => Number(!b.outlier) - Number(!a.outlier) || distance(a) - distance(b));
	const bins = timeline.rows.find(({band}) => band.kind === "device")?.band.bins;
	// A loop of one kernel is better seen whole.
	if (!step || summary.operations === 1 || bins && step.time_ns < LEAST_STEP_BINS * bins.width)
		return null;
	const title = `Step ${step.number} of ${countText(summary.count)}`;
	for (const row of timeline.relations.rangeRows) {
		const bar = row.band.process === step.owner_index && row.band.bars.find(each =>
			each.start === step.start_ns && sameName(each.look.name, step.name));
		if (bar)
			return {span: withItsWork(timeline, {row, bar}), title};
	}
	return {span: stepSpan(step), title};
}

class Instances {
	/** @param {PageData} data @param {Address} address */
	constructor(data, address) {
		this.data = data;
		this.address = address;
		this.timeline = address.timeline;
	}

	/** @param {Bar} bar */
	category(bar) {
		return this.data.timeline.categories[bar.look.category]?.key;
	}

	/** @param {(band: Band) => unknown} inBand @param {(hit: Hit) => unknown} wanted */
	find(inBand, wanted) {
		return longest(this.timeline.rows.filter(row => inBand(row.band))
			.flatMap(row => row.band.bars.map(bar => ({row, bar})).filter(wanted)));
	}

	/**
	 * What takes the reader to the longest instance of a row; null if it can have none.
	 * @param {string} table @param {TableRow} row
	 */
	link(table, row) {
		// A report merged from summaries has no single records.
		if (this.data.timeline.kept === 0 && this.data.timeline.least >= 2 ** 63)
			return null;
		if (table.startsWith("step") && row.name === DETECTED_STEP) {
			// A detected step has no range, and so no bar.
			const step = table === "steps" ? row : rowsOf(this.data, "steps")
				.find(each => each.owner_index === row.owner_index && each.time_ns === row.max_ns);
			return step ? () => this.address.jump(null, stepSpan(step)) : null;
		}
		if (table === "advice" && row.rule === "balance-ranks")
			return () => this.showWaiting();
		if (table in LISTED) {
			const instance = this.listed(table, row);
			return instance ? () => this.showListed(instance) : null;
		}
		if (table === "advice")
			return typeof row.longest_call_ns === "number" ? () => this.showFix(row) : null;
		return table in INSTANCES ? () => this.showRow(table, row) : null;
	}

	/** @param {TableRow} row Of the call tree. The names from the outermost caller down to it. */
	branch(row) {
		/** @type {string[]} */
		const names = [];
		for (const {depth, name} of rowsOf(this.data, "call_tree").slice(0, row.row_index + 1))
			names.splice(depth, Infinity, name);
		return names;
	}

	/** @param {string} table @param {TableRow} row */
	listed(table, row) {
		return this.data.timeline.longest.filter(each => each.table === table &&
			each.owner === row.owner_index &&
			(table !== "matched_collectives" || !each.group || each.group === row.group_size) &&
			LISTED[table].every((key, at) => sameName(each.keys[at] ?? "", row[key] ?? "")))
			.sort((a, b) => b.length - a.length)[0];
	}

	/** @param {Longest} instance */
	showListed({table, process, device, start, length}) {
		const end = start + length;
		/** @param {string[]} kinds @param {(bar: Bar) => unknown} wanted */
		const find = (kinds, wanted) => this.find(band => kinds.includes(band.kind) &&
			band.owner === (device ?? process), ({bar}) => wanted(bar));
		const exact = (/** @type {Bar} */ bar) => bar.start === start && bar.end === end;
		// A standstill may be part of a gap, and a declaration may be of several kernels.
		const hit = ["standstills", "idle_causes"].includes(table) ?
			find(["device"], bar => bar.gap && bar.start <= start && bar.end >= end) ??
				find(["unaccounted"], exact) :
			device === undefined ? find(["ranges", "calls"], exact) :
				find(["stream", "paging"], exact) ??
				find(["stream"], bar => bar.start === start && bar.end <= end);
		if (hit)
			this.address.jump(hit);
		else
			this.showNothing(start, length);
	}

	/** The longest communication of the ranks that wait for a straggler. */
	showWaiting() {
		const [kinds, matches] = INSTANCES.ranks;
		const others = rowsOf(this.data, "ranks").filter(row => !row.straggler);
		const hit = this.find(band => kinds.includes(band.kind),
			each => others.some(row => matches(row, each, this)));
		if (hit)
			this.address.jump(hit);
		else
			this.showNothing(undefined, 0);
	}

	/** @param {string} table @param {TableRow} row */
	showRow(table, row) {
		const [kinds, matches] = INSTANCES[table];
		const owner = this.data.tables.find(each => each.key === table)?.owner;
		const inBand = (/** @type {Band} */ band) => kinds.includes(band.kind) && (owner === "report" ||
			(owner === "device" ? band.owner : band.process) === row.owner_index);
		// Names that the page has cut may be alike, so the row's own figure decides first.
		const hit = this.find(inBand, each =>
			each.bar.end - each.bar.start === row.max_ns && matches(row, each, this)) ??
			this.find(inBand, each => matches(row, each, this));
		if (!hit)
			this.showNothing(row.start_ns, row.time_ns ?? row.duration_ns);
		else if (this.timeline.relations.rangeRows.includes(hit.row) && hit.bar.end > hit.bar.start)
			this.address.jump(hit, withItsWork(this.timeline, hit));
		else
			this.address.jump(hit);
	}

	/** @param {TableRow} fix */
	showFix({rule, longest_ns: length, longest_call_ns: time, longest_process: label}) {
		const process = this.data.processes.indexOf(label), {relations, rows} = this.timeline;
		const devices = rows.filter(({band}) => band.kind === "stream" && band.process === process)
			.map(({band}) => band.owner);
		const call = this.find(band => band.kind === "calls" && band.process === process,
			({bar}) => bar.call && bar.start === time);
		const work = longest(relations.workWhere(hit =>
			hit.row.band.process === process && relations.origin(hit)?.time === time));
		const hit = GAP_RULES.includes(rule) ?
			this.find(band => band.kind === "device" && devices.includes(band.owner),
				({bar}) => bar.gap && bar.start < time && bar.end > time - length) ?? call :
			rule === "remove-sync" ? call ?? work : work ?? call;
		if (hit)
			this.address.jump(hit);
		else
			this.showNothing(time, length);
	}

	/** @param {number | undefined} start @param {number} length */
	showNothing(start, length) {
		this.address.jump(null,
			typeof start === "number" ? padded(start, start + length, 10) : this.timeline.view);
		showPanel(html("p", {}, this.data.timeline.least > 0 ?
			"That is too short to be drawn singly on this summarised page. " :
			"That has no bar of its own in the timeline. ",
		action("Back", () => this.address.back(), {id: "back"})));
	}
}
