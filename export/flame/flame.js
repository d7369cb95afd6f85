/** Zoom and search in the SVG file of a flame graph. Its elements are written by flamegraph.c. */
import {isInView, searchFrames} from './frames.js';

/** @typedef {import('./frames.js').Frame & {node: Element, text: Element}} DrawnFrame */

/** @type {(id: string) => HTMLElement & {value?: string}} */
const get = id => document.getElementById(id);
const hint = get('details').textContent;
/** @type {DrawnFrame[]} */
const drawn = Array.from(get('frames').children, node => {
  const hover = node.querySelector('title').textContent, text = node.querySelector('text');
  const [depth, start, weight] = node.getAttribute('data-at').split(' ').map(Number);
  const name = hover.slice(0, hover.lastIndexOf(' ('));
  const frame = {node, text, name, label: text.textContent, depth, start, weight};
  node.addEventListener('click', () => zoom(frame));
  node.addEventListener('mouseenter', () => { get('details').textContent = hover; });
  node.addEventListener('mouseleave', () => { get('details').textContent = hint; });
  return frame;
});
let zoomed = drawn[0];

/** @param {DrawnFrame} target gets the whole width; its callers are dimmed */
function zoom(target) {
  zoomed = target;
  const pixels = document.documentElement.getBoundingClientRect().width;
  for (const frame of drawn) {
    const inside = isInView(frame, zoomed), caller = frame.depth < zoomed.depth;
    frame.node.classList.toggle('hidden', !inside);
    frame.node.classList.toggle('caller', caller);
    if (!inside) continue;
    const share = caller ? 1 : frame.weight / zoomed.weight;
    frame.node.setAttribute('x', (caller ? 0 : 100 * (frame.start - zoomed.start) / zoomed.weight) + '%');
    frame.node.setAttribute('width', 100 * share + '%');
    frame.text.classList.toggle('hidden', share * pixels < 24);
  }
  get('reset').classList.toggle('hidden', zoomed === drawn[0]);
  search();
}

function search() {
  const {matches, sentence} = searchFrames(drawn, zoomed, get('search').value);
  for (const frame of drawn) frame.node.classList.toggle('match', matches.has(frame));
  get('matched').textContent = sentence;
}

get('search').addEventListener('input', search);
get('reset').addEventListener('click', () => zoom(drawn[0]));
window.addEventListener('resize', () => zoom(zoomed));
window.addEventListener('keydown', event => {
  if (event.key === 'Escape') {
    get('search').value = '';
    zoom(drawn[0]);
  } else if (event.key === 'f' && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    get('search').focus();
  }
});
zoom(drawn[0]);
