/** A timeline that can be zoomed, moved and searched, and in which one slice is selected. */
import {ROW_HEIGHT, bindKeys, colour, drawLine, drawOutline, makeCanvas, pointOf, readoutLine} from './canvas.js';
import {button, controls, element, fill, searchBox} from './dom.js';
import {clamp, counted, duration, largestOf, smallestOf, sumOf} from './format.js';
import {AXIS_HEIGHT, drawLane, drawTimeAxis, endOf, nearestSlice, placeLanes} from './lanes.js';
import {numberSetting, remember, setting} from './state.js';

/** @typedef {import('./lanes.js').Slice} Slice */
/**
 * @typedef {object} TimeViewOptions
 * @property {string} id names its settings in the address
 * @property {Slice[]} slices the address names the selected one by its place here
 * @property {import('./lanes.js').Lane[]} lanes
 * @property {number} length what is shown at first, from 0. Slices may lie outside it
 * @property {(slice: Slice, select: (other: Slice) => void) => import('./dom.js').Child[]} inspect
 * @property {(slice: Slice) => Slice[]} [related] lines lead to these from the selected one
 */

const GUTTER = 136, NARROW = 700, SHORTEST_VIEW_NS = 200, MOST_LINES = 200;
const TIME_HINT = 'Click a slice for its details. Drag to move; Ctrl+wheel, pinch or Shift+drag to zoom. ' +
  'Keys: arrows select, W and S zoom, A and D move, Enter zooms to the selection, Esc resets.';

export class TimeView {
  /** @param {TimeViewOptions} options */
  constructor(options) {
    const {id, slices, length} = this.options = options;
    this.earliest = Math.max(Math.min(smallestOf(slices.map(slice => slice.start)), 0), -length);
    this.latest = Math.min(Math.max(largestOf(slices.map(endOf)), length), 2 * length);
    this.from = 0;
    this.to = length;
    this.left = this.right = 0;
    this.isExpanded = setting(`${id}.all`) === '1';
    /** @type {import('./lanes.js').PlacedLane[]} */
    this.placed = [];
    /** @type {Set<Slice>} */
    this.matches = null;
    /** @type {Slice} */
    this.selected = null;
    /** @type {Slice[]} */
    this.linked = [];
    /** @type {number[]} The times between which Shift+drag will zoom. */
    this.stretch = null;
    this.isDue = false;
    this.readout = readoutLine(TIME_HINT);
    this.inspector = element('div', {class: 'inspector', 'aria-live': 'polite'});
    this.status = element('span', {class: 'note', role: 'status'});
    this.range = element('span', {class: 'note range'});
    this.expander = button('All levels', () => this.expand(!this.isExpanded), {'aria-pressed': this.isExpanded});
    this.expander.hidden = options.lanes.every(lane => lane.rows.length <= lane.usualRows);
    const {canvas, paint} = makeCanvas(`Timeline. ${TIME_HINT}`, width => this.layOut(width),
      (pen, width, height) => this.draw(pen, height));
    this.canvas = canvas;
    this.paint = paint;
    this.listenToPointers();
    this.listenToKeys();
    this.setRange(1e6 * numberSetting(`${id}.from`), 1e6 * numberSetting(`${id}.to`) || length);
    this.search(setting(`${id}.find`));
    this.select(slices[numberSetting(`${id}.slice`)] ?? null);
  }

  /** @param {import('./dom.js').Child[]} [extras] further controls */
  build(extras = []) {
    const box = searchBox('Search the timeline', setting(`${this.options.id}.find`), text => this.search(text));
    box.addEventListener('keydown', event => event.key === 'Enter' && this.visitMatch(event.shiftKey ? -1 : 1));
    return element('div', {'data-timeline': this.options.id},
      controls(extras, button('+', () => this.zoom(0.5), {'aria-label': 'Zoom in'}),
        button('−', () => this.zoom(2), {'aria-label': 'Zoom out'}),
        button('Fit', () => this.show(0, this.options.length)), this.expander, box, this.status, this.range),
      this.canvas, this.readout, this.inspector);
  }

  /** @param {number} time */
  x(time) {
    return this.left + (this.right - this.left) * (time - this.from) / (this.to - this.from);
  }

  /** @param {number} x */
  timeAt(x) {
    return this.from + (this.to - this.from) * (x - this.left) / (this.right - this.left);
  }

  /** @param {number} width */
  layOut(width) {
    this.left = width < NARROW ? 0 : GUTTER;
    this.right = width;
    const {placed, height} = placeLanes(this.options.lanes, this.isExpanded, this.left > 0);
    this.placed = placed;
    return height;
  }

  /** @param {Slice} slice @returns {number} NaN if its row is not shown */
  topOf(slice) {
    const lane = this.placed.find(each => each.lane.title === slice.lane);
    return lane && slice.row < lane.rows.length ? lane.top + slice.row * ROW_HEIGHT : NaN;
  }

