// The tables, charts and timeline of one rank.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const {assertRow, assertRows, assertShows, assertStepsOf, sum} = require('./checks.js');
const {MARKUP, job} = require('./jobs.js');

const TIMELINE = '[data-timeline=timeline]';

// Of a row of `kernels --json`.
const rates = row => ({ms: row.ms_a_step, tflops: row.tflops, gb_per_s: row.gb_per_s, bound: row.bound});

function light(test) {
    test('the steps, kernels and modules are those of --json', async tab => {
        const one = job('one'), [rank] = one.summary.answers[0].ranks;
        await tab.open(one.report);
        await assertStepsOf(tab, one, null);
        assertRows((await tab.rows('kernels')).slice(0, rank.kernels.length),
            rank.kernels.map(kernel => ({name: kernel.type, ms: kernel.ms, calls: kernel.calls / rank.steps})));
        assertRows((await tab.rows('host')).slice(0, rank.idle_places.length),
            rank.idle_places.map(place => ({place: place.place, ms: place.ms})));
        assertRows(await tab.allRows('modules'), one.ask('kernels', '--by', 'module').rows.map(row =>
            ({name: row.name, calls: row.calls / rank.steps, backward: row.backward_ms / rank.steps || null, ...rates(row)})));
        await tab.click('#kernels button', 'By shape');
        const {rows, devices: [{utilisation}]} = one.ask('kernels', '--by', 'shape');
        assertRows(await tab.allRows('kernels'), rows.map(row => ({name: row.name, call_us: row.us_a_call, ...rates(row)})));
        assertShows((await tab.facts('#kernels'))['Without recomputation (MFU)'], 100 * utilisation.mfu);
    });

    test('the keys go through the roofline by intensity', async tab => {
        const one = job('one'), points = one.ask('kernels', '--by', 'shape').rows.filter(row => row.flops && row.bytes);
        const last = points.sort((left, right) => left.flops / left.bytes - right.flops / right.bytes).pop();
        await tab.open(one.report);
        await tab.press('[data-chart=Roofline] canvas', 'End');
        const [, name, tflops, intensity] = /^(\w+) .*: (\S+) TFLOP\/s at (\S+) FLOP\/byte/.exec(await tab.text('[data-chart=Roofline] .readout'));
        assertRow({name, intensity}, {name: last.name, intensity: last.flops / last.bytes});
        assert.ok(points.concat(last).some(point => point.name === name && Math.abs(point.tflops - tflops) < 0.01), tflops);
    });

    test('the memory, its leak and the advice are those of --json', async tab => {
        const one = job('one'), [memory] = one.ask('memory').ranks, inMib = bytes => bytes / 2 ** 20;
        await tab.open(one.report);
        assertRow(await tab.facts('#memory'), {'Peak allocated': inMib(memory.peak_bytes), 'Most reserved': inMib(memory.reserved_bytes)});
        assertRows(await tab.rows('leaks'), [{operator: memory.leaks[0].operator, line: memory.leaks[0].line, bytes_per_step: 8}]);
        for (const grouping of ['line', 'category']) {
            await tab.click('#memory button', `By ${grouping}`);
            assertRows(await tab.allRows('peak'), memory.by[grouping].map(({name, bytes}) => ({name, bytes: inMib(bytes)})).sort((left, right) => right.bytes - left.bytes));
        }
        await tab.press('#memory canvas', 'End', 'ArrowLeft');
        const readout = await tab.text('#memory .readout');
        for (const series of ['allocated', 'activations', 'temporaries', 'reserved'])
            assertShows(readout.split(` ${series} `)[1], inMib(memory.over_time[series].at(-2)), series);
        const checks = one.ask('advice').checks.filter(check => check.ms > 0).sort((left, right) => right.ms - left.ms);
        const rows = (await tab.allRows('advice')).slice(0, checks.length);
        assertRows(rows, checks.map(check => ({ms: check.ms, share: check.percent, remedy: check.next})));
        checks.forEach((check, place) => check.places.forEach(({line}) => assert.ok(rows[place].places.includes(line ?? ''), line)));
    });

    test('a table is sorted and searched, and the address keeps that', async tab => {
        const one = job('one'), names = async () => (await tab.rows('kernels')).map(row => row.name);
        const found = one.ask('kernels').rows.map(row => row.name).filter(name => /grad/i.test(name)).sort();
        assert.ok(found.length > 2);
        await tab.open(one.report);
        await tab.type('[data-table=kernels] input', 'GRAD');
        await tab.click('[data-table=kernels] th button', 'Type');
        assert.deepEqual(await names(), found);
        await tab.page.keyboard.press('Enter');
        assert.deepEqual(await names(), found.reverse());
        await tab.reopen('kernels.sort', '-name');
        assert.deepEqual(await names(), found);
    });

    test('the timeline has the typical and the slowest step, with the kernels of each', async tab => {
        const one = job('one'), steps = [...one.summary.steps].sort((left, right) => left.total_ms - right.total_ms);
        await tab.open(one.report);
        await tab.type(`${TIMELINE} input`, 'SwiGluGrad');
        for (const [title, step] of [['Slowest', steps[4]], ['Typical', steps[2]]]) {
            await tab.click(`${TIMELINE} button`, `${title} step ${step.step}:`);
            assertShows(await tab.text(`${TIMELINE} .range`), step.total_ms);
            const [first] = one.query(`select kernels.start_ns - steps.start_ns as start, kernels.duration_ns as time, operator
                from kernels join steps using (step) where type = 'SwiGluGrad' and step = ${step.step} order by start`);
            await tab.selectSlice(TIMELINE, 'SwiGluGrad kernel');
            const facts = await tab.facts(`${TIMELINE} .inspector`);
            assertRow(facts, {'Time': first.time / 1e3, 'Start': first.start / 1e6, 'Launched by': first.operator});
        }
    });

    test('a click on an operator gives its source line and its kernels', async tab => {
        const one = job('one'), slowest = one.summary.steps.reduce((most, step) => step.total_ms > most.total_ms ? step : most);
        const [operator] = one.query(`select operators.start_ns - steps.start_ns as start, operators.duration_ns as time, line, kernel_ns
            from operators join steps using (step) where name = 'aten::linear' and step = ${slowest.step} order by start`);
        await tab.open(one.report, `#timeline.step=slowest&timeline.from=${operator.start / 1e6}&timeline.to=${(operator.start + operator.time) / 1e6}`);
        const heading = () => tab.text(`${TIMELINE} .inspector`);
        for (let y = 30; y < 400 && !(await heading()).startsWith('aten::linear operator'); y += 17)
            await tab.click(`${TIMELINE} canvas`, '', {x: 0.55, y});
        assertRow(await tab.facts(`${TIMELINE} .inspector`), {'Time': operator.time / 1e3, 'Source line': operator.line});
        const kernels = await tab.rows('launched');
        assertShows(sum(kernels.map(kernel => +kernel.duration)).toFixed(2), operator.kernel_ns / 1e3);
        await tab.click('[data-table=launched] td button');
        assert.ok((await heading()).startsWith(`${kernels[0].label} kernel`));
    });

    test('the timeline zooms and moves by keys, buttons and dragging, and the address keeps it', async tab => {
        const canvas = `${TIMELINE} canvas`, inView = async () => parseFloat(await tab.text(`${TIMELINE} .range`));
        await tab.open(job('one').report);
        const whole = await inView();
        await tab.press(canvas, 'w');
        await tab.click(`${TIMELINE} button`, '+');
        assertShows((await inView()).toFixed(1), whole / 4);
        const [x, y] = await tab.click(canvas, '', {x: 700, y: 10}), {mouse} = tab.page;
        const width = await tab.page.$eval(canvas, node => node.clientWidth - 136);
        await mouse.down();
        await mouse.move(x - 200, y);
        await mouse.up();
        await tab.press(canvas, 'ArrowDown', 'ArrowDown');
        const selected = await tab.text(`${TIMELINE} .inspector`), address = await tab.reopen('timeline.slice');
        assertShows((+address['timeline.from']).toFixed(1), whole * (3 / 8 + 200 / width / 4));
        assertShows((await inView()).toFixed(1), whole / 4);
        assert.equal(await tab.text(`${TIMELINE} .inspector`), selected);
        await tab.press(canvas, 'Escape');
        assert.equal(await inView(), whole);
    });

    test('names stay text, in the page and in its commands', async tab => {
        const traces = job('traces');
        await tab.open(traces.report);
        await tab.click('.jobs a', 'a <b>');
        await tab.drawn();
        await tab.type(`${TIMELINE} input`, 'onerror');
        await tab.selectSlice(TIMELINE, `${MARKUP} operator`);
        assert.equal((await tab.rows('frames')).filter(row => row.label.includes('<img src=x')).length, 1);
        assert.deepEqual([await tab.texts('img'), await tab.page.title()], [[], 'npuanalyse report']);
        assert.deepEqual(fs.readdirSync(traces.follow(await tab.text('#timeline code')).cwd).sort(), ['DIR', 'step.pftrace']);
    });

    test('what has no room is named, with a command that shows it', async tab => {
        const traces = job('traces');
        await tab.open(traces.report, '#job=1&kernels.by=shape');
        assert.match(await tab.text('#timeline .omitted'), /slices below .* are merged or left out for size/);
        const {cwd} = traces.follow(await tab.text('#timeline .omitted code'));
        assert.ok(fs.readFileSync(path.join(cwd, 'step.pftrace')).includes('kernel_299'));
    });
}

module.exports = {light};
