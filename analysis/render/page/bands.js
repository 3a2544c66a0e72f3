// Unpacks the timeline's data into bands. A band is the content of one row: a bar for each record,
// with bars that overlap in time put in separate lanes (sub-rows).
"use strict";

const MAX_LANES = 16;
/** The category of a gap, which is not painted. */
const NO_CATEGORY = -1;
const EMPTY_BIN = "^".charCodeAt(0), BIN_LEVELS = 32;

/**
 * The category and name that many bars share, and whether they match the search.
 * @typedef {{category: number, name: string, more: string, matches: boolean}} Look
 */

/**
 * @typedef {object} Bar
 * @property {number} start
 * @property {number} end
 * @property {Look} look
 * @property {number} lane
 * @property {number} bytes 0 if unknown.
 * @property {number} delay From the API call to its start; negative if unknown.
 * @property {number} [call] The id of the call that it is, or that issued it.
 * @property {string} [callName]
 * @property {number} [path]
 * @property {number} [frame]
 * @property {{host: string, percent: number, range: string, unaccounted: number}} [gap] The cause,
 *     if it is a gap in a device's work.
 */

/** @typedef {Omit<BandData, "bars"> & {bars: Bar[], lanes: number, host: boolean}} Band */

/**
 * The busy share of one time bin, 0 to 1. A strip has one character for each bin.
 * @param {string} strip @param {number} bin
 */
function binShare(strip, bin) {
	return bin >= 0 && bin < strip.length ? (strip.charCodeAt(bin) - EMPTY_BIN) / BIN_LEVELS : 0;
}

/**
 * Each bar takes the first lane that is free, which puts a nested one under its parent.
 * @param {BandData} data @param {Look[]} looks @param {string[]} texts @returns {Band}
 */
function unpackBand(data, looks, texts) {
	/** @type {Bar[]} */
	const bars = [];
	const ends = [-Infinity], {bars: packed, links = [], stacks = []} = data;
	for (let at = 0, start = 0, call = 0; at < packed.length; at += 5) {
		start += packed[at];
		const end = start + packed[at + 1];
		let lane = 0;
		while (lane < MAX_LANES - 1 && ends[lane] > start)
			lane++;
		ends[lane] = Math.max(ends[lane] ?? end, end);
		const link = 3 * bars.length;
		call += links[link] ?? 0;
		bars.push({start, end, look: looks[packed[at + 2]], lane, bytes: packed[at + 3],
			delay: packed[at + 4], call, path: links[link + 1], callName: texts[links[link + 2] - 1],
			frame: stacks[bars.length]});
	}
	return {...data, bars, lanes: ends.length,
		host: ["ranges", "operators", "calls"].includes(data.kind)};
}

/** @param {number[]} packed @param {string[]} texts @returns {Bar[]} */
function unpackGaps(packed, texts) {
	const [idle, partly, unaccounted] =
		["idle", "idle, and partly unaccounted for", "unaccounted for"]
		.map(name => ({category: NO_CATEGORY, name, more: "", matches: false}));
	const bars = [];
	for (let at = 0, end = 0; at < packed.length; at += 6) {
		const [pause, length, host, percent, range, doubt] = packed.slice(at, at + 6);
		const start = end + pause;
		end = start + length;
		bars.push({start, end, look: doubt === 0 ? idle : doubt < length ? partly : unaccounted,
			lane: 0, bytes: 0, delay: -1,
			gap: {host: texts[host - 1], percent, range: texts[range - 1], unaccounted: doubt}});
	}
	return bars;
}

/**
 * Derives the bars of a device's row (compute only, copy only and so on) from its streams.
 * @param {Band[]} streams @param {TimelineData["categories"]} categories
 */
function deviceStates(streams, categories) {
	const [computeOnly, both, copyOnly, commOnly, other] =
		["compute-only", "both", "copy-only", "comm-only", "other"]
		.map(key => categories.findIndex(category => category.key === key))
		.map(category => ({category, name: categories[category].label, more: "", matches: false}));
	const engines = categories.map(({key}) =>
		key === "kernel" ? 0 : ["h2d", "d2h", "copy"].includes(key) ? 1 : key === "comm" ? 2 : 3);
	/** @type {{time: number, engine: number, change: number}[]} */
	const edges = [];
	for (const stream of streams)
		for (const {start, end, look: {category}} of stream.bars)
			edges.push({time: start, engine: engines[category], change: 1},
				{time: end, engine: engines[category], change: -1});
	edges.sort((a, b) => a.time - b.time);

	/** @type {Bar[]} */
	const bars = [];
	const running = [0, 0, 0, 0];
	for (let at = 0; at + 1 < edges.length; at++) {
		running[edges[at].engine] += edges[at].change;
		const start = edges[at].time, end = edges[at + 1].time, last = bars[bars.length - 1];
		const look = running[0] ? (running[1] ? both : computeOnly) :
			running[1] ? copyOnly : running[2] ? commOnly : running[3] ? other : null;
		if (!look || end === start)
			continue;
		if (last?.end === start && last.look === look)
			last.end = end;
		else
			bars.push({start, end, look, lane: 0, bytes: 0, delay: -1});
	}
	return bars;
}

/** @param {TimelineData} data */
function unpackTimeline(data) {
	/** @type {Look[]} */
	const looks = data.looks.map(([category, name, more = ""]) =>
		({category, name, more, matches: false}));
	const bands = data.bands.map(band => unpackBand(band, looks, data.texts));
	for (const device of bands.filter(band => band.kind === "device")) {
		const streams = bands.filter(band => band.kind === "stream" && band.owner === device.owner);
		device.bars = unpackGaps(device.gaps ?? [], data.texts)
			.concat(device.bins ? [] : deviceStates(streams, data.categories))
			.sort((a, b) => a.start - b.start);
	}
	return {looks, bands};
}
