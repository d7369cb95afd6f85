/** The section on the known faults of a program that were looked for, and where they cost time. */
import {element, note} from './dom.js';
import {brief, capitalised, counted, fixed, largestOf, per, percentOf} from './format.js';
import {barColumn, dataTable} from './table.js';
import {commandFor, stepUnit} from './view.js';

/** @typedef {import('./pack.js').Row} Row */

/** @type {(place: Row) => string} Such as "Transpose in aten::cat at model.py:12". */
const namePlace = ({what, op, source}) => [[what, op?.replace(/#_.*/, '')].filter(Boolean).join(' in '), source].filter(Boolean).join(' at ');

/** @type {import('./view.js').Section} */
export function adviceSection(view) {
  const {job, account, tables} = view, checks = tables.rows('advice', account.account);
  const rules = new Map(job.pack.rows('page_rule').map(rule => [rule.rule, rule]));
  const places = tables.rows('advice_place', account.account);
  const rows = checks.filter(check => check.outcome === 'unmeasured' || (check.outcome === 'measured' && check.ms > 0))
    .map(check => /** @type {Row} */ ({...check, ...rules.get(check.rule), places: places.filter(place => place.rule === check.rule)}));
  if (!rows.length) return [];
  const unchecked = checks.filter(check => check.outcome === 'unchecked').length;
  return [
    dataTable({id: 'advice', noun: 'faults', rows, sort: '-ms', columns: [
      {key: 'rule', title: 'Fault', text: 'long', value: row => `${row.subject} ${row.rule}`,
        show: row => element('div', {}, capitalised(row.subject), element('small', {}, row.rule))},
      {key: 'ms', title: `At stake (${stepUnit(account)})`},
      barColumn('ms', largestOf(rows.map(row => row.ms))),
      {key: 'share', title: 'Of the step (%)', decimals: 1, value: row => percentOf(row.ms, account.total_ms)},
      {key: 'occurrences', title: account.has_marks ? 'Times a step' : 'Times', show: row => brief(per(row.occurrences, account.steps))},
      {key: 'places', title: 'Where', text: 'long', value: row => row.places.map(namePlace).join('\n') + (row.note ?? ''), optional: true,
        show: row => element('div', {}, row.places.map((/** @type {Row} */ place) =>
          element('div', {}, `${fixed(place.ms)} ms: ${namePlace(place)}`)), element('small', {}, row.note))},
      {key: 'remedy', title: 'Remedy', text: 'long'},
    ]}),
    note(`Their times may overlap. ${unchecked ? `${counted(unchecked, 'rule')} could not be checked on this data. ` : ''}For every rule: `,
      element('code', {}, commandFor(view, 'advice'))),
  ];
}
