// The timeline's input handlers: pointer, keyboard, search box and toolbar.
"use strict";

const ZOOM_STEP = 2, PAN_SHARE = 0.2;
/** A press that moves fewer pixels than this is a click, not a drag. */
const DRAG_SLACK = 3;

/** @param {Timeline} timeline @param {Row} row */
function listenToPointer(timeline, row) {
	const {canvas} = row;
	/** @type {?{x: number, moved: boolean}} */
	let drag = null;
	canvas.addEventListener("pointerdown", event => {
		if (event.button !== 0)
			return;
		drag = {x: event.clientX, moved: false};
		canvas.setPointerCapture(event.pointerId);
	});
	canvas.addEventListener("pointermove", ({clientX: x, clientY: y}) => {
		if (drag && (drag.moved || Math.abs(x - drag.x) >= DRAG_SLACK)) {
			timeline.pan(timeline.timeAt(drag.x) - timeline.timeAt(x));
			drag = {x, moved: true};
		}
		const hit = drag?.moved ? null : timeline.hit(row, x, y) ?? timeline.gapAt(row, x);
		const tip = hit ? timeline.barTip(hit) : !drag?.moved && timeline.binTip(row, x);
		if (tip)
			showTip(tip, x, y);
		else
			hideTip();
	});
	canvas.addEventListener("pointerup", ({clientX: x, clientY: y}) => {
		if (!drag || drag.moved)
			return;
		timeline.mark(timeline.hit(row, x, y) ?? timeline.gapAt(row, x));
		hideTip();
	});
	canvas.addEventListener("lostpointercapture", () => drag = null);
	canvas.addEventListener("pointerleave", event => event.pointerType === "touch" || hideTip());
	canvas.addEventListener("dblclick", ({clientX: x, clientY: y}) => {
		const hit = timeline.hit(row, x, y);
		if (hit)
			timeline.fit(hit);
		else
			timeline.zoom(1 / ZOOM_STEP, timeline.timeAt(x));
	});
}

/**
 * Dragging along the axis marks a span to zoom to.
 * @param {Timeline} timeline
 */
function listenToAxis(timeline) {
	const axis = part("#axis"), brush = part("#brush");
	let from = 0;
	axis.addEventListener("pointerdown", event => {
		from = event.clientX;
		axis.setPointerCapture(event.pointerId);
	});
	axis.addEventListener("pointermove", ({pointerId, clientX: x}) => {
		const {top} = axis.getBoundingClientRect(), {bottom} = part("#bands").getBoundingClientRect();
		brush.hidden = !axis.hasPointerCapture(pointerId);
		brush.style.cssText = `left: ${Math.min(from, x)}px; width: ${Math.abs(x - from)}px; ` +
			`top: ${top}px; height: ${bottom - top}px`;
	});
	axis.addEventListener("pointerup", ({clientX: x}) => {
		if (!brush.hidden && Math.abs(x - from) >= DRAG_SLACK)
			timeline.show({start: timeline.timeAt(Math.min(from, x)),
				end: timeline.timeAt(Math.max(from, x))});
	});
	axis.addEventListener("lostpointercapture", () => brush.hidden = true);
}

/**
 * The plain wheel is left to scroll the page. A pinch arrives as the wheel with Ctrl.
 * @param {Timeline} timeline @param {WheelEvent} event
 */
function turnWheel(timeline, event) {
	const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
	const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
	hideTip();
	if (event.ctrlKey || event.metaKey)
		timeline.zoom(ZOOM_STEP ** Math.max(-0.7, Math.min(event.deltaY * pixels / 60, 0.7)),
			timeline.timeAt(event.clientX));
	else if (sideways)
		timeline.pan((event.deltaX || event.deltaY) * pixels / timeline.width * timeline.length);
	else
		return;
	event.preventDefault();
}

/**
 * Moves the selection up or down by rows, to the bar that is nearest in time, in view if any is.
 * @param {Timeline} timeline @param {number} step
 */
function stepRow(timeline, step) {
	const {selected, view} = timeline;
	const rows = timeline.rows.filter(row => row.band.bars.length > 0);
	const row = rows[selected ? rows.indexOf(selected.row) + step : 0];
	const time = Math.max(selected?.bar.start ?? -Infinity, view.start);
	const distance = (/** @type {Bar} */ bar) => Math.max(bar.start - time, time - bar.end + 1, 0) +
		(bar.end < view.start || bar.start > view.end ? timeline.length : 0);
	if (row)
		timeline.select({row, bar: row.band.bars.reduce((a, b) => distance(b) < distance(a) ? b : a)});
}

