// The Why, Analogy, Moved and About views.

/** Returns the rows of the words in the fields `names`, or null if any is missing, and a notice for each of those. */
function findFieldRows(space, state, names) {
  const rows = names.map((name) => (state[name] ? space.lookup.findRow(state[name]) : -1));
  const notices = names.map(
    (name, i) =>
      state[name] && rows[i] < 0 && createMissingWordNotice(state[name], space, (word) => ({ ...state, [name]: word })),
  );
  return { rows: rows.includes(-1) ? null : rows, notices: notices.filter(Boolean) };
}

/** Returns a link that fills in `fields`, or false if the page lacks one of their words. */
function createExampleLink(space, view, fields) {
  const hasAllWords = Object.values(fields)
    .flatMap((text) => text.split(", "))
    .every((word) => space.lookup.findRow(word) >= 0);
  return hasAllWords && createElement("p", {}, createLink({ view, ...fields }, {}, "Show an example"));
}

function renderWhyView(space, state) {
  const { rows, notices } = findFieldRows(space, state, ["word", "other"]);
  const panel = [
    createElement("h1", {}, "Why are they alike?"),
    createForm(
      state,
      [
        { name: "word", label: "One word" },
        { name: "other", label: "Another" },
      ],
      "Explain",
    ),
    notices,
  ];
  if (!rows)
    return {
      panel: [panel, createExampleLink(space, "why", { word: "dog", other: "wolf" })],
      scene: buildMapScene(space),
    };
  const words = rows.map((row) => space.words[row]);
  const { cosine, parts, features } = space.explainCosine(...rows);
  const formatNote = (part) => {
    const joinMatchingWords = (predicate) => words.filter((_, i) => predicate(rows[i])).join(" and ");
    const [predicted, absent] = [
      joinMatchingWords((row) => part.predicted?.[row]),
      joinMatchingWords((row) => !part.norms[row]),
    ];
    return [predicted && `predicted for ${predicted}`, absent && `nothing on ${absent}`].filter(Boolean).join("; ");
  };
  const maxContribution = Math.max(...parts.map(({ contribution }) => Math.abs(contribution))) || 1;
  const columns = filterChildren([
    { name: "Part", getValue: ({ part }) => part.name },
    parts.some(({ part }) => formatNote(part)) && {
      name: "Note",
      className: "count",
      getValue: ({ part }) => formatNote(part),
    },
    {
      name: "Share",
      className: "numeric",
      getValue: ({ contribution }) => contribution,
      renderCell: ({ contribution }) => createBar(contribution, maxContribution, 3),
    },
  ]);
  panel.push(
    createElement(
      "p",
      { class: "result" },
      createElement("strong", {}, formatDecimal(cosine)),
      " is the cosine of ",
      createWordLink(words[0]),
      " and ",
      createWordLink(words[1]),
    ),
    createHint("A cosine is a sum over the vectors' columns, so these shares add up to it."),
    createTable("By part", `parts-${words.join("-")}`, columns, parts),
    createFeatureTable("By feature", `features-${words.join("-")}`, features),
    !space.parts.some((part) => part.features) &&
      createHint(
        "These vectors' columns have no names. Vectors from a lexicon also tell which features two words share.",
      ),
  );
  return { panel, scene: buildMapScene(space, rows, [], [rows]) };
}

