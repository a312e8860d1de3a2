// Draws labeled points on the canvas. A scene has `words`, their `points` (x, y in [-1, 1]), `highlights`
// ({row, isPrimary}) and `links` (pairs of rows). A map also has a `labelOrder`, and a scatter plot has `axes`.

const FONT = getComputedStyle(document.body).fontFamily;
// The maximum number of visible words that are considered for a label.
const MAX_LABEL_CANDIDATES = 3000;
const MAX_SPARSE_WORDS_PER_PIXEL = 1 / 1200;
const MAX_LABEL_LENGTH = 32;
const RIGHT_TO_LEFT = /^\P{L}*[\u0590-\u08ff]/u;

function truncateLabel(word) {
  return word.length > MAX_LABEL_LENGTH ? `${[...word].slice(0, MAX_LABEL_LENGTH - 1).join("")}…` : word;
}

class Plot {
  /** The camera is centered on (x, y). At zoom 1, the whole scene is visible. */
  camera = { x: 0, y: 0, zoom: 1 };
  labels = [];
  hovered = -1;

  constructor(canvas, overlays) {
    Object.assign(this, {
      canvas,
      overlays,
      context: canvas.getContext("2d"),
      dotCanvas: document.createElement("canvas"),
    });
    new ResizeObserver(() => this.resize()).observe(canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.resize());
    this.resize();
  }

  resize() {
    const { canvas, dotCanvas } = this;
    const style = getComputedStyle(canvas);
    const getCssVariable = (name) => style.getPropertyValue(`--${name}`).trim();
    this.colors = Object.fromEntries(
      ["canvas", "text", "muted", "line", "accent"].map((name) => [name, getCssVariable(name)]),
    );
    this.dotColors = buildPalette(+getCssVariable("dot-brightness"), 58);
    this.labelColors = buildPalette(+getCssVariable("label-brightness"), 34).map((rgb) => `rgb(${rgb})`);
    [this.width, this.height] = [Math.max(canvas.clientWidth, 1), Math.max(canvas.clientHeight, 1)];
    [canvas.width, canvas.height] = [this.width, this.height].map((side) => Math.ceil(side * devicePixelRatio));
    this.dotPixelRatio = Math.min(devicePixelRatio, 1.5);
    [dotCanvas.width, dotCanvas.height] = [this.width, this.height].map((side) => Math.ceil(side * this.dotPixelRatio));
    this.pixels = new ImageData(dotCanvas.width, dotCanvas.height);
    this.labelZoom = null;
    if (this.scene) this.draw();
  }

  setScene(scene) {
    if (scene.points !== this.scene?.points) {
      this.textWidths = new Map();
      this.visibleRows = new Int32Array(scene.words.length);
      this.hues = computeHues(scene);
    }
    this.scene = { highlights: [], links: [], ...scene };
    [this.labelZoom, this.hovered] = [null, -1];
    this.redraw();
  }

  /** The x and y scales at zoom 1. Their ratio is at most 1.35 for a map, and unlimited for a scatter plot. */
  get pixelsPerUnit() {
    const [x, y] = [this.width, this.height].map((side) => side * (this.scene.axes ? 0.38 : 0.47));
    return this.scene.axes ? [x, y] : [Math.min(x, 1.35 * y), Math.min(y, 1.35 * x)];
  }

  toScreen(x, y) {
    const [{ camera }, [unitX, unitY]] = [this, this.pixelsPerUnit];
    return [
      this.width / 2 + (x - camera.x) * unitX * camera.zoom,
      this.height / 2 - (y - camera.y) * unitY * camera.zoom,
    ];
  }

  getScreenPosition(row) {
    return this.toScreen(this.scene.points[2 * row], this.scene.points[2 * row + 1]);
  }

  /** Returns the row of the label at (`x`, `y`), else of the nearest dot within `maxDistance`, else -1. */
  pickRow(x, y, maxDistance) {
    const label = this.labels.find(
      (box) => Math.abs(box.x - x) < box.width / 2 && Math.abs(box.y - y) < box.height / 2,
    );
    if (label) return label.row;
    const [[left, top], [unitX, unitY], { points }] = [this.toScreen(0, 0), this.pixelsPerUnit, this.scene];
    let [nearestRow, minSquaredDistance] = [-1, maxDistance ** 2];
    for (let row = 0, { zoom } = this.camera; 2 * row < points.length; row++) {
      const squaredDistance =
        (left + points[2 * row] * unitX * zoom - x) ** 2 + (top - points[2 * row + 1] * unitY * zoom - y) ** 2;
      if (squaredDistance < minSquaredDistance) [nearestRow, minSquaredDistance] = [row, squaredDistance];
    }
    return nearestRow;
  }

