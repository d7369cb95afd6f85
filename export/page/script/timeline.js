/** The section with the timeline of a rank's typical and slowest step. */
import {colour, colourOfName} from './canvas.js';
import {button, element, factList, legend, note, omitted} from './dom.js';
import {counted, duration, fixed, frameLabel, groupBy, grouped, sumOf, tidyShapes} from './format.js';
import {endOf, stackSlices} from './lanes.js';
import {pathSlices} from './path.js';
import {switchable} from './switchable.js';
import {dataTable} from './table.js';
import {TimeView} from './time_view.js';
import {PARTS, absenceOf, chooseAccount, commandFor} from './view.js';

/** @typedef {import('./lanes.js').Slice} Slice */
/** @typedef {import('./pack.js').Row} Row */
/** @typedef {import('./view.js').View} View */

/** @type {Record<string, {noun: string, place: number, rows: number}>} The lanes' order, and their usual rows. */
const SLICE_KINDS = {
  path: {noun: 'critical path', place: 0, rows: 1},
  python: {noun: 'Python function', place: 1, rows: 4},
  gc: {noun: 'garbage collection', place: 2, rows: 1},
  marker: {noun: 'mark', place: 3, rows: 2},
  operator: {noun: 'operator', place: 4, rows: 4},
  call: {noun: 'call', place: 4, rows: 3},
  kernel: {noun: 'kernel', place: 5, rows: 2},
  copy: {noun: 'copy', place: 5, rows: 2},
  collective: {noun: 'collective', place: 6, rows: 2},
  part: {noun: 'part of the step', place: 7, rows: 1},
};
/** @type {Record<string, string>} */
const PATH_PAINTS = {kernel: '--p0', communication: '--p2', copy: '--p3', host: '--match', launch: '--match', unknown: '--p4'};
/** @type {Record<string, string>} */
const STEP_TITLES = {
  typical: 'Typical step #', slowest: 'Slowest step #', both: 'Step #', left_out: 'Step #, outside the means',
  replayed: 'Step #, with the critical path',
};
const USUAL_LANES_OF_A_KIND = 6, DARK_INK = '#10151c';

/** @type {(slice: Row) => string} The property of its colour; none if that goes by its name. */
function fixedPaintOf(slice) {
  if (slice.kind === 'path') return PATH_PAINTS[slice.work];
  if (slice.kind === 'part') return PARTS.find(part => part.name === slice.name)?.paint;
  return {collective: '--p2', copy: '--p3', gc: '--p1'}[/** @type {'copy'} */ (slice.kind)];
}

/** @type {(row: Row) => Slice} */
function dressSlice(row) {
  const name = row.name ?? '', property = fixedPaintOf(row);
  const label = row.merged ? `${grouped(row.merged)} short ones` : row.kind === 'python' ? frameLabel(name).replace(/^nn\.Module: /, '') : name;
  /* Kernels are blue to green, and the host's work takes the other hues. */
  const [firstHue, hues] = row.kind === 'kernel' ? [165, 75] : row.kind === 'python' ? [25, 70] : [235, 130];
  row.label = label;
  row.tone = row.kind === 'path' || row.kind === 'part' ? property : undefined;
  row.paint = () => property ? colour(property) : colourOfName(row.merged ? '' : name, firstHue, hues);
  row.ink = property && property !== '--p4' && property !== '--match' ? DARK_INK : undefined;
  row.opacity ??= row.merged ? Math.max(row.busy / (row.duration || 1), 0.3) : 1;
  return /** @type {Slice} */ (row);
}

/** @type {(slices: Slice[]) => import('./lanes.js').Lane[]} Of many lanes of one kind, the busiest show at first. */
function lanesOf(slices) {
  const all = [...groupBy(slices, slice => slice.lane)].map(([title, own]) => {
    const rows = stackSlices(own);
    return {title, rows, kind: SLICE_KINDS[own[0].kind], busy: sumOf(rows[0].map(slice => slice.duration)), usualRows: 0};
  }).sort((left, right) => left.kind.place - right.kind.place || right.busy - left.busy);
  for (const alike of groupBy(all, lane => lane.kind.place).values())
    alike.slice(0, USUAL_LANES_OF_A_KIND).forEach(lane => { lane.usualRows = lane.kind.rows; });
  return all;
}

/** @type {(slices: Slice[], host: Slice) => Slice[]} What it launched, itself or through what it called. */
function launchedBy(slices, host) {
  return slices.filter(slice => {
    let owner = slices[slice.owner];
    while (owner && owner !== host) owner = owner.parent;
    return Boolean(owner);
  }).sort((left, right) => left.start - right.start);
}

