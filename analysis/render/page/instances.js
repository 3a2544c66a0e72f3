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
	standstills: [["unaccounted"], (row, {bar}) => bar.look.name === row.cause],
	idle_causes: [["device"], (row, {bar}) => bar.gap?.host === row.host],
	longest_gaps: [["device"], (row, {bar}) => bar.gap && bar.start === row.start_ns],
	ranges: [["ranges"], named],
	operators: [["operators"], named],
	marks: [["ranges"], (row, hit, all) => named(row, hit, all) && hit.bar.start === row.first_ns],
	steps: [["ranges"], (row, hit, all) => named(row, hit, all) && hit.bar.start === row.start_ns],
	step_summary: [["ranges"], (row, {bar}) => bar.end - bar.start === row.max_ns &&
		(bar.look.name.startsWith(row.name) || row.name === "(number)")],
	calls: [["calls"], (row, hit, all) => named(row, hit, all) && onThread(row, hit, all)],
	threads: [["calls"], (row, hit, all) => hit.bar.call && onThread(row, hit, all)],
	sites: [["stream", "calls"], (row, {bar}, all) => {
		const label = all.timeline.relations.stack(bar).find(frame => frame.isSite)?.label ?? "";
		return sameName(label, row.site) || label.endsWith(` (${row.site})`) ||
			row.line === null && label.startsWith(`${row.site} (`);
	}],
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
	if (!step || bins && step.time_ns < LEAST_STEP_BINS * bins.width)
		return null;
	for (const row of timeline.relations.rangeRows) {
		const bar = row.band.process === step.owner_index && row.band.bars.find(each =>
			each.start === step.start_ns && sameName(each.look.name, step.name));
		if (bar)
			return {span: withItsWork(timeline, {row, bar}),
				title: `Step ${step.number} of ${countText(summary.count)}`};
	}
	return null;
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
		// A detected step has no range, and so no bar.
		if (table.startsWith("step") && row.name === DETECTED_STEP)
			return null;
		if (table === "advice")
			return typeof row.longest_call_ns === "number" ? () => this.showFix(row) : null;
		return table in INSTANCES && row.unaccounted !== false ? () => this.showRow(table, row) : null;
	}

	/** @param {string} table @param {TableRow} row */
	showRow(table, row) {
		const [kinds, matches] = INSTANCES[table];
		const owner = this.data.tables.find(each => each.key === table)?.owner;
		const hit = this.find(band => kinds.includes(band.kind) && (owner === "report" ||
			(owner === "device" ? band.owner : band.process) === row.owner_index),
		each => matches(row, each, this));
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
