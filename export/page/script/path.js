/** The job's critical path: as a section that sums it, and as a lane of the timeline. */
import {element, factList, note, omitted} from './dom.js';
import {fixed, groupBy, grouped, largestOf, percentOf, sumOf} from './format.js';
import {switchable} from './switchable.js';
import {barColumn, dataTable} from './table.js';
import {commandFor, rankButton, stepUnit} from './view.js';

/** @typedef {import('./pack.js').Row} Row */
/** @typedef {import('./view.js').View} View */

/** @type {Record<string, string[]>} The columns that the rows of each grouping have in common. */
const PATH_GROUPINGS = {work: ['kind', 'name'], kind: ['kind'], rank: ['rank'], line: ['rank', 'kind', 'name', 'place', 'function']};
/** Below this share, a segment is only mostly the work that it is named after. */
const PURE_SHARE = 0.9;

/** @type {(view: View, step: Row) => Row[]} Slices on the chosen rank's clock; none unless the step was replayed. */
export function pathSlices({job, account}, step) {
  const begin = account.origin + step.offset, accounts = groupBy(job.accounts, each => each.capture);
  const segments = job.pack.rows('page_segment').filter(({start, duration}) => start + duration > begin && start < begin + step.length);
  let reached = -Infinity;
  return !segments.some(segment => segment.step === step.number) ? [] : segments.map(segment => {
    const elsewhere = segment.capture === account.capture ? null : accounts.get(segment.capture)?.[0];
    const name = `${elsewhere ? `${elsewhere.name}: ` : ''}${segment.share < PURE_SHARE ? 'mostly ' : ''}${segment.name ?? segment.kind}`;
    /* Where the path goes to another host, what remains of the clocks' error must not make it overlap itself. */
    const start = Math.max(segment.start - begin, reached);
    reached = Math.max(segment.start - begin + segment.duration, start);
    return {kind: 'path', lane: 'Critical path', start, duration: reached - start, name, work: segment.kind, elsewhere, opacity: elsewhere ? 0.4 : 1};
  });
}

/** @type {(view: View, entries: Row[], grouping: string, extras: HTMLElement[]) => HTMLElement} */
function pathTable({job, account}, entries, grouping, extras) {
  const keys = PATH_GROUPINGS[grouping], [{measured_ms: all}] = job.pack.rows('page_path');
  const rows = [...groupBy(entries, entry => JSON.stringify(keys.map(key => entry[key]))).values()]
    .map(same => ({...Object.fromEntries(keys.map(key => [key, same[0][key]])), ms: sumOf(same.map(entry => entry.ms))}));
  return dataTable({id: 'path', noun: 'parts', rows, sort: '-ms', extras, isCurrent: row => grouping === 'rank' && row.rank === account.rank, columns: [
    {key: 'rank', title: 'Rank', text: 'word', optional: true, show: row => row.rank === null ? 'no rank' : rankButton(job, row.rank)},
    {key: 'kind', title: 'Kind', text: 'word', optional: true},
    {key: 'name', title: 'Work', text: 'long', optional: true},
    {key: 'place', title: 'Line', text: 'long', optional: true},
    {key: 'function', title: 'Function', text: 'long', optional: true},
    {key: 'ms', title: `Time (${stepUnit(account)})`},
    barColumn('ms', largestOf(rows.map(row => row.ms))),
    {key: 'share', title: 'Share (%)', decimals: 1, value: row => percentOf(row.ms, all)},
  ]});
}

/** @type {import('./view.js').Section} */
export function pathSection(view) {
  const {job} = view, [path] = job.pack.rows('page_path'), entries = job.pack.rows('path_entry');
  if (!entries.length) return [];
  const groupings = Object.keys(PATH_GROUPINGS).filter(grouping => grouping !== 'rank' || path.ranks > 1);
  const rest = path.measured_ms - sumOf(entries.map(entry => entry.ms));
  return [
    note('The chain of work, across host, device and ranks, that decides how long a step takes.'),
    factList([
      ['Measured', `${fixed(path.measured_ms)} ms`],
      ['Replayed', `${fixed(path.replayed_ms)} ms`],
      [path.first_step === path.last_step ? 'In step' : 'Mean of steps', path.first_step !== null && [...new Set([path.first_step, path.last_step])].join('-')],
      ['Ranks', path.ranks > 1 && grouped(path.ranks)],
    ], 'figures'),
    !path.is_reliable && element('p', {class: 'limits'}, 'The replay is too far from the measurement to predict gains.'),
    switchable('path.by', groupings.map(grouping => [grouping, `By ${grouping}`]), (grouping, extras) => [pathTable(view, entries, grouping, extras)]),
    entries.length < entries.whole &&
      omitted(`The sums lack the ${grouped(entries.whole - entries.length)} shortest parts, ${fixed(rest)} ms together.`, commandFor({job}, 'path', '--json')),
    note('For what a change would gain: ', element('code', {}, commandFor({job}, 'path', '--what-if host=0.5'))),
  ];
}
