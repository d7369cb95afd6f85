/** Canvases that are as wide as their place, sharp on any screen, and whose text keeps its size. */
import {element} from './dom.js';

/** @typedef {CanvasRenderingContext2D} Pen */

export const ROW_HEIGHT = 18;
const CHARACTER_WIDTH = 6.2;

/** @type {WeakMap<Element, () => void>} */
const painters = new WeakMap();
/** @type {Map<string, string>} */
const colours = new Map();

/** @type {(property: string) => string} Of the style sheet, such as "--ink". */
export function colour(property) {
  if (!colours.has(property)) colours.set(property, getComputedStyle(document.body).getPropertyValue(property).trim());
  return colours.get(property);
}

/** @type {(name: string, firstHue?: number, hues?: number) => string} The same name always has the same. */
export function colourOfName(name, firstHue = 0, hues = 360) {
  let hash = 0;
  for (let at = 0; at < name.length; at++) hash = Math.imul(hash ^ name.charCodeAt(at), 16777619);
  return `hsl(${firstHue + (hash >>> 8) % hues} ${colour('--slice-colour')} ${colour('--slice-light')})`;
}

/**
 * It is first painted by paintCanvases.
 * @param {string} label says what it shows and which keys work
 * @param {(width: number) => number} layOut returns the height
 * @param {(pen: Pen, width: number, height: number) => void} draw
 */
export function makeCanvas(label, layOut, draw) {
  const canvas = element('canvas', {tabindex: 0, role: 'application', 'aria-label': label});
  const paint = () => {
    const width = canvas.clientWidth;
    if (!width) return;
    /* Browsers refuse a canvas with a side of more than about 16,000 pixels. */
    const height = layOut(width), scale = Math.min(devicePixelRatio, 16000 / height);
    canvas.style.height = `${height}px`;
    canvas.width = Math.round(width * scale);
    canvas.height = Math.round(height * scale);
    const pen = canvas.getContext('2d');
    pen.scale(scale, scale);
    pen.font = '12px system-ui, sans-serif';
    pen.textBaseline = 'middle';
    draw(pen, width, height);
  };
  painters.set(canvas, paint);
  return {canvas, paint};
}

/** @param {ParentNode} [within] */
export function paintCanvases(within = document) {
  colours.clear();
  within.querySelectorAll('canvas').forEach(canvas => painters.get(canvas)());
}

/** @type {(canvas: Element, event: MouseEvent) => {x: number, y: number}} */
export function pointOf(canvas, event) {
  const box = canvas.getBoundingClientRect();
  return {x: event.clientX - box.left, y: event.clientY - box.top};
}

/** @type {(pen: Pen, text: string, x: number, y: number, align?: CanvasTextAlign, ink?: string) => void} */
export function drawText(pen, text, x, y, align = 'left', ink = colour('--faint')) {
  pen.fillStyle = ink;
  pen.textAlign = align;
  pen.fillText(text, x, y);
}

/** @type {(pen: Pen, text: string, width: number) => string} As much of it as fits. */
export function fitText(pen, text, width) {
  if (width < 4 * CHARACTER_WIDTH) return '';
  let length = Math.min(text.length, Math.ceil(1.3 * width / CHARACTER_WIDTH));
  const cut = () => length < text.length ? `${text.slice(0, length)}…` : text;
  for (let needed; length > 1 && (needed = pen.measureText(cut()).width) > width;)
    length = Math.min(length - 1, Math.floor(length * width / needed));
  return length > 1 || length === text.length ? cut() : '';
}

/** @type {(pen: Pen, points: number[][], ink: string, thickness?: number) => void} */
export function drawLine(pen, points, ink, thickness = 1) {
  pen.strokeStyle = ink;
  pen.lineWidth = thickness;
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  pen.stroke();
}

/** @type {(pen: Pen, x: number, y: number, width: number, height: number, ink?: string) => void} */
export function drawOutline(pen, x, y, width, height, ink = colour('--ink')) {
  pen.strokeStyle = ink;
  pen.lineWidth = 2;
  pen.strokeRect(x, y, width, height);
}

/** @type {(span: number, most: number) => number} A round distance that cuts the span into at most so many parts. */
export function tickDistance(span, most) {
  const rough = span / Math.max(most, 1), power = 10 ** Math.floor(Math.log10(rough));
  return power * ([1, 2, 5].find(factor => factor * power >= rough) ?? 10);
}

/** @type {(from: number, to: number, distance: number) => number[]} */
export function ticksBetween(from, to, distance) {
  const first = Math.ceil(from / distance - 1e-9), count = Math.floor(to / distance + 1e-9) - first + 1;
  return Array.from({length: count > 0 && count < 1000 ? count : 0}, (_, at) => Number(((first + at) * distance).toPrecision(14)));
}

/** @type {(hint: string) => HTMLElement} The line below a picture that tells of what is pointed at or chosen. */
export const readoutLine = hint => element('p', {class: 'readout', 'aria-live': 'polite'}, hint);

/** @type {(canvas: HTMLElement, actions: Record<string, () => void>) => void} By KeyboardEvent.key. */
export function bindKeys(canvas, actions) {
  canvas.addEventListener('keydown', event => {
    const action = actions[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
}
