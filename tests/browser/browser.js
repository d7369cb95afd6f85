// Opens pages from files in Debian's Chromium or Firefox, and reads them as a user does.
const {execFileSync} = require('node:child_process');
const {pathToFileURL} = require('node:url');
const puppeteer = require('puppeteer-core');

const WIDE = {width: 1280, height: 900}, NARROW = {width: 390, height: 844};

const onPath = name => execFileSync('sh', ['-c', `command -v ${name}`], {encoding: 'utf8'}).trim();

// Neither can look up any host. Firefox takes its colour scheme at the start.
function launch(name, {dark = false} = {}) {
    const common = {headless: true, timeout: 300000, protocolTimeout: 300000, defaultViewport: WIDE};
    if (name === 'firefox')
        return puppeteer.launch({
            ...common, browser: 'firefox', executablePath: onPath('firefox-esr'),
            extraPrefsFirefox: {
                'network.dns.disabled': true, 'network.proxy.type': 0, 'network.captive-portal-service.enabled': false,
                'network.connectivity-service.enabled': false, 'dom.ipc.processPrelaunch.enabled': false,
                'fission.autostart': false, 'browser.sessionhistory.max_total_viewers': 0,
                'layout.css.prefers-color-scheme.content-override': dark ? 0 : 1,
            },
        });
    return puppeteer.launch({
        ...common, executablePath: onPath('chromium'), pipe: true,
        args: ['--disable-gpu', '--disable-quic', '--disable-component-update', '--no-proxy-server',
            '--host-resolver-rules=MAP * ~NOTFOUND', `--blink-settings=preferredColorScheme=${dark ? 0 : 1}`,
            ...process.getuid() === 0 ? ['--no-sandbox'] : []],
    });
}

class Tab {
    static async create(browser) {
        const tab = new Tab();
        tab.page = await browser.newPage();
        tab.page.setDefaultTimeout(120000);
        tab.errors = [];
        tab.loads = 0;
        tab.page.on('pageerror', error => tab.errors.push(error.message));
        tab.page.on('console', message => message.type() === 'error' && tab.errors.push(message.text()));
        return tab;
    }

    async load(url) {
        // An address that differs only behind the # would not load the page again.
        await this.page.goto(Object.assign(new URL(url), {search: ++this.loads}).href);
    }

    async open(file, hash = '') {
        await this.load(pathToFileURL(file).href + hash);
        await this.drawn();
    }

    async drawn() {
        await this.page.waitForFunction(() => document.body.getAttribute('aria-busy') === 'false', {polling: 10});
    }

    // Waits until the address has that setting, which it gets with a delay, and returns all of them.
    async address(name, value = null) {
        await this.page.waitForFunction((key, wanted) => {
            const found = new URLSearchParams(location.hash.slice(1)).get(key);
            return found !== null && found === (wanted ?? found);
        }, {polling: 20}, name, value);
        return Object.fromEntries(new URLSearchParams(await this.page.evaluate(() => location.hash.slice(1))));
    }

    // The same, and then opens that address anew, as one does who was sent it.
    async reopen(name, value) {
        const settings = await this.address(name, value);
        await this.load(await this.page.evaluate(() => location.href));
        await this.drawn();
        return settings;
    }

    text(selector) {
        return this.page.$eval(selector, node => node.textContent);
    }

    texts(selector) {
        return this.page.$$eval(selector, nodes => nodes.map(node => node.textContent));
    }

    facts(selector) {
        return this.page.$$eval(`${selector} dt`, names =>
            Object.fromEntries(names.map(name => [name.textContent, name.nextElementSibling.textContent])));
    }

    // The drawn rows, each by the keys of its columns.
    rows(table) {
        return this.page.$eval(`[data-table=${table}] table`, node => [...node.tBodies[0].rows].map(row =>
            Object.fromEntries([...row.cells].map((cell, place) => [node.rows[0].cells[place].dataset.key, cell.textContent]))));
    }

    async allRows(table) {
        const more = `[data-table=${table}] > :last-child > button:first-child:not([hidden])`;
        while (await this.page.$(more)) await this.click(more);
        return this.rows(table);
    }

    // Goes through the matches of a timeline's search until the details begin with that text.
    async selectSlice(timeline, heading) {
        for (let tries = 0; tries < 20; tries++) {
            await this.press(`${timeline} input`, 'Enter');
            if ((await this.text(`${timeline} .inspector`)).startsWith(heading)) return;
        }
        throw new Error(`the search does not find ${heading}`);
    }

    // With the mouse, in the middle of the window, where the bar hides nothing. `text` is how the element's text begins.
    async click(selector, text = '', {x = 0.5, y = 0.5} = {}) {
        const at = await this.page.$$eval(selector, (nodes, text, x, y) => {
            const node = nodes.find(each => each.textContent.startsWith(text));
            if (!node.closest('.bar') || node.closest('.bar').getBoundingClientRect().top > 0) node.scrollIntoView({block: 'center'});
            const box = node.getBoundingClientRect();
            return [box.left + (x > 1 ? x : x * box.width), box.top + (y > 1 ? y : y * box.height)].map(Math.round);
        }, text, x, y);
        await this.page.mouse.click(...at);
        return at;
    }

    async type(selector, text) {
        await this.page.$eval(selector, box => { box.focus(); box.select(); });
        await (text ? this.page.keyboard.type(text) : this.page.keyboard.press('Backspace'));
    }

    async press(selector, ...keys) {
        await this.page.focus(selector);
        for (const key of keys) await this.page.keyboard.press(key);
    }
}

module.exports = {launch, Tab, WIDE, NARROW};
