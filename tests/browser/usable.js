// For the benchmark: how long after its opening a report has drawn every section, and how long another rank takes.
// usage: node usable.js REPORT REPEATS. Each run has a new tab of a browser that has started.
const {Tab, launch} = require('./browser.js');

// Runs in the page, and ends behind the next painting.
const painted = () => new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))));
const median = values => (values.sort((left, right) => left - right)[values.length >> 1] / 1000).toFixed(2);

async function measure(name, report, repeats) {
    const browser = await launch(name), openings = [], choices = [];
    for (let run = 0; run < repeats; run++) {
        const tab = await Tab.create(browser);
        await tab.open(report);
        openings.push(await tab.page.evaluate(painted));
        if (await tab.page.$('.chooser input')) {
            const start = await tab.page.$eval('[aria-label="Next rank"]', next => [performance.now(), next.click()][0]);
            await tab.drawn();
            choices.push(await tab.page.evaluate(painted) - start);
        }
        if (tab.errors.length) throw new Error(tab.errors.join('\n'));
        await tab.page.close();
    }
    await browser.close();
    console.log(`    ${name}: usable after ${median(openings)} s${choices.length ? `; another rank takes ${median(choices)} s` : ''}`);
}

(async () => {
    for (const name of ['chromium', 'firefox']) await measure(name, process.argv[2], Number(process.argv[3]));
})();
