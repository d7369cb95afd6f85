/** The section on memory over time and at its peak, and on leaks. */
import {colour, drawLine} from './canvas.js';
import {chart} from './chart.js';
import {controls, element, factList, legend, note} from './dom.js';
import {brief, fixed, groupBy, largestOf, per, percentOf, smallestOf, sumOf} from './format.js';
import {switchable} from './switchable.js';
import {barColumn, dataTable} from './table.js';
import {absenceOf, commandFor} from './view.js';

/** @typedef {import('./pack.js').Row} Row */
/** @typedef {import('./view.js').View} View */

const MIB = 1 << 20;
const CATEGORIES = [
  {key: 'older', name: 'older than the capture', paint: '--p4'},
  {key: 'parameters', name: 'parameters', paint: '--match'},
  {key: 'optimizer_state', name: 'optimizer state', paint: '--p3'},
  {key: 'gradients', name: 'gradients', paint: '--p1'},
  {key: 'activations', name: 'activations', paint: '--p0'},
  {key: 'temporaries', name: 'temporaries', paint: '--p2'},
  {key: 'other', name: 'other', paint: '--faint'},
];
const LEVELS = [
  {key: 'reserved', name: 'reserved', paint: '--ink'},
  {key: 'cann', name: 'held by CANN', paint: '--alarm'},
];
/** @type {Record<string, string>} */
const SHARE_NAMES = {
  category: 'By category', operator: 'By operator', line: 'By line', module: 'By module', older: 'What is older', cann: 'Within CANN',
};

/** @type {(bytes: number) => string} */
const inMib = bytes => bytes === null ? null : `${fixed(bytes / MIB, 1)} MiB`;

/** @type {(slices: Row[], floor: number) => import('./dom.js').Child[]} The axis begins at `floor` bytes. */
function memoryChart(slices, floor) {
  /** @param {{key: string}} series */
  const isThere = ({key}) => slices.some(slice => slice[key] > 0);
  const categories = CATEGORIES.filter(isThere), levels = LEVELS.filter(isThere), first = slices[0].time;
  const width = (slices[slices.length - 1].time - first) / 1e6 / (slices.length - 1);
  const points = slices.map((slice, place) => /** @type {Row} */ ({...slice, ms: place * width}));
  const most = largestOf(slices.flatMap(slice => [slice.allocated, ...levels.map(level => slice[level.key])]));
  if (!(most > floor && width > 0)) return [];
  return [chart({
    name: 'Memory by category', height: 250, items: points, placeOf: point => [point.ms + width / 2],
    first: points.reduce((fullest, point) => point.allocated > fullest.allocated ? point : fullest),
    x: {title: 'ms', from: 0, to: width * slices.length}, y: {title: 'MiB', from: floor / MIB, to: (most + (most - floor) / 20) / MIB},
    describe: point => `At ${brief(point.ms)} ms: ` + [{key: 'allocated', name: 'allocated'}, ...categories, ...levels]
      .filter(({key}) => point[key] !== null).map(({key, name}) => `${name} ${inMib(point[key])}`).join(', '),
    draw: (pen, x, y) => {
      pen.save();
      pen.beginPath();
      pen.rect(0, 0, x(width * slices.length), y(floor / MIB));
      pen.clip();
      for (const [place, point] of points.entries()) {
        const left = Math.round(x(place * width)), right = Math.round(x((place + 1) * width));
        let below = 0;
        for (const {key, paint} of categories) {
          pen.fillStyle = colour(paint);
          pen.fillRect(left, y((below + point[key]) / MIB), right - left, y(0) - y(point[key] / MIB));
          below += point[key];
        }
      }
      for (const {key, paint} of levels) {
        drawLine(pen, points.filter(point => point[key] !== null).flatMap(point =>
          [[x(point.ms), y(point[key] / MIB)], [x(point.ms + width), y(point[key] / MIB)]]), colour(paint), 1.5);
      }
      pen.restore();
    },
  }), legend([...categories, ...levels].map(series =>
    [series.name, `var(${series.paint})${levels.includes(series) ? '; height: 2px; vertical-align: middle' : ''}`]))];
}

/** @type {(slices: Row[]) => import('./dom.js').Child[]} Parameters often take most of the height, and never change. */
function memoryOverTime(slices) {
  const floor = smallestOf(slices.map(slice => slice.older));
  if (!slices.length) return [];
  if (!(floor > 0 && floor < Infinity)) return memoryChart(slices, 0);
  return [switchable('memory.from', [['zero', 'All memory'], ['older', 'Only what changes']],
    (from, buttons) => [controls(buttons), ...memoryChart(slices, from === 'zero' ? 0 : floor)])];
}

/** @type {(shares: Row[]) => import('./dom.js').Child[]} */
function peakTable(shares) {
  const groups = groupBy(shares, share => share.grouping);
  if (!groups.size) return [];
  return [element('h3', {}, 'What holds the peak'), switchable('peak.by', [...groups.keys()].map(key => [key, SHARE_NAMES[key]]), (key, extras) => {
    const rows = groups.get(key), all = sumOf(rows.map(row => row.bytes));
    return [dataTable({id: 'peak', noun: 'holders', rows, sort: '-bytes', plain: true, extras, columns: [
      {key: 'name', title: 'Held by', text: 'long'},
      {key: 'bytes', title: 'Memory (MiB)', decimals: 1, value: row => row.bytes / MIB},
      barColumn('bytes', largestOf(rows.map(row => row.bytes))),
      {key: 'share', title: 'Share (%)', decimals: 1, value: row => percentOf(row.bytes, all)},
    ]})];
  })];
}

/** @type {(leaks: Row[]) => import('./dom.js').Child[]} */
const leakTable = leaks => leaks.length ? [
  element('h3', {}, 'What grows from step to step'),
  dataTable({id: 'leaks', noun: 'leaks', rows: leaks, sort: '-bytes_per_step', plain: true, columns: [
    {key: 'operator', title: 'Operator', text: 'long'},
    {key: 'bytes_per_step', title: 'Kept (MiB a step)', value: leak => per(leak.bytes_per_step, MIB)},
    {key: 'line', title: 'Line', text: 'long', optional: true},
    {key: 'module', title: 'Module', text: 'long', optional: true},
    {key: 'steps', title: 'In steps', decimals: 0},
  ]}),
] : [];

/** @type {import('./view.js').Section} */
export function memorySection(view) {
  const {account, tables} = view, peaks = tables.rows('memory_peak');
  const peak = peaks.find(each => each.device === account.device) ?? (account.account ? null : peaks[0]);
  /** @param {string} table */
  const own = table => tables.rows(table).filter(row => row.device === peak?.device);
  return [
    absenceOf(view, tables, 'the memory and the counters'),
    peak && factList([
      ['Peak allocated', inMib(peak.allocated)],
      ['Most reserved', inMib(peak.most_reserved)],
      ['Most workspace', inMib(peak.workspace)],
      ['Most of CANN', inMib(peak.cann)],
      ['Most of the process', inMib(peak.process)],
    ], 'figures'),
    peak?.operator && note(`${peak.operator} reaches the peak${peak.step === null ? '' : ` in step ${peak.step}`}${peak.line ? `, at ${peak.line}` : ''}.`),
    ...memoryOverTime(own('memory_slice')),
    ...leakTable(own('memory_leak')),
    ...peakTable(own('peak_share')),
    peak && note('For every holder and leak: ', element('code', {}, commandFor(view, 'memory', '--json'))),
  ];
}
