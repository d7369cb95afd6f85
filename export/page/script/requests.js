/** The section of an inference server: its latencies, its requests, and one request's own timeline. */
import {colour, drawLine, drawText} from './canvas.js';
import {chart} from './chart.js';
import {button, element, factList, legend, note, omitted} from './dom.js';
import {brief, counted, duration, fixed, grouped, largestOf, per, percentOf} from './format.js';
import {endOf, stackSlices} from './lanes.js';
import {go, setting} from './state.js';
import {dataTable} from './table.js';
import {TimeView} from './time_view.js';
import {commandFor} from './view.js';

/** @typedef {import('./pack.js').Row} Row */
/** @typedef {import('./lanes.js').Slice} Slice */
/** @typedef {import('./view.js').Job} Job */

/** @type {Record<string, string>} */
const LATENCY_NAMES = {queue: 'In the queue', ttft: 'To the first token', tpot: 'For each later token', total: 'In all'};
/** @type {Record<string, string>} */
const REQUEST_PAINTS = {'in the queue': '--p1', 'prefill': '--p2', 'decode': '--p0', 'mixed': '--p3', 'other': '--p4'};

/** @type {(latency: Row, bins: Row[]) => HTMLElement} */
function histogram(latency, bins) {
  const name = LATENCY_NAMES[latency.kind], most = largestOf(bins.map(bin => bin.requests));
  return chart({
    name, height: 170, items: bins, first: bins.find(bin => bin.requests === most), placeOf: bin => [(bin.from_ms + bin.to_ms) / 2],
    x: {title: 'ms', from: bins[0].from_ms, to: bins[bins.length - 1].to_ms},
    y: {title: `${name}: requests`, from: 0, to: 1.2 * most, isWhole: true},
    describe: bin => `${brief(bin.from_ms)} to ${brief(bin.to_ms)} ms: ${counted(bin.requests, 'request')}`,
    draw: (pen, x, y) => {
      pen.fillStyle = colour('--p0');
      for (const bin of bins) pen.fillRect(x(bin.from_ms), y(bin.requests), x(bin.to_ms) - x(bin.from_ms) - 1, y(0) - y(bin.requests));
      for (const [key, height] of /** @type {[string, number][]} */ ([['p50', 1.2], ['p99', 1.08]])) {
        const at = x(latency[`${key}_ms`]), isLeft = at < x(bins[0].from_ms) + 40;
        drawLine(pen, [[at, y(0)], [at, y(height * most)]], colour('--alarm'));
        drawText(pen, key, at + (isLeft ? 3 : -3), y(height * most) + 4, isLeft ? 'left' : 'right', colour('--alarm'));
      }
    },
  });
}

/** @type {(job: Job, request: Row, place: number) => Slice[]} Times are from the request's first record. */
function slicesOfRequest(job, request, place) {
  const batches = job.server.rows('page_batch'), runs = job.server.rows('page_request_run').filter(run => run.request === place);
  /** @type {Slice[]} */
  const slices = [];
  /** @type {(lane: string, start: number, end: number, label: string, kind: string, batch?: Row) => void} */
  const add = (lane, start, end, label, kind, batch) => {
    if (start !== null && end !== null && end >= start)
      slices.push({lane, start: start - request.seen, duration: end - start, label, batch, kind,
        ink: kind === 'other' ? undefined : '#10151c', paint: () => colour(REQUEST_PAINTS[kind])});
  };
  add('Request', request.arrived, request.first_token, 'to the first token', 'other');
  add('Request', request.first_token ?? request.arrived ?? request.seen, request.last_seen, request.first_token === null ? 'recorded' : 'later tokens', 'other');
  add('Its work', request.queued, request.admitted, 'in the queue', 'in the queue');
  const schedulers = new Set(), own = new Set();
  for (const run of runs) {
    const first = batches[run.batch];
    if (run.waited && run !== runs[0]) add('Its work', first.start - run.waited, first.start, 'in the queue again', 'in the queue');
    schedulers.add(first.pid);
    for (const batch of batches.slice(run.batch, run.batch + run.batches)) {
      own.add(batch);
      add('Its work', batch.start, batch.start + batch.duration, run.phase, run.phase, batch);
    }
  }
  for (const batch of batches) {
    if (schedulers.has(batch.pid) && batch.start + batch.duration > request.seen && batch.start < request.last_seen) {
      add('All batches', batch.start, batch.start + batch.duration, `${batch.class}, ${counted(batch.tokens ?? 0, 'token')}`, batch.class, batch);
      slices[slices.length - 1].opacity = own.has(batch) ? 1 : 0.4;
    }
  }
  return slices;
}

/** @type {(slice: Slice) => import('./dom.js').Child[]} */
function inspectBatch(slice) {
  const {batch} = slice;
  return [element('h3', {}, slice.label), factList([
    ['Time', duration(slice.duration)],
    ['Start', `${fixed(slice.start / 1e6)} ms`],
    ['Batch', batch && `${batch.number}, ${batch.class}`],
    ['Requests', batch && grouped(batch.requests)],
    ['Tokens', batch?.tokens && grouped(batch.tokens)],
    ['KV cache in use', batch?.cache_usage && `${fixed(100 * batch.cache_usage, 1)}%`],
  ])];
}

