// Shows each table of the report as a sortable HTML table, built from its column definitions.
"use strict";

const FIRST_ROWS = 12;

/**
 * A table's rows by column key, with `owner_index`; none if the report lacks the table.
 * @param {PageData} data @param {string} key @returns {Record<string, any>[]}
 */
function rowsOf(data, key) {
	const table = data.tables.find(each => each.key === key);
	return !table ? [] : table.rows.map(row => byKey(table, row));
}

/** @param {TableData} table @param {Cell[]} row @returns {Record<string, any>} */
function byKey(table, row) {
	return Object.fromEntries([
		["owner_index", row[0]],
		...table.columns.map((column, index) => [column.key, row[index + 1]]),
	]);
}

/**
 * A key names the unit in JSON, but here each value has its own.
 * @param {Column} column
 */
function headingOf({heading, key}) {
	return heading ?? key.replace(/_ns$/, "")
		.replace(/(^|_)bytes$/, "$1size").replace(/_percent$/, " share")
		.replace(/gb_per_s$/, "GB/s").replace(/_/g, " ");
}

/**
 * The time that a column of instants must show to tell all of them apart.
 * @param {Cell[]} cells
 */
function resolutionOf(cells) {
	const times = [...new Set(cells)].filter(cell => typeof cell === "number").map(Number)
		.sort((a, b) => a - b);
	return Math.min(...times.slice(1).map((time, index) => (time - times[index]) / 2),
		...times.map(time => Math.abs(time) / 100 || Infinity), 1e7);
}

/** @type {Record<string, (value: number) => string>} */
const UNIT_TEXTS = {count: countText, bytes: bytesText, ns: durationText, percent: percentText};

/** @param {Cell} cell @param {string} unit */
function cellText(cell, unit) {
	if (typeof cell === "number")
		return (UNIT_TEXTS[unit] ?? realText)(cell);
	if (typeof cell === "boolean")
		return cell ? "yes" : "no";
	return Array.isArray(cell) ? cell.join(" ") : cell ?? "–";
}

/** @param {string} meaning Written for the manual, to whose pages it may link. */
function withoutLinks(meaning) {
	return meaning.replace(/\[([^\]]+)\]\([^)]*\)/g, "$1");
}

/** @typedef {Column & {cell: (row: Cell[]) => Cell, resolution?: number}} ShownColumn */

/**
 * The columns that have a value in some row. Unless `all` is set, they also need a heading.
 * @param {PageData} data @param {TableData} table @param {boolean} all
 */
function shownColumns(data, table, all) {
	/** @type {ShownColumn[]} */
	const columns = table.columns
		.map((column, index) => ({...column, cell: (/** @type {Cell[]} */ row) => row[index + 1]}))
		.filter(column => all || column.heading)
		.filter(column => table.rows.some(row => column.cell(row) !== null));
	for (const column of columns.filter(each => each.unit === "instant"))
		column.resolution = resolutionOf(table.rows.map(column.cell));
	for (const column of columns.filter(each => each.key === "name" && !each.heading))
		if (columns.some(other => other.heading === "name"))
			column.heading = "full name";
	const owners = table.owner === "device" ? data.devices : data.processes;
	if (table.owner !== "report" && owners.length > 1)
		columns.unshift({
			key: "owner", unit: "text", heading: table.owner,
			meaning: `The ${table.owner} that the row belongs to`,
			cell: row => owners[Number(row[0])],
		});
	return columns;
}

/**
 * Rows without a value come last, whichever the order.
 * @param {Cell[][]} rows @param {ShownColumn} column @param {number} order 1 or -1
 */
function sortedRows(rows, column, order) {
	const {compare} = new Intl.Collator("en", {numeric: true});
	const isText = column.unit.startsWith("text");
	const known = (/** @type {Cell} */ cell) => cell !== null && (isText || !isNaN(Number(cell)));
	return [...rows].sort((left, right) => {
		const a = column.cell(left), b = column.cell(right);
		if (!known(a) || !known(b))
			return Number(known(b)) - Number(known(a));
		return order * (isText ? compare(String(a), String(b)) : Number(a) - Number(b));
	});
}

