/** The section with a rank's flame graphs. The root is on top, so that a zoom moves nothing above it. */
import {isInView, searchFrames} from '../../flame/frames.js';
import {ROW_HEIGHT, bindKeys, colour, colourOfName, drawOutline, drawText, fitText, makeCanvas, pointOf, readoutLine} from './canvas.js';
import {button, controls, element, fill, omitted, searchBox} from './dom.js';
import {brief, duration, fixed, frameLabel, groupBy, grouped, largestOf, sumOf} from './format.js';
import {numberSetting, remember, setting} from './state.js';
import {switchable} from './switchable.js';
import {barColumn, dataTable} from './table.js';
import {absenceOf, commandFor} from './view.js';

/** @typedef {import('./pack.js').Row} Row */
/** @typedef {import('../../flame/frames.js').Frame & {own: number, caller: FlameFrame}} FlameFrame `own` is without its callees. */

/** @type {Record<string, string>} */
const GRAPH_NAMES = {host: 'Host time', npu: 'Kernel time', perf: 'CPU samples'};
const FLAME_HINT = 'Click a frame to zoom in. Keys: arrows move, Enter zooms, Esc resets.';

/** @type {(rows: Row[]) => FlameFrame[]} */
function framesOf(rows) {
  /** @type {FlameFrame[]} */
  const open = [];
  return rows.map(({name, depth, start, weight}) => {
    const frame = open[depth] = {name, label: frameLabel(name), depth, start, weight, own: weight, caller: open[depth - 1]};
    if (frame.caller) frame.caller.own -= weight;
    return frame;
  });
}

class FlameView {
  /** @param {Row} graph @param {FlameFrame[]} frames */
  constructor(graph, frames) {
    this.graph = graph;
    this.frames = frames;
    this.focus = this.cursor = frames[numberSetting('flames.zoom')] ?? frames[0];
    this.width = 0;
    /** @type {FlameFrame[]} Those that are wide enough to see. */
    this.visible = [];
    /** @type {Set<FlameFrame>} */
    this.matches = new Set();
    this.readout = readoutLine(FLAME_HINT);
    this.status = element('span', {class: 'note', role: 'status'});
    this.functions = element('div');
    this.box = searchBox('Search: text or regex', setting('flames.find'), () => this.search());
    this.reset = button('Reset zoom', () => { this.zoom(frames[0]); this.canvas.focus({preventScroll: true}); });
    const {canvas, paint} = makeCanvas(`${graph.title}. ${FLAME_HINT}`, width => this.layOut(width), pen => this.draw(pen));
    this.canvas = canvas;
    this.paint = paint;
    this.listen();
    this.zoom(this.focus);
  }

  /** @param {HTMLElement[]} extras */
  build(extras) {
    return [controls(extras, this.box, this.reset, this.status), element('h3', {}, this.graph.title), this.readout, this.canvas, this.functions];
  }

  /** @param {number} weight */
  amount(weight) {
    const {unit, decimals} = this.graph;
    return unit === 'us' ? duration(1e3 * weight) : `${brief(weight / 10 ** decimals)} ${unit}`;
  }

  /** @param {FlameFrame} frame @returns {number[]} its left edge and its width */
  placeOf(frame) {
    const scale = this.width / this.focus.weight;
    return frame.depth < this.focus.depth ? [0, this.width] : [(frame.start - this.focus.start) * scale, frame.weight * scale];
  }

  /** @param {number} width */
  layOut(width) {
    this.width = width;
    this.visible = this.frames.filter(frame => isInView(frame, this.focus) && this.placeOf(frame)[1] >= 0.3);
    return (largestOf(this.visible.map(frame => frame.depth)) + 1) * ROW_HEIGHT + 2;
  }

  /** @param {import('./canvas.js').Pen} pen */
  draw(pen) {
    for (const frame of this.visible) {
      const [left, width] = this.placeOf(frame), top = frame.depth * ROW_HEIGHT + 1;
      pen.globalAlpha = frame.depth < this.focus.depth ? 0.55 : 1;
      pen.fillStyle = this.matches.has(frame) ? colour('--match') : colourOfName(frame.name, 5, 45);
      pen.fillRect(left, top, width > 3 ? width - 1 : width, ROW_HEIGHT - 1);
      drawText(pen, fitText(pen, frame.label, width - 6), left + 3, top + ROW_HEIGHT / 2, 'left', colour('--on-slice'));
    }
    pen.globalAlpha = 1;
    const [left, width] = this.placeOf(this.cursor);
    if (this.cursor.depth) drawOutline(pen, left + 1, this.cursor.depth * ROW_HEIGHT + 1, width - 2, ROW_HEIGHT - 1);
  }

