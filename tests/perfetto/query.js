// Loads a trace into the WebAssembly engine of a Perfetto UI build, and prints the results of SQL queries as JSON.
// Usage: node query.js UI_FOLDER TRACE SQL...   Each query returns one text column.
"use strict";
const fs = require("fs");
const path = require("path");
const vm = require("vm");

// Field and method numbers of Perfetto's trace_processor.proto.
const STREAM_MESSAGE = 1, SEQUENCE = 1, REQUEST = 2, FATAL_ERROR = 5, TRACE_DATA = 101, QUERY = 103, SQL = 1;
const APPEND_RESULT = 201, QUERY_RESULT = 203, ERROR = 2, BATCH = 3, STRING_CELLS = 5;
const APPEND = 1, FINALIZE = 2, RUN_QUERY = 3;

function varint(value) {
    const bytes = [];
    for (; value > 127; value >>>= 7) bytes.push(value & 127 | 128);
    return Buffer.from([...bytes, value]);
}

function field(number, value) {
    if (typeof value === "number") return Buffer.concat([varint(number << 3), varint(value)]);
    return Buffer.concat([varint(number << 3 | 2), varint(value.length), value]);
}

// The values of one field that holds bytes. The replies have no fields of fixed width.
function members(message, number) {
    const found = [];
    let at = 0;
    const next = () => {
        let value = 0;
        for (let scale = 1; ; scale *= 128) {
            value += (message[at] & 127) * scale;
            if (message[at++] < 128) return value;
        }
    };
    while (at < message.length) {
        const tag = next(), value = next();
        if ((tag & 7) !== 2) continue;
        if (tag >> 3 === number) found.push(message.subarray(at, at + value));
        at += value;
    }
    return found;
}

const below = (messages, number) => messages.flatMap((message) => members(message, number));

// The bundle expects to be a web worker, and asks for its WebAssembly file as one would.
async function startEngine(folder) {
    globalThis.self = globalThis;
    globalThis.location = {href: ""};
    globalThis.importScripts = () => {};
    globalThis.XMLHttpRequest = class {
        open(method, name) { this.response = fs.readFileSync(path.join(folder, name)); }
        send() {}
    };
    vm.runInThisContext(fs.readFileSync(path.join(folder, "engine_bundle.js"), "utf8"));
    await new Promise(setImmediate);
    let replies, sequence = 0;
    const port = {postMessage: (bytes) => replies.push(Buffer.from(bytes))};
    globalThis.onmessage({data: port});
    return (method, ...fields) => {
        replies = [];
        port.onmessage({data: field(STREAM_MESSAGE,
            Buffer.concat([field(SEQUENCE, sequence++), field(REQUEST, method), ...fields]))});
        const messages = members(Buffer.concat(replies), STREAM_MESSAGE);
        const results = [...below(messages, APPEND_RESULT), ...below(messages, QUERY_RESULT)];
        const errors = [...below(messages, FATAL_ERROR), ...below(results, ERROR)].join("");
        if (errors) throw new Error(errors);
        return results;
    };
}

async function main(folder, trace, ...queries) {
    const call = await startEngine(folder);
    call(APPEND, field(TRACE_DATA, fs.readFileSync(trace)));
    call(FINALIZE);
    const rows = queries.map((sql) => below(below(call(RUN_QUERY, field(QUERY, field(SQL, Buffer.from(sql)))), BATCH),
        STRING_CELLS).flatMap((cells) => cells.toString().split("\0").slice(0, -1)));
    process.stdout.write(JSON.stringify(rows));
}

main(...process.argv.slice(2));
