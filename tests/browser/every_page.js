// What holds for the report of any job.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const {NARROW, WIDE} = require('./browser.js');
const {job} = require('./jobs.js');

// Its luminance, from 0 to 1, as WCAG defines it.
function luminance(colour) {
    const [red, green, blue] = colour.match(/\d+/g).map(byte => byte <= 10 ? byte / 3294.6 : ((byte / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

// Runs in the page.
function survey() {
    const shown = [...document.body.querySelectorAll('*')].filter(node => node.getClientRects().length);
    const texts = shown.filter(node => [...node.childNodes].some(child => child.nodeType === Node.TEXT_NODE && child.data.trim()));
    const behind = node => /, 0\)$/.test(getComputedStyle(node).backgroundColor) ? behind(node.parentElement) : getComputedStyle(node).backgroundColor;
    const isBlank = canvas => !canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
    return {
        overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
        smallest: Math.min(...texts.map(node => parseFloat(getComputedStyle(node).fontSize))),
        colours: [...new Set(texts.map(node => `${getComputedStyle(node).color}/${behind(node)}`))].map(pair => pair.split('/')),
        page: behind(document.body),
        tooltips: document.body.querySelectorAll('[title], title').length,
        fetched: performance.getEntriesByType('resource').length + document.querySelectorAll('[src], a:not([href^="#"])').length,
        canvases: shown.filter(node => node.tagName === 'CANVAS').map(canvas => ({
            isBlank: isBlank(canvas), isStretched: canvas.width !== canvas.clientWidth, takesKeys: canvas.tabIndex === 0})),
        nonsense: document.body.innerText.match(/.*\b(NaN|undefined|null|Infinity)\b.*/g),
    };
}

async function assertLegible(tab, isDark) {
    const {overflow, smallest, colours, page, tooltips, fetched, canvases, nonsense} = await tab.page.evaluate(survey);
    assert.deepEqual({overflow, tooltips, fetched, nonsense}, {overflow: 0, tooltips: 0, fetched: 0, nonsense: null});
    assert.ok(smallest >= 12, `text of ${smallest} px`);
    assert.equal(luminance(page) < 0.1, isDark);
    for (const pair of colours) {
        const [dark, light] = pair.map(luminance).sort();
        assert.ok((light + 0.05) / (dark + 0.05) >= 4.5, `too little contrast: ${pair}`);
    }
    assert.ok(canvases.length > 0);
    for (const canvas of canvases) assert.deepEqual(canvas, {isBlank: false, isStretched: false, takesKeys: true});
}

// The sections that a kind's first link must open. Any other kind must open one that is there.
const EVIDENCE = {late_rank: 'host', slow_link: 'communication', host_bound: 'host', prefill_stall: 'requests',
    memory_leak: 'memory', pipeline_bubble: 'communication', data_loader: 'advice', synchronisations: 'advice'};

async function assertLeads(tab, finding, links) {
    for (const [place, label] of (await tab.texts(links)).entries()) {
        await tab.click(links, label);
        await tab.drawn();
        const settings = await tab.address('at'), {at} = settings, what = `${finding.kind}, ${label}`;
        const top = await tab.page.$eval(`#${at} h2`, node => node.getBoundingClientRect().top);
        assert.ok(top > 0 && top < 150, `${what}: ${at} is at ${top}`);
        assert.ok((await tab.texts(`#${at} tbody tr, #${at} canvas`)).length > 0, what);
        if (settings[`${at}.find`]) assert.doesNotMatch(await tab.text(`#${at} [role=status]`), /^0 /, what);
        if (place === 0) assert.equal(at, EVIDENCE[finding.kind] ?? at, what);
        if (place === 0 && typeof finding.rank === 'number') assert.equal(Number(settings.rank), finding.rank, what);
    }
    assert.ok(await tab.page.$(links), `${finding.kind} leads nowhere`);
}

function light(test) {
    for (const name of ['one', 'eight', 'many', 'server']) {
        test(`${name}: the answer is that of --json, and each finding leads to its evidence`, async tab => {
            const {report, summary} = job(name);
            assert.ok(fs.statSync(report).size <= 10e6);
            await tab.open(report);
            assert.equal(await tab.text('h1'), summary.answers[0].verdict);
            await assertLegible(tab, false);
            const texts = await tab.texts('.findings > li');
            assert.ok(texts.length > 0);
            assert.equal(texts.length, summary.findings.length);
            for (const [place, finding] of summary.findings.entries()) {
                assert.ok(texts[place].includes(finding.text) && texts[place].includes(finding.next), texts[place]);
                await assertLeads(tab, finding, `.findings > li:nth-child(${place + 1}) .evidence a`);
            }
        });
    }
}

function dark(test) {
    for (const name of ['one', 'eight', 'many', 'server']) {
        test(`${name}: it is legible in the dark, at 390 px and when the window grows`, async tab => {
            await tab.page.setViewport(NARROW);
            await tab.open(job(name).report);
            await assertLegible(tab, true);
            await tab.page.setViewport(WIDE);
            await tab.page.waitForFunction(() => document.querySelector('#timeline canvas').width > 1000);
            await assertLegible(tab, true);
        });
    }

    test('the verdict, the findings and the facts read without script', async tab => {
        const {report, summary} = job('filtered'), framed = `${report}.framed.html`;
        // As a mail reader shows it.
        fs.writeFileSync(framed, '<!DOCTYPE html><iframe sandbox="allow-same-origin"></iframe>');
        await tab.load(`file://${framed}`);
        const text = await tab.page.$eval('iframe', (frame, page) => new Promise(done => {
            frame.onload = () => done(frame.contentDocument.body.innerText);
            frame.srcdoc = page;
        }), fs.readFileSync(report, 'utf8'));
        tab.errors = tab.errors.filter(error => !/sandbox/.test(error));
        for (const words of [summary.answers[0].verdict, ...summary.findings.map(finding => finding.text), 'Where a step goes'])
            assert.ok(text.includes(words), words);
        assert.match(text, /Job\s+python on node-0\s+Captured\s+2026-03-02 09:00:00 UTC\s+Chip\s+Ascend910B\s+Versions\s+CANN 8\.5\.0; torch_npu/);
        assert.match(text, /Filters\s+--ranks 2,5 --steps 11-12\s+Damage\s+none found/);
    });
}

module.exports = {light, dark};
