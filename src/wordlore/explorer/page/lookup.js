// Word lookup and autocompletion.

const isNormalized = (word) => /^[a-z0-9_]*$/.test(word);

/**
 * Normalizes the case, spacing and Unicode form of `word`, like `fold_word` in vectors/lookup.py.
 * `CHARACTER_REPLACEMENTS` is the tokenizer's table, which document.py defines.
 */
function foldWord(word) {
  if (isNormalized(word)) return word;
  const replaced = Array.from(word, (character) => CHARACTER_REPLACEMENTS[character] ?? character).join("");
  const lower = replaced.normalize("NFKC").toLowerCase().replaceAll("i\u0307", "i").normalize("NFKC");
  return lower.trim().replace(/\s+/g, "_");
}

/** Like `foldWord`, but also removes accents and treats hyphens as spaces. */
function foldForCompletion(word) {
  return isNormalized(word)
    ? word
    : foldWord(word)
        .normalize("NFD")
        .replace(/\p{Mn}/gu, "")
        .replaceAll("-", "_");
}

function computeCrc32(text) {
  let checksum = ~0;
  for (const byte of new TextEncoder().encode(text)) {
    checksum ^= byte;
    for (let bit = 0; bit < 8; bit++) checksum = (checksum >>> 1) ^ (checksum & 1 ? 0xedb88320 : 0);
  }
  return ~checksum >>> 0;
}

/** Whether at most `maxEdits` edits, including transpositions, turn `a` from index `i` into `b` from index `j`. */
function isWithinEditDistance(a, b, maxEdits, i = 0, j = 0) {
  if (Math.abs(a.length - i - (b.length - j)) > maxEdits) return false;
  while (i < a.length && a[i] === b[j]) (i++, j++);
  if (i >= a.length && j >= b.length) return true;
  if (maxEdits === 0) return false;
  return (
    isWithinEditDistance(a, b, maxEdits - 1, i + 1, j + 1) ||
    isWithinEditDistance(a, b, maxEdits - 1, i + 1, j) ||
    isWithinEditDistance(a, b, maxEdits - 1, i, j + 1) ||
    (a[i] === b[j + 1] && a[i + 1] === b[j] && isWithinEditDistance(a, b, maxEdits - 1, i + 2, j + 2))
  );
}

class Lookup {
  constructor({ words, aliases, prefixes, omittedChecksumDeltas, hasDotlessI }) {
    this.locale = hasDotlessI ? "tr" : "en";
    this.rows = new Map();
    const addSpelling = (spelling, row) => this.rows.has(spelling) || this.rows.set(spelling, row);
    words.forEach(addSpelling);
    for (const [alias, row] of aliases) addSpelling(alias, row);
    for (const [spelling, row] of this.rows) if (!isNormalized(spelling)) addSpelling(foldWord(spelling), row);
    this.completionKeys = words.map(foldForCompletion);
    this.prefixes = prefixes.sort(([a], [b]) => b.length - a.length);
    this.omittedChecksums = decodeDeltas(omittedChecksumDeltas);
  }

  /** Returns the row of `word`, or -1. */
  findRow(word) {
    // In Turkish, a capital I is ı.
    const key = foldWord(word.toLocaleLowerCase(this.locale));
    const row = this.rows.get(word) ?? this.rows.get(key) ?? this.rows.get(key.replaceAll("_", "-"));
    return row ?? (this.isOmitted(word) ? -1 : (this.prefixes.find(([prefix]) => key.startsWith(prefix))?.[1] ?? -1));
  }

  /** Whether `word` has a vector but was omitted from the page. */
  isOmitted(word) {
    return this.omittedChecksums.includes(computeCrc32(foldWord(word)));
  }

  /** Returns up to `maxCount` rows: the exact match, prefix matches, then fuzzy matches, each by frequency. */
  findCompletions(text, maxCount) {
    const key = foldForCompletion(text);
    const matches = new Set([this.findRow(text)].filter((row) => row >= 0));
    const predicates = [(word) => word === key, (word) => word.startsWith(key)];
    if (key.length > 2) predicates.push((word) => isWithinEditDistance(key, word, 1));
    predicates.push((word) => word.includes(key));
    if (key.length > 4) predicates.push((word) => isWithinEditDistance(key, word, 2));
    for (const predicate of key ? predicates : []) {
      for (let row = 0; row < this.completionKeys.length && matches.size < maxCount; row++) {
        if (predicate(this.completionKeys[row])) matches.add(row);
      }
    }
    return [...matches];
  }
}