/** @param {Timeline} timeline @param {number} step */
function stepBar(timeline, step) {
	if (!timeline.selected) {
		stepRow(timeline, 0);
		return;
	}
	const {row, bar} = timeline.selected, {bars} = row.band;
	timeline.select({row, bar: bars[bars.indexOf(bar) + step] ?? bar});
}

/** @param {Timeline} timeline @param {Details} details */
function listenToKeys(timeline, details) {
	/** @type {Record<string, () => void>} */
	const actions = {
		"arrowleft": () => timeline.pan(-PAN_SHARE * timeline.length),
		"arrowright": () => timeline.pan(PAN_SHARE * timeline.length),
		"+": () => timeline.zoom(1 / ZOOM_STEP),
		"=": () => timeline.zoom(1 / ZOOM_STEP),
		"-": () => timeline.zoom(ZOOM_STEP),
		"0": () => timeline.show(timeline.home),
		"arrowup": () => stepRow(timeline, -1),
		"arrowdown": () => stepRow(timeline, 1),
		"n": () => stepBar(timeline, 1),
		"p": () => stepBar(timeline, -1),
		"enter": () => timeline.selected && timeline.fit(timeline.selected),
		"/": () => part("#search").focus(),
		"c": () => details.cross(),
		"b": () => details.address.back(),
		"escape": () => timeline.mark(null),
	};
	const press = (/** @type {KeyboardEvent} */ event) => {
		const action = actions[event.key.toLowerCase()];
		const pressesButton = event.key === "Enter" && event.target !== part("#bands");
		if (!action || pressesButton || event.ctrlKey || event.metaKey || event.altKey)
			return;
		event.preventDefault();
		hideTip();
		action();
	};
	part("#bands").addEventListener("keydown", press);
	part("#details").addEventListener("keydown", press);
	part("#bands").addEventListener("blur", hideTip);
}

/** @param {Timeline} timeline */
function listenToSearch(timeline) {
	const input = /** @type {HTMLInputElement} */ (part("#search"));
	/** @type {Hit[]} */
	let hits = [];
	let current = -1;
	input.addEventListener("input", () => {
		hits = timeline.search(input.value);
		current = -1;
		hideTip();
		const total = hits.reduce((sum, {bar}) => sum + bar.end - bar.start, 0);
		part("#matches").textContent = !timeline.searching ? "" : hits.length === 0 ? "no match" :
			`${countedText(hits.length, "match", "matches")}, ${durationText(total)} summed`;
	});
	input.addEventListener("keydown", event => {
		if (event.key !== "Enter" || hits.length === 0)
			return;
		current = event.shiftKey ? (Math.max(current, 0) + hits.length - 1) % hits.length :
			(current + 1) % hits.length;
		const {start, end} = hits[current].bar;
		if ((end - start) / timeline.length * timeline.width < 2 * NARROW_BAR)
			timeline.show(padded(start, end, 10));
		timeline.select(hits[current]);
		part("#matches").textContent = `${countText(current + 1)} of ${countText(hits.length)}`;
	});
	input.addEventListener("blur", hideTip);
}

/** @param {PageData} data @returns {?Address} The way to move in it, if there is a timeline. */
function showTimeline(data) {
	if (data.timeline.all.length === 0) {
		part("#timeline").hidden = true;
		return null;
	}
	const timeline = new Timeline(data);
	for (const row of timeline.rows)
		listenToPointer(timeline, row);
	part("#bands").addEventListener("wheel", event => turnWheel(timeline, event), {passive: false});
	listenToAxis(timeline);
	listenToSearch(timeline);
	const step = typicalStep(data, timeline);
	if (step) {
		timeline.show(step.span);
		timeline.home = timeline.view;
		part("#show-step").title = step.title;
	}
	part("#show-step").hidden = !step;
	const address = new Address(timeline);
	listenToKeys(timeline, new Details(timeline, address));
	part("#show-step").addEventListener("click", () => timeline.show(timeline.home));
	part("#zoom-in").addEventListener("click", () => timeline.zoom(1 / ZOOM_STEP));
	part("#zoom-out").addEventListener("click", () => timeline.zoom(ZOOM_STEP));
	part("#show-gpu").addEventListener("click", () => timeline.show(timeline.gpu));
	part("#show-all").addEventListener("click", () => timeline.show(timeline.whole));
	part("#show-gpu").hidden = data.timeline.gpu.length === 0;
	return address;
}
