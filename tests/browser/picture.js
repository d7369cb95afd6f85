// Makes docs/report.png: the answer and the timeline of a simulated job, without the sections between them.
const path = require('node:path');
const {Tab, launch} = require('./browser.js');
const {job} = require('./jobs.js');

(async () => {
    const browser = await launch('chromium'), tab = await Tab.create(browser);
    await tab.page.setViewport({width: 1400, height: 1400});
    await tab.open(job('eight').report, '#rank=5&timeline.step=slowest');
    const clip = await tab.page.evaluate(() => {
        document.getElementById('ranks').hidden = true;
        const {left, width} = document.body.getBoundingClientRect();
        return {x: left, y: 0, width, height: document.querySelector('#timeline canvas').getBoundingClientRect().bottom + 4};
    });
    await tab.page.screenshot({path: path.join(__dirname, '../../docs/report.png'), clip});
    await browser.close();
})();
