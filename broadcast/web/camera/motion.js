// Motion detection on the phone: whether anything has changed on or beside the boards, in a thumbnail of the picture.

/** @typedef {[number, number][]} Outline A board's corners, as shares of the picture's width and height. */

/** The thumbnail's width and height in pixels, whatever the picture's shape. */
export const THUMBNAIL_SIDE = 256;
/** Pixels along a cell's side. Averaging them removes most sensor noise. The smallest board's squares are a cell each. */
const CELL_SIDE = 4;
const CELLS = THUMBNAIL_SIDE / CELL_SIDE;
/** A cell has changed if it differs by this many grey levels, and by this share of its brightness. */
const MIN_CHANGE = 5;
const MIN_CHANGE_SHARE = 0.06;
/** In grey levels. With less, a hand could go unseen: the picture is too dark, or the browser gives blank pixels. */
const MIN_CONTRAST = 4 * MIN_CHANGE;
/** This share of a board's size is watched on each side of it, for tall pieces and for a hand on its way. */
const MARGIN = 0.15;

/** Noise, flicker and shake all count as motion, since a wasted frame costs less than a late move. */
export class MotionDetector {
  /** @type {number[]} */
  #watchedCells = [];
  /** The last frame that showed motion. A slow hand differs from that, even if not from the frame before. */
  #reference = new Float32Array(CELLS * CELLS);

  /**
   * Watch only these boards, since the players are never still. With none, every frame counts as motion.
   * @param {Outline[]} outlines
   */
  watch(outlines) {
    this.#watchedCells = [...new Set(outlines.flatMap(cellsAround))];
  }

  /**
   * Takes the next frame, and returns false only if it surely shows no motion.
   * @param {Uint8ClampedArray} thumbnail RGBA pixels.
   */
  seesMotion(thumbnail) {
    const cells = cellBrightness(thumbnail);
    const watched = this.#watchedCells.map((index) => cells[index]);
    const hasContrast = Math.max(...watched) - Math.min(...watched) >= MIN_CONTRAST;
    const hasChanged = this.#watchedCells.some((index) => differ(cells[index], this.#reference[index]));
    if (hasChanged) this.#reference = cells;
    return hasChanged || !hasContrast;
  }
}

/**
 * @param {number} brightness
 * @param {number} before
 */
function differ(brightness, before) {
  return Math.abs(brightness - before) > Math.max(MIN_CHANGE, MIN_CHANGE_SHARE * before);
}

/** @param {Uint8ClampedArray} thumbnail */
function cellBrightness(thumbnail) {
  const cells = new Float32Array(CELLS * CELLS);
  for (let y = 0; y < THUMBNAIL_SIDE; y++) {
    const firstCell = Math.floor(y / CELL_SIDE) * CELLS;
    for (let x = 0; x < THUMBNAIL_SIDE; x++) {
      const red = 4 * (y * THUMBNAIL_SIDE + x);
      const luma = 0.3 * thumbnail[red] + 0.59 * thumbnail[red + 1] + 0.11 * thumbnail[red + 2];
      cells[firstCell + Math.floor(x / CELL_SIDE)] += luma / CELL_SIDE ** 2;
    }
  }
  return cells;
}

/** @param {Outline} outline */
function cellsAround(outline) {
  const columns = cellRange(outline.map(([x]) => x));
  const rows = cellRange(outline.map(([, y]) => y));
  return rows.flatMap((row) => columns.map((column) => row * CELLS + column));
}

/**
 * The rows or columns that these coordinates span, with the margin.
 * @param {number[]} shares
 */
function cellRange(shares) {
  const low = Math.min(...shares);
  const high = Math.max(...shares);
  const margin = MARGIN * (high - low);
  const first = Math.max(0, Math.floor((low - margin) * CELLS));
  const end = Math.min(CELLS, Math.ceil((high + margin) * CELLS));
  return Array.from({ length: end - first }, (_, offset) => first + offset);
}
