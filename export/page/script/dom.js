/** Makes elements. Text only ever becomes text nodes, so no name in a capture can become markup. */

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Record<string, any>} [attributes] functions listen to events; null and undefined are left out
 * @param {(Child | Child[])[]} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') node.addEventListener(name, value);
    else if (value !== null && value !== undefined) node.setAttribute(name, value);
  }
  fill(node, ...children);
  return node;
}

/** @type {(node: Element, ...children: (Child | Child[])[]) => void} */
export function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat()) if (child) node.append(child);
}

/** @type {(text: string, click: () => void, attributes?: Record<string, any>) => HTMLButtonElement} */
export const button = (text, click, attributes = {}) => element('button', {type: 'button', click, ...attributes}, text);

/** @type {(...children: (Child | Child[])[]) => HTMLElement} */
export const note = (...children) => element('p', {class: 'note'}, ...children);

/** @type {(...children: (Child | Child[])[]) => HTMLElement} */
export const controls = (...children) => element('div', {class: 'controls'}, ...children);

/** @type {(what: string, command: string) => HTMLElement} Says what the page has no room for, and how to see it. */
export const omitted = (what, command) =>
  element('p', {class: 'omitted'}, `${what} To see it all: `, element('code', {}, command));

/** @type {(facts: [string, Child][], style?: string) => HTMLElement} Those without a value are left out. */
export const factList = (facts, style = '') => element('dl', {class: `facts ${style}`}, facts.map(
  ([name, value]) => value && element('div', {}, element('dt', {}, name), element('dd', {}, value))));

/** @type {(entries: [string, string][]) => HTMLElement} Takes names with their colours. */
export const legend = entries => element('p', {class: 'legend'}, entries.map(
  ([name, paint]) => element('span', {}, element('i', {style: `background: ${paint}`}), name)));

/** @type {(label: string, value: string, change: (text: string) => void) => HTMLInputElement} */
export function searchBox(label, value, change) {
  const box = element('input', {type: 'search', placeholder: label, 'aria-label': label, value, spellcheck: 'false'});
  box.addEventListener('input', () => change(box.value));
  return box;
}
