// Charts of bandwidth by copy size: one for each direction, with a line for each kind of memory.
"use strict";

const CHART = {width: 420, height: 230, left: 46, right: 396, top: 24, bottom: 204};
/** Points more doublings of size apart are not joined: a line would suggest unmeasured rates. */
const MAX_JOINED = 5;

/** @type {Record<string, string>} */
const DIRECTION_TITLES = {
	h2d: "Host to GPU", d2h: "GPU to host", d2d: "Within the GPU", p2p: "GPU to GPU",
	h2h: "Within the host",
};

/** Lines differ in shape as well as in colour. The first two are for pinned and pageable memory. */
const MARKERS = [
	["kernel", "M-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0"], ["wait", "M-4-4h8v8h-8z"],
	["both", "M0-5.5l5.5 9.5h-11z"], ["d2h", "M0-5.5l5.5 5.5-5.5 5.5-5.5-5.5z"],
	["comm", "M0 5.5l5.5-9.5h-11z"], ["h2d", "M-5.5 0l9.5-5.5v11z"],
];

/** @typedef {Record<string, any>} SizeRow A row of `transfer_sizes`. */

/** @param {SizeRow[]} rows @returns {{name: string, marker: string[], points: SizeRow[]}[]} */
function bandwidthLines(rows) {
	const nameOf = (/** @type {SizeRow} */ row) => `${row.src} → ${row.dst}`;
	let others = 0;
	return [...new Set(rows.map(nameOf))].map(name => {
		const known = ["pinned", "pageable"].findIndex(kind =>
			name === `${kind} → device` || name === `device → ${kind}`);
		return {
			name, marker: MARKERS[known >= 0 ? known : 2 + others++ % (MARKERS.length - 2)],
			points: rows.filter(row => nameOf(row) === name),
		};
	});
}

/** @param {SizeRow} row @param {string} title @param {string} colour @returns {Tip} */
function sizeTip(row, title, colour) {
	const sizes = [...new Set([row.min_bytes, row.max_bytes])].map(bytesText).join(" to ");
	/** @type {[string, string][]} */
	const facts = [["copies", `${countText(row.count)} of ${sizes}`],
		["rate", `${realText(row.gb_per_s)} GB/s`]];
	if (row.link_percent !== null)
		facts.push(["of link", cellText(row.link_percent, "percent")]);
	return {title, colour, facts};
}

/** @param {string} direction @param {SizeRow[]} rows @param {number} limit GB/s; 0 if unknown */
function bandwidthChart(direction, rows, limit) {
	const {width, height, left, right, top, bottom} = CHART;
	const powerOf = (/** @type {SizeRow} */ row) => Math.log2(row.bytes / row.count);
	const least = Math.ceil(Math.min(...rows.map(powerOf))) - 1;
	const stride = Math.ceil((Math.max(...rows.map(powerOf)) - least + 0.01) / 5);
	const most = least + stride * (Math.floor((Math.max(...rows.map(powerOf)) - least) / stride) + 1);
	const highest = Math.max(limit, 0.1, ...rows.map(row => row.gb_per_s));
	const step = roundStep(highest / 5), ceiling = step * Math.ceil(highest * 1.02 / step);
	const x = (/** @type {number} */ power) => left + (right - left) * (power - least) / (most - least);
	const y = (/** @type {number} */ rate) => bottom - (bottom - top) * rate / ceiling;

	const chart = svg("svg", {viewBox: `0 0 ${width} ${height}`},
		svg("text", {x: left - 8, y: top - 13, "text-anchor": "end"}, "GB/s"));
	for (let tick = 0; tick * step <= ceiling * 1.001; tick++) {
		const at = y(tick * step);
		chart.append(svg("line", {class: "grid", x1: left, x2: right, y1: at, y2: at}),
			svg("text", {x: left - 8, y: at + 4, "text-anchor": "end"},
				String(Number((tick * step).toPrecision(3)))));
	}
	for (let power = least; power <= most; power += stride)
		chart.append(svg("text", {x: x(power), y: bottom + 18, "text-anchor": "middle"},
			power < 0 ? "" : bytesText(2 ** power)));
	if (limit)
		chart.append(svg("line", {class: "limit", x1: left, x2: right, y1: y(limit), y2: y(limit)}),
			svg("text", {class: "limit", x: left + 4, y: y(limit) - 5},
				`link limit ${realText(limit)} GB/s`));

	const legend = html("ul", {class: "legend"});
	for (const {name, marker: [colour, shape], points} of bandwidthLines(rows)) {
		const paint = `color: var(--${colour})`;
		const place = (/** @type {SizeRow} */ row) => `${x(powerOf(row))},${y(row.gb_per_s)}`;
		const strokes = points.map((row, index) =>
			(index > 0 && powerOf(row) - powerOf(points[index - 1]) <= MAX_JOINED ? "L" : "M") +
			place(row));
		chart.append(svg("path", {class: "line", style: paint, d: strokes.join("")}),
			...points.map(row => {
				const tip = sizeTip(row, name, colour);
				return withTip(svg("path", {
					class: "point", style: paint, d: shape, transform: `translate(${place(row)})`,
					tabindex: 0, role: "img", "aria-label": `${name} ${tip.facts.flat().join(" ")}`,
				}), tip);
			}));
		legend.append(html("li", {},
			svg("svg", {viewBox: "-6 -6 12 12"}, svg("path", {style: paint, d: shape})), name));
	}
	return html("figure", {},
		html("figcaption", {}, DIRECTION_TITLES[direction] ?? "Direction unknown"), chart, legend);
}

/** @param {PageData} data */
function showBandwidth(data) {
	const all = rowsOf(data, "transfer_sizes").filter(row => row.gb_per_s > 0 && row.count > 0);
	const devices = [...new Set(all.map(row => Number(row.owner_index)))];
	part("#bandwidth").hidden = devices.length === 0;
	const draw = (/** @type {number} */ device) => {
		const rows = all.filter(row => row.owner_index === device);
		const link = Number(rowsOf(data, "devices")[device]?.link_gb_per_s) || 0;
		part("#bandwidth .charts").replaceChildren(
			...[...new Set(rows.map(row => String(row.direction)))].map(direction => {
				const own = rows.filter(row => row.direction === direction);
				const overLink = own.some(row => typeof row.link_percent === "number");
				return bandwidthChart(direction, own, overLink ? link : 0);
			}));
		part("#bandwidth .toolbar .hint").textContent =
			rows.some(row => row.link_percent === "not traced") ?
				"The trace does not give the link's limit." : "";
	};
	const choice = html("select", {"aria-label": "Device"},
		...devices.map(device => html("option", {value: device}, data.devices[device])));
	choice.addEventListener("change", () => draw(Number(choice.value)));
	fill(part("#bandwidth .toolbar"), {},
		[html("span", {class: "hint"}), devices.length > 1 && choice]);
	draw(devices[0]);
}
