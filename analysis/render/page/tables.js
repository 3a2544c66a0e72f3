// Shows each table of the report as a sortable HTML table, built from its column definitions.
"use strict";

const FIRST_ROWS = 12;

/**
 * A table's rows by column key, with `owner_index`; none if the report lacks the table.
 * @param {PageData} data @param {string} key @returns {Record<string, any>[]}
 */
function rowsOf(data, key) {
	const table = data.tables.find(each => each.key === key);
	return !table ? [] : table.rows.map(row => Object.fromEntries([
		["owner_index", row[0]],
		...table.columns.map((column, index) => [column.key, row[index + 1]]),
	]));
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

/** @typedef {Column & {cell: (row: Cell[]) => Cell}} ShownColumn */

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
	/** @param {PageData} data @param {TableData} table */
	constructor(data, table) {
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
			html("p", {class: "hint"}, ...prose(table.meaning)),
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

	/** @param {ShownColumn} column */
	heading(column) {
		const button = html("button", {}, column.heading ?? column.key);
		button.addEventListener("click", () => this.sortBy(column));
		withTip(button, {title: column.key, more: column.meaning.replace(/`/g, ""), facts: []});
		const cell = html("th", {scope: "col", class: column.unit}, button);
		if (column.key === this.sortKey)
			cell.setAttribute("aria-sort", this.order > 0 ? "ascending" : "descending");
		return cell;
	}

	draw() {
		const columns = shownColumns(this.data, this.table, this.allColumns);
		const rows = this.allRows ? this.rows : this.rows.slice(0, FIRST_ROWS);
		this.grid.replaceChildren(
			html("thead", {}, html("tr", {}, ...columns.map(column => this.heading(column)))),
			html("tbody", {}, ...rows.map(row => html("tr", {}, ...columns.map(column => {
				const text = cellText(column.cell(row), column.unit);
				return html("td", {class: column.unit, ...text.length > 40 && {title: text}}, text);
			})))));
	}
}

/** @param {PageData} data */
function showTables(data) {
	const tables = data.tables.filter(table => table.key !== "findings");
	// Tables with a title, which the text report shows too, come first.
	tables.sort((a, b) => Number(!a.title) - Number(!b.title));
	part("#tables").append(...tables.map(table => new TableView(data, table).element));
}
