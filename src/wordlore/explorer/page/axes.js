// A scatter plot of words on two axes, each defined by two poles.

const NEIGHBORS_PER_POLE = 8;

/** Splits `text` at commas and line breaks, and also at spaces unless the phrase has a vector. */
function parseWordList(space, text = "") {
  const hasVector = (word) => space.lookup.findRow(word) >= 0 || space.lookup.isOmitted(word);
  const entries = text
    .split(/[,;\n\t，、،]/)
    .map((entry) => entry.trim())
    .filter(Boolean);
  return [...new Set(entries.flatMap((entry) => (hasVector(entry) ? entry : entry.split(/\s+/))))];
}

function renderAxesView(space, state) {
  const fields = ["Left", "Right", "Bottom", "Top"].map((side) => ({
    name: side.toLowerCase(),
    label: `${side} pole`,
    isList: true,
  }));
  fields.push({ name: "words", label: "Words to place (if empty, the poles' neighbours)", isMultiline: true });
  const lists = fields.map(({ name }) => parseWordList(space, state[name]));
  const rowLists = lists.map((words) =>
    [...new Set(words.map((word) => space.lookup.findRow(word)))].filter((row) => row >= 0),
  );
  const [poles, selectedRows] = [rowLists.slice(0, 4), rowLists[4]];
  const missingWords = [...new Set(lists.flat())].filter((word) => space.lookup.findRow(word) < 0);
  const createNotice = (reason, words) =>
    words.length > 0 &&
    createElement(
      "p",
      { class: "notice" },
      reason,
      words.map((word, i) => [i ? ", " : "", createBidiText(word)]),
    );
  const panel = [
    createElement("h1", {}, "Draw your own axes"),
    createHint("A pole is one word, or several with commas."),
    createForm(state, fields, "Draw"),
    createNotice(
      "Not in the vocabulary: ",
      missingWords.filter((word) => !space.lookup.isOmitted(word)),
    ),
    createNotice(
      "Left out of this page: ",
      missingWords.filter((word) => space.lookup.isOmitted(word)),
    ),
  ];
  const buildMeanTerms = (rows, sign) => rows.map((row) => [row, sign / rows.length]);
  const cosines = [0, 2].map(
    (low) =>
      poles.every(({ length }) => length) &&
      space.computeCosines([...buildMeanTerms(poles[low], -1), ...buildMeanTerms(poles[low + 1], 1)]),
  );
  if (!cosines.every(Boolean)) {
    const words =
      "mountain, ocean, desert, forest, island, village, factory, airport, museum, university, castle, farm";
    const exampleState = {
      left: "rural, countryside",
      right: "urban, city",
      bottom: "ancient, medieval",
      top: "modern, new",
      words,
    };
    panel.push(
      lists.flat().length > 0 &&
        createElement("p", { class: "notice" }, "Each of the four poles needs a word, and opposite poles must differ."),
    );
    return { panel: [panel, createExampleLink(space, "axes", exampleState)], scene: buildMapScene(space) };
  }
  const findPoleNeighbors = () =>
    poles.flatMap((rows) => space.findNearest(buildMeanTerms(rows, 1), NEIGHBORS_PER_POLE).map(({ row }) => row));
  const rows = lists[4].length ? selectedRows : [...new Set([...poles.flat(), ...findPoleNeighbors()])];
  const formatPoleName = (index) => poles[index].map((row) => space.words[row]).join(", ");
  const axes = cosines.map((axisCosines, i) => {
    const [low, high] = [Math.min, Math.max].map((extremum) =>
      rows.reduce((end, row) => extremum(end, axisCosines[row]), 0),
    );
    return {
      center: (low + high) / 2,
      unit: (high - low) / 2 || 1,
      poles: [formatPoleName(2 * i), formatPoleName(2 * i + 1)],
    };
  });
  const columns = [
    buildNeighborColumns(space)[0],
    ...["X", "Y"].map((name, i) => ({
      name,
      className: "numeric",
      getValue: ({ row }) => cosines[i][row],
      renderCell: ({ row }) => formatDecimal(cosines[i][row]),
    })),
  ];
  panel.push(
    createTable(
      "Positions",
      "axes",
      columns,
      rows.map((row) => ({ row })),
    ),
    createHint("A position is the word's cosine with the difference between the two poles' means."),
  );
  const points = Float32Array.from(
    rows.flatMap((row) => axes.map(({ center, unit }, i) => (cosines[i][row] - center) / unit)),
  );
  const highlights = rows.map((row, index) => ({ row: index, isPrimary: poles.flat().includes(row) }));
  return { panel, scene: { words: rows.map((row) => space.words[row]), points, highlights, axes } };
}

/** Draws the grid and pole names. An axis has the cosine at its `center`, the cosine per `unit`, and its `poles`. */
function drawAxes(plot, grid) {
  const { width, height, colors } = plot;
  const { axes } = plot.scene;
  const texts = [];
  const addLabel = (word, size, weight, color, getPosition) => {
    const box = plot.measureText(word, size, weight);
    const [x, y] = getPosition(box.width / 2);
    if (!grid.isFree(x, y, box.width, box.height)) return;
    grid.reserveBox(x, y, box.width, box.height);
    texts.push({ ...box, x, y, color });
  };
  const [[left, right], [bottom, top]] = axes.map(({ poles }) => poles.map(truncateLabel));
  addLabel(`← ${left}`, 13, 700, colors.accent, (halfWidth) => [halfWidth + 44, height / 2]);
  addLabel(`${right} →`, 13, 700, colors.accent, (halfWidth) => [width - halfWidth - 10, height / 2]);
  addLabel(`↑ ${top}`, 13, 700, colors.accent, () => [width / 2, 64]);
  addLabel(`↓ ${bottom}`, 13, 700, colors.accent, () => [width / 2, height - 40]);
  axes.forEach(({ center, unit }, vertical) => {
    const halfRange = (1.4 * unit) / plot.camera.zoom;
    const middle = center + unit * (vertical ? plot.camera.y : plot.camera.x);
    const power = 10 ** Math.floor(Math.log10(halfRange / 3));
    const step = power * [1, 2, 5, 10].find((factor) => factor * power >= halfRange / 5);
    for (let tick = Math.ceil((middle - halfRange) / step); tick * step < middle + halfRange; tick++) {
      const coordinate = plot.toScreen(...Array(2).fill((tick * step - center) / unit))[vertical];
      const ends = vertical
        ? [
            [0, coordinate],
            [width, coordinate],
          ]
        : [
            [coordinate, 0],
            [coordinate, height],
          ];
      plot.drawLine(...ends, tick ? colors.line : colors.muted);
      addLabel(String(+(tick * step).toFixed(6)), 11, 400, colors.muted, (halfWidth) =>
        vertical ? [halfWidth + 6, coordinate] : [coordinate, height - 14],
      );
    }
  });
  for (const text of texts) plot.drawLabel(text);
}
