// The requests of an inference server.
const assert = require('node:assert/strict');
const {assertRow, assertRows, assertShows, assertStepsOf, pick, sum} = require('./checks.js');
const {job} = require('./jobs.js');

const TIMES = ['queue', 'ttft', 'tpot', 'total'], TIMELINE = '[data-timeline=request]';

function light(test) {
    test('a server: the latencies, the requests and the steps are those of --json', async tab => {
        const server = job('server'), {requests, servers: [all]} = server.ask('requests');
        await tab.open(server.report);
        assertRow(await tab.facts('#requests .figures'), {'Requests': 40, 'Batches': all.batches, 'Output tokens/s': all.output_tokens_per_s});
        assertRows(await tab.rows('latencies'), TIMES.map(time =>
            Object.fromEntries(['mean', 'p50', 'p90', 'p99', 'max'].map(figure => [`${figure}_ms`, all[`${time}_ms`][figure]]))));
        assertRows(await tab.allRows('requests'), [...requests].sort((left, right) => right.total_ms - left.total_ms).map(request => ({
            ...pick(request, ['id', 'prompt_tokens', 'output_tokens']), ...Object.fromEntries(TIMES.map(time => [time, request[`${time}_ms`]]))})));
        await assertStepsOf(tab, server, null);
    });

    test('a server: the bins of a distribution count the requests', async tab => {
        const server = job('server'), chart = '[data-chart="To the first token"]', bins = new Set();
        await tab.open(server.report);
        await tab.press(`${chart} canvas`, 'Home');
        for (let text; !bins.has(text = await tab.text(`${chart} .readout`)); await tab.page.keyboard.press('ArrowRight')) bins.add(text);
        const counts = [...bins].map(text => /^(\S+) to (\S+) ms: (\d+)/.exec(text).slice(1).map(Number));
        assert.equal(sum(counts.map(([, , count]) => count)), 40);
        for (const [from, to, count] of counts.slice(1, -1))
            assert.equal(count, server.ask('requests').requests.filter(request => request.ttft_ms >= from && request.ttft_ms < to).length);
    });

    test('a server: a request has a timeline of its own', async tab => {
        const server = job('server'), request = server.ask('requests').requests[20];
        await tab.open(server.report);
        await tab.type('[data-table=requests] input', request.id);
        await tab.click('[data-table=requests] td button');
        await tab.reopen('request', request.id);
        for (const [label, ms] of [['in the queue', request.queue_ms], ['to the first token', request.ttft_ms]]) {
            await tab.type(`${TIMELINE} input`, label);
            await tab.selectSlice(TIMELINE, label);
            const {Time} = await tab.facts(`${TIMELINE} .inspector`);
            assertShows(Time, Time.endsWith('µs') ? 1e3 * ms : ms);
        }
    });
}

module.exports = {light};
