/** Numbers and names for people. No locale is used, so the page reads like the terminal. */

/** @type {(value: number, decimals?: number) => string} */
export const fixed = (value, decimals = 3) => Number.isFinite(value) ? value.toFixed(decimals) : '–';

/** @type {(value: number) => string} As many digits as it needs, up to five. */
export const brief = value =>
  Number.isFinite(value) ? String(Math.abs(value) >= 1e4 ? Math.round(value) : Number(value.toPrecision(5))) : '–';

/** @type {(value: number) => string} */
export const grouped = value => String(value).replace(/\B(?=(\d{3})+$)/g, ',');

/** @type {(count: number, noun: string, plural?: string) => string} */
export const counted = (count, noun, plural = noun + 's') => `${grouped(count)} ${count === 1 ? noun : plural}`;

/** @type {(part: number, whole: number) => number} */
export const percentOf = (part, whole) => part === null || !whole ? null : 100 * part / whole;

/** @type {(value: number, divisor: number) => number} No value stays no value. */
export const per = (value, divisor) => value === null || value === undefined || !divisor ? null : value / divisor;

/** @type {(ns: number) => string} */
export function duration(ns) {
  const size = Math.abs(ns);
  if (size < 1e3) return `${Math.round(ns)} ns`;
  return size < 1e6 ? `${brief(ns / 1e3)} µs` : size < 1e10 ? `${brief(ns / 1e6)} ms` : `${brief(ns / 1e9)} s`;
}

/** @type {(text: string) => string} */
export const capitalised = text => text.charAt(0).toUpperCase() + text.slice(1);

/** @type {(name: string) => string} "folder/file.py(12): run" becomes "run file.py(12)", as in the SVG files. */
export function frameLabel(name) {
  const place = /^(?:.*?\/)??([^/]*?\d\)): (.*)$/s.exec(name);
  return place ? `${place[2]} ${place[1]}` : name;
}

/** @type {(shapes: string) => string} */
export const tidyShapes = shapes => (shapes ?? '').replace(/["\r\n]/g, '').replace(/;+$/, '').replace(/;/g, '; ');

/** @type {(values: number[]) => number} */
export const sumOf = values => values.reduce((sum, value) => sum + value, 0);

/** @type {(values: number[]) => number} Unlike Math.max, it takes any number of them. */
export const largestOf = values => values.reduce((most, value) => value !== null && value > most ? value : most, -Infinity);

/** @type {(values: number[]) => number} */
export const smallestOf = values => -largestOf(values.map(value => value === null ? null : -value));

/** @type {(value: number, least: number, most: number) => number} */
export const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

/**
 * @template T, K
 * @param {T[]} items
 * @param {(item: T) => K} keyOf
 * @returns {Map<K, T[]>} in order of first use
 */
export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
