// The components of the views. Text is only ever inserted as text nodes and attribute values.

/** Returns an element. Attributes that start with "on" are listeners. Null and false children are skipped. */
function createElement(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...filterChildren(children));
  return element;
}

const filterChildren = (children) => children.flat(Infinity).filter((child) => child != null && child !== false);
const formatInteger = (value) => value.toLocaleString("en");
const formatDecimal = (value, digits = 2) => value.toFixed(digits).replace(/^-([0.]+)$/, "$1");
const createHint = (...children) => createElement("p", { class: "hint" }, ...children);

/** Wraps `word` in <bdi>, which isolates its writing direction from the surrounding text. */
const createBidiText = (word) => createElement("bdi", { lang: app.space.language }, word);

/** Returns a link that navigates to `state`. */
function createLink(state, attributes, ...children) {
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    app.navigate(state);
  };
  return createElement("a", { href: app.buildUrlHash(state), onclick, ...attributes }, ...children);
}

const createWordLink = (word, extraState = {}) =>
  createLink({ word, ...extraState }, { class: "word" }, createBidiText(word));
const createChips = (links) => createElement("p", { class: "chips" }, links);

/** Returns `value` with a bar of proportional length. `maxValue` fills the cell. */
function createBar(value, maxValue = 1, digits = 2) {
  const style = `--size: ${Math.min(Math.abs(value) / maxValue, 1)}`;
  return createElement("span", { class: value < 0 ? "bar negative" : "bar", style }, formatDecimal(value, digits));
}

