// Keeps the view, the selection and the search in the URL's fragment, so that they can be shared
// and reloaded. A jump is a step in the browser's history, and so has a way back.
"use strict";

/** Browsers refuse a page that rewrites its address in every frame. */
const SAVE_DELAY_MS = 150;

class Address {
	/** @param {Timeline} timeline */
	constructor(timeline) {
		this.timeline = timeline;
		this.input = /** @type {HTMLInputElement} */ (part("#search"));
		this.timer = 0;
		/** The fragment of the page as it opens, which needs none. */
		this.plain = this.fragment();
		timeline.events.addEventListener("paint", () => {
			clearTimeout(this.timer);
			this.timer = setTimeout(() => this.save(), SAVE_DELAY_MS);
		});
		addEventListener("popstate", () => this.restore());
	}

	/** How many jumps led here. @returns {number} */
	get jumps() {
		return history.state?.jumps ?? 0;
	}

	fragment() {
		const {view, selected, rows} = this.timeline;
		const fields = new URLSearchParams(
			{from: String(Math.round(view.start)), to: String(Math.round(view.end))});
		if (selected)
			fields.set("select",
				`${rows.indexOf(selected.row)}.${selected.row.band.bars.indexOf(selected.bar)}`);
		if (this.input.value)
			fields.set("search", this.input.value);
		return `#${fields}`;
	}

	save() {
		const fragment = this.fragment();
		if (fragment !== (location.hash || this.plain))
			history.replaceState(history.state, "", fragment);
	}

	/** Whatever the fragment lacks or gets wrong is as the page opens. */
	restore() {
		const {timeline, input} = this, fields = new URLSearchParams(location.hash.slice(1));
		const [start, end] = ["from", "to"].map(key => parseFloat(fields.get(key) ?? ""));
		timeline.show(isFinite(end - start) && start < end ? {start, end} : timeline.home);
		input.value = fields.get("search") ?? "";
		input.dispatchEvent(new Event("input"));
		const [rowIndex, barIndex] = (fields.get("select") ?? "").split(".").map(parseFloat);
		const row = timeline.rows[rowIndex], bar = row?.band.bars[barIndex];
		timeline.mark(bar ? {row, bar} : null);
	}

	/** Shows what the address asks for, once the whole page is laid out. */
	open() {
		if (!location.hash)
			return;
		this.restore();
		part("#timeline").scrollIntoView();
		if (this.timeline.selected)
			this.timeline.scrollTo(this.timeline.selected.row);
	}

	/**
	 * Selects a bar, or none, and shows a span that is by default a little more than the bar.
	 * @param {?Hit} hit @param {Span} [span]
	 */
	jump(hit, span = hit ? padded(hit.bar.start, hit.bar.end, 0.75) : this.timeline.view) {
		const {timeline} = this;
		this.save();
		history.pushState({jumps: this.jumps + 1}, "");
		hideTip();
		timeline.show(span);
		timeline.mark(hit);
		const {top, bottom} = part("#bands").getBoundingClientRect();
		if (top > innerHeight / 2 || bottom < innerHeight / 2)
			part("#timeline").scrollIntoView();
		if (hit)
			timeline.scrollTo(hit.row);
		part("#bands").focus({preventScroll: true});
		this.save();
	}

	back() {
		if (this.jumps > 0)
			history.back();
	}
}
