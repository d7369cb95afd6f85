/** Reads the packs of tables that lie in the page. pack.h has their format. */

/** @typedef {Record<string, any>} Row A column without a value is null. */
/** @typedef {Row[] & {whole: number}} Rows `whole` is their number before they were cut for size. */
/** @typedef {{groups: {first: number, count: number, whole: number}[], columns: [string, any[]][]}} PackedTable */
/** @typedef {{state: 'read' | 'left out' | 'unreadable', rows: (table: string, group?: number) => Rows}} Pack */

class PackReader {
  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
    this.at = 0;
    this.decoder = new TextDecoder('utf-8', {ignoreBOM: true});
    /** @type {any[][]} The columns that hold numbers of texts. */
    this.textColumns = [];
  }

  number() {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = this.bytes[this.at++];
      value += (byte & 127) * scale;
      if (!(byte & 128)) return value;
    }
  }

  text() {
    const length = this.number();
    return this.decoder.decode(this.bytes.subarray(this.at, this.at += length));
  }

  /** @param {number} count */
  reals(count) {
    const view = new DataView(this.bytes.buffer, this.at);
    this.at += 8 * count;
    return Array.from({length: count}, (_, row) => view.getFloat64(8 * row, true)).map(real => isNaN(real) ? null : real);
  }

  /** @param {number} count */
  column(count) {
    const letter = String.fromCharCode(this.bytes[this.at++]), codes = new Map(), values = new Array(count);
    if (letter === 'r') return this.reals(count);
    for (let left = letter === 'e' ? this.number() : 0; left; left--) codes.set(this.number(), this.text());
    for (let row = 0, sum = 0; row < count; row++) {
      const code = this.number() - 1, signed = code % 2 ? -(code + 1) / 2 : code / 2;
      if (code < 0) values[row] = null;
      else if (letter === 't') values[row] = code;
      else if (letter === 'e') values[row] = codes.get(code) ?? null;
      else values[row] = letter === 'd' ? sum += signed : letter === 'm' ? signed / 1e6 : signed;
    }
    if (letter === 't') this.textColumns.push(values);
    return values;
  }

  /** @returns {PackedTable} */
  table() {
    let total = 0;
    const groups = Array.from({length: this.number()}, () => {
      const group = {first: total, count: this.number(), whole: this.number()};
      total += group.count;
      return group;
    });
    /** @type {[string, any[]][]} */
    const columns = [];
    for (let name; (name = this.text());) columns.push([name, this.column(total)]);
    return {groups, columns};
  }

  tables() {
    /** @type {Map<string, PackedTable>} */
    const tables = new Map();
    for (let name; (name = this.text());) tables.set(name, this.table());
    const texts = Array.from({length: this.number()}, () => this.text());
    for (const values of this.textColumns) values.forEach((code, row) => { values[row] = texts[code] ?? null; });
    return tables;
  }
}

/** @type {(table: PackedTable, group: number) => Rows} */
function rowsOfGroup(table, group) {
  const {first, count, whole} = table?.groups[group] ?? {first: 0, count: 0, whole: 0};
  const rows = new Array(count);
  for (let place = 0; place < count; place++) {
    /** @type {Row} */
    const row = rows[place] = {};
    for (const [name, values] of table.columns) row[name] = values[first + place];
  }
  return Object.assign(rows, {whole});
}

/** @type {(base64: string) => Promise<Uint8Array>} */
async function inflate(base64) {
  const text = atob(base64), bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream('deflate'));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** @type {(id: string) => Promise<Pack>} One that is not read has no rows. */
export async function loadPack(id) {
  const text = document.getElementById(id)?.textContent;
  const tables = text ? new PackReader(await inflate(text)).tables() : new Map();
  return {
    state: text ? 'read' : text === '' ? 'unreadable' : 'left out',
    rows: (table, group = 0) => rowsOfGroup(tables.get(table), group),
  };
}

/** @type {(id: string) => boolean} */
export const hasPack = id => Boolean(document.getElementById(id)?.firstChild);