function downloadBlob(name, blob) {
  const href = URL.createObjectURL(blob);
  createElement("a", { href, download: name.replace(/[^\p{L}\p{M}\p{N}.]+/gu, "-") }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** A leading apostrophe stops spreadsheets from evaluating text as a formula. The BOM makes Excel read UTF-8. */
function buildCsvBlob(rows) {
  const formatCell = (value) => {
    if (typeof value !== "string") return value == null ? "" : +value.toFixed(3);
    return `"${value.replace(/^(?=\s*[=+\-@]|[\t\r])/, "'").replaceAll('"', '""')}"`;
  };
  return new Blob(["\ufeff", ...rows.map((row) => `${row.map(formatCell).join(",")}\r\n`)], { type: "text/csv" });
}

/**
 * Returns a table with a CSV button. Each column has a `name`, and `getValue`, `renderCell` or both.
 * A column without `getValue` is not saved. Only the first `maxVisibleRows` of `items` are displayed.
 */
function createTable(title, fileName, columns, items, maxVisibleRows = Infinity) {
  const csvColumns = columns.filter(({ getValue }) => getValue);
  const buildCsvRows = () => [
    csvColumns.map(({ name }) => name.toLowerCase()),
    ...items.map((item) => csvColumns.map(({ getValue }) => getValue(item))),
  ];
  const createCell = ({ getValue, renderCell, className }, item) =>
    createElement("td", { class: className }, renderCell ? renderCell(item) : getValue(item));
  return createElement(
    "section",
    { class: "list", "aria-label": title },
    createElement(
      "div",
      { class: "heading" },
      createElement("h2", { dir: "auto" }, title),
      createElement(
        "button",
        { class: "text-button", onclick: () => downloadBlob(`${fileName}.csv`, buildCsvBlob(buildCsvRows())) },
        "Save CSV",
      ),
    ),
    createElement(
      "table",
      {},
      createElement(
        "thead",
        {},
        createElement(
          "tr",
          {},
          columns.map(({ name, className }) => createElement("th", { class: className, scope: "col" }, name)),
        ),
      ),
      createElement(
        "tbody",
        {},
        items.slice(0, maxVisibleRows).map((item) =>
          createElement(
            "tr",
            {},
            columns.map((column) => createCell(column, item)),
          ),
        ),
      ),
    ),
  );
}

/** Returns a text field with autocompletion. `onSelect` receives the selected word, or the text as typed. */
function createWordInput(attributes, onSelect) {
  const id = `options-${attributes.name}`;
  const list = createElement("ul", { id, role: "listbox", "aria-label": "Completions", hidden: "" });
  let [options, activeIndex] = [[], -1];
  const showOptions = (rows, index) => {
    const { words, counts } = app.space;
    [options, activeIndex] = [rows, index];
    list.hidden = !rows.length;
    list.replaceChildren(
      ...rows.map((row, i) => {
        // Keep the focus in the field, or the list would close before the click.
        const events = { onmousedown: (event) => event.preventDefault(), onclick: () => selectWord(words[row]) };
        const count = counts?.[row] > 0 && createElement("small", {}, formatInteger(counts[row]));
        return createElement(
          "li",
          { id: `${id}-${i}`, role: "option", "aria-selected": `${i === activeIndex}`, ...events },
          createBidiText(words[row]),
          count,
        );
      }),
    );
    input.setAttribute("aria-expanded", !list.hidden);
    input.setAttribute("aria-activedescendant", activeIndex < 0 ? "" : `${id}-${activeIndex}`);
  };
  const selectWord = (word) => {
    input.value = word;
    showOptions([], -1);
    onSelect(word);
  };
  const onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    // During IME composition, these keys belong to the input method.
    if (event.isComposing) return;
    if (step) showOptions(options, ((activeIndex + 2 + step + options.length) % (options.length + 1)) - 1);
    else if (event.key === "Enter")
      selectWord(activeIndex < 0 ? input.value.trim() : app.space.words[options[activeIndex]]);
    else if (event.key === "Escape") showOptions([], -1);
    else return;
    event.preventDefault();
  };
  const input = createElement("input", {
    role: "combobox",
    "aria-controls": id,
    "aria-expanded": "false",
    "aria-autocomplete": "list",
    dir: "auto",
    autocomplete: "off",
    autocapitalize: "none",
    spellcheck: "false",
    ...attributes,
    onkeydown,
    oninput: () => showOptions(app.space.lookup.findCompletions(input.value, 8), -1),
    onblur: () => showOptions([], -1),
  });
  return createElement("div", { class: "combo" }, input, list);
}

/** Returns a form that edits `state`. A field has a `name` and a `label`, and takes one word unless `isList`. */
function createForm(state, fields, buttonLabel) {
  const submitForm = () => app.navigate({ view: state.view, ...Object.fromEntries(new FormData(element)) });
  const focusNextOrSubmit = () => {
    const empty = [...element.querySelectorAll("input")].find(({ value }) => !value);
    empty ? empty.focus() : submitForm();
  };
  const createField = ({ name, label, isList, isMultiline }) => {
    const [id, value] = [`field-${name}`, state[name] ?? ""];
    const attributes = { id, name, dir: "auto", autocapitalize: "none", spellcheck: "false" };
    const control = isMultiline
      ? createElement("textarea", attributes, value)
      : isList
        ? createElement("input", { ...attributes, value })
        : createWordInput({ id, name, value }, focusNextOrSubmit);
    return createElement(
      "div",
      { class: isMultiline ? "field wide" : "field" },
      createElement("label", { for: id }, label),
      control,
    );
  };
  const onsubmit = (event) => {
    event.preventDefault();
    submitForm();
  };
  const element = createElement(
    "form",
    { onsubmit },
    fields.map(createField),
    createElement("button", { id: "submit", class: "primary" }, buttonLabel),
  );
  return element;
}

/** Returns a notice of why `word` has no row, with similar spellings that link to `buildState(spelling)`. */
function createMissingWordNotice(word, space, buildState) {
  const isOmitted = space.lookup.isOmitted(word);
  const suggestions = space.lookup.findCompletions(word, 6).map((row) => space.words[row]);
  const coverage = `${formatInteger(space.words.length)} of ${formatInteger(space.total)}`;
  const reason = isOmitted
    ? ` has a vector, but was left out of this page, which holds ${coverage} words.`
    : " is not in the vocabulary.";
  return createElement(
    "div",
    { class: "notice" },
    createElement(
      "p",
      {},
      createElement("strong", {}, createBidiText(word)),
      reason,
      isOmitted && " Its author can add it with --words or a higher --limit.",
    ),
    buildState &&
      suggestions.length > 0 && [
        createHint("Similar spellings:"),
        createChips(
          suggestions.map((other) => createLink(buildState(other), { class: "word" }, createBidiText(other))),
        ),
      ],
  );
}
