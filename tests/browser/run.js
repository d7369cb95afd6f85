// Runs every test in both browsers. BROWSERS=firefox and ONLY=TEXT narrow that; .ci/browser installs what it needs.
const assert = require('node:assert/strict');
const {after, describe, test} = require('node:test');
const {Tab, WIDE, launch} = require('./browser.js');

const SUITES = ['every_page', 'one_rank', 'ranks', 'server', 'flames'].map(name => require(`./${name}.js`));

for (const name of (process.env.BROWSERS ?? 'chromium firefox').split(' ')) {
    for (const scheme of ['light', 'dark']) {
        describe(`${name}, ${scheme}`, () => {
            let browser, tab;
            after(() => browser?.close());
            for (const suite of SUITES) {
                suite[scheme]?.((title, body) => title.includes(process.env.ONLY ?? '') && test(title, async () => {
                    browser ??= await launch(name, {dark: scheme === 'dark'});
                    tab ??= await Tab.create(browser);
                    tab.errors = [];
                    await tab.page.setViewport(WIDE);
                    await body(tab);
                    assert.deepEqual(tab.errors, []);
                }));
            }
        });
    }
}
