// Helpers that build elements and tooltips. Texts enter the page only as text nodes, so no name
// from a trace can become markup.
"use strict";

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Record<string, string | number>} Attributes */

/** @template {Element} T @param {T} element @param {Attributes} attributes @param {Child[]} children */
function fill(element, attributes, children) {
	for (const [name, value] of Object.entries(attributes))
		element.setAttribute(name, String(value));
	for (const child of children)
		if (child)
			element.append(child);
	return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} attributes @param {Child[]} children
 */
function html(tag, attributes = {}, ...children) {
	return fill(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
function svg(tag, attributes, ...children) {
	return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} selector Of an element that page.html has. */
function part(selector) {
	return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/**
 * Splits a text into nodes, making each part in backticks a <code> element.
 * @param {string} text
 */
function prose(text) {
	return text.split(/`([^`]+)`/).map((piece, index) => index % 2 ? html("code", {}, piece) : piece);
}

/**
 * A button that looks like a link.
 * @param {string} text @param {() => void} act @param {Attributes} attributes
 */
function action(text, act, attributes = {}) {
	const button = html("button", {class: "link", ...attributes}, text);
	button.addEventListener("click", act);
	return button;
}

/** @param {string} colour The name of a variable in style.css. */
function swatch(colour) {
	return html("span", {class: "swatch", style: `background: var(--${colour})`});
}

/** @typedef {{title: string, colour?: string, more?: string, facts: [string, string][]}} Tip */

/**
 * Shows the tooltip beside a point, given in window coordinates.
 * @param {Tip} tip @param {number} x @param {number} y
 */
function showTip(tip, x, y) {
	const box = part("#tooltip");
	box.replaceChildren();
	fill(box, {style: "left: 0; top: 0"}, [
		html("strong", {}, tip.colour && swatch(tip.colour), tip.title),
		tip.more && html("p", {}, tip.more),
		html("dl", {}, ...tip.facts.flatMap(([name, value]) =>
			[html("dt", {}, name), html("dd", {}, value)])),
	]);
	box.hidden = false;
	const {clientWidth, clientHeight} = document.documentElement;
	const below = y + 18 + box.offsetHeight < clientHeight;
	box.style.left = `${Math.max(4, Math.min(x + 12, clientWidth - box.offsetWidth - 4))}px`;
	box.style.top = `${Math.max(4, below ? y + 18 : y - 18 - box.offsetHeight)}px`;
}

function hideTip() {
	part("#tooltip").hidden = true;
}

/**
 * Shows the tip while the element has the pointer or the focus.
 * @template {HTMLElement | SVGElement} T @param {T} element @param {Tip} tip
 */
function withTip(element, tip) {
	const show = () => {
		const box = element.getBoundingClientRect();
		showTip(tip, box.left + box.width / 2, box.top + box.height / 2);
	};
	element.addEventListener("pointerenter", show);
	element.addEventListener("focus", show);
	element.addEventListener("pointerleave", hideTip);
	element.addEventListener("blur", hideTip);
	return element;
}
