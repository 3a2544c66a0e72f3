// The page's entry point: parses the embedded report, shows its verdict, findings and advice, and
// then fills each section.
"use strict";

/** @param {Record<string, any>} row Of the table `advice` or `what_if`. */
function adviceItem(row) {
	const share = typeof row.saving_percent === "number" ? ` (${percentText(row.saving_percent)})` : "";
	return html("details", {class: "advice"},
		html("summary", {}, html("strong", {}, row.title ?? row.rule),
			typeof row.saving_ns === "number" && html("span", {class: "saving"},
				`predicted to save ${row.at_most ? "at most " : ""}`,
				html("b", {}, durationText(row.saving_ns) + share))),
		html("p", {}, ...prose(row.text ?? "")));
}

/** @param {PageData} data */
function showConclusions(data) {
	document.title = `${data.subject} – cutide`;
	part("#subject").textContent = data.subject;
	fill(part("#verdict"), {class: data.complete ? "complete" : "incomplete"},
		[data.verdict[0].toUpperCase() + data.verdict.slice(1)]);
	const notes = html("details", {id: "notes"},
		html("summary", {}, `${countedText(data.notes.length, "note", "notes")} on this trace`),
		html("ul", {}, ...data.notes.map(note => html("li", {}, ...prose(note)))));
	notes.open = !data.complete;
	fill(part("#conclusions"), {}, [
		data.notes.length > 0 && notes,
		...rowsOf(data, "findings").map(row => html("p", {class: "finding"}, ...prose(row.text))),
		...rowsOf(data, "what_if").map(row => adviceItem({...row, title: `What if ${row.question}`})),
		...rowsOf(data, "advice").map(adviceItem),
		...rowsOf(data, "replay").map(row =>
			row.text && html("p", {class: "hint"}, ...prose(row.text))),
	]);
	part("#footer").textContent =
		`Made by cutide ${data.version}. Times count from the first GPU activity.`;
}

/** @type {PageData} */
const pageData = JSON.parse(part("#data").textContent ?? "");
showConclusions(pageData);
const pageTimeline = showTimeline(pageData);
showBreakdowns(pageData);
showBandwidth(pageData);
showTables(pageData);
