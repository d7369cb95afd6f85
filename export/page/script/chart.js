/** A chart with two axes. The pointer or the arrow keys choose one of its items, and a line below gives its values. */
import {bindKeys, colour, drawLine, drawText, makeCanvas, pointOf, readoutLine, tickDistance, ticksBetween} from './canvas.js';
import {element} from './dom.js';
import {brief, clamp} from './format.js';

/** @typedef {import('./pack.js').Row} Row */
/** @typedef {(value: number) => number} Scale From an axis to pixels. */
/**
 * @typedef {object} Axis
 * @property {string} title with the unit
 * @property {number} from
 * @property {number} to
 * @property {boolean} [isLog]
 * @property {boolean} [isWhole] whether only whole numbers are marked
 * @property {(value: number) => string} [label]
 */
/**
 * @typedef {object} ChartOptions
 * @property {string} name
 * @property {number} height
 * @property {Axis} x
 * @property {Axis} y
 * @property {(pen: import('./canvas.js').Pen, x: Scale, y: Scale) => void} draw
 * @property {Row[]} items at least one
 * @property {(item: Row) => [number, number?]} placeOf without a second value, the item takes the whole height
 * @property {(item: Row) => string} describe
 * @property {Row} [first] the item that is described until another is chosen
 */

const CHART_MARGINS = {left: 48, right: 20, top: 24, bottom: 36};

/** @type {(axis: Axis, from: number, to: number) => Scale} */
function scaleOf(axis, from, to) {
  const warp = axis.isLog ? Math.log10 : Number, low = warp(axis.from), span = warp(axis.to) - low || 1;
  return value => from + (to - from) * (warp(value) - low) / span;
}

/** @type {(axis: Axis, most: number) => number[]} */
function ticksOf(axis, most) {
  if (!axis.isLog)
    return ticksBetween(axis.from, axis.to, Math.max(tickDistance(axis.to - axis.from || 1, most), axis.isWhole ? 1 : 0));
  const low = Math.log10(axis.from), high = Math.log10(axis.to);
  const decades = ticksBetween(low, high, Math.ceil((high - low) / most)).map(power => 10 ** power);
  return 3 * (high - low) > most ? decades : decades.flatMap(tick => [tick, 2 * tick, 5 * tick]).filter(tick => tick <= 1.001 * axis.to);
}

/** @param {ChartOptions} options */
export function chart(options) {
  const {items, placeOf} = options, {left, right, top, bottom} = CHART_MARGINS;
  const readout = readoutLine(options.describe(options.first ?? items[0]));
  /** @type {Scale} */
  let x, /** @type {Scale} */ y;
  let cursor = -1;
  const {canvas, paint} = makeCanvas(`${options.name}. The left and right arrows go through its values.`, width => {
    x = scaleOf(options.x, left, width - right);
    y = scaleOf(options.y, options.height - bottom, top);
    return options.height;
  }, (pen, width, height) => {
    for (const tick of ticksOf(options.y, (height - top - bottom) / 22)) {
      drawLine(pen, [[left, Math.round(y(tick)) + 0.5], [width - right, Math.round(y(tick)) + 0.5]], colour('--line'));
      drawText(pen, brief(tick), left - 6, y(tick), 'right');
    }
    for (const tick of ticksOf(options.x, (width - left - right) / 48)) {
      drawLine(pen, [[x(tick), height - bottom], [x(tick), height - bottom + 4]], colour('--faint'));
      drawText(pen, (options.x.label ?? brief)(tick), x(tick), height - bottom + 12, 'center');
    }
    drawText(pen, options.y.title, 0, 8);
    drawText(pen, options.x.title, width - right, height - 8, 'right');
    options.draw(pen, x, y);
    if (cursor < 0) return;
    const [across, up] = placeOf(items[cursor]);
    if (up === undefined) return drawLine(pen, [[x(across), top], [x(across), height - bottom]], colour('--ink'));
    pen.strokeStyle = colour('--ink');
    pen.lineWidth = 2;
    pen.beginPath();
    pen.arc(x(across), y(up), 9, 0, 2 * Math.PI);
    pen.stroke();
  });
  /** @param {number} place */
  const moveTo = place => {
    cursor = clamp(place, 0, items.length - 1);
    readout.textContent = options.describe(items[cursor]);
    paint();
  };
  /** @param {PointerEvent} event */
  const point = event => {
    const at = pointOf(canvas, event);
    const distances = items.map(placeOf).map(([across, up]) => Math.hypot(x(across) - at.x, up === undefined ? 0 : y(up) - at.y));
    moveTo(distances.reduce((best, distance, place) => distance < distances[best] ? place : best, 0));
  };
  canvas.addEventListener('pointermove', point);
  canvas.addEventListener('pointerdown', point);
  bindKeys(canvas, {
    ArrowLeft: () => moveTo(cursor - 1),
    ArrowRight: () => moveTo(cursor + 1),
    Home: () => moveTo(0),
    End: () => moveTo(items.length),
  });
  return element('div', {'data-chart': options.name}, canvas, readout);
}
