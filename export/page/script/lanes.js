/** Lays slices out in lanes and rows, and draws them. time_view.js adds the zoom and the selection. */
import {ROW_HEIGHT, colour, drawLine, drawText, fitText, tickDistance, ticksBetween} from './canvas.js';

/**
 * @typedef {import('./pack.js').Row & {start: number, duration: number, label: string, lane: string, paint: () => string}} Slice
 * Times are ns. It may have `ink`, the colour of its label, `opacity`, and `tone`, if its colour is a property that
 * has a meaning. stackSlices adds `row` and `parent`.
 */
/** @typedef {{title: string, rows: Slice[][], usualRows: number}} Lane With 0 usual rows it shows only when expanded. */
/** @typedef {{lane: Lane, top: number, rows: Slice[][], hidden: number}} PlacedLane */
/**
 * @typedef {object} Stage What one painting needs.
 * @property {import('./canvas.js').Pen} pen
 * @property {number} left where time begins, in pixels
 * @property {number} right
 * @property {number} from in ns
 * @property {number} to
 * @property {(time: number) => number} x
 * @property {Set<Slice>} matches null without a search
 */

export const AXIS_HEIGHT = 22;
const MOST_LANE_ROWS = 32, MOST_PLACED_ROWS = 400, LANE_GAP = 6, LANE_TITLE_HEIGHT = 16;

/** @type {(slice: Slice) => number} */
export const endOf = slice => slice.start + slice.duration;

/** @type {(slices: Slice[]) => Slice[][]} Each goes below those that are open when it starts, or into a free row. */
export function stackSlices(slices) {
  /** @type {Slice[][]} */
  const rows = [];
  /** @type {(row: number) => Slice} */
  const lastOf = row => rows[row]?.[rows[row].length - 1];
  for (const slice of [...slices].sort((left, right) => left.start - right.start || right.duration - left.duration)) {
    let row = 0;
    while (row < MOST_LANE_ROWS - 1 && rows[row] && endOf(lastOf(row)) > slice.start) row++;
    slice.row = row;
    slice.parent = row && endOf(lastOf(row - 1)) >= endOf(slice) ? lastOf(row - 1) : null;
    (rows[row] ??= []).push(slice);
  }
  return rows;
}

