// The start view and the view of one word. A view maps the page's state to its `panel` and the plot's `scene`.

const DEFAULT_NEIGHBOR_COUNT = 12;
const EXPANDED_NEIGHBOR_COUNT = 100;
const MAX_VISIBLE_FEATURES = 15;

/** Returns the map's scene, with `primaryRows` and `secondaryRows` highlighted and `links` drawn as lines. */
function buildMapScene({ words, points, labelOrder }, primaryRows = [], secondaryRows = [], links = []) {
  return {
    words,
    points,
    labelOrder,
    links,
    highlights: [...primaryRows.map((row) => ({ row, isPrimary: true })), ...secondaryRows.map((row) => ({ row }))],
  };
}

/** Returns the table columns for a list of {row, cosine}. */
function buildNeighborColumns({ words, counts }, renderWord = createWordLink) {
  return filterChildren([
    { name: "Word", getValue: ({ row }) => words[row], renderCell: ({ row }) => renderWord(words[row]) },
    {
      name: "Cosine",
      className: "numeric",
      getValue: ({ cosine }) => cosine,
      renderCell: ({ cosine }) => createBar(cosine),
    },
    counts && {
      name: "Count",
      className: "numeric count",
      getValue: ({ row }) => counts[row],
      renderCell: ({ row }) => formatInteger(counts[row]),
    },
  ]);
}

function createFeatureTable(title, fileName, features) {
  const columns = [
    {
      name: "Feature",
      className: "feature",
      getValue: ({ name }) => name,
      renderCell: ({ name }) => createBidiText(name),
    },
    { name: "Part", className: "count", getValue: ({ part }) => part.name },
    {
      name: "Share",
      className: "numeric",
      getValue: ({ contribution }) => contribution,
      renderCell: ({ contribution }) => createBar(contribution, Math.abs(features[0].contribution), 3),
    },
  ];
  const hiddenFeatures = features.slice(MAX_VISIBLE_FEATURES);
  const hiddenContribution = formatDecimal(
    hiddenFeatures.reduce((sum, { contribution }) => sum + contribution, 0),
    3,
  );
  return [
    features.length > 0 && createTable(title, fileName, columns, features, MAX_VISIBLE_FEATURES),
    hiddenFeatures.length > 0 &&
      createHint(
        `${formatInteger(hiddenFeatures.length)} more add ${hiddenContribution}. The CSV file lists them all.`,
      ),
  ];
}

function renderStartView(space) {
  const panel = [
    createElement(
      "h1",
      {},
      "A map of ",
      formatInteger(space.words.length),
      space.words.length === 1 ? " word" : " words",
    ),
    createElement(
      "p",
      { class: "lead" },
      "Words that are alike lie close together. " +
        "Zoom in to see more of them, and choose any word to meet its neighbours.",
    ),
    createElement("h2", {}, "Start with"),
    createChips(space.suggested.map((word) => createWordLink(word))),
    createElement("h2", {}, "Or ask"),
    createElement(
      "div",
      { class: "cards" },
      Object.entries(app.views)
        .filter(([, { question }]) => question)
        .map(([view, { name, question }]) => createLink({ view }, {}, createElement("strong", {}, name), question)),
    ),
    createHint(
      "The map keeps near neighbours together. " +
        "Long distances and colours mean little, so go by the cosines in the lists.",
    ),
  ];
  return { panel, scene: buildMapScene(space) };
}

function createPassageTable(word) {
  const { texts, occurrences } = app.contents.passages ?? {};
  if (!occurrences) return null;
  if (!Object.hasOwn(occurrences, word)) return createHint("The corpus has no passage with this word.");
  const renderCell = ([textIndex, start, stop]) => {
    // The offsets count code points, whereas String.slice counts UTF-16 code units.
    const [name, characters] = [texts[textIndex][0], [...texts[textIndex][1]]];
    const [before, match, after] = [[0, start], [start, stop], [stop]].map((span) =>
      characters.slice(...span).join(""),
    );
    const quotation = createElement(
      "blockquote",
      { dir: "auto", lang: app.space.language },
      before,
      createElement("mark", {}, match),
      after,
    );
    return createElement("figure", {}, quotation, createElement("figcaption", {}, createBidiText(name)));
  };
  const columns = [
    { name: "Passage", getValue: ([textIndex]) => texts[textIndex][1], renderCell },
    { name: "Document", className: "csv-only", getValue: ([textIndex]) => texts[textIndex][0] },
  ];
  return createTable("Passages", `passages-${word}`, columns, occurrences[word]);
}