  /** @param {FlameFrame} frame unless there is none */
  moveTo(frame) {
    if (!frame || frame === this.cursor) return;
    this.cursor = frame;
    this.describe(frame);
    this.paint();
  }

  /** @param {FlameFrame} frame */
  describe(frame) {
    this.readout.textContent = `${frame.name}: ${this.amount(frame.weight)}, ${fixed(100 * frame.weight / this.frames[0].weight, 2)}% of all; ` +
      `${this.amount(frame.own)} in itself.${frame.depth ? '' : ` ${FLAME_HINT}`}`;
  }

  /** @param {FlameFrame} frame */
  zoom(frame) {
    this.focus = this.cursor = frame;
    this.reset.hidden = !frame.depth;
    remember({'flames.zoom': this.frames.indexOf(frame) || null});
    this.describe(frame);
    this.listFunctions();
    this.search();
  }

  search() {
    const {matches, weight, sentence} = searchFrames(this.frames, this.focus, this.box.value);
    this.matches = matches;
    this.status.textContent = sentence && `${sentence}, ${this.amount(weight)}`;
    remember({'flames.find': this.box.value});
    this.paint();
  }

  listFunctions() {
    const {focus, graph} = this, isTime = graph.unit === 'us';
    const inside = this.frames.filter(frame => frame.own && frame.depth >= focus.depth && isInView(frame, focus));
    const rows = [...groupBy(inside, frame => frame.name).values()].map(same => ({label: same[0].label, own: sumOf(same.map(frame => frame.own))}));
    fill(this.functions, dataTable({id: 'frames', noun: 'frames', rows, sort: '-own', plain: true, columns: [
      {key: 'label', title: focus.depth ? 'Frame within the zoom' : 'Frame', text: 'long'},
      {key: 'own', title: `In itself (${isTime ? 'ms' : graph.unit})`, value: row => row.own / (isTime ? 1e3 : 10 ** graph.decimals), decimals: isTime ? 3 : graph.decimals},
      barColumn('own', largestOf(rows.map(row => row.own))),
      {key: 'share', title: 'Share (%)', decimals: 1, value: row => 100 * row.own / focus.weight},
    ]}));
  }

  listen() {
    /** @param {MouseEvent} event */
    const frameAt = event => {
      const {x, y} = pointOf(this.canvas, event);
      return this.visible.find(frame => frame.depth === Math.floor(y / ROW_HEIGHT) && x >= this.placeOf(frame)[0] && x < sumOf(this.placeOf(frame)));
    };
    /** @param {number} direction */
    const beside = direction => {
      const level = this.visible.filter(frame => frame.depth === this.cursor.depth);
      this.moveTo(level[level.indexOf(this.cursor) + direction]);
    };
    this.canvas.addEventListener('pointermove', event => this.moveTo(frameAt(event)));
    this.canvas.addEventListener('click', event => frameAt(event) && this.zoom(frameAt(event)));
    bindKeys(this.canvas, {
      ArrowLeft: () => beside(-1),
      ArrowRight: () => beside(1),
      ArrowUp: () => this.moveTo(this.cursor.caller),
      ArrowDown: () => this.moveTo(this.visible.filter(frame => frame.caller === this.cursor).sort((left, right) => right.weight - left.weight)[0]),
      Enter: () => this.zoom(this.cursor),
      Escape: () => { this.box.value = ''; this.zoom(this.frames[0]); },
    });
  }
}

/** @type {import('./view.js').Section} */
export function flamesSection(view) {
  const {pictures} = view, graphs = pictures.rows('page_graph');
  if (!graphs.length) return [absenceOf(view, pictures, 'the flame graphs')];
  return [switchable('flames.of', graphs.map(graph => [graph.name, GRAPH_NAMES[graph.name]]), (name, buttons) => {
    const place = graphs.findIndex(graph => graph.name === name), graph = graphs[place];
    return [...new FlameView(graph, framesOf(pictures.rows('page_frame', place))).build(buttons),
      graph.left_out > 0 && omitted(`Frames below 1/${grouped(graph.resolution)} of the whole count for their callers; ` +
        `flamegraph_${name}.svg has finer ones.`, commandFor(view, '', '--only flamegraphs -o OUT'))];
  }, ['flames.zoom'])];
}
