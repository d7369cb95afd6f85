// Simulated jobs with their reports, and what npuanalyse says about them as JSON. Each is made once for all browsers.
const assert = require('node:assert/strict');
const {execFileSync, spawnSync} = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

const ROOT = path.resolve(__dirname, '../..');
const BIN = path.resolve(ROOT, process.env.BUILD ?? 'build', 'bin');
const RECORDED = '--stacks --shapes --memory --pmu';
const SWITCHES = {
    one: `${RECORDED} --gc --steps 5 --leak-mib 8 --slow-host 12`,
    eight: `${RECORDED} --ranks 8 --steps 4 --late-rank 5 --slow-link 1-3`,
    many: '--ranks 1024 --tp 1 --pp 512 --steps 1 --layers 1 --late-rank 701 --late-ms 400 --stacks --shapes --pmu',
    server: '--serve 40 --shapes',
};
const MARKUP = '</script><img src=x onerror="document.title=1"><!--&amp;\'';

// JOBS names a folder in which the simulated captures stay for the next run.
const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'npuprof-browser-'));
const captures = process.env.JOBS ?? scratch;
process.on('exit', () => fs.rmSync(scratch, {recursive: true}));

const run = (program, words, options) => execFileSync(program, words, {encoding: 'utf8', maxBuffer: 1 << 28, ...options});

class Job {
    constructor(name, input, options = [], status = 0) {
        this.input = input;
        this.out = path.join(scratch, `${name}-out`);
        this.answers = new Map();
        this.analyse(['--only', 'summary,flamegraphs', ...options], status);
    }

    analyse(options, status) {
        const done = spawnSync(path.join(BIN, 'npuanalyse'),
            [this.input, '-o', this.out, '--json', '--quiet', ...options], {maxBuffer: 1 << 28});
        assert.equal(done.status, status, String(done.stderr));
        this.summary = JSON.parse(done.stdout);
        // Alone in a folder, as it is when it was mailed.
        this.report = path.join(fs.mkdtempSync(path.join(scratch, 'mail-')), 'report.html');
        fs.copyFileSync(this.summary.report, this.report);
    }

    ask(verb, ...words) {
        const key = JSON.stringify([verb, words]);
        if (!this.answers.has(key))
            this.answers.set(key, JSON.parse(run(path.join(BIN, 'npuanalyse'), [verb, this.input, ...words, '--json'])));
        return this.answers.get(key);
    }

    query(sql) {
        const {columns, rows} = this.ask('query', sql);
        return rows.map(row => Object.fromEntries(columns.map((name, place) => [name, row[place]])));
    }

    // Runs a command that the page gives, as a shell does, in a new folder. Returns that folder and what was printed.
    follow(command) {
        const cwd = fs.mkdtempSync(path.join(scratch, 'command-'));
        fs.symlinkSync(this.input, path.join(cwd, 'DIR'));
        return {cwd, stdout: run('sh', ['-c', command], {cwd, env: {...process.env, PATH: `${BIN}:${process.env.PATH}`}, stdio: 'pipe'})};
    }

    file(name, rank) {
        const {path: capture} = this.summary.captures.find(each => each.rank === rank);
        return path.join(this.out, path.basename(capture), 'ASCEND_PROFILER_OUTPUT', name);
    }
}

function simulate(name, switches) {
    const folder = path.join(captures, name);
    if (!fs.existsSync(folder)) run('python3', ['-B', path.join(ROOT, 'tests/tools/mkcapture'), folder, ...switches.split(' ')]);
    return folder;
}

const simulated = name => simulate(name, SWITCHES[name]);

// A trace of PyTorch's own profiler: in each step, an operator launches each kernel. All times are µs.
function writeTrace(file, {steps, kernels, nameOf}) {
    const events = [], length = 100 * kernels + 1000;
    const add = (cat, name, ts, dur, args = {}) =>
        events.push({ph: 'X', cat, name, ts, dur, args, ...cat === 'kernel' ? {pid: 0, tid: 7} : {pid: 50, tid: 50}});
    for (let step = 0; step < steps; step++) {
        add('user_annotation', `ProfilerStep#${step}`, step * length, length);
        for (let kernel = 0; kernel < kernels; kernel++) {
            const start = step * length + 100 * kernel + 10, correlation = events.length;
            add('cpu_op', nameOf(kernel), start, 40);
            add('cuda_runtime', 'cudaLaunchKernel', start + 10, 10, {correlation});
            add('kernel', nameOf(kernel), start + 30, 20 + kernel % 50, {correlation, device: 0, stream: 7});
        }
    }
    fs.mkdirSync(path.dirname(file), {recursive: true});
    fs.writeFileSync(file, JSON.stringify({schemaVersion: 1, traceEvents: events}));
}

const MAKERS = {
    ...Object.fromEntries(Object.keys(SWITCHES).map(name => [name, () => new Job(name, simulated(name))])),
    filtered: () => new Job('filtered', simulated('eight'), ['--ranks', '2,5', '--steps', '11-12']),
    // Rank 2 has lost the end of its task log, and the detail of rank 3 is spoilt before the merge.
    damaged() {
        const folder = path.join(scratch, 'damaged');
        fs.cpSync(simulated('eight'), folder, {recursive: true});
        const log = path.join(folder, fs.readdirSync(folder, {recursive: true}).find(file => /_41002_.*stars_soc.*slice_0$/.test(file)));
        fs.truncateSync(log, Math.floor(0.6 * fs.statSync(log).size) | 1);
        const damaged = new Job('damaged', folder, ['--ranks', '2-3'], 3), detail = damaged.file('npuanalyse_detail.bin', 3);
        fs.writeFileSync(detail, fs.readFileSync(detail).fill(0, 100));
        damaged.analyse(['--ranks', '2-3', '--merge', '--force'], 3);
        return damaged;
    },
    devices: () => new Job('devices', simulate('devices', '--second-device --layers 1')),
    // Two jobs, one with markup in every name, and one with a step that is too large for the page.
    traces() {
        const folder = path.join(scratch, 'traces');
        writeTrace(path.join(folder, "a <b> 'c' $(d)", 'a.pt.trace.json'), {steps: 2, kernels: 3, nameOf: () => MARKUP});
        writeTrace(path.join(folder, 'large', 'b.pt.trace.json'), {steps: 1, kernels: 20000, nameOf: kernel => `kernel_${kernel % 300}`});
        return new Job('traces', folder);
    },
};

const made = {};
module.exports = {job: name => made[name] ??= MAKERS[name](), MARKUP};
