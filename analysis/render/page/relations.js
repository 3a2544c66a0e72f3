// What belongs to a bar: the call that issued GPU work, the ranges and the stack around that call,
// and the work that a call or a range launched.
"use strict";

const PATH_LEFT_OUT = -1;

/** @typedef {{call: ?Hit, ranges: Hit[], work: Hit[]}} Relatives */
/** @typedef {{process: number, thread: ?number, time: number, path: number}} Origin Of a call. */

/**
 * Whether two texts may be the same, although the page may have cut either.
 * @param {string} a @param {string} b
 */
function sameName(a, b) {
	const begins = (/** @type {string} */ cut, /** @type {string} */ whole) =>
		cut.endsWith("…") && whole.startsWith(cut.slice(0, -1));
	return a === b || begins(a, b) || begins(b, a);
}

class Relations {
	/** @param {TimelineData} data @param {Row[]} rows */
	constructor(data, rows) {
		this.data = data;
		this.streams = rows.filter(row => row.band.kind === "stream");
		this.rangeRows = rows.filter(({band}) => band.host && band.kind !== "calls");
		/** @type {Map<number, Hit>} */
		this.calls = new Map();
		for (const row of rows.filter(({band}) => band.kind === "calls"))
			for (const bar of row.band.bars)
				if (bar.call)
					this.calls.set(bar.call, {row, bar});
		/** @type {Map<Row, Set<Look>>} */
		this.looks = new Map(this.rangeRows.map(row =>
			[row, new Set(row.band.bars.map(bar => bar.look))]));
	}

	/** @param {number} path The names of its ranges, the outermost first. */
	names(path) {
		const {paths, texts} = this.data, names = [];
		for (; path > 0; path = paths[2 * path - 2])
			names.unshift(texts[paths[2 * path - 1] - 1] ?? "(left out)");
		return names;
	}

	/** @param {Bar} bar The frames of its stack, the innermost first. */
	stack({frame = 0}) {
		const frames = [];
		for (const all = this.data.frames ?? []; frame > 0; frame = all[frame - 1][0])
			frames.push({label: all[frame - 1][2], isSite: all[frame - 1][1] === 1});
		return frames;
	}

	/** @param {Hit} hit A call, or GPU work. @returns {?Origin} */
	origin({row, bar}) {
		const call = row.band.host ? {row, bar} : this.calls.get(bar.call ?? 0);
		const path = bar.path ?? 0;
		if (call)
			return {process: call.row.band.process, thread: call.row.band.id, time: call.bar.start, path};
		return bar.delay < 0 ? null :
			{process: row.band.process, thread: null, time: bar.start - bar.delay, path};
	}

	/**
	 * Whether a range was open around a call. One of another thread counts if the analysis gave it
	 * to the call, as it does a step, and the call's thread has no range of that name.
	 * @param {Hit} range @param {Origin} origin
	 */
	holds({row: {band}, bar}, {process, thread, time, path}) {
		if (band.process !== process || time < bar.start || time >= bar.end)
			return false;
		if (band.id === thread)
			return true;
		return this.names(path).some(name => sameName(name, bar.look.name)) &&
			!this.rangeRows.some(row => row.band.process === process && row.band.id === thread &&
				this.looks.get(row)?.has(bar.look));
	}

	/** @param {(hit: Hit) => unknown} wanted */
	workWhere(wanted) {
		return this.streams.flatMap(row => row.band.bars.map(bar => ({row, bar})).filter(wanted))
			.sort((a, b) => a.bar.start - b.bar.start);
	}

	/** @param {Hit} hit @returns {Relatives} */
	of(hit) {
		const {row: {band: {kind}}, bar: {call}} = hit;
		if (this.rangeRows.includes(hit.row))
			return {call: null, ranges: [], work: this.workWhere(work => {
				const origin = this.origin(work);
				return origin && this.holds(hit, origin);
			})};
		const origin = (kind === "stream" || kind === "calls") && this.origin(hit);
		return {
			call: kind === "stream" && this.calls.get(call ?? 0) || null,
			ranges: !origin ? [] : this.rangeRows.flatMap(row => row.band.bars
				.filter(bar => bar.start <= origin.time && origin.time < bar.end)
				.map(bar => ({row, bar})).filter(range => this.holds(range, origin))),
			work: kind === "calls" && call ? this.workWhere(work => work.bar.call === call) : [],
		};
	}
}