/** @type {(row: Slice[], time: number) => number} How many of a row's slices have started by then. */
export function startedBy(row, time) {
  let low = 0;
  for (let high = row.length; low < high;) {
    const middle = (low + high) >> 1;
    if (row[middle].start <= time) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** @type {(row: Slice[], time: number) => {slice: Slice, distance: number}} */
export function nearestSlice(row, time) {
  const next = startedBy(row, time), before = row[next - 1], after = row[next];
  const behind = before ? Math.max(time - endOf(before), 0) : Infinity, ahead = after ? after.start - time : Infinity;
  return behind <= ahead ? {slice: before, distance: behind} : {slice: after, distance: ahead};
}

/** @type {(lanes: Lane[], isExpanded: boolean, hasGutter: boolean) => {placed: PlacedLane[], height: number}} */
export function placeLanes(lanes, isExpanded, hasGutter) {
  const placed = [];
  let top = AXIS_HEIGHT + LANE_GAP / 2, room = MOST_PLACED_ROWS;
  for (const lane of lanes) {
    const rows = lane.rows.slice(0, Math.min(isExpanded ? MOST_LANE_ROWS : lane.usualRows, room));
    if (!rows.length) continue;
    top += hasGutter ? 0 : LANE_TITLE_HEIGHT;
    placed.push({lane, top, rows, hidden: lane.rows.length - rows.length});
    top += rows.length * ROW_HEIGHT + LANE_GAP;
    room -= rows.length;
  }
  return {placed, height: top};
}

/** @type {(stage: Stage, height: number) => void} */
export function drawTimeAxis({pen, left, right, from, to, x}, height) {
  const distance = tickDistance(to - from, (right - left) / 90);
  const [unit, size] = Math.max(-from, to) < 2e6 ? ['µs', 1e3] : distance < 1e9 ? ['ms', 1e6] : ['s', 1e9];
  const decimals = Math.max(0, -Math.floor(Math.log10(distance / size) + 1e-9));
  for (const tick of ticksBetween(from, to, distance)) {
    const at = Math.round(x(tick)) + 0.5, text = `${(tick / size).toFixed(decimals)} ${unit}`;
    drawLine(pen, [[at, 4], [at, height]], colour('--line'));
    if (at + 4 + pen.measureText(text).width < right) drawText(pen, text, at + 4, 11);
  }
}

/**
 * Slices below a pixel share that pixel, which is as solid as they fill it. So a sparse stream looks sparse.
 * Tones divide the pixel's height, since the longest slice alone would hide a mix.
 * @type {(stage: Stage, row: Slice[], top: number) => void}
 */
function drawRow({pen, left, right, from, to, x, matches}, row, top) {
  /** @type {{slice: Slice, at: number, filled: number, tones: Record<string, number>}} */
  let pixel = null;
  /** @type {(slice: Slice, at: number, width: number, opacity: number) => void} */
  const box = (slice, at, width, opacity) => {
    pen.globalAlpha = !matches ? opacity * (slice.opacity ?? 1) : matches.has(slice) ? 1 : 0.18 * opacity;
    pen.fillStyle = matches?.has(slice) ? colour('--match') : slice.paint();
    pen.fillRect(at, top, width, ROW_HEIGHT - 1);
  };
  const flush = () => {
    if (!pixel) return;
    if (matches || !pixel.slice.tone) return box(pixel.slice, pixel.at, 1, Math.min(0.25 + pixel.filled, 1));
    let above = top;
    pen.globalAlpha = pixel.slice.opacity ?? 1;
    for (const [tone, filled] of Object.entries(pixel.tones).sort()) {
      const height = (ROW_HEIGHT - 1) * filled / Math.max(pixel.filled, 1);
      pen.fillStyle = colour(tone);
      pen.fillRect(pixel.at, above, 1, height);
      above += height;
    }
  };
  for (let at = Math.max(startedBy(row, from) - 1, 0); at < row.length && row[at].start < to; at++) {
    const slice = row[at], begin = Math.max(x(slice.start), left), width = Math.min(x(endOf(slice)), right) - begin;
    if (width < 0) continue;
    if (width >= 1) {
      box(slice, begin, width > 4 ? width - 0.7 : width, 1);
      pen.globalAlpha = matches && !matches.has(slice) ? 0.45 : 1;
      const ink = matches || slice.opacity < 1 ? colour('--ink') : slice.ink ?? colour('--on-slice');
      if (width > 30) drawText(pen, fitText(pen, slice.label, width - 6), begin + 3, top + ROW_HEIGHT / 2, 'left', ink);
      continue;
    }
    if (pixel?.at !== Math.floor(begin)) {
      flush();
      pixel = {slice, at: Math.floor(begin), filled: 0, tones: {}};
    }
    pixel.filled += width;
    if (slice.tone) pixel.tones[slice.tone] = (pixel.tones[slice.tone] ?? 0) + width;
    if (matches ? matches.has(slice) : slice.duration > pixel.slice.duration) pixel.slice = slice;
  }
  flush();
  pen.globalAlpha = 1;
}

/** @type {(stage: Stage, placed: PlacedLane) => void} */
export function drawLane(stage, {lane, top, rows, hidden}) {
  const {pen, left, right} = stage, line = top - LANE_GAP / 2 - (left ? 0 : LANE_TITLE_HEIGHT) + 0.5;
  const more = hidden ? `+${hidden} ${hidden > 1 ? 'levels' : 'level'}` : '', isBelow = left && rows.length > 1;
  drawLine(pen, [[0, line], [right, line]], colour('--line'));
  drawText(pen, fitText(pen, more && !isBelow ? `${lane.title}, ${more}` : lane.title, (left || right) - 8), 0,
    left ? top + ROW_HEIGHT / 2 : top - LANE_TITLE_HEIGHT / 2, 'left', colour('--ink'));
  if (isBelow) drawText(pen, more, 0, top + 1.5 * ROW_HEIGHT);
  rows.forEach((row, place) => drawRow(stage, row, top + place * ROW_HEIGHT));
}
