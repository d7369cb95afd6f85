/** The sections on what keeps a device from computing: the host, and other ranks. */
import {cellMap} from './cell_map.js';
import {element, note, omitted} from './dom.js';
import {brief, fixed, grouped, largestOf, percentOf} from './format.js';
import {barColumn, dataTable} from './table.js';
import {chooseAccount, commandFor, rankButton, stepUnit} from './view.js';

/** @typedef {import('./pack.js').Row} Row */

/** @type {Record<string, string>} Where the work was while the device waited for it. */
const IDLE_STAGES = {
  host: 'not yet issued', gc: 'behind a garbage collection', queue: 'in the task queue', launch: 'being launched',
  device: 'launched', unknown: 'unknown', other_device: 'behind another device',
};

/** @type {import('./view.js').Section} */
export function hostSection(view) {
  const {job, account} = view, places = job.pack.rows('idle_location', account.place), hasDevice = account.device !== null;
  if (!places.whole) return [];
  return [
    note(hasDevice ? `Why the device idles for ${fixed(account.idle_ms)} ${stepUnit(account)}: where the host was meanwhile.`
      : 'Where the host spends its time.'),
    dataTable({id: 'host', noun: 'places', rows: places, sort: '-ms', columns: [
      {key: 'place', title: 'Place', text: 'long'},
      {key: 'ms', title: `Time (${stepUnit(account)})`},
      barColumn('ms', largestOf(places.map(place => place.ms))),
      {key: 'share', title: 'Of the step (%)', decimals: 1, value: place => percentOf(place.ms, account.total_ms)},
      {key: 'op', title: 'Largest operator', text: 'long', optional: true},
      {key: 'function', title: 'Its function', text: 'long', optional: true},
      {key: 'stage', title: 'The next work was', text: 'word', value: place => hasDevice ? IDLE_STAGES[place.stage] : null, optional: true},
    ]}),
    places.length < places.whole &&
      omitted(`The page has room for ${grouped(places.length)} of ${grouped(places.whole)} places.`, commandFor(view, '', '-o OUT')),
  ];
}

/** @type {import('./view.js').Section} */
function collectiveTable({account, tables}) {
  const rows = tables.rows('page_collective', account.account);
  if (!rows.length) return [];
  return [
    dataTable({id: 'collectives', noun: 'collectives', rows, sort: '-ms', plain: rows.length < 10, columns: [
      {key: 'type', title: 'Collective', text: 'word'},
      {key: 'group', title: 'Group', text: 'word', optional: true},
      {key: 'ms', title: `Time (${stepUnit(account)})`, value: row => row.total_ms / account.steps},
      barColumn('total_ms', largestOf(rows.map(row => row.total_ms))),
      {key: 'calls', title: account.has_marks ? 'Calls a step' : 'Calls', show: row => brief(row.calls / account.steps)},
      {key: 'shortest_ms', title: 'Shortest (ms)'},
      {key: 'mean_ms', title: 'Mean (ms)', value: row => row.total_ms / row.calls},
      {key: 'longest_ms', title: 'Longest (ms)'},
    ]}),
    note('These times include the waits for peers, and what compute hides.'),
  ];
}

/** @type {import('./view.js').Section} */
function peerWaits(view) {
  const {job, account} = view, waits = job.pack.rows('peer_wait', account.place);
  if (!waits.whole) return [];
  return [
    element('h3', {}, `Whom ${account.name} waits for`),
    dataTable({id: 'waits', noun: 'waits', rows: waits, sort: '-ms', plain: waits.length < 10, columns: [
      {key: 'rank', title: 'Peer', text: 'word', show: wait => wait.rank === null ? `member ${wait.member} of its group` : rankButton(job, wait.rank)},
      {key: 'ms', title: `Wait that no compute hides (${stepUnit(account)})`},
      barColumn('ms', largestOf(waits.map(wait => wait.ms))),
      {key: 'exchange', title: 'In a', text: 'word'},
      {key: 'steps', title: 'Steps with it', decimals: 0},
      {key: 'longest_ms', title: 'Longest, hidden or not (ms)'},
      {key: 'longest_in', title: 'Longest in', text: 'long'},
    ]}),
    waits.length < waits.whole &&
      omitted(`The page has room for ${grouped(waits.length)} of ${grouped(waits.whole)} peers.`, commandFor(view, '', '-o OUT')),
  ];
}

/** @type {(job: import('./view.js').Job, links: Row[]) => HTMLElement} */
function linkMatrix(job, links) {
  const ranks = [...new Set(links.flatMap(link => [link.source, link.destination]))].sort((left, right) => left - right);
  const placeOf = new Map(ranks.map((rank, place) => [rank, place]));
  /** @param {string} title */
  const axis = title => ({title, count: ranks.length, most: 64, label: (/** @type {number} */ place) => String(ranks[place])});
  return cellMap({
    name: 'Links', x: axis('to rank'), y: axis('from rank'), widestCell: Math.min(520 / Math.min(ranks.length, 64), 56),
    cells: links.map(link => ({
      column: placeOf.get(link.destination), row: placeOf.get(link.source), heat: 1 - link.usual_ms / link.ms, value: link.mb / link.ms,
      describe: () => `${link.source} to ${link.destination}, ${link.link ?? 'unnamed'}: ${fixed(link.mb / link.ms, 1)} GB/s`,
      choose: () => {
        const sender = job.accounts.find(account => account.rank === link.source);
        if (sender) chooseAccount(job, sender);
      },
    })),
  });
}

/** @type {import('./view.js').Section} */
function linkTables({job, account}) {
  const all = job.pack.rows('page_link'), links = all.filter(link => link.ms > 0);
  if (!links.length) return [];
  const shown = links.filter(link => link.is_slow || link.source === account.rank || link.destination === account.rank);
  return [
    element('h3', {}, `The links of ${account.name}${links.some(link => link.is_slow) ? ', and the slow links of the job' : ''}`),
    dataTable({id: 'links', noun: 'links', rows: shown, sort: '-ratio', columns: [
      {key: 'source', title: 'From', text: 'word', show: link => rankButton(job, link.source)},
      {key: 'destination', title: 'To', text: 'word', show: link => rankButton(job, link.destination)},
      {key: 'link', title: 'Link', text: 'word'},
      {key: 'speed', title: 'Speed (GB/s)', decimals: 1, value: link => link.mb / link.ms},
      {key: 'ratio', title: 'Time over that of like links', decimals: 2, value: link => link.usual_ms ? link.ms / link.usual_ms : null},
      {key: 'mb', title: `Payload (${stepUnit(account).replace('ms', 'MB')})`, decimals: 1},
      {key: 'ms', title: `Time (${stepUnit(account)})`},
      {key: 'is_slow', title: 'Verdict', text: 'word', value: link => link.is_slow ? 'slow' : null, optional: true},
    ]}),
    element('h3', {}, 'All links (GB/s)'),
    note('The redder a link, the slower it is than comparable links.'),
    linkMatrix(job, links),
    all.length < all.whole && omitted(`The page has room for ${grouped(all.length)} of ${grouped(all.whole)} links, the slow ones first.`,
      commandFor({job}, '', '--ranks RANKS -o OUT')),
  ];
}

/** @type {import('./view.js').Section} */
export const communicationSection = view => [...collectiveTable(view), ...peerWaits(view), ...linkTables(view)];
