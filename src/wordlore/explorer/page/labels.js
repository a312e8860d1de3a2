// An occupancy grid of square cells, used to position labels without overlap.

const CELL_SIZE = 3;
const LABEL_DIRECTIONS = [
  [1, 0],
  [-1, 0],
  [0, -1],
  [0, 1],
  [1, -1],
  [-1, -1],
  [1, 1],
  [-1, 1],
];
const LABEL_DISTANCES = [7, 18, 32, 48, 68, 92];

class LabelGrid {
  constructor(width, height) {
    this.columnCount = Math.floor(width / CELL_SIZE);
    this.rowCount = Math.floor(height / CELL_SIZE);
    this.occupied = new Uint8Array(this.columnCount * this.rowCount);
  }

  /** Returns the [left, top, right, bottom] cells of the box centered at (`x`, `y`). */
  getCellBounds(x, y, width, height) {
    return [x - width / 2, y - height / 2, x + width / 2, y + height / 2].map((edge) => Math.floor(edge / CELL_SIZE));
  }

  isFree(x, y, width, height) {
    const [left, top, right, bottom] = this.getCellBounds(x, y, width, height);
    if (left < 0 || top < 0 || right >= this.columnCount || bottom >= this.rowCount) return false;
    for (let row = top; row <= bottom; row++) {
      for (let column = left; column <= right; column++)
        if (this.occupied[row * this.columnCount + column]) return false;
    }
    return true;
  }

  reserveBox(x, y, width, height) {
    const [left, top, right, bottom] = this.getCellBounds(x, y, width, height);
    const [from, to] = [Math.max(left, 0), Math.min(right + 1, this.columnCount)];
    for (let row = Math.max(top, 0); row <= Math.min(bottom, this.rowCount - 1) && from < to; row++) {
      this.occupied.fill(1, row * this.columnCount + from, row * this.columnCount + to);
    }
  }

  /** Reserves the nearest free box around (`x`, `y`). `leaderEnd` is the end of the leader line to a distant box. */
  reserveAdjacentBox(x, y, width, height) {
    for (const distance of LABEL_DISTANCES) {
      for (const [dx, dy] of LABEL_DIRECTIONS) {
        const leaderEnd = [x + dx * distance, y + dy * distance];
        const center = [leaderEnd[0] + (dx * width) / 2, leaderEnd[1] + (dy * height) / 2];
        if (!this.isFree(...center, width, height)) continue;
        this.reserveBox(...center, width, height);
        return { center, leaderEnd: distance > LABEL_DISTANCES[0] ? leaderEnd : null };
      }
    }
    return null;
  }
}
