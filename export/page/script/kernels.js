/** The sections on where a device's time goes: kernels with their roofline, and modules. */
import {colour, drawLine, drawText, fitText} from './canvas.js';
import {chart} from './chart.js';
import {element, factList, legend, note, omitted} from './dom.js';
import {brief, capitalised, fixed, grouped, largestOf, per, percentOf, smallestOf, sumOf, tidyShapes} from './format.js';
import {switchable} from './switchable.js';
import {barColumn, dataTable} from './table.js';
import {absenceOf, commandFor, stepUnit} from './view.js';

/** @typedef {import('./pack.js').Row} Row */
/** @typedef {import('./table.js').Column} Column */
/** @typedef {import('./view.js').View} View */

/** The name of the row of kernel_use that stands for those that have none. */
const ALL_OTHERS = '(all others)';
/** @type {Record<string, string>} */
const BOUND_PAINTS = {compute: '--p0', memory: '--p2', latency: '--p1', unknown: '--faint'};

/** @type {(view: View, grouping: string) => Row[]} */
const usesBy = ({tables, account}, grouping) =>
  tables.rows('kernel_use', account.account).filter(row => row.grouping === grouping);

/** @type {(account: Row, rows: Row[]) => Column[]} */
function timeColumns(account, rows) {
  const all = sumOf(rows.map(row => row.ms));
  return [
    {key: 'ms', title: `Time (${stepUnit(account)})`},
    barColumn('ms', largestOf(rows.map(row => row.ms))),
    {key: 'share', title: 'Share (%)', decimals: 1, value: row => percentOf(row.ms, all)},
    {key: 'calls', title: account.has_marks ? 'Calls a step' : 'Calls', value: row => per(row.calls, account.steps),
      show: row => brief(per(row.calls, account.steps))},
  ];
}

/** @type {Column[]} */
const RATE_COLUMNS = [
  {key: 'call_us', title: 'A call (µs)', decimals: 1, value: row => per(row.total_ms, row.calls / 1e3), optional: true},
  {key: 'tflops', title: 'TFLOP/s', decimals: 2, optional: true,
    show: row => `${row.is_estimate && row.tflops ? '~' : ''}${fixed(row.tflops, 2)}`},
  {key: 'gb_per_s', title: 'GB/s', decimals: 0, optional: true},
  {key: 'bound', title: 'Bound by', text: 'word', value: row => row.bound === 'unknown' ? null : row.bound, optional: true},
  {key: 'pipe', title: 'Busiest pipe', text: 'word', optional: true,
    value: row => row.pipe && row.pipe !== 'none' ? `${row.pipe} ${fixed(100 * row[row.pipe], 0)}%` : null},
];

/** @type {(view: View, rows: Row[], grouping: string) => HTMLElement} */
const restOf = (view, rows, grouping) => rows.some(row => row.name === ALL_OTHERS) &&
  omitted(`One row stands for all but the ${grouped(rows.length - 1)} longest.`, commandFor(view, 'kernels', `--by ${grouping}`));

/** @type {(view: View, grouping: string, extras: HTMLElement[]) => import('./dom.js').Child[]} */
function kernelTable(view, grouping, extras) {
  const {job, account} = view, types = job.pack.rows('kernel_type', account.place), uses = usesBy(view, grouping);
  const useOf = new Map(uses.map(use => [use.name, use]));
  /* The types divide the step's compute time as --json does, and every rank has them. */
  const rows = grouping === 'type' ? types.map(({type, calls, ms}) => ({
    ...useOf.get(type), name: type, calls, ms, total_ms: useOf.has(type) ? calls * useOf.get(type).total_ms / useOf.get(type).calls : null,
  })) : uses;
  return [
    dataTable({id: 'kernels', noun: `${grouping}s`, rows, sort: '-ms', extras, columns: [
      {key: 'name', title: grouping === 'phase' ? 'Phase' : 'Type', text: 'long'},
      {key: 'shapes', title: 'Input shapes', text: 'long', value: row => tidyShapes(row.shapes), optional: true},
      ...timeColumns(account, rows).map(column => column.key === 'share' && grouping === 'type' && account.compute_ms
        ? {...column, title: 'Of compute (%)', value: (/** @type {Row} */ row) => percentOf(row.ms, account.compute_ms)} : column),
      ...RATE_COLUMNS,
    ]}),
    grouping === 'type' ? types.length < types.whole &&
      omitted(`The page has room for ${grouped(types.length)} of ${grouped(types.whole)} types.`, commandFor(view, 'kernels'))
      : restOf(view, rows, grouping),
    rows.some(row => row.is_estimate && row.tflops) && note('~ marks an estimate: the shapes hide padding or a mask.'),
  ];
}

