/** A grid of cells that are the redder the worse they are. In a large one a cell shows the worst that it covers. */
import {bindKeys, colour, drawOutline, drawText, makeCanvas, pointOf, readoutLine} from './canvas.js';
import {element} from './dom.js';
import {clamp} from './format.js';

/**
 * @typedef {object} Cell
 * @property {number} column
 * @property {number} row
 * @property {number} heat from 0 to 1
 * @property {number} value is written into the cell where there is room
 * @property {() => string} describe
 * @property {() => void} choose
 */
/** @typedef {{title: string, count: number, most: number, label: (place: number) => string}} CellAxis */
/**
 * @typedef {object} CellMapOptions
 * @property {string} name
 * @property {CellAxis} x
 * @property {CellAxis} y
 * @property {Cell[]} cells at least one
 * @property {number} widestCell in pixels
 * @property {number} [marked] the column of the chosen rank
 */

const MAP_LEFT = 44, MAP_TOP = 20, MAP_BOTTOM = 36;

/** @param {CellMapOptions} options */
export function cellMap(options) {
  const {x, y} = options, perColumn = Math.ceil(x.count / x.most), perRow = Math.ceil(y.count / y.most);
  const columns = Math.ceil(x.count / perColumn), rows = Math.ceil(y.count / perRow);
  /** @type {Cell[]} */
  const grid = new Array(columns * rows);
  /** @param {Cell} cell */
  const placeOf = cell => Math.floor(cell.row / perRow) * columns + Math.floor(cell.column / perColumn);
  for (const cell of options.cells) if (!(grid[placeOf(cell)]?.heat >= cell.heat)) grid[placeOf(cell)] = cell;
  const worst = options.cells.reduce((hottest, cell) => cell.heat > hottest.heat ? cell : hottest);
  const readout = readoutLine(`Worst: ${worst.describe()}`), height = clamp(Math.floor(380 / rows), 6, 22);
  let width = 0, cursor = placeOf(worst), showsCursor = false;
  /** @param {number} place */
  const cornerOf = place => [MAP_LEFT + place % columns * width, MAP_TOP + Math.floor(place / columns) * height];

  const {canvas, paint} = makeCanvas(`${options.name}. The arrows move, and Enter chooses a rank.`, room => {
    width = Math.min((room - MAP_LEFT - 12) / columns, options.widestCell);
    return MAP_TOP + rows * height + MAP_BOTTOM;
  }, pen => {
    const gap = width > 8 ? 1 : 0, bottom = MAP_TOP + rows * height;
    grid.forEach((cell, place) => {
      const [left, top] = cornerOf(place), from = Math.round(left), across = Math.round(left + width) - from - gap;
      for (const [property, opacity] of /** @type {[string, number][]} */ ([['--cold', 1], ['--hot', clamp(cell.heat, 0, 1)]])) {
        pen.fillStyle = colour(property);
        pen.globalAlpha = opacity;
        pen.fillRect(from, top, across, height - gap);
      }
      pen.globalAlpha = 1;
      const text = cell.value.toFixed(cell.value < 100 && width > 40 ? 1 : 0);
      if (height >= 14 && 7 * text.length + 4 < width)
        drawText(pen, text, left + width / 2, top + height / 2, 'center', colour(cell.heat > 0.7 ? '--page' : '--ink'));
    });
    for (let column = 0; column < columns; column += Math.ceil((8 * x.label(x.count - 1).length + 12) / width))
      drawText(pen, x.label(column * perColumn), MAP_LEFT + (column + 0.5) * width, bottom + 12, 'center');
    for (let row = 0; row < rows; row += Math.ceil(14 / height))
      drawText(pen, y.label(row * perRow), MAP_LEFT - 6, MAP_TOP + (row + 0.5) * height, 'right');
    drawText(pen, y.title, 0, 8);
    drawText(pen, x.title, MAP_LEFT + columns * width, bottom + 28, 'right');
    if (options.marked >= 0)
      drawOutline(pen, cornerOf(Math.floor(options.marked / perColumn))[0], MAP_TOP - 1, width - gap, rows * height + 1, colour('--accent'));
    if (showsCursor) drawOutline(pen, cornerOf(cursor)[0], cornerOf(cursor)[1], width - gap, height - gap);
  });

  /** @type {(column: number, row: number) => void} */
  const moveTo = (column, row) => {
    cursor = clamp(row, 0, rows - 1) * columns + clamp(column, 0, columns - 1);
    showsCursor = true;
    readout.textContent = grid[cursor]?.describe() ?? 'Nothing here.';
    paint();
  };
  /** @type {(across: number, down: number) => () => void} */
  const mover = (across, down) => () => moveTo(cursor % columns + across, Math.floor(cursor / columns) + down);
  /** @type {(event: MouseEvent) => boolean} Whether it is over the grid. */
  const point = event => {
    const at = pointOf(canvas, event);
    const column = Math.floor((at.x - MAP_LEFT) / width), row = Math.floor((at.y - MAP_TOP) / height);
    const isInside = column >= 0 && column < columns && row >= 0 && row < rows;
    if (isInside) moveTo(column, row);
    return isInside;
  };
  canvas.addEventListener('pointermove', point);
  canvas.addEventListener('click', event => point(event) && grid[cursor]?.choose());
  canvas.dataset.focus = options.name;
  bindKeys(canvas, {
    ArrowLeft: mover(-1, 0), ArrowRight: mover(1, 0), ArrowUp: mover(0, -1), ArrowDown: mover(0, 1),
    Enter: () => grid[cursor]?.choose(),
  });
  return element('div', {'data-chart': options.name}, canvas, readout,
    perColumn * perRow > 1 && element('p', {class: 'note'}, 'A cell shows the worst of those that it covers.'));
}
