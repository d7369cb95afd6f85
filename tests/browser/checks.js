// What the tests of several jobs assert.
const assert = require('node:assert/strict');

const PARTS = ['total_ms', 'compute_ms', 'peer_wait_ms', 'communication_ms', 'copy_ms', 'idle_ms'];

// The text's first number is the value, as far as its digits go.
function assertShows(text, value, what = '') {
    const [number, fraction = ''] = /-?\d+(?:\.(\d+))?/.exec(text) ?? assert.fail(`${what}: no number in "${text}" for ${value}`);
    assert.ok(Math.abs(number - value) <= 0.502 * 10 ** -fraction.length, `${what}: the page has ${text} for ${value}`);
}

// `expected` has some of the row's keys: texts must be equal, and numbers as far as they are shown.
function assertRow(row, expected) {
    for (const [key, value] of Object.entries(expected)) {
        if (typeof value === 'number') assertShows(row[key], value, key);
        else if (value === null) assert.match(row[key] ?? '', /^–?$/, key);
        else assert.equal(row[key], value, key);
    }
}

function assertRows(rows, expected) {
    assert.ok(expected.length > 0);
    assert.equal(rows.length, expected.length);
    rows.forEach((row, place) => assertRow(row, expected[place]));
}

const pick = (object, keys) => Object.fromEntries(keys.map(key => [key, object[key]]));
const sum = values => values.reduce((total, value) => total + value, 0);

async function assertStepsOf(tab, job, rank) {
    const steps = job.summary.steps.filter(step => step.rank === rank);
    assertRows(await tab.allRows('steps'), steps.map(step => ({number: step.step, ...pick(step, PARTS)})));
}

module.exports = {PARTS, assertRow, assertRows, assertShows, assertStepsOf, pick, sum};