/** Renders the neighbors of `query` in both sets of vectors. Those in only one of the lists are bold. */
function renderNeighborComparison(query, partName, count) {
  const sides = app.spaces.map((space) => {
    const row = space.lookup.findRow(query);
    const neighbors =
      row < 0
        ? []
        : space.findNearest(
            [[row, 1]],
            count,
            space.parts.find(({ name }) => name === partName),
          );
    return { space, row, neighbors, words: neighbors.map((neighbor) => space.words[neighbor.row]) };
  });
  const tables = sides.map(({ space, row, neighbors }, set) => {
    if (row < 0)
      return createElement(
        "section",
        {},
        createElement("h2", {}, createBidiText(space.name)),
        createMissingWordNotice(query, space),
      );
    const renderWord = (word) =>
      createElement(sides[1 - set].words.includes(word) ? "span" : "strong", {}, createWordLink(word));
    const countHint = space.counts && createHint(`${formatInteger(space.counts[row])} uses`);
    return createElement(
      "div",
      {},
      createTable(space.name, `neighbours-${query}-${space.name}`, buildNeighborColumns(space, renderWord), neighbors),
      countHint,
    );
  });
  const panel = [
    createElement("div", { class: "pair" }, tables),
    createHint("Bold neighbours are in only one of the two lists."),
  ];
  return { panel, neighbors: sides.find(({ space }) => space === app.space).neighbors };
}

function renderNeighborList(space, row, part, count) {
  const word = space.words[row];
  const neighbors = space.findNearest([[row, 1]], count, part);
  const createWhyLink = (other) =>
    createLink({ view: "why", word, other }, { class: "why", "aria-label": `Why ${other}?` }, "why?");
  const columns = [
    ...buildNeighborColumns(space),
    { name: "", className: "numeric", renderCell: (neighbor) => createWhyLink(space.words[neighbor.row]) },
  ];
  const panel = neighbors.length
    ? createTable("Neighbours", `neighbours-${word}`, columns, neighbors)
    : createHint("No word here shares anything with it.");
  return { panel, neighbors };
}

function renderWordView(space, state) {
  if (!state.word) return renderStartView(space);
  const row = space.lookup.findRow(state.word);
  const count = state.more ? EXPANDED_NEIGHBOR_COUNT : DEFAULT_NEIGHBOR_COUNT;
  if (app.spaces.every(({ lookup }) => lookup.findRow(state.word) < 0)) {
    const noticeSpace = app.spaces.find(({ lookup }) => lookup.isOmitted(state.word)) ?? space;
    return {
      panel: createMissingWordNotice(state.word, noticeSpace, (word) => ({ word })),
      scene: buildMapScene(space),
    };
  }
  const word = space.words[row] ?? state.word;
  const commonParts = space.parts.filter(({ name }) =>
    app.spaces.every(({ parts }) => parts.some((other) => other.name === name)),
  );
  const part = commonParts.find(({ name }) => name === state.part);
  const { panel: lists, neighbors } =
    app.spaces.length > 1
      ? renderNeighborComparison(state.word, part?.name, count)
      : renderNeighborList(space, row, part, count);
  const corpusCount = space.counts?.[row];
  const createPartLink = (name, label) =>
    createLink(
      { word, part: name },
      { id: `part-${name}`, "aria-current": name === part?.name },
      createBidiText(label),
    );
  const panel = [
    createElement("h1", { class: "headword" }, createBidiText(word)),
    foldWord(word) !== foldWord(state.word) &&
      createHint(createBidiText(state.word), " stands for ", createBidiText(word), "."),
    corpusCount > 0 &&
      app.spaces.length === 1 &&
      createHint(`${formatInteger(corpusCount)} ${corpusCount === 1 ? "use" : "uses"} in the corpus`),
    commonParts.length > 1 &&
      createElement(
        "div",
        { class: "switch", role: "group", "aria-label": "Part to search" },
        createPartLink(undefined, "all parts"),
        commonParts.map(({ name }) => createPartLink(name, name)),
      ),
    part?.predicted?.[row] > 0 &&
      createHint("This part's source lacks the word, so its row here is predicted from the other parts."),
    lists,
    neighbors.length === DEFAULT_NEIGHBOR_COUNT &&
      createElement("p", {}, createLink({ word, part: state.part, more: "1" }, { id: "more" }, "More neighbours")),
    createPassageTable(word),
    row >= 0 && createFeatureTable("Strongest features", `features-${word}`, space.explainCosine(row, row).features),
  ];
  const rows = neighbors.map((neighbor) => neighbor.row);
  return {
    panel,
    scene:
      row < 0
        ? buildMapScene(space)
        : buildMapScene(
            space,
            [row],
            rows,
            rows.map((other) => [row, other]),
          ),
  };
}
