// The panel under the timeline: what the selection is, what launched it, and the ways to get there.
"use strict";

/** @param {string} key @param {Child[]} children */
function keyed(key, ...children) {
	return [html("span", {class: "key"}, `${key} `), ...children];
}

/** @param {Child[]} children What the panel says; nothing hides it. */
function showPanel(...children) {
	const panel = part("#details");
	if (panel.contains(document.activeElement))
		part("#bands").focus({preventScroll: true});
	panel.replaceChildren();
	fill(panel, {}, children).hidden = children.length === 0;
}

class Details {
	/** @param {Timeline} timeline @param {Address} address */
	constructor(timeline, address) {
		this.timeline = timeline;
		this.address = address;
		/** @type {?Bar} The work that the reader left for its call, which may have many. */
		this.left = null;
		timeline.events.addEventListener("select", () => this.draw());
	}

	/** Jumps from GPU work to its call, or from a call or a range to its work. */
	cross() {
		const {selected, relatives: {call, work}} = this.timeline;
		const target = call ?? work.find(hit => hit.bar === this.left) ?? work[0];
		if (call && selected)
			this.left = selected.bar;
		if (target)
			this.address.jump(target);
	}

	/** @param {Hit} hit Its ranges from the outermost on, and then its call. */
	chain(hit) {
		const {relations, relatives: {call, ranges}} = this.timeline, {path = 0, callName} = hit.bar;
		/** @param {string} name @param {?Hit} [drawn] */
		const link = (name, drawn) => drawn ? action(name, () => this.address.jump(drawn)) : name;
		const innermostFirst = [...ranges].sort((a, b) => b.bar.start - a.bar.start);
		const links = path === PATH_LEFT_OUT ?
			["…", ...innermostFirst.reverse().map(range => link(range.bar.look.name, range))] :
			relations.names(path).map(name =>
				link(name, innermostFirst.find(range => sameName(range.bar.look.name, name))));
		if (!hit.row.band.host)
			links.push(call ? link(call.bar.look.name, call) :
				hit.bar.call ? `${callName ?? "a call"} (not drawn on this page)` :
				"a call that is not in the trace");
		return links.length > 0 && html("p", {id: "chain"},
			...keyed(hit.row.band.host ? "called in" : "launched by",
				...links.flatMap(each => [" › ", each]).slice(1)));
	}

	/** @param {Bar} bar */
	stack(bar) {
		const frames = this.timeline.relations.stack(bar), site = frames.find(frame => frame.isSite);
		return frames.length > 0 && html("details", {id: "stack"},
			html("summary", {}, ...keyed("from", html("b", {}, (site ?? frames[0]).label))),
			html("ol", {}, ...frames.map(frame =>
				html("li", {}, frame === site ? html("b", {}, frame.label) : frame.label))));
	}

	draw() {
		const {timeline} = this, {selected, relatives: {call, work}} = timeline;
		if (!selected) {
			showPanel();
			return;
		}
		/** @param {string} id @param {string} text @param {string} key @param {() => void} act */
		const button = (id, text, key, act) =>
			fill(action(text, act, {id, class: ""}), {}, [html("kbd", {}, key)]);
		const {title, colour, more, facts} = timeline.barTip(selected);
		if (work.length > 0)
			facts.push([timeline.data.least > 0 ? "its work that is drawn singly" : "its work",
				`${countedText(work.length, "record", "records")}, ` +
				`${durationText(work.reduce((sum, {bar}) => sum + bar.end - bar.start, 0))} summed`]);
		showPanel(
			html("div", {class: "toolbar"},
				html("strong", {class: "label", title}, colour && swatch(colour), title),
				(call || work.length > 0) &&
					button("cross", call ? "Go to its call" : "Go to its work", "C", () => this.cross()),
				this.address.jumps > 0 && button("back", "Back", "B", () => this.address.back()),
				button("close", "Close", "Esc", () => timeline.mark(null))),
			more && html("p", {class: "key label", title: more}, more),
			html("p", {class: "facts"}, ...facts.map(fact => html("span", {}, ...keyed(...fact)))),
			selected.row.band.links && this.chain(selected),
			this.stack(selected.bar));
	}
}
