// Stacked bars that break down the GPU span, the wall time and the critical path.
"use strict";

const MAX_BREAKDOWN_BARS = 16;
// These are left out of a legend unless they took time.
const RARE_PARTS = ["comm_only_ns", "unaccounted_ns", "waiting_ns", "host_function_ns",
	"first_launch_ns"];
// Each of these is inside another column of its table, and is drawn apart from the rest of that.
/** @type {Record<string, Record<string, string[]>>} */
const INNER_PARTS = {
	overlap: {idle_ns: ["unaccounted_ns"]},
	wall: {other_ns: ["waiting_ns"]},
	replay: {latency_ns: ["unaccounted_ns", "first_launch_ns"], host_ns: ["host_function_ns"]},
};

/** @type {{table: string, whole: string, title: string, parts: [string, string, string][]}[]} */
const BREAKDOWNS = [{
	table: "overlap", whole: "span_ns", title: "Overlap, from the GPU's first work to its last",
	parts: [["compute_only_ns", "compute only", "compute-only"], ["copy_hidden_ns", "both", "both"],
		["copy_only_ns", "copy only", "copy-only"], ["comm_only_ns", "communication only", "comm-only"],
		["memset_only_ns", "other", "other"], ["unaccounted_ns", "unaccounted for", "unaccounted"],
		["idle_ns", "idle", "idle"]],
}, {
	table: "wall", whole: "wall_ns", title: "Wall time",
	parts: [["startup_ns", "CUDA start-up", "startup"], ["allocation_ns", "allocation", "wait"],
		["kernel_ns", "kernels", "kernel"], ["copy_ns", "copies", "h2d"],
		["waiting_ns", "waiting", "unaccounted"], ["other_ns", "other host time", "idle"]],
}, {
	table: "replay", whole: "replayed_ns", title: "Critical path, as modelled",
	parts: [["compute_ns", "kernels", "kernel"], ["copy_ns", "copies", "h2d"],
		["comm_ns", "communication", "comm"], ["first_launch_ns", "first launches", "startup"],
		["latency_ns", "latency", "call"],
		["unaccounted_ns", "unaccounted for", "unaccounted"], ["host_function_ns", "host functions", "wait"],
		["host_ns", "host", "idle"]],
}];

/** @param {Record<string, any>} row @param {string} key @param {number} whole */
function partText(row, key, whole) {
	const text = cellText(row[key], "ns");
	return row[key] > 0 ? `${text} (${percentText(100 * row[key] / whole)})` : text;
}

/** @param {PageData} data @param {typeof BREAKDOWNS[0]} breakdown */
function breakdownFigure(data, {table, whole, title, parts: all}) {
	const rows = rowsOf(data, table).filter(row => row[whole] > 0).map(row => {
		const apart = {...row};
		for (const [outer, inners] of Object.entries(INNER_PARTS[table]))
			for (const inner of inners)
				apart[outer] -= row[inner] > 0 ? row[inner] : 0;
		return apart;
	});
	if (rows.length === 0)
		return null;
	const parts = all.filter(([key]) => !RARE_PARTS.includes(key) || rows.some(row => row[key] > 0));
	const owners = table === "overlap" ? data.devices : table === "wall" ? data.processes : ["run"];
	const bars = rows.slice(0, MAX_BREAKDOWN_BARS).map(row => {
		const owner = owners[row.owner_index];
		/** @type {[string, string][]} */
		const facts = parts.map(([key, label]) => [label, partText(row, key, row[whole])]);
		const stack = html("div",
			{class: "stack", tabindex: 0, role: "img", "aria-label": facts.flat().join(" ")},
			...parts.map(([key, , colour]) => row[key] > 0 &&
				html("span", {style: `width: ${100 * row[key] / row[whole]}%; ` +
					`background: var(--${colour})`})));
		return html("div", {class: "stack-row"}, html("span", {class: "label", title: owner}, owner),
			withTip(stack, {title: owner, facts}), html("span", {}, durationText(row[whole])));
	});
	const legend = parts.map(([key, label, colour]) => html("li", {}, swatch(colour), label,
		rows.length === 1 && html("b", {}, partText(rows[0], key, rows[0][whole]))));
	return html("figure", {id: `breakdown-${table}`}, html("figcaption", {}, title), ...bars,
		html("ul", {class: "legend"}, ...legend, rows.length > bars.length &&
			html("li", {}, `${countText(rows.length - bars.length)} more are in the tables.`)));
}

/** @param {PageData} data */
function showBreakdowns(data) {
	const figures = BREAKDOWNS.map(breakdown => breakdownFigure(data, breakdown));
	fill(part("#breakdown"), {}, figures).hidden = !figures.some(Boolean);
}
