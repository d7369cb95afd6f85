// Flame graphs, in the page and as SVG files.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const {pathToFileURL} = require('node:url');
const {assertShows, sum} = require('./checks.js');
const {job} = require('./jobs.js');

// The label is not part of the name, which is "folder/pretrain.py(131): report_loss".
const LABEL = 'report_loss pretrain.py', NAME = '): report_loss';

// By the weights that npuanalyse wrote into the SVG file.
function percent(of, within) {
    const frames = [...fs.readFileSync(job('eight').file('flamegraph_host.svg', 5), 'utf8').matchAll(/data-at="\d+ \d+ (\d+)".*?<title>(.*?) \(\d+ us/g)];
    const time = ending => sum(frames.filter(([, , name]) => name.endsWith(ending)).map(([, weight]) => +weight));
    return 100 * time(of) / (within ? time(within) : frames[0][1]);
}

function light(test) {
    test('a flame graph in the page is searched by label, and again after a zoom', async tab => {
        const status = () => tab.text('#flames [role=status]');
        await tab.open(job('eight').report, '#rank=5');
        await tab.type('#flames input', LABEL);
        assertShows(await status(), percent(NAME, ''));
        await tab.press('#flames canvas', 'ArrowDown', 'ArrowDown', 'ArrowDown', 'ArrowDown', 'Enter');
        assert.match(await tab.text('#flames .readout'), /: train_step: /);
        assertShows(await status(), percent(NAME, '): train_step'));
        await tab.reopen('flames.zoom');
        await tab.click('#flames canvas', '', {x: 0.3, y: 5.5 * 18});
        assert.match(await status(), /^Matched: 100.00% of the zoom/);
        await tab.click('#flames button', 'Kernel time');
        assert.match(await tab.text('#flames h3'), /^Rank 5: Kernel time/);
    });

    test('so is the SVG file, which names its rank', async tab => {
        await tab.load(pathToFileURL(job('eight').file('flamegraph_host.svg', 5)).href);
        assert.match(await tab.text('#heading'), /^Rank 5: /);
        await tab.type('#search', LABEL);
        assertShows(await tab.text('#matched'), percent(NAME, ''));
        await tab.click('#frames text', 'train_step');
        assertShows(await tab.text('#matched'), percent(NAME, '): train_step'));
        assert.notEqual(percent(NAME, '').toFixed(1), percent(NAME, '): train_step').toFixed(1));
    });
}

module.exports = {light};
