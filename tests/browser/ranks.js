// Finding and choosing a rank, among 8 and among 1,024.
const assert = require('node:assert/strict');
const path = require('node:path');
const {PARTS, assertRow, assertRows, assertShows, assertStepsOf, pick, sum} = require('./checks.js');
const {job} = require('./jobs.js');

function meansOf({summary}, rank) {
    const steps = summary.steps.filter(step => step.rank === rank);
    return {name: `rank ${rank}`, ...Object.fromEntries(PARTS.map(part => [part, sum(steps.map(step => step[part])) / steps.length]))};
}

async function choose(tab, text) {
    await tab.type('.chooser input', text);
    await tab.page.keyboard.press('Enter');
}

async function assertFollows(tab, chosen, rank) {
    await tab.page.waitForFunction(name => document.querySelector('#steps h2 small').textContent.trim() === name, {polling: 10}, `rank ${rank}`);
    assert.deepEqual([...new Set(await tab.texts('main section:not([hidden]) h2 small'))], [` rank ${rank}`]);
    await assertStepsOf(tab, chosen, rank);
}

function light(test) {
    test('8 ranks: everything follows the choice, and Back undoes it', async tab => {
        const eight = job('eight');
        await tab.open(eight.report);
        assertRows(await tab.rows('ranks'), [0, 1, 2, 3, 4, 5, 6, 7].map(rank => meansOf(eight, rank)));
        await assertFollows(tab, eight, 5);
        await tab.click('[data-table=ranks] td button', 'rank 2');
        await assertFollows(tab, eight, 2);
        assert.match(await tab.text('#flames h3'), /^Rank 2: /);
        const [module] = eight.ask('kernels', '--by', 'module', '--ranks', '2').rows;
        assertRows((await tab.rows('modules')).slice(0, 1), [{name: module.name, ms: module.ms_a_step}]);
        assertRows(await tab.rows('collectives'), eight.query(`select type,
            count(*) / 4.0 as calls, sum(duration_ns) / 4e6 as ms, max(duration_ns) / 1e6 as longest_ms
            from collectives where rank = 2 and step is not null group by group_name, type order by ms desc`));
        await tab.press('[aria-label="Next rank"]', 'Enter');
        await assertFollows(tab, eight, 3);
        await tab.page.keyboard.press('Enter');
        await assertFollows(tab, eight, 4);
        await tab.page.evaluate(() => history.back());
        await assertFollows(tab, eight, 3);
        await tab.reopen('rank', '3');
        await assertFollows(tab, eight, 3);
    });

    test('8 ranks: the critical path and the gains are those of --json, and the path crosses the timeline', async tab => {
        const eight = job('eight'), critical = eight.ask('path'), timeline = '[data-timeline=timeline]';
        await tab.open(eight.report, '#rank=4');
        assertRows((await tab.texts('.gain')).map(text => ({text})),
            eight.summary.findings.filter(finding => finding.gain_text).map(finding => ({text: finding.gain_ms})));
        assertRow(await tab.facts('#path'), {Measured: critical.measured_ms, Replayed: critical.replayed_ms});
        assertRows(await tab.rows('path'), critical.by_work.slice(0, 10).map(({kind, name, ms}) => ({kind, name, ms})));
        await tab.click('#path button', 'By rank');
        assertRows(await tab.rows('path'), critical.by_rank.map(({rank, ms}) => ({rank: rank === null ? 'no rank' : `rank ${rank}`, ms})));
        // Rank 4 waits while the path is in the planted stall of rank 5, and they share a clock.
        const step = /\d+/.exec(await tab.text(`${timeline} [aria-pressed=true]`))[0];
        const [{end}] = eight.query(`select operators.end_ns - steps.start_ns as end from operators join steps using (step)
            where operators.rank = 5 and steps.rank = 4 and step = ${step} and name like 'enumerate%'`);
        await tab.type(`${timeline} input`, 'rank 5: enumerate');
        await tab.selectSlice(timeline, 'rank 5: enumerate(DataLoader)');
        const facts = await tab.facts(`${timeline} .inspector`);
        assert.ok(Math.abs(parseFloat(facts.Start) + parseFloat(facts.Time) - end / 1e6) < 0.5, JSON.stringify([facts, end]));
        await tab.click(`${timeline} .inspector button`, 'rank 5');
        await assertFollows(tab, eight, 5);
    });

    test('8 ranks: the maps point at the planted faults', async tab => {
        const eight = job('eight'), link = eight.summary.findings.find(finding => finding.kind === 'slow_link');
        await tab.open(eight.report, '#rank=0');
        assert.match(await tab.text('[data-chart=Links] .readout'), /^Worst: (1 to 3|3 to 1),/);
        const slow = (await tab.rows('links')).filter(row => row.is_slow);
        assert.deepEqual(slow.map(row => `${row.source}, ${row.destination}`).sort(), ['rank 1, rank 3', 'rank 3, rank 1']);
        assertShows(/moves (\S+) GB/.exec(link.text)[1], +slow.find(row => row.source === `rank ${link.from}`).speed);
        assert.match(await tab.text('#ranks .readout'), /^Worst: rank 5,/);
        await tab.press('#ranks canvas', 'ArrowRight', 'Enter');
        await assertFollows(tab, eight, 6);
    });

    test('1,024 ranks: each has its row, and is found by number and by host', async tab => {
        const many = job('many');
        await tab.open(many.report, '#ranks.sort=name&ranks.rows=2000');
        assertRows(await tab.rows('ranks'), Array.from({length: 1024}, (_, rank) => meansOf(many, rank)));
        await tab.open(many.report);
        await tab.click('[data-kind=late_rank] a');
        await assertFollows(tab, many, 701);
        assert.equal((await tab.rows('ranks'))[0].name, 'rank 701');
        await choose(tab, '1023');
        await assertFollows(tab, many, 1023);
        await choose(tab, 'node-12');
        await assertFollows(tab, many, 96);
        await choose(tab, '1024');
        assert.equal(await tab.text('.chooser output'), 'This page has no rank 1024.');
        await tab.type('[data-table=ranks] input', '333');
        await tab.click('[data-table=ranks] td button', 'rank 333');
        await assertFollows(tab, many, 333);
    });

    test('1,024 ranks: one that has no room says so, and its command gives its timeline', async tab => {
        const many = job('many');
        await tab.open(many.report, '#ranks.sort=own_ms');
        // The very fastest is among those that tell most.
        const {name} = (await tab.rows('ranks'))[5], rank = Number(name.split(' ')[1]);
        await choose(tab, name);
        await assertFollows(tab, many, rank);
        assert.match(await tab.text('#timeline .omitted'), new RegExp(`^The page has no room for the timelines of ${name}\\.`));
        await tab.open(path.join(many.follow(await tab.text('#timeline code')).cwd, 'OUT', 'npuanalyse_report.html'));
        assertShows(await tab.text('#timeline .range'), meansOf(many, rank).total_ms);
    });

    test('damage is named, and a spoilt detail costs only its own sections', async tab => {
        const damaged = job('damaged');
        await tab.open(damaged.report, '#rank=3');
        assert.match((await tab.facts('header')).Damage, /^rank 2: /);
        assert.deepEqual((await tab.rows('ranks')).map(row => row.data), ['damaged', '']);
        await assertFollows(tab, damaged, 3);
        assert.match(await tab.text('#timeline .omitted'), /^The timelines of rank 3 could not be read/);
        await choose(tab, '2');
        await tab.page.waitForSelector('#timeline canvas');
    });

    test('each device of a process can be chosen', async tab => {
        const devices = job('devices');
        for (const device of [0, 1]) {
            await tab.open(devices.report);
            await tab.page.$eval('.chooser select', (list, index) => {
                list.selectedIndex = index;
                list.dispatchEvent(new Event('change'));
            }, device);
            await tab.reopen('npu', String(device));
            assertRows(await tab.rows('steps'), devices.summary.steps.filter(step => step.device === device).map(step => pick(step, PARTS)));
        }
    });
}

module.exports = {light};