/** @type {(view: View, shapes: Row[]) => import('./dom.js').Child[]} */
function roofline({tables, account}, shapes) {
  const [roof] = tables.rows('roof', account.account), bandwidth = per(roof?.gb_per_s, 1e3);
  const points = shapes.filter(row => row.name !== ALL_OTHERS && row.flops > 0 && row.bytes > 0 && row.tflops > 0)
    .map(row => /** @type {Row} */ ({...row, intensity: row.flops / row.bytes})).sort((left, right) => left.intensity - right.intensity);
  if (!points.length) return [];
  const roofs = [...new Set([roof?.tflops, ...points.map(point => point.peak_tflops)].filter(Boolean))].sort((left, right) => right - left);
  /** @param {number[]} values */
  const decades = values => ({from: 10 ** Math.floor(Math.log10(smallestOf(values) / 1.3)), to: 10 ** Math.ceil(Math.log10(1.3 * largestOf(values))), isLog: true});
  const across = decades([...points.map(point => point.intensity), ...bandwidth ? roofs.map(peak => peak / bandwidth) : []]);
  const up = decades([...points.map(point => point.tflops), ...roofs]);
  const longest = points.reduce((best, point) => point.ms > best.ms ? point : best);
  const plot = chart({
    name: 'Roofline', height: 300, items: points, first: longest, placeOf: point => [point.intensity, point.tflops],
    x: {title: 'FLOP/byte', ...across}, y: {title: 'TFLOP/s', ...up},
    describe: point => `${point.name} ${tidyShapes(point.shapes)}: ${brief(point.tflops)} TFLOP/s at ${brief(point.intensity)} FLOP/byte; ` +
      `${fixed(point.ms)} ${stepUnit(account)}${point.bound === 'unknown' ? '' : `, bound by ${point.bound}`}`,
    draw: (pen, x, y) => {
      roofs.forEach((peak, place) => {
        const ridge = bandwidth ? peak / bandwidth : across.from;
        drawLine(pen, [[x(ridge), y(peak)], [x(across.to), y(peak)]], colour(place ? '--faint' : '--ink'), place ? 1 : 1.5);
        drawText(pen, `${fixed(peak, 0)} TFLOP/s`, x(across.to), y(peak) + (place ? 9 : -8), 'right', colour('--ink'));
      });
      if (bandwidth) {
        const from = Math.max(across.from, up.from / bandwidth), to = Math.min(across.to, (roofs[0] ?? up.to) / bandwidth), middle = Math.sqrt(from * to);
        drawLine(pen, [[x(from), y(from * bandwidth)], [x(to), y(to * bandwidth)]], colour('--ink'), 1.5);
        drawText(pen, `${fixed(roof.gb_per_s, 0)} GB/s`, x(middle) - 4, y(middle * bandwidth) - 10, 'right', colour('--ink'));
      }
      pen.globalAlpha = 0.7;
      for (const point of [...points].sort((left, right) => right.ms - left.ms)) {
        pen.fillStyle = colour(BOUND_PAINTS[point.bound]);
        pen.beginPath();
        pen.arc(x(point.intensity), y(point.tflops), 3 + 9 * Math.sqrt(point.ms / longest.ms || 0), 0, 2 * Math.PI);
        pen.fill();
      }
      pen.globalAlpha = 1;
      const isRight = x(longest.intensity) + 16 + pen.measureText(longest.name).width < x(across.to);
      drawText(pen, fitText(pen, longest.name, 160), x(longest.intensity) + (isRight ? 16 : -16), y(longest.tflops), isRight ? 'left' : 'right');
    },
  });
  const bounds = Object.keys(BOUND_PAINTS).filter(bound => points.some(point => point.bound === bound));
  const assumed = [roof?.tflops_from === 'assumed' && 'compute', roof?.bandwidth_from === 'assumed' && 'memory'].filter(Boolean);
  return [
    element('h3', {}, 'Roofline'),
    note('One circle for each type and shape with known FLOPs; the larger, the more time. ',
      !roofs.length ? 'The roofs of this chip are not known.'
        : assumed.length > 0 && `The ${assumed.join(' and ')} roof is assumed${roof.like ? ` to be that of ${roof.like}` : ''}.`),
    plot,
    legend(bounds.map(bound => [bound === 'unknown' ? 'bound unknown' : `bound by ${bound}`, `var(${BOUND_PAINTS[bound]})`])),
  ];
}