  redraw() {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      this.draw();
    });
  }

  draw() {
    const { context, scene } = this;
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    Object.assign(context, {
      fillStyle: this.colors.canvas,
      textAlign: "center",
      textBaseline: "middle",
      lineJoin: "round",
    });
    context.fillRect(0, 0, this.width + 1, this.height + 1);
    const grid = new LabelGrid(this.width, this.height);
    for (const { offsetLeft: x, offsetTop: y, offsetWidth: width, offsetHeight: height } of this.overlays) {
      grid.reserveBox(x + width / 2, y + height / 2, width, height);
    }
    const previousLabels = this.labelZoom === this.camera.zoom ? this.labels : [];
    [this.labels, this.labelZoom] = [[], this.camera.zoom];
    if (scene.axes) drawAxes(this, grid);
    const rows = scene.axes ? [] : drawDots(this).subarray(0, MAX_LABEL_CANDIDATES);
    this.drawHighlights(grid);
    this.layOutLabels(grid, previousLabels, rows);
    for (const label of this.labels.toReversed()) this.drawLabel(label);
    if (this.hovered >= 0 && !this.labels.some(({ row }) => row === this.hovered))
      this.drawDot(this.hovered, 4, this.colors.text);
  }

  drawDot(row, radius, color) {
    const { context } = this;
    context.beginPath();
    context.arc(...this.getScreenPosition(row), radius, 0, 2 * Math.PI);
    Object.assign(context, { fillStyle: color, strokeStyle: this.colors.canvas, lineWidth: 2.5 });
    context.stroke();
    context.fill();
  }

  drawLine(from, to, color, opacity = 1) {
    const { context } = this;
    Object.assign(context, { strokeStyle: color, lineWidth: 1, globalAlpha: opacity });
    context.beginPath();
    context.moveTo(...from);
    context.lineTo(...to);
    context.stroke();
    context.globalAlpha = 1;
  }

  /** Returns the truncated text, font and bounding box of the label for `word`. */
  measureText(word, size, weight) {
    const [text, font] = [truncateLabel(word), `${weight} ${size}px ${FONT}`];
    if (!this.textWidths.has(font + text)) {
      this.context.font = font;
      this.textWidths.set(font + text, this.context.measureText(text).width);
    }
    return { text, font, width: this.textWidths.get(font + text) + 4, height: size * 1.3 };
  }

  drawHighlights(grid) {
    const { colors, scene } = this;
    for (const [from, to] of scene.links)
      this.drawLine(this.getScreenPosition(from), this.getScreenPosition(to), colors.accent, 0.4);
    const isInView = ([x, y]) => x > 0 && y > 0 && x < this.width && y < this.height;
    const highlights = scene.highlights.filter(({ row }) => isInView(this.getScreenPosition(row)));
    for (const { row } of highlights) grid.reserveBox(...this.getScreenPosition(row), 6, 6);
    for (const { row, isPrimary } of highlights) {
      const box = this.measureText(scene.words[row], isPrimary ? (scene.axes ? 15 : 20) : 14, isPrimary ? 700 : 600);
      const position = grid.reserveAdjacentBox(...this.getScreenPosition(row), box.width, box.height);
      if (position?.leaderEnd) this.drawLine(this.getScreenPosition(row), position.leaderEnd, colors.muted, 0.6);
      const color = isPrimary ? colors.accent : colors.text;
      if (position) this.labels.push({ ...box, row, x: position.center[0], y: position.center[1], color });
    }
    for (const { row, isPrimary } of highlights.toReversed())
      this.drawDot(row, isPrimary ? 5.5 : 3.5, isPrimary ? colors.accent : colors.text);
  }

  /** Positions labels for `rows`. `previousLabels` are positioned first, so that they are stable during a drag. */
  layOutLabels(grid, previousLabels, rows) {
    const { words, highlights } = this.scene;
    const { zoom } = this.camera;
    const labeledRows = new Set(highlights.map(({ row }) => row));
    // In a dense view, a label is centered on its dot with a margin. Otherwise it goes on any free side.
    const isDense = rows.length > this.width * this.height * MAX_SPARSE_WORDS_PER_PIXEL;
    const [marginX, marginY] = isDense ? [22, 16] : [6, 2];
    const addLabel = (row, sides) => {
      const [dotX, dotY] = this.getScreenPosition(row);
      // Most positions are occupied, and testing that is cheaper than measuring the text.
      if (labeledRows.has(row) || (isDense && !grid.isFree(dotX, dotY, 16, 16))) return;
      const isFrequent = !highlights.length && row < (words.length / 50) * zoom;
      const box = this.measureText(words[row], isFrequent ? 14 : 12, isFrequent ? 600 : 400);
      for (const side of sides) {
        const [x, y] = [dotX + side[0] * (box.width / 2 + 2), dotY + side[1] * (box.height / 2 + 2)];
        if (!grid.isFree(x, y, box.width, box.height)) continue;
        grid.reserveBox(x, y, box.width + marginX, box.height + marginY);
        labeledRows.add(row);
        const color = highlights.length ? this.colors.muted : this.labelColors[this.hues[row]];
        return this.labels.push({ ...box, row, side, x, y, color });
      }
    };
    for (const { row, side } of previousLabels) addLabel(row, [side]);
    for (const row of rows) addLabel(row, isDense ? [[0, 0]] : LABEL_DIRECTIONS.slice(0, 4));
  }

  drawLabel({ text, font, row, x, y, color }) {
    const fillStyle = row === this.hovered ? this.colors.accent : color;
    const direction = row !== undefined && RIGHT_TO_LEFT.test(text) ? "rtl" : "ltr";
    Object.assign(this.context, { font, direction, fillStyle, strokeStyle: this.colors.canvas, lineWidth: 3 });
    this.context.strokeText(text, x, y);
    this.context.fillText(text, x, y);
  }
}