/** @type {(work: Slice[], select: (slice: Slice) => void) => import('./dom.js').Child[]} */
function listLaunched(work, select) {
  return [
    note(`It launched ${counted(work.length, 'piece')} of work, ${duration(sumOf(work.map(each => each.duration)))} together:`),
    dataTable({id: 'launched', noun: 'kernels', rows: work, plain: true, columns: [
      {key: 'label', title: 'Kernel', text: 'long', show: row => button(row.label, () => select(/** @type {Slice} */ (row)), {class: 'link'})},
      {key: 'shapes', title: 'Input shapes', text: 'long', value: row => tidyShapes(row.shapes), optional: true},
      {key: 'lane', title: 'On', text: 'word'},
      {key: 'start', title: 'Start (ms)', value: row => row.start / 1e6},
      {key: 'duration', title: 'Time (µs)', value: row => row.duration / 1e3},
    ]}),
  ];
}

/** @type {(view: View, slices: Slice[], slice: Slice, select: (other: Slice) => void) => import('./dom.js').Child[]} */
function inspectSlice({job}, slices, slice, select) {
  const owner = slices[slice.owner], work = launchedBy(slices, slice);
  /** @type {(other: Slice) => HTMLElement} */
  const link = other => other && button(other.label, () => select(other), {class: 'link'});
  const launcher = slice.op && slice.op !== owner?.name ? element('span', {}, slice.op, owner && ', within ', link(owner)) : link(owner);
  return [
    element('h3', {}, slice.label, element('small', {}, ` ${SLICE_KINDS[slice.kind].noun}`)),
    factList([
      ['Time', duration(slice.duration)],
      ['Start', `${fixed(slice.start / 1e6)} ms`],
      ['Busy for', slice.merged && duration(slice.busy)],
      ['Lane', slice.kind !== 'path' && slice.lane],
      ['Kind of work', slice.work],
      ['On', slice.elsewhere && button(slice.elsewhere.name, () => chooseAccount(job, slice.elsewhere), {class: 'link'})],
      [slice.kind === 'kernel' ? 'Name' : slice.kind === 'marker' ? 'Domain' : 'Size', slice.detail !== slice.name && slice.detail],
      ['Input shapes', tidyShapes(slice.shapes)],
      ['Source line', slice.source ?? (slice.kind === 'python' && !slice.name.startsWith('nn.') && slice.name)],
      ['Launched by', launcher],
      ['After its operator ended', owner?.name === slice.op && owner && slice.start > endOf(owner) && duration(slice.start - endOf(owner))],
      ['Called by', SLICE_KINDS[slice.kind].place <= SLICE_KINDS.call.place && link(slice.parent)],
    ]),
    ...work.length ? listLaunched(work, select) : [],
  ];
}

/** @type {(view: View, step: Row, rows: Row[], extras: HTMLElement[]) => import('./dom.js').Child[]} */
function drawStep(view, step, rows, extras) {
  const path = pathSlices(view, step), slices = [...rows, ...path].map(dressSlice), lanes = lanesOf(slices);
  const folded = lanes.filter(lane => !lane.usualRows).length;
  const timeView = new TimeView({
    id: 'timeline', slices, lanes, length: step.length,
    inspect: (slice, select) => inspectSlice(view, slices, slice, select),
    related: slice => slices[slice.owner] ? [slices[slice.owner]] : launchedBy(slices, slice),
  });
  const trace = commandFor(view, 'trace', `${step.number === null ? '' : `--steps ${step.number} `}-o step.pftrace`);
  return [
    timeView.build(extras),
    rows.some(row => row.kind === 'part') && legend(PARTS.slice(1).map(part => [part.name, `var(${part.paint})`])),
    folded > 0 && note(`“All levels” shows ${counted(folded, 'less busy lane')} too.`),
    path.length > 0 && note('On the critical path, kernels are blue and the host is violet.',
      path.some(slice => slice.elsewhere) && ' It is pale where it runs on another rank.'),
    !path.length && view.job.pack.rows('page_path').length > 0 && step.number !== null &&
      omitted('The page does not have the critical path of this step.', commandFor({job: view.job}, 'path', `--steps ${step.number}`)),
    step.thinned ? omitted(`${counted(step.thinned, 'slice')} below ${duration(step.finest)} are merged or left out for size.`, trace)
      : note('For every call and task of this step in Perfetto: ', element('code', {}, trace)),
  ];
}

/** @type {import('./view.js').Section} */
export function timelineSection(view) {
  const {account, pictures} = view, steps = pictures.rows('page_step', account.account);
  if (!steps.length) return account.steps ? [absenceOf(view, pictures, 'the timelines')] : [];
  const rows = pictures.rows('page_slice', account.account);
  /** @type {(step: Row) => [string, string]} */
  const optionOf = step => {
    const name = step.number === null ? 'The whole window' : STEP_TITLES[step.choice].replace('#', step.number);
    return [step.choice, `${name}: ${duration(step.length)}`];
  };
  return [switchable('timeline.step', steps.map(optionOf), (choice, buttons) => {
    const place = steps.findIndex(step => step.choice === choice), first = sumOf(steps.slice(0, place).map(step => step.slices));
    return drawStep(view, steps[place], rows.slice(first, first + steps[place].slices), buttons);
  }, ['timeline.slice', 'timeline.from', 'timeline.to'])];
}
