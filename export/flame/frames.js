/** What the flame graphs of the SVG files and of the report share: zooming and searching, apart from any drawing. */
/**
 * @typedef {object} Frame
 * @property {string} name as it was recorded
 * @property {string} label what the frame shows
 * @property {number} depth 0 for the root
 * @property {number} start the weight to its left
 * @property {number} weight
 */

/** @type {(frame: Frame, focus: Frame) => boolean} Whether it is the focus, or one of its callers or callees. */
export const isInView = (frame, focus) =>
  frame.start < focus.start + focus.weight && focus.start < frame.start + frame.weight;

/**
 * Finds the frames in view whose label or name holds the text, or matches it as a regular expression. The share is of
 * the focus, so its callers do not count. Frames come depth first, so a match inside a match is counted once.
 * @template {Frame} F
 * @param {F[]} frames
 * @param {Frame} focus
 * @param {string} text
 * @returns {{matches: Set<F>, weight: number, sentence: string}}
 */
export function searchFrames(frames, focus, text) {
  const wanted = text.toLowerCase(), matches = new Set();
  /** @type {RegExp} */
  let pattern = null;
  try { pattern = new RegExp(text, 'i'); } catch (error) { /* plain text only */ }
  /** @param {string} words */
  const fits = words => words.toLowerCase().includes(wanted) || (pattern !== null && pattern.test(words));
  let weight = 0, reached = 0;
  for (const frame of text ? frames : []) {
    if (!frame.depth || frame.depth < focus.depth || !isInView(frame, focus)) continue;
    if (!fits(frame.label) && !fits(frame.name)) continue;
    matches.add(frame);
    if (frame.start >= reached) {
      weight += frame.weight;
      reached = frame.start + frame.weight;
    }
  }
  const share = `Matched: ${(100 * weight / focus.weight).toFixed(2)}%${focus.depth ? ' of the zoom' : ''}`;
  return {matches, weight, sentence: text ? share : ''};
}