  /** @param {import('./canvas.js').Pen} pen @param {number} height */
  draw(pen, height) {
    const {left, right, from, to, matches, selected} = this;
    const stage = {pen, left, right, from, to, matches, x: (/** @type {number} */ time) => this.x(time)};
    drawTimeAxis(stage, height);
    for (const lane of this.placed) drawLane(stage, lane);
    pen.beginPath();
    pen.rect(left, AXIS_HEIGHT, right - left, height);
    pen.clip();
    pen.globalAlpha = 0.15;
    pen.fillStyle = colour('--faint');
    for (const [start, end] of [[from, 0], [this.options.length, to], this.stretch ?? [0, 0]])
      if (start < end) pen.fillRect(this.x(start), 0, this.x(end) - this.x(start), height);
    pen.globalAlpha = 1;
    for (const slice of selected ? [...this.linked.slice(0, MOST_LINES), selected] : []) {
      const begin = Math.max(this.x(slice.start), left - 4), end = Math.min(this.x(endOf(slice)), right + 4);
      const ends = [selected, slice].map(each => [this.x(each.start), this.topOf(each) + ROW_HEIGHT / 2]);
      if (slice !== selected) drawLine(pen, ends, colour('--accent'));
      if (begin <= end)
        drawOutline(pen, begin, this.topOf(slice), Math.max(end - begin, 1), ROW_HEIGHT - 1, colour(slice === selected ? '--ink' : '--accent'));
    }
  }

  paintSoon() {
    if (!this.isDue) requestAnimationFrame(() => { this.isDue = false; this.paint(); });
    this.isDue = true;
  }

  /** @param {number} from @param {number} to */
  setRange(from, to) {
    const span = clamp(to - from, Math.min(SHORTEST_VIEW_NS, this.options.length), this.latest - this.earliest);
    this.from = clamp(from, this.earliest, this.latest - span);
    this.to = this.from + span;
    this.range.textContent = `${duration(span)} in view`;
  }

  /** @param {number} from @param {number} to */
  show(from, to) {
    this.setRange(from, to);
    const {id, length} = this.options, isWhole = this.from === 0 && this.to === length;
    remember({[`${id}.from`]: isWhole ? null : Math.round(this.from) / 1e6, [`${id}.to`]: isWhole ? null : Math.round(this.to) / 1e6});
    this.paintSoon();
  }

  /** @param {number} factor @param {number} [fixed] the time that stays in its place; else that of the selection */
  zoom(factor, fixed) {
    const {from, to, selected} = this, middle = selected && selected.start + selected.duration / 2;
    const pivot = fixed ?? (selected && middle > from && middle < to ? middle : (from + to) / 2);
    const bounded = Math.max(factor, SHORTEST_VIEW_NS / (to - from));
    this.show(pivot - (pivot - from) * bounded, pivot + (to - pivot) * bounded);
  }

  /** @param {number} share of the view */
  pan(share) {
    const span = this.to - this.from;
    this.show(this.from + share * span, this.to + share * span);
  }

  /** @param {Slice} slice */
  zoomTo(slice) {
    const margin = Math.max(slice.duration / 4, SHORTEST_VIEW_NS / 2);
    this.show(slice.start - margin, endOf(slice) + margin);
  }

  /** @param {boolean} isExpanded */
  expand(isExpanded) {
    this.isExpanded = isExpanded;
    this.expander.setAttribute('aria-pressed', String(isExpanded));
    remember({[`${this.options.id}.all`]: isExpanded ? 1 : null});
    this.paint();
  }

  /** @param {Slice} slice may be null */
  select(slice) {
    const {id, slices, inspect, related} = this.options;
    this.selected = slice;
    this.linked = (slice && related?.(slice)) ?? [];
    this.inspector.hidden = !slice;
    fill(this.inspector, slice && inspect(slice, other => { this.reveal(other); this.canvas.focus({preventScroll: true}); }));
    remember({[`${id}.slice`]: slice && slices.indexOf(slice)});
    this.paintSoon();
  }

  /** @param {Slice} slice is selected and brought into view, unless there is none */
  reveal(slice) {
    if (!slice) return;
    const span = this.to - this.from;
    if (isNaN(this.topOf(slice))) this.expand(true);
    if (endOf(slice) < this.from || slice.start > this.to) this.show(slice.start - span / 2, slice.start + span / 2);
    this.select(slice);
  }

  /** @param {string} text */
  search(text) {
    const wanted = text.trim().toLowerCase();
    const found = wanted ? this.options.slices.filter(slice =>
      [slice.label, slice.detail, slice.op, slice.source].some(words => words?.toLowerCase().includes(wanted))) : [];
    const matches = this.matches = wanted ? new Set(found.sort((left, right) => left.start - right.start)) : null;
    const outermost = found.filter(slice => !matches.has(slice.parent));
    const total = found.length ? `, ${duration(sumOf(outermost.map(slice => slice.duration)))} together; Enter goes to the next` : '';
    this.status.textContent = wanted && counted(found.length, 'slice') + total;
    remember({[`${this.options.id}.find`]: text});
    this.paintSoon();
  }