/** @type {(view: View, use: Row) => HTMLElement} */
function utilisation({tables, account}, use) {
  const [roof] = tables.rows('roof', account.account), least = use.formula_share < 0.995 ? 'at least ' : '';
  /** @param {number} share */
  const percent = share => share && `${least}${fixed(100 * share, share < 0.001 ? 3 : 1)}%`;
  return factList([
    [account.has_marks ? 'TFLOP a step' : 'TFLOP', use.flops && least + brief(use.flops / 1e12)],
    [`Of the ${roof?.tflops_from === 'assumed' ? 'assumed ' : ''}compute roof`, percent(use.hardware_share)],
    ['Without recomputation (MFU)', percent(use.model_share)],
    ['Cube time with known FLOPs', least && `${fixed(100 * use.formula_share, 0)}%`],
  ], 'figures');
}

/** @type {import('./view.js').Section} */
export function kernelsSection(view) {
  const {job, account, tables} = view, shapes = usesBy(view, 'shape');
  if (!job.pack.rows('kernel_type', account.place).whole) return [];
  const [use] = tables.rows('utilisation', account.account);
  const groupings = ['type', shapes.some(row => row.shapes) && 'shape', usesBy(view, 'phase').length > 1 && 'phase'].filter(Boolean);
  return [
    use && utilisation(view, use),
    switchable('kernels.by', groupings.map(grouping => [grouping, `By ${grouping}`]),
      (grouping, buttons) => kernelTable(view, grouping, groupings.length > 1 ? buttons : [])),
    absenceOf(view, tables, 'the shapes, the roofline, the modules, the advice and the collectives'),
    ...roofline(view, shapes),
  ];
}

/** @type {import('./view.js').Section} */
export function modulesSection(view) {
  const {account} = view, rows = usesBy(view, 'module');
  if (rows.length < 2) return [];
  return [
    note('The time of the kernels that work for each module.'),
    dataTable({id: 'modules', noun: 'modules', rows, sort: '-ms', columns: [
      {key: 'name', title: 'Module', text: 'long'},
      ...timeColumns(account, rows),
      ...['forward', 'backward', 'recomputation', 'optimizer'].map(phase => ({
        key: phase, title: `${capitalised(phase)} (ms)`, optional: true,
        value: (/** @type {Row} */ row) => row[`${phase}_ms`] ? row.ms * row[`${phase}_ms`] / row.total_ms : null,
      })),
      ...RATE_COLUMNS.slice(1, 4),
    ]}),
    restOf(view, rows, 'module'),
  ];
}
