// The map's dots and their colors.

const HUE_COUNT = 48;

/** Returns `HUE_COUNT` RGB colors of equal brightness around the hue circle. */
function buildPalette(brightness, saturation) {
  return Array.from({ length: HUE_COUNT }, (_, hue) => {
    const [u, v] = [Math.cos, Math.sin].map(
      (trigFunction) => saturation * trigFunction((2 * Math.PI * hue) / HUE_COUNT),
    );
    const channels = [brightness + 1.3 * v, brightness - 0.34 * u - 0.66 * v, brightness + 1.45 * u];
    return channels.map((value) => Math.round(Math.min(Math.max(value, 0), 255)));
  });
}

/** Returns a hue index for each word. Hues depend only on position, and distinguish regions of the map. */
function computeHues({ words, points }) {
  return Uint8Array.from(words, (_, row) => {
    const [x, y] = [points[2 * row], points[2 * row + 1]];
    return Math.floor(HUE_COUNT * (Math.atan2(y, x) / (2 * Math.PI) + 0.45 * Math.hypot(x, y) + 1)) % HUE_COUNT;
  });
}

/** Draws into a pixel buffer, since a canvas call for each of 100,000 dots is too slow. Returns visible rows. */
function drawDots(plot) {
  const { dotPixelRatio, hues, dotColors, visibleRows } = plot;
  const { points, highlights, labelOrder } = plot.scene;
  const { zoom } = plot.camera;
  const { data, width, height } = plot.pixels;
  const density = hues.length / (plot.pixelsPerUnit[0] * plot.pixelsPerUnit[1] * zoom ** 2);
  const radius = dotPixelRatio * Math.min(Math.max(0.62 / density ** 0.25, 0.75), 2.6);
  const pixelRadius = Math.ceil(radius - 0.5);
  const [offsets, opacities] = [[], []];
  for (let y = -pixelRadius; y <= pixelRadius; y++) {
    for (let x = -pixelRadius; x <= pixelRadius; x++) {
      const opacity = Math.min(radius + 0.5 - Math.hypot(x, y), 1) * (highlights.length ? 110 : 150);
      if (opacity < 5) continue;
      offsets.push(4 * (y * width + x));
      opacities.push(Math.round(opacity));
    }
  }
  const [left, top] = plot.toScreen(0, 0).map((coordinate) => coordinate * dotPixelRatio);
  const [scaleX, scaleY] = plot.pixelsPerUnit.map((pixels) => pixels * zoom * dotPixelRatio);
  let count = 0;
  data.fill(0);
  for (let index = 0; index < labelOrder.length; index++) {
    const row = labelOrder[index];
    const x = Math.round(left + points[2 * row] * scaleX);
    const y = Math.round(top - points[2 * row + 1] * scaleY);
    if (x < pixelRadius || y < pixelRadius || x >= width - pixelRadius || y >= height - pixelRadius) continue;
    visibleRows[count++] = row;
    const color = dotColors[hues[row]];
    for (let i = 0, center = 4 * (y * width + x); i < offsets.length; i++) {
      const offset = center + offsets[i];
      data[offset] = color[0];
      data[offset + 1] = color[1];
      data[offset + 2] = color[2];
      data[offset + 3] += (opacities[i] * (255 - data[offset + 3])) >> 8;
    }
  }
  plot.dotCanvas.getContext("2d").putImageData(plot.pixels, 0, 0);
  plot.context.drawImage(plot.dotCanvas, 0, 0, width / dotPixelRatio, height / dotPixelRatio);
  return visibleRows.subarray(0, count);
}