class TableView {
	/** @param {PageData} data @param {TableData} table @param {?Instances} instances */
	constructor(data, table, instances) {
		this.instances = instances;
		this.data = data;
		this.table = table;
		this.rows = table.rows;
		this.sortKey = "";
		this.order = 0;
		this.allRows = false;
		this.allColumns = !table.columns.some(column => column.heading);
		this.grid = html("table");
		const title = table.title ?? table.key[0].toUpperCase() + table.key.slice(1).replace(/_/g, " ");
		this.element = html("details", {class: "card", id: `table-${table.key}`},
			html("summary", {}, html("h2", {}, title),
				html("span", {class: "hint"}, countedText(table.total, "row", "rows"))),
			html("p", {class: "hint"}, ...prose(withoutLinks(table.meaning))),
			html("div", {class: "scroller"}, this.grid), this.footer());
		this.element.open = Boolean(table.title) && !table.quiet;
		this.draw();
	}

	footer() {
		const {table} = this;
		/** @param {string} text @param {"allRows" | "allColumns"} setting */
		const option = (text, setting) => {
			const box = html("input", {type: "checkbox", name: setting});
			box.addEventListener("change", () => {
				this[setting] = box.checked;
				this.draw();
			});
			return html("label", {}, box, text);
		};
		return html("div", {class: "options hint"},
			table.rows.length > FIRST_ROWS &&
				option(`All ${countText(table.rows.length)} rows`, "allRows"),
			!this.allColumns && table.columns.some(column => !column.heading) &&
				option("All columns", "allColumns"),
			table.rows.length < table.total && html("span", {class: "cut"}, ...prose(
				`This page holds ${countText(table.rows.length)} of the ${countText(table.total)} ` +
				`rows, and sorts only those. For all: \`--format csv --table ${table.key}\``)));
	}

	/** @param {ShownColumn} column */
	sortBy(column) {
		const first = column.unit.startsWith("text") || column.unit === "id" ? 1 : -1;
		this.order = this.sortKey === column.key ? -this.order : first;
		this.sortKey = column.key;
		this.rows = sortedRows(this.table.rows, column, this.order);
		this.draw();
		/** @type {HTMLElement} */ (this.grid.querySelector("[aria-sort] button")).focus();
	}

	/** @param {ShownColumn} column @param {boolean} names It says what each row is. */
	heading(column, names) {
		const button = html("button", {}, headingOf(column));
		button.addEventListener("click", () => this.sortBy(column));
		withTip(button, {title: column.key, more: withoutLinks(column.meaning).replace(/`/g, ""),
			facts: []});
		const cell = html("th", {scope: "col", class: column.unit + (names ? " names" : "")}, button);
		if (column.key === this.sortKey)
			cell.setAttribute("aria-sort", this.order > 0 ? "ascending" : "descending");
		return cell;
	}

	/** @param {Cell[]} row @param {ShownColumn[]} columns @param {ShownColumn} [naming] */
	line(row, columns, naming) {
		const show = this.instances?.link(this.table.key,
			{...byKey(this.table, row), row_index: this.table.rows.indexOf(row)});
		const line = html("tr", {}, ...columns.map(column => {
			const cell = column.cell(row), names = column === naming;
			const text = column.resolution && typeof cell === "number" ?
				instantText(cell, column.resolution) : cellText(cell, column.unit);
			return html("td",
				{class: column.unit + (names ? " names" : ""), ...text.length > 40 && {title: text}},
				names && show ? html("button", {class: "link"}, text) : text);
		}));
		if (show) {
			line.classList.add("leads");
			// A drag that selects some figures ends in a click too.
			line.addEventListener("click", ({target}) =>
				(target instanceof HTMLButtonElement || getSelection()?.isCollapsed) && show());
		}
		return line;
	}

	draw() {
		const columns = shownColumns(this.data, this.table, this.allColumns);
		const namingKey = this.table.key === "ranks" ? "process" : "short_name";
		const naming = columns.find(column => column.key === namingKey) ??
			columns.find(column => column.key !== "owner");
		const rows = this.allRows ? this.rows : this.rows.slice(0, FIRST_ROWS);
		this.grid.replaceChildren(
			html("thead", {}, html("tr", {},
				...columns.map(column => this.heading(column, column === naming)))),
			html("tbody", {}, ...rows.map(row => this.line(row, columns, naming))));
	}
}

/** @param {PageData} data @param {?Instances} instances */
function showTables(data, instances) {
	const tables = data.tables.filter(table => table.key !== "findings");
	// Tables with a title, which the text report shows too, come first.
	tables.sort((a, b) => Number(!a.title) - Number(!b.title));
	for (const table of tables)
		part(table.key === "ranks" ? "#leading-tables" : "#tables")
			.append(new TableView(data, table, instances).element);
}
