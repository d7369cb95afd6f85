/** The section on the counters that were sampled, such as frequency and bandwidth. */
import {colour} from './canvas.js';
import {chart} from './chart.js';
import {element} from './dom.js';
import {brief, groupBy, largestOf} from './format.js';

/** @typedef {import('./pack.js').Row} Row */

/** @type {(account: Row, points: Row[]) => HTMLElement} */
function curveChart(account, points) {
  const {name, unit} = points[0], length = account.window_ms ?? 100, width = length / points.length;
  const across = account.window_ms ? 'ms' : '% of the capture', peak = largestOf(points.map(point => point.value));
  const items = points.map((point, place) => ({value: point.value, at: place * width}));
  return chart({
    name, height: 140, items, first: items.find(item => item.value === peak), placeOf: item => [item.at + width / 2],
    x: {title: across, from: 0, to: length}, y: {title: `${name} (${unit}), peak ${brief(peak)}`, from: 0, to: 1.1 * peak},
    describe: item => `At ${brief(item.at)} ${across}: ${item.value === null ? 'not measured' : `${brief(item.value)} ${unit}`}`,
    draw: (pen, x, y) => {
      const edges = [...items, {at: length}].map(({at}) => Math.round(x(at)));
      pen.fillStyle = colour('--p0');
      items.forEach(({value}, place) => {
        for (const [opacity, height] of value === null ? [] : [[0.25, y(0) - y(value)], [1, 1.5]]) {
          pen.globalAlpha = opacity;
          pen.fillRect(edges[place], y(value), edges[place + 1] - edges[place], height);
        }
      });
    },
  });
}

/** @type {import('./view.js').Section} The section on memory draws the allocator's own records. */
export function countersSection({account, tables}) {
  const hasMemory = tables.rows('memory_slice').some(slice => slice.device === account.device && slice.allocated !== null);
  const curves = [...groupBy(tables.rows('curve_point', account.account), point => point.name).values()]
    .filter(([{name}]) => !hasMemory || !['Memory allocated', 'Memory reserved'].includes(name));
  return [curves.length > 0 && element('div', {class: 'grid'}, curves.map(points => curveChart(account, points)))];
}
