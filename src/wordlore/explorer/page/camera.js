// Controls the plot's camera with mouse, touch and keyboard input, and animates it to a target.

const DEFAULT_CAMERA = { x: 0, y: 0, zoom: 1 };
const ANIMATION_MILLISECONDS = 550;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

class CameraController {
  pointers = new Map();

  /** `onPick` receives the row of a selected word. `onIdle` is called when the user stops moving the camera. */
  constructor(plot, onPick, onIdle) {
    Object.assign(this, { plot, onPick, onIdle });
    const addListener = (type, handler) => plot.canvas.addEventListener(type, handler.bind(this), { passive: false });
    addListener("pointerdown", this.onPointerDown);
    addListener("pointermove", this.onPointerMove);
    addListener("pointerup", this.onPointerUp);
    addListener("pointercancel", (event) => this.pointers.delete(event.pointerId));
    addListener("pointerleave", () => this.setHoveredRow(-1));
    addListener("keydown", this.onKeyDown);
    addListener("wheel", (event) => {
      event.preventDefault();
      // A touchpad pinch is reported as small wheel events with `ctrlKey` set.
      const pixels = event.deltaY * (event.deltaMode ? 30 : event.ctrlKey ? 5 : 1);
      this.moveCamera(0, 0, Math.exp(-clamp(pixels, -300, 300) / 400), event.offsetX, event.offsetY);
    });
  }

  /** Pans by `right` and `down` pixels, and zooms by `factor` around the screen position (`x`, `y`). */
  moveCamera(right, down, factor = 1, x = this.plot.width / 2, y = this.plot.height / 2) {
    const { camera, width, height, pixelsPerUnit } = this.plot;
    const zoom = clamp(camera.zoom * factor, 0.6, 2000);
    const extentChange = 1 / camera.zoom - 1 / zoom;
    this.cancelPendingUpdates();
    this.plot.camera = {
      x: clamp(camera.x + ((x - width / 2) * extentChange - right / zoom) / pixelsPerUnit[0], -1.2, 1.2),
      y: clamp(camera.y - ((y - height / 2) * extentChange - down / zoom) / pixelsPerUnit[1], -1.2, 1.2),
      zoom,
    };
    this.plot.redraw();
    this.idleTimer = setTimeout(this.onIdle, 200);
  }

  cancelPendingUpdates() {
    cancelAnimationFrame(this.animationFrame);
    clearTimeout(this.idleTimer);
  }

  animateTo(to, skipAnimation) {
    const [from, start] = [this.plot.camera, performance.now()];
    const advanceFrame = () => {
      const time = (performance.now() - start) / ANIMATION_MILLISECONDS;
      if (time >= 1 || skipAnimation || matchMedia("(prefers-reduced-motion: reduce)").matches) this.plot.camera = to;
      else {
        const progress = time * time * (3 - 2 * time);
        const zoom = from.zoom * (to.zoom / from.zoom) ** progress;
        // Panning in proportion to the view's width moves the target along a straight line on the screen.
        const panProgress =
          Math.abs(to.zoom - from.zoom) < 0.01 ? progress : (1 / zoom - 1 / from.zoom) / (1 / to.zoom - 1 / from.zoom);
        this.plot.camera = {
          x: from.x + (to.x - from.x) * panProgress,
          y: from.y + (to.y - from.y) * panProgress,
          zoom,
        };
        this.animationFrame = requestAnimationFrame(advanceFrame);
      }
      this.plot.redraw();
    };
    this.cancelPendingUpdates();
    advanceFrame();
  }

  /** Returns the camera that shows all primary highlights and at least 60% of all highlights, to skip outliers. */
  computeFocusCamera() {
    const { highlights, points, words, axes } = this.plot.scene;
    const primary = highlights.filter((highlight) => highlight.isPrimary);
    if (axes || !primary.length) return DEFAULT_CAMERA;
    const [x, y] = [0, 1].map((axis) => {
      const coordinates = primary.map(({ row }) => points[2 * row + axis]);
      return (Math.min(...coordinates) + Math.max(...coordinates)) / 2;
    });
    const computeDistances = (subset) =>
      subset.map(({ row }) => Math.hypot(points[2 * row] - x, points[2 * row + 1] - y));
    const radius = computeDistances(highlights).sort((a, b) => a - b)[Math.floor(highlights.length * 0.6)];
    const zoom = clamp(
      0.65 / Math.max(radius, ...computeDistances(primary)),
      1,
      Math.max(Math.sqrt(words.length) / 10, 1),
    );
    // Clamp the camera near the map's edge, so that the view is not mostly empty.
    const maxOffset = 1 - 0.6 / zoom;
    return zoom === 1
      ? DEFAULT_CAMERA
      : { x: clamp(x, -maxOffset, maxOffset), y: clamp(y, -maxOffset, maxOffset), zoom };
  }

  onPointerDown(event) {
    if (event.button) return;
    this.plot.canvas.setPointerCapture(event.pointerId);
    this.pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
    this.dragDistance = this.pointers.size > 1 ? Infinity : 0;
  }

  onPointerMove({ pointerId, offsetX: x, offsetY: y }) {
    if (!this.pointers.has(pointerId)) return this.setHoveredRow(this.plot.pickRow(x, y, 8));
    const [lastX, lastY] = this.pointers.get(pointerId);
    const other = [...this.pointers].find(([id]) => id !== pointerId)?.[1];
    this.pointers.set(pointerId, [x, y]);
    this.dragDistance += Math.hypot(x - lastX, y - lastY);
    if (!other) return this.moveCamera(x - lastX, y - lastY);
    const pinchScale =
      Math.hypot(x - other[0], y - other[1]) / Math.max(Math.hypot(lastX - other[0], lastY - other[1]), 1);
    this.moveCamera((x - lastX) / 2, (y - lastY) / 2, pinchScale, (x + other[0]) / 2, (y + other[1]) / 2);
  }

  onPointerUp({ pointerId, pointerType, offsetX, offsetY }) {
    if (this.pointers.delete(pointerId) && this.dragDistance < 6)
      this.selectWordAt(offsetX, offsetY, pointerType === "touch" ? 20 : 8);
  }

  selectWordAt(x, y, maxDistance) {
    const row = this.plot.pickRow(x, y, maxDistance);
    if (row >= 0) this.onPick(row);
  }

  setHoveredRow(row) {
    const { plot } = this;
    if (row === plot.hovered) return;
    plot.hovered = row;
    plot.canvas.title = plot.scene.words[row] ?? "";
    plot.canvas.style.cursor = row >= 0 ? "pointer" : "";
    plot.redraw();
  }

  onKeyDown(event) {
    const moves = {
      ArrowLeft: [60, 0],
      ArrowRight: [-60, 0],
      ArrowUp: [0, 60],
      ArrowDown: [0, -60],
      "+": [0, 0, 1.5],
      "=": [0, 0, 1.5],
      "-": [0, 0, 1 / 1.5],
    };
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "Enter") this.selectWordAt(this.plot.width / 2, this.plot.height / 2, Infinity);
    else if (event.key in moves) this.moveCamera(...moves[event.key]);
    else return;
    event.preventDefault();
  }
}
