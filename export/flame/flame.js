/** Zoom and search in a flame graph. Its elements are written by flamegraph.c. */
/**
 * @typedef {object} Frame
 * @property {Element} node
 * @property {Element} label
 * @property {string} hover the name, and the weight in brackets
 * @property {string} name
 * @property {number} depth 0 for the root
 * @property {number} start the weight to its left
 * @property {number} weight
 */
'use strict';
(() => {
  /** @type {(id: string) => HTMLElement & {value?: string}} */
  const get = id => document.getElementById(id);
  const hint = get('details').textContent;
  /** @type {Frame[]} */
  const frames = Array.from(get('frames').children, node => {
    const hover = node.querySelector('title').textContent;
    const [depth, start, weight] = node.getAttribute('data-at').split(' ').map(Number);
    const name = hover.slice(0, hover.lastIndexOf(' ('));
    const frame = {node, hover, name, depth, start, weight, label: node.querySelector('text')};
    node.addEventListener('click', () => zoom(frame));
    node.addEventListener('mouseenter', () => { get('details').textContent = hover; });
    node.addEventListener('mouseleave', () => { get('details').textContent = hint; });
    return frame;
  });
  const root = frames[0];
  let focus = root;
  /** @param {Frame} target gets the whole width; its callers are dimmed */
  function zoom(target) {
    focus = target;
    const pixels = document.documentElement.getBoundingClientRect().width;
    for (const frame of frames) {
      const inside = frame.start < focus.start + focus.weight && focus.start < frame.start + frame.weight;
      const caller = frame.depth < focus.depth;
      frame.node.classList.toggle('hidden', !inside);
      frame.node.classList.toggle('caller', caller);
      if (!inside) continue;
      const share = caller ? 1 : frame.weight / focus.weight;
      frame.node.setAttribute('x', (caller ? 0 : 100 * (frame.start - focus.start) / focus.weight) + '%');
      frame.node.setAttribute('width', 100 * share + '%');
      frame.label.classList.toggle('hidden', share * pixels < 24);
    }
    get('reset').classList.toggle('hidden', focus === root);
  }
  /** Frames come depth first, so a match inside a match is counted once. */
  function search() {
    const wanted = get('search').value.toLowerCase();
    let pattern = null, covered = 0, reached = 0;
    try { pattern = new RegExp(get('search').value, 'i'); } catch (error) { /* plain text only */ }
    for (const frame of frames.slice(1)) {
      const match = wanted !== '' &&
        (frame.name.toLowerCase().includes(wanted) || (pattern !== null && pattern.test(frame.name)));
      frame.node.classList.toggle('match', match);
      if (match && frame.start >= reached) {
        covered += frame.weight;
        reached = frame.start + frame.weight;
      }
    }
    get('matched').textContent = wanted ? 'Matched: ' + (100 * covered / root.weight).toFixed(2) + '%' : '';
  }
  get('search').addEventListener('input', search);
  get('reset').addEventListener('click', () => zoom(root));
  window.addEventListener('resize', () => zoom(focus));
  window.addEventListener('keydown', event => {
    if (event.key === 'Escape') {
      get('search').value = '';
      search();
      zoom(root);
    } else if (event.key === 'f' && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      get('search').focus();
    }
  });
  zoom(root);
})();
