/** The bar that stays on top: it chooses the rank, and leads to the sections. */
import {button, element, fill} from './dom.js';
import {counted} from './format.js';
import {hasPack} from './pack.js';
import {go, setting} from './state.js';
import {chooseAccount} from './view.js';

/** @typedef {import('./view.js').View} View */

/** @type {(view: View) => import('./dom.js').Child[]} A rank is found by its number, or by the name of its host. */
function rankChooser({job, account}) {
  const {accounts} = job, asked = setting('rank');
  const isMissing = asked !== '' && asked !== String(account.rank);
  const room = hasPack(`pictures-${account.capture}`) ? '' : ', in brief';
  const output = element('output', {}, isMissing ? `This page has no rank ${asked}.` : `of ${counted(new Set(accounts.map(each => each.capture)).size, 'rank')}${room}`);
  const box = element('input', {value: account.rank, 'aria-label': 'Rank, or the name of a host', 'data-focus': 'rank', autocomplete: 'off'});
  /** @type {(text: string, label: string, direction: number) => HTMLElement} */
  const stepper = (text, label, direction) => button(text,
    () => chooseAccount(job, accounts[(account.place + direction + accounts.length) % accounts.length]), {'aria-label': label, 'data-focus': label});
  const find = () => {
    const text = box.value.trim().toLowerCase(), number = text.replace(/^rank\s*/, '');
    const found = /^\d+$/.test(number) ? accounts.find(each => each.rank === Number(number))
      : accounts.find(each => each.host?.toLowerCase() === text) ?? accounts.find(each => each.host?.toLowerCase().includes(text));
    if (found && text) chooseAccount(job, found);
    else output.textContent = `This page has no rank ${number}.`;
  };
  box.addEventListener('change', find);
  box.addEventListener('focus', () => box.select());
  return [element('label', {}, 'Rank ', box), stepper('‹', 'Previous rank', -1), stepper('›', 'Next rank', 1), output];
}

/** @type {(view: View) => HTMLElement[]} */
function deviceChooser({job, account}) {
  const devices = job.accounts.filter(each => each.capture === account.capture);
  if (devices.length < 2) return [];
  const list = element('select', {'aria-label': 'Device', 'data-focus': 'device'},
    devices.map(each => element('option', {selected: each === account || null}, each.name)));
  list.addEventListener('change', () => chooseAccount(job, devices[list.selectedIndex]));
  return [list];
}

/** @type {(bar: HTMLElement, view: View, sections: {id: string, title: string}[]) => void} */
export function fillBar(bar, view, sections) {
  const hasRanks = view.job.accounts.some(each => each.capture !== view.account.capture);
  const choosers = [...hasRanks ? rankChooser(view) : [], ...deviceChooser(view)];
  const links = [{id: '', title: 'Findings'}, ...sections].map(({id, title}) => element('a', {
    'href': `#at=${id}`,
    'data-section': id,
    'click': (/** @type {Event} */ event) => { event.preventDefault(); go({at: id}); },
  }, title));
  fill(bar, choosers.length > 0 && element('div', {class: 'chooser'}, choosers), element('nav', {'aria-label': 'Sections'}, links));
}

/** @type {(bar: HTMLElement, id: string) => void} */
export function markSection(bar, id) {
  bar.querySelectorAll('nav a').forEach(link => {
    const isCurrent = link.getAttribute('data-section') === id, nav = link.parentElement;
    if (isCurrent && !link.hasAttribute('aria-current'))
      nav.scrollLeft += link.getBoundingClientRect().left - nav.getBoundingClientRect().left - nav.clientWidth / 3;
    if (isCurrent) link.setAttribute('aria-current', 'true');
    else link.removeAttribute('aria-current');
  });
}

/** @type {(jobs: Element[], chosen: number) => HTMLElement} */
export function jobChooser(jobs, chosen) {
  return element('details', {class: 'jobs', open: jobs.length <= 12 || null},
    element('summary', {}, `This page has ${counted(jobs.length, 'job')}`),
    element('ul', {}, jobs.map((job, number) => element('li', {'aria-current': number === chosen || null},
      element('a', {href: `#job=${number}`}, job.getAttribute('data-name')), ` ${job.querySelector('h1').textContent}`))));
}