function renderAnalogyView(space, state) {
  const { rows, notices } = findFieldRows(space, state, ["a", "b", "c"]);
  const fields = [
    { name: "a", label: "This word" },
    { name: "b", label: "is to this" },
    { name: "c", label: "as this is to…" },
  ];
  const panel = [createElement("h1", {}, "Complete an analogy"), createForm(state, fields, "Solve"), notices];
  if (!rows)
    return {
      panel: [panel, createExampleLink(space, "analogy", { a: "france", b: "paris", c: "japan" })],
      scene: buildMapScene(space),
    };
  const [a, b, c] = rows;
  const [wordA, wordB, wordC] = rows.map((row) => space.words[row]);
  const answers = space.findNearest(
    [
      [b, 1],
      [a, -1],
      [c, 1],
    ],
    10,
  );
  if (!answers.length)
    return {
      panel: [panel, createHint("No word here shares anything with these.")],
      scene: buildMapScene(space, rows),
    };
  const best = answers[0].row;
  panel.push(
    createElement(
      "p",
      { class: "result" },
      createWordLink(wordA),
      " is to ",
      createWordLink(wordB),
      " as ",
      createWordLink(wordC),
      " is to ",
      createElement("strong", {}, createWordLink(space.words[best])),
    ),
    createTable("Answers", `analogy-${wordA}-${wordB}-${wordC}`, buildNeighborColumns(space), answers),
    createHint(
      "The words nearest to ",
      createBidiText(wordB),
      " − ",
      createBidiText(wordA),
      " + ",
      createBidiText(wordC),
      ", without those three.",
    ),
  );
  return {
    panel,
    scene: buildMapScene(
      space,
      [...new Set([best, ...rows])],
      [],
      [
        [a, b],
        [c, best],
      ],
    ),
  };
}

function renderMovedView(space) {
  const { shifts, reason } = app.contents.moved;
  const buildNumericColumn = (name, key) => ({
    name,
    className: "numeric",
    getValue: (shift) => shift[key],
    renderCell: (shift) => formatDecimal(shift[key]),
  });
  const columns = [
    { name: "Word", getValue: ({ word }) => word, renderCell: ({ word }) => createWordLink(word) },
    buildNumericColumn("Distance", "distance"),
    buildNumericColumn("Typical", "typical"),
    {
      ...buildNumericColumn("Excess", "excess"),
      renderCell: ({ excess }) => createBar(excess, Math.abs(shifts[0].excess) || 1),
    },
  ];
  const panel = [
    createElement("h1", {}, "Words that moved most"),
    createElement(
      "p",
      { class: "lead" },
      "From ",
      createBidiText(app.spaces[0].name),
      " to ",
      createBidiText(app.spaces[1].name),
      ". Choose a word to see its neighbours side by side.",
    ),
    shifts.length
      ? createTable("Moved", "moved", columns, shifts)
      : createElement("p", { class: "notice" }, reason ?? "This page's words are too rare to judge."),
    createHint(
      "Distance is 1 minus the cosine of a word's two vectors, after aligning the sets. " +
        "Rare words move more by chance, so words are ranked by their excess over what is typical at their " +
        "frequency. This is no test of significance; wordlore contrast is.",
    ),
  ];
  const rows = shifts.slice(0, 30).map(({ word }) => space.lookup.findRow(word));
  return {
    panel,
    scene: buildMapScene(
      space,
      [],
      rows.filter((row) => row >= 0),
    ),
  };
}

function renderAboutView(space) {
  const createDefinitionList = (items) =>
    createElement(
      "dl",
      {},
      items.map(([term, text]) => [
        createElement("dt", {}, createBidiText(term)),
        createElement("dd", {}, createBidiText(text)),
      ]),
    );
  const describeSpace = ({ name, words, total, provenance, sources }) => [
    createElement("h2", {}, createBidiText(name)),
    createDefinitionList([
      ["Words", `This page holds ${formatInteger(words.length)} of ${formatInteger(total)}.`],
      ...provenance,
    ]),
    createElement("h2", {}, "Sources and their terms"),
    sources.length
      ? createDefinitionList(sources.map(([source, authors, license]) => [source, `${authors}. Terms: ${license}`]))
      : createHint("The vectors record no terms. Those of their corpus may apply."),
  ];
  const panel = [
    createElement("h1", {}, "About these vectors"),
    app.spaces.map(describeSpace),
    createElement("h2", {}, "This page"),
    createDefinitionList([
      ["Made by", `wordlore ${app.contents.version}. It works offline and sends nothing.`],
      [
        "Figures",
        "Neighbours are sought among the page's words. The vectors are rounded, so a cosine can be off by up to 0.01.",
      ],
      ["Map", "t-SNE of each word's nearest neighbours."],
      [
        "Keys",
        "/ goes to the search. On the map, the arrows move, + and − zoom, and Enter opens the word in the middle.",
      ],
    ]),
  ];
  return { panel, scene: buildMapScene(space) };
}
