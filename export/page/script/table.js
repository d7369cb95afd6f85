/** A table that can be sorted and searched. It draws only its first rows, however many it has. */
import {button, controls, element, fill, searchBox} from './dom.js';
import {clamp, fixed, grouped} from './format.js';
import {numberSetting, remember, setting} from './state.js';

/** @typedef {import('./pack.js').Row} Row */
/**
 * @typedef {object} Column
 * @property {string} key names it in the address and, without `value`, is the member of a row that it shows
 * @property {string} title with the unit; "" for a picture, by which the table cannot be sorted
 * @property {(row: Row) => any} [value] by which it is sorted and searched; null comes last
 * @property {(row: Row) => import('./dom.js').Child} [show]
 * @property {'word' | 'long'} [text] unless it holds numbers. A long text wraps
 * @property {number} [decimals]
 * @property {boolean} [optional] whether it goes if no row has a value
 */
/**
 * @typedef {object} TableOptions
 * @property {string} id names its settings in the address
 * @property {string} noun what the rows are, in the plural
 * @property {Row[]} rows
 * @property {Column[]} columns
 * @property {string} [sort] a column's key, behind a minus for descending order; else the rows keep their order
 * @property {(row: Row) => boolean} [isCurrent] such a row is marked, and drawn wherever it stands
 * @property {import('./dom.js').Child[]} [extras] further controls
 * @property {boolean} [plain] whether it has no search
 */

const FIRST_ROWS = 10, MOST_DRAWN_ROWS = 2000;
const COLLATOR = new Intl.Collator('en', {numeric: true});

/** @type {(column: Column, row: Row) => any} */
const valueAt = (column, row) => (column.value ? column.value(row) : row[column.key]) ?? null;

/** @type {(column: Column) => string} */
const styleOf = column => column.key.endsWith('_bar') ? 'beside' : column.text && (column.text === 'long' ? 'text long' : 'text');

/** @type {(column: Column, row: Row) => HTMLElement} */
function cellOf(column, row) {
  const value = valueAt(column, row);
  const content = column.show ? column.show(row) : column.text ? String(value ?? '') : fixed(value, column.decimals);
  return element('td', {class: styleOf(column)}, content);
}

/** @type {(rows: Row[], column: Column, sign: number) => Row[]} */
function sortedBy(rows, column, sign) {
  const keyed = rows.map(row => ({row, key: valueAt(column, row)}));
  keyed.sort(({key: left}, {key: right}) => {
    if (left === null || right === null) return Number(left === null) - Number(right === null);
    return sign * (typeof left === 'string' ? COLLATOR.compare(left, right) : left - right);
  });
  return keyed.map(({row}) => row);
}

/** @type {(rows: Row[], columns: Column[], text: string) => Row[]} Each word must be in some text of the row. */
function rowsHolding(rows, columns, text) {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean), texts = columns.filter(column => column.text);
  return !words.length ? rows : rows.filter(row => {
    const all = texts.map(column => valueAt(column, row) ?? '').join('\n').toLowerCase();
    return words.every(word => all.includes(word));
  });
}

/** @param {TableOptions} options */
export function dataTable(options) {
  const {id, noun, rows} = options;
  const columns = options.columns.filter(each => !each.optional || rows.some(row => (valueAt(each, row) ?? '') !== ''));
  let sort = setting(`${id}.sort`) || options.sort || '', find = options.plain ? '' : setting(`${id}.find`);
  let limit = clamp(numberSetting(`${id}.rows`) ?? FIRST_ROWS, FIRST_ROWS, MOST_DRAWN_ROWS);
  const body = element('tbody'), status = element('span', {class: 'note', role: 'status'});
  /** @param {number} count */
  const show = count => {
    limit = Math.min(count, MOST_DRAWN_ROWS);
    remember({[`${id}.rows`]: limit > FIRST_ROWS ? limit : null});
    draw();
    if (document.activeElement === document.body || more.hidden) (more.hidden ? fewer : more).focus({preventScroll: true});
  };
  const more = button('Show more', () => show(5 * limit)), fewer = button('Show fewer', () => show(FIRST_ROWS));
  const heads = columns.map(column => element('th', {class: styleOf(column), scope: 'col', 'data-key': column.key},
    column.title && button(column.title, () => {
      const first = column.text ? column.key : `-${column.key}`, second = column.text ? `-${column.key}` : column.key;
      sort = sort === first ? second : first;
      remember({[`${id}.sort`]: sort});
      draw();
    })));

  function draw() {
    const descends = sort.startsWith('-'), column = columns.find(each => each.key === sort.slice(Number(descends)));
    const found = rowsHolding(rows, columns, find), ordered = column ? sortedBy(found, column, descends ? -1 : 1) : found;
    const drawn = ordered.length <= limit + 2 ? ordered : ordered.filter((row, at) => at < limit || options.isCurrent?.(row));
    heads.forEach((head, place) => {
      if (columns[place] === column) head.setAttribute('aria-sort', descends ? 'descending' : 'ascending');
      else head.removeAttribute('aria-sort');
    });
    fill(body, drawn.map(row =>
      element('tr', {'aria-current': options.isCurrent?.(row) || null}, columns.map(each => cellOf(each, row)))));
    const matching = find ? ` that match, among ${grouped(rows.length)}` : '';
    status.textContent = drawn.length === rows.length ? '' : `${grouped(drawn.length)} of ${grouped(found.length)} ${noun}${matching}`;
    more.hidden = drawn.length === found.length || limit === MOST_DRAWN_ROWS;
    fewer.hidden = limit === FIRST_ROWS;
  }

  draw();
  const search = !options.plain && searchBox(`Search ${noun}`, find, text => {
    find = text;
    remember({[`${id}.find`]: find});
    draw();
  });
  return element('div', {'data-table': id},
    (search || options.extras) && controls(options.extras ?? [], search),
    element('div', {class: 'scroller', tabindex: 0, role: 'group', 'aria-label': `Table of ${noun}`},
      element('table', {}, element('thead', {}, element('tr', {}, heads)), body)),
    controls(more, fewer, status));
}

/** @type {(key: string, most: number) => Column} A bar beside a column of numbers. */
export const barColumn = (key, most) => ({
  key: `${key}_bar`,
  title: '',
  show: row => element('span', {class: 'meter', 'aria-hidden': true},
    element('i', {class: 'p0', style: `width: ${100 * row[key] / most}%`})),
});