  /** @param {number} direction */
  visitMatch(direction) {
    const found = [...this.matches ?? []], place = found.indexOf(this.selected);
    this.reveal(found[place < 0 ? 0 : (place + direction + found.length) % found.length]);
  }

  /** @param {number} across @param {number} down */
  moveSelection(across, down) {
    const rows = this.placed.flatMap(lane => lane.rows), {selected} = this;
    const place = rows.findIndex(row => row[0].lane === selected?.lane && row[0].row === selected.row);
    if (place < 0) return this.reveal(rows.length ? nearestSlice(rows[0], this.from).slice : null);
    if (across) return this.reveal(rows[place][rows[place].indexOf(selected) + across]);
    const time = clamp(selected.start, this.from, this.to);
    for (let next = place + down; rows[next]; next += down) {
      const {slice} = nearestSlice(rows[next], time);
      if (endOf(slice) >= this.from && slice.start <= this.to) return this.reveal(slice);
    }
  }

  /** @param {MouseEvent} event @returns {Slice} the one within a few pixels of it, or null */
  sliceAt(event) {
    const {x, y} = pointOf(this.canvas, event);
    const row = this.placed.map(lane => lane.rows[Math.floor((y - lane.top) / ROW_HEIGHT)]).find(Boolean);
    const near = row && x >= this.left && nearestSlice(row, this.timeAt(x));
    return near && near.distance <= this.timeAt(4) - this.timeAt(0) ? near.slice : null;
  }

  listenToKeys() {
    bindKeys(this.canvas, {
      'w': () => this.zoom(0.5), '+': () => this.zoom(0.5), '=': () => this.zoom(0.5),
      's': () => this.zoom(2), '-': () => this.zoom(2),
      'a': () => this.pan(-0.2), 'd': () => this.pan(0.2),
      'ArrowLeft': () => this.moveSelection(-1, 0), 'ArrowRight': () => this.moveSelection(1, 0),
      'ArrowUp': () => this.moveSelection(0, -1), 'ArrowDown': () => this.moveSelection(0, 1),
      'Enter': () => this.selected && this.zoomTo(this.selected),
      'Escape': () => { this.select(null); this.show(0, this.options.length); },
    });
  }

  listenToPointers() {
    const {canvas} = this;
    /** @type {Map<number, number>} Where each pressed pointer is. */
    const pressed = new Map();
    let travelled = 0, anchor = 0;
    canvas.addEventListener('pointerdown', event => {
      if (event.button) return;
      travelled = pressed.size ? Infinity : 0;
      pressed.set(event.pointerId, pointOf(canvas, event).x);
      anchor = this.timeAt(pointOf(canvas, event).x);
      this.stretch = event.shiftKey ? [anchor, anchor] : null;
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener('pointermove', event => {
      const {x} = pointOf(canvas, event), before = pressed.get(event.pointerId);
      if (before === undefined) {
        const slice = this.sliceAt(event);
        this.readout.textContent = slice ? `${slice.label}: ${duration(slice.duration)}` : TIME_HINT;
        return;
      }
      const other = [...pressed].find(([id]) => id !== event.pointerId)?.[1];
      pressed.set(event.pointerId, x);
      travelled += Math.abs(x - before);
      if (other !== undefined) {
        this.zoom(Math.max(Math.abs(before - other), 20) / Math.max(Math.abs(x - other), 20), this.timeAt(other));
      } else if (this.stretch) {
        this.stretch = [Math.min(anchor, this.timeAt(x)), Math.max(anchor, this.timeAt(x))];
        this.readout.textContent = duration(this.stretch[1] - this.stretch[0]);
        this.paintSoon();
      } else if (travelled > 3) {
        this.pan((before - x) / (this.right - this.left));
      }
    });
    /** @param {PointerEvent} event */
    const release = event => {
      if (pressed.delete(event.pointerId) && event.type === 'pointerup') {
        if (travelled <= 3) this.select(this.sliceAt(event));
        else if (this.stretch) this.show(this.stretch[0], this.stretch[1]);
      }
      this.stretch = null;
    };
    canvas.addEventListener('pointerup', release);
    canvas.addEventListener('pointercancel', release);
    canvas.addEventListener('dblclick', () => this.selected && this.zoomTo(this.selected));
    canvas.addEventListener('wheel', event => {
      const zooms = event.ctrlKey || event.metaKey, pixels = event.deltaMode ? 16 : 1;
      const sideways = Math.abs(event.deltaX) > Math.abs(event.deltaY) ? event.deltaX : event.shiftKey ? event.deltaY : 0;
      if (!zooms && !sideways) return;
      event.preventDefault();
      if (zooms) this.zoom(Math.exp(clamp(event.deltaY * pixels, -50, 50) / 100), this.timeAt(pointOf(canvas, event).x));
      else this.pan(sideways * pixels / (this.right - this.left));
    }, {passive: false});
  }
}
