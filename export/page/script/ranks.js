/** The sections that compare the ranks of a job, and the steps of one rank. */
import {colour} from './canvas.js';
import {cellMap} from './cell_map.js';
import {chart} from './chart.js';
import {button, element, legend, note, omitted} from './dom.js';
import {capitalised, fixed, grouped, largestOf, smallestOf} from './format.js';
import {dataTable} from './table.js';
import {PARTS, chooseAccount, commandFor, ownMs, partsMeter} from './view.js';

/** @typedef {import('./pack.js').Row} Row */

/** The darkest cell stands at least this share of a step above the lightest, so that noise stays pale. */
const LEAST_HEAT_RANGE = 0.2;

/** @type {(rows: Row[]) => import('./table.js').Column[]} */
function partColumns(rows) {
  const longest = largestOf(rows.map(row => row.total_ms));
  return [
    {key: 'total_ms', title: 'Total (ms)'},
    {key: 'parts', title: '', value: row => row.compute_ms, show: row => partsMeter(row, longest), optional: true},
    ...PARTS.map(part => ({key: part.key, title: `${capitalised(part.name)} (ms)`, optional: true})),
  ];
}

const partsLegend = () => legend(PARTS.map(part => [part.name, `var(${part.paint})`]));

/** @type {(step: Row) => string} */
const nameStep = step => step.number === null ? 'the window' : `step ${step.number}`;

/** @type {import('./view.js').Section} */
function heatMap({job, account: chosen}) {
  const steps = job.accounts.map(account => job.pack.rows('step_account', account.place));
  const times = job.accounts.flatMap(account => steps[account.place].map(step => ({account, step, ms: ownMs(account, step)})))
    .filter(({ms}) => ms !== null);
  if (!times.length) return [];
  const numbers = [...new Set(times.map(({step}) => step.number))].sort((left, right) => left - right);
  const rowOf = new Map(numbers.map((number, row) => [number, row]));
  const least = smallestOf(times.map(({ms}) => ms)), most = largestOf(times.map(({ms}) => ms));
  const range = Math.max(most - least, LEAST_HEAT_RANGE * job.accounts[job.facts.focus].total_ms) || 1;
  const map = cellMap({
    name: 'Time that each rank needs by itself', widestCell: 150, marked: chosen.place,
    x: {title: 'rank', count: job.accounts.length, most: 128, label: place => String(job.accounts[place].rank ?? job.accounts[place].device)},
    y: {title: 'step', count: numbers.length, most: 24, label: row => String(numbers[row] ?? 'all')},
    cells: times.map(({account, step, ms}) => ({
      column: account.place, row: rowOf.get(step.number), heat: (ms - least) / range, value: ms,
      describe: () => `${account.name}, ${nameStep(step)}: ${fixed(ms)} ms by itself, of ${fixed(step.total_ms)} ms`,
      choose: () => chooseAccount(job, account),
    })),
  });
  return [
    element('h3', {}, 'Time that each rank needs by itself (ms)'),
    note(`The step without its waits, from ${fixed(least, 1)} to ${fixed(most, 1)} ms. ` +
      'The redder a cell, the more its rank holds up others. A click chooses that rank.'),
    map,
    steps.some(rows => rows.length < rows.whole) && omitted('The map has only the first steps of each rank.', commandFor({job}, '', '--json')),
  ];
}

