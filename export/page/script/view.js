/** What the sections draw: a job, and the chosen account of it. An account is a rank, or one device of a rank. */
import {button, element, omitted} from './dom.js';
import {capitalised} from './format.js';
import {loadPack} from './pack.js';
import {go, numberSetting} from './state.js';

/** @typedef {import('./pack.js').Row} Row */
/** @typedef {import('./pack.js').Pack} Pack */
/**
 * @typedef {object} Job
 * @property {number} number its place in the page
 * @property {Pack} pack
 * @property {Row} facts the row of page_job
 * @property {import('./pack.js').Rows} accounts the rows of page_account, each with its `place` among them
 * @property {Pack} server the tables of its inference server
 */
/** @typedef {{job: Job, account: Row, tables: Pack, pictures: Pack}} View */
/** @typedef {(view: View) => import('./dom.js').Child[]} Section Gives nothing if there is nothing to show. */

/** The five parts of a step, with their columns and the properties of their colours. */
export const PARTS = [
  {key: 'compute_ms', name: 'compute', paint: '--p0'},
  {key: 'peer_wait_ms', name: 'waiting for a peer', paint: '--p1'},
  {key: 'communication_ms', name: 'other communication', paint: '--p2'},
  {key: 'copy_ms', name: 'copies', paint: '--p3'},
  {key: 'idle_ms', name: 'device idle', paint: '--p4'},
];

/** @type {(number: number) => Promise<Job>} null if the page had no room for it. */
export async function loadJob(number) {
  const pack = await loadPack(`job-${number}`);
  if (pack.state !== 'read') return null;
  const [facts] = pack.rows('page_job'), accounts = pack.rows('page_account');
  accounts.forEach((account, place) => { account.place = place; });
  return {number, pack, facts, accounts, server: await loadPack(`tables-${facts.server}`)};
}

/** @type {(job: Job) => Promise<View>} Of the account that the address names, or else of the one in focus. */
export async function loadView(job) {
  const rank = numberSetting('rank'), npu = numberSetting('npu');
  const named = rank === null && npu === null ? [] : job.accounts.filter(account => account.rank === rank);
  const account = named.find(each => each.device === npu) ?? named[0] ?? job.accounts[job.facts.focus];
  const [tables, pictures] = await Promise.all(['tables', 'pictures'].map(part => loadPack(`${part}-${account.capture}`)));
  return {job, account, tables, pictures};
}

/** @type {(job: Job, account: Row, more?: import('./state.js').Changes) => void} */
export function chooseAccount(job, account, more = {}) {
  const hasOthers = job.accounts.some(other => other !== account && other.capture === account.capture);
  go({rank: account.rank, npu: hasOthers ? account.device : null, 'timeline.slice': null, 'flames.zoom': null, ...more});
}

/** @type {(job: Job, rank: number) => import('./dom.js').Child} A button, if the job has that rank. */
export function rankButton(job, rank) {
  const account = job.accounts.find(each => each.rank === rank);
  return account ? button(`rank ${rank}`, () => chooseAccount(job, account), {class: 'link'}) : `rank ${rank}`;
}

/** @type {(account: Row, step: Row) => number} A step, or the mean one, without its waits. */
export const ownMs = (account, step) =>
  step.compute_ms === null ? null : step.total_ms - step.peer_wait_ms - (account.has_peers ? 0 : step.communication_ms);

/** @type {(account: Row) => string} */
export const stepUnit = account => account.has_marks ? 'ms a step' : 'ms';

/** @type {(step: Row, longest: number) => HTMLElement} Its parts side by side. */
export const partsMeter = (step, longest) => element('span', {class: 'meter', 'aria-hidden': true}, PARTS.map(
  (part, place) => element('i', {class: `p${place}`, style: `width: ${100 * step[part.key] / longest}%`})));

/** @type {(word: string) => string} */
const shellWord = word => /^[\w./=,:+-]+$/.test(word) ? word : `'${word.replace(/'/g, "'\\''")}'`;

/**
 * A command line about a job, or about one rank of it. DIR stands for what was analysed.
 * @param {{job: Job, account?: Row}} subject
 * @param {string} verb "" for the main command
 * @param {string} [options]
 */
export function commandFor({job, account}, verb, options = '') {
  const {input, filter} = job.facts, hasRank = account && account.rank !== null && job.accounts.length > 1;
  return ['npuanalyse', verb, input ? `DIR/${shellWord(input)}` : 'DIR',
    hasRank && `--ranks ${account.rank}`, !options.includes('--steps') && filter, options].filter(Boolean).join(' ');
}

/** @type {(view: View, pack: Pack, what: string) => HTMLElement} Why a rank's pack is not there; null if it is. */
export function absenceOf(view, pack, what) {
  const whose = `${what} of ${view.account.name}`;
  if (pack.state === 'unreadable')
    return omitted(`${capitalised(whose)} could not be read when the page was made.`, commandFor(view, '', '--force -o OUT'));
  return pack.state === 'read' ? null : omitted(`The page has no room for ${whose}.`, commandFor(view, '', '-o OUT'));
}