/** @type {(job: Job, request: Row, place: number) => import('./dom.js').Child[]} */
function requestTimeline(job, request, place) {
  const slices = slicesOfRequest(job, request, place);
  const lanes = ['Request', 'Its work', 'All batches'].map(title =>
    ({title, rows: stackSlices(slices.filter(slice => slice.lane === title)), usualRows: 2}));
  const length = Math.max(request.last_seen - request.seen, largestOf(slices.filter(slice => slice.lane !== 'All batches').map(endOf)), 1);
  return [
    element('h3', {}, `The timeline of request ${request.id}`),
    new TimeView({id: 'request', slices, lanes, length, inspect: inspectBatch}).build(),
    legend(Object.entries(REQUEST_PAINTS).slice(0, 4).map(([name, paint]) => [name, `var(${paint})`])),
    request.has_batches ? note('A batch is pale if the request was not in it.')
      : omitted('The page has no room for the batches of this request.', commandFor({job}, 'trace', '-o server.pftrace')),
  ];
}

/** @type {(job: Job, count: number) => import('./dom.js').Child[]} */
function requestTable(job, count) {
  const requests = job.server.rows('page_request'), all = commandFor({job}, 'requests', '--json');
  if (!requests.length) return [count > 0 && omitted('The page does not have the single requests.', all)];
  const chosen = requests.find(request => request.id === setting('request')) ??
    requests.reduce((slowest, request) => request.total > slowest.total ? request : slowest);
  /** @param {Row} request */
  const choose = request => go({'request': request.id, 'request.slice': null, 'request.from': null, 'request.to': null});
  return [
    element('h3', {}, 'Each request'),
    dataTable({id: 'requests', noun: 'requests', rows: requests, sort: '-total', isCurrent: request => request === chosen, columns: [
      {key: 'id', title: 'Request', text: 'long', show: request => button(request.id, () => choose(request), {class: 'link', 'data-focus': request.id})},
      {key: 'arrived', title: 'Arrived (ms)', value: request => per(request.arrived, 1e6)},
      {key: 'prompt_tokens', title: 'Prompt tokens', decimals: 0},
      {key: 'output_tokens', title: 'Output tokens', decimals: 0},
      ...Object.entries(LATENCY_NAMES).map(([key, name]) => ({key, title: `${name} (ms)`, value: (/** @type {Row} */ request) => per(request[key], 1e6)})),
      {key: 'preemptions', title: 'Preempted', decimals: 0, value: request => request.preemptions || null, optional: true},
    ]}),
    requests.length < count &&
      omitted(`The page lists ${grouped(requests.length)} of ${grouped(count)} requests: the slowest, and an even sample of the rest.`, all),
    ...requestTimeline(job, chosen, requests.indexOf(chosen)),
  ];
}

/** @type {import('./view.js').Section} */
export function requestsSection({job}) {
  const [server] = job.pack.rows('server'), bins = job.server.rows('latency_bin');
  if (!server) return [];
  const latencies = job.pack.rows('latency').filter(latency => latency.requests), classes = job.pack.rows('batch_summary');
  return [
    factList([
      ['Requests', grouped(server.requests)],
      ['Batches', grouped(server.batches)],
      ['Output tokens/s', server.duration && fixed(1e9 * server.output_tokens / server.duration, 0)],
      ['Prompt tokens/s', server.duration && fixed(1e9 * server.prompt_tokens / server.duration, 0)],
      ['Preemptions', grouped(server.preemptions)],
      ['KV cache at its fullest', server.peak_cache_usage !== null && `${fixed(percentOf(server.peak_cache_usage, 1), 0)}%`],
    ], 'figures'),
    latencies.length > 0 && dataTable({id: 'latencies', noun: 'latencies', rows: latencies, plain: true, columns: [
      {key: 'kind', title: 'Time', text: 'word', value: latency => LATENCY_NAMES[latency.kind]},
      {key: 'requests', title: 'Requests', decimals: 0},
      ...['mean', 'p50', 'p90', 'p99', 'max'].map(figure => ({key: `${figure}_ms`, title: `${figure} (ms)`})),
    ]}),
    element('div', {class: 'grid'}, latencies.map(latency => {
      const own = bins.filter(bin => bin.kind === latency.kind);
      return own.length > 0 && histogram(latency, own);
    })),
    ...requestTable(job, server.requests),
    classes.length > 0 && element('h3', {}, 'Batches'),
    classes.length > 0 && dataTable({id: 'batches', noun: 'classes', rows: classes, plain: true, columns: [
      {key: 'class', title: 'Class', text: 'word'},
      {key: 'batches', title: 'Batches', decimals: 0},
      {key: 'mean_requests', title: 'Mean requests', decimals: 1},
      {key: 'most_requests', title: 'Most requests', decimals: 0},
      {key: 'mean_tokens', title: 'Mean tokens', decimals: 1},
      {key: 'mean_ms', title: 'Mean time (ms)'},
    ]}),
  ];
}