/** @type {import('./view.js').Section} */
export function ranksSection(view) {
  const {job, job: {accounts}} = view;
  if (accounts.length < 2) return [];
  const hasHosts = accounts.some(account => account.host !== accounts[0].host);
  return [
    dataTable({
      id: 'ranks', noun: 'ranks', rows: accounts, sort: accounts.length > 12 ? '-own_ms' : 'name',
      isCurrent: account => account === view.account,
      columns: [
        {key: 'name', title: 'Rank', text: 'word', show: account =>
          button(account.name, () => chooseAccount(job, account), {class: 'link', 'data-focus': account.name})},
        {key: 'host', title: 'Host', text: 'word', value: account => hasHosts ? account.host : null, optional: true},
        {key: 'data', title: 'Data', text: 'word', optional: true,
          value: account => account.is_damaged ? 'damaged' : account.steps ? null : 'no whole step'},
        ...partColumns(accounts),
        {key: 'own_ms', title: 'By itself (ms)', value: account => ownMs(account, account), optional: true},
      ],
    }),
    note('Means over the steps that count. “By itself” is the step without its waits.'),
    accounts.length < accounts.whole && omitted(`The page lists ${grouped(accounts.length)} of ${grouped(accounts.whole)} ranks.`,
      commandFor({job}, '', '--ranks RANKS -o OUT')),
    ...heatMap(view),
  ];
}

/** @type {(steps: Row[]) => HTMLElement} */
function stepsChart(steps) {
  const places = new Map(steps.map((step, place) => [step, place]));
  return chart({
    name: 'Steps', height: 190, items: steps, placeOf: step => [places.get(step)],
    first: steps.reduce((slowest, step) => step.total_ms >= slowest.total_ms ? step : slowest),
    x: {title: 'step', from: -0.5, to: steps.length - 0.5, isWhole: true, label: place => String(steps[place].number)},
    y: {title: 'ms', from: 0, to: largestOf(steps.map(step => step.total_ms))},
    describe: step => `${capitalised(nameStep(step))}: ${fixed(step.total_ms)} ms${step.fate ? ', left out of the means' : ''}. ` +
      PARTS.filter(part => step[part.key]).map(part => `${part.name} ${fixed(step[part.key])}`).join(', '),
    draw: (pen, x, y) => steps.forEach((step, place) => {
      const pitch = x(1) - x(0), width = pitch < 4 ? pitch : Math.min(0.8 * pitch, 56);
      let below = 0;
      pen.globalAlpha = step.fate ? 0.4 : 1;
      for (const part of step.compute_ms === null ? [{key: 'total_ms', paint: '--faint'}] : PARTS) {
        pen.fillStyle = colour(part.paint);
        pen.fillRect(x(place) - width / 2, y(below + step[part.key]), width, y(0) - y(step[part.key]));
        below += step[part.key];
      }
      pen.globalAlpha = 1;
    }),
  });
}

/** @type {import('./view.js').Section} */
export function stepsSection(view) {
  const {job, account} = view;
  const kept = job.pack.rows('step_account', account.place), leftOut = job.pack.rows('left_out_step', account.place);
  const steps = [...account.total_ms === null ? [] : kept, ...leftOut].sort((left, right) => left.number - right.number);
  if (!steps.length) return [];
  const hasClasses = steps.some(step => step.class !== 'other');
  return [
    steps.length > 1 && stepsChart(steps),
    steps.some(step => step.compute_ms !== null) && partsLegend(),
    dataTable({id: 'steps', noun: 'steps', rows: steps, sort: 'number', plain: steps.length < 2, columns: [
      {key: 'number', title: 'Step', text: 'word', show: step => String(step.number ?? 'whole window')},
      {key: 'class', title: 'Class', text: 'word', value: step => hasClasses ? step.class : null, optional: true},
      {key: 'tokens', title: 'Tokens', decimals: 0, value: step => step.tokens || null, optional: true},
      ...partColumns(steps),
      {key: 'own_ms', title: 'By itself (ms)', value: step => job.accounts.length > 1 ? ownMs(account, step) : null, optional: true},
      {key: 'fate', title: 'Left out of the means', text: 'word', value: step => step.fate?.replace('_', ' '), optional: true},
    ]}),
    kept.length + leftOut.length < kept.whole + leftOut.whole &&
      omitted(`The page has room for ${grouped(steps.length)} of ${grouped(kept.whole + leftOut.whole)} steps.`, commandFor(view, 'steps')),
  ];
}
