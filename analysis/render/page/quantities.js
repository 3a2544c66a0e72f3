// Formats durations, sizes, counts and percentages as analysis/base/units.c does.
"use strict";

/**
 * Rounds a tie to the even digit, as printf does.
 * @param {number} value @param {number} digits
 */
function fixedText(value, digits) {
	const tie = Math.abs(value) * 2 ** (digits + 1) % 2 === 1;
	const scale = 10 ** digits;
	return (tie ? 2 * Math.round(value * scale / 2) / scale : value).toFixed(digits);
}

/** @param {number} value */
function realText(value) {
	if (value < 0.00995)
		return String(Number(value.toPrecision(2)));
	return fixedText(value, value < 0.9995 ? 3 : value < 9.995 ? 2 : value < 99.95 ? 1 : 0);
}

/** @param {number} ns @returns {[number, string]} */
function timeUnit(ns) {
	return ns < 1000 ? [1, "ns"] : ns < 999500 ? [1e3, "µs"] : ns < 999500000 ? [1e6, "ms"] :
		[1e9, "s"];
}

/** @param {number} ns @returns {string} */
function durationText(ns) {
	if (ns <= 0)
		return ns < 0 ? `−${durationText(-ns)}` : "0";
	const [size, unit] = timeUnit(ns);
	return `${size === 1 ? Math.round(ns) : realText(ns / size)} ${unit}`;
}

/**
 * A point in time, with enough digits to tell it from one that is `step` ns away.
 * @param {number} ns @param {number} step
 */
function instantText(ns, step) {
	const [size, unit] = timeUnit(Math.max(Math.abs(ns), step));
	const digits = Math.max(0, Math.ceil(Math.log10(size / Math.max(step, 1)) - 1e-9));
	return Math.round(ns) === 0 ? "0" : `${(ns / size).toFixed(digits)} ${unit}`.replace("-", "−");
}

/** @param {number} bytes */
function bytesText(bytes) {
	const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
	let power = 0;
	while (power + 1 < units.length && bytes >= 1024 ** (power + 1))
		power++;
	const size = bytes / 1024 ** power;
	return `${Number.isInteger(size) ? size : realText(size)} ${units[power]}`;
}

/** @param {number} count */
function countText(count) {
	return count.toLocaleString("en-US");
}

/** @param {number} count @param {string} one @param {string} many */
function countedText(count, one, many) {
	return `${countText(count)} ${count === 1 ? one : many}`;
}

/** @param {number} percent */
function percentText(percent) {
	if (percent > 0 && percent < 1)
		return "<1%";
	return percent > 99 && percent < 100 ? ">99%" : `${fixedText(percent, 0)}%`;
}

/**
 * The least of 1, 2 and 5 times a power of ten that is at least `least`.
 * @param {number} least
 */
function roundStep(least) {
	const power = 10 ** Math.floor(Math.log10(least));
	return power * ([1, 2, 5].find(factor => factor * power >= least) ?? 10);
}
