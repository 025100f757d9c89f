// Searching, filtering and sorting.

/** Removes case, diacritics, and every separator within a line that is not between two digits. */
function foldText(text) {
  return text.toLowerCase().normalize("NFKD").replace(/\p{M}/gu, "")
    .replace(/[^\0-~]/g, letter => run.baseLetters[letter] ?? letter)
    .replace(/(?<=\d)([^\p{L}\p{N}\n]+)(?=\d)|[^\p{L}\p{N}\n]+/gu, (_, separator) => separator ?? "")
    .replaceAll(",", ".");
}

/** A number matches only as a whole. One that stands alone is not sought in the source and time. */
function compileSearchWord(word) {
  const source = word.replace(/[^\p{L}\p{N}]/gu, character => `\\u{${character.codePointAt(0).toString(16)}}`);
  const pattern = new RegExp(source.replace(/^\d/, "(?<!\\d)$&").replace(/\d$/, "$&(?!\\d)"), "u");
  const isNumber = /^[\d.]+$/.test(word);
  return entry => {
    const [content, origin] = getSearchTexts(entry);
    return pattern.test(content) || (!isNumber && pattern.test(origin));
  };
}

const searchTexts = new WeakMap();
function getSearchTexts(entry) {
  const reading = getReading(entry);
  if (!searchTexts.has(reading)) {
    const texts = [[...reading.texts, describeMeaning(reading)], [entry.source, entry.time]];
    searchTexts.set(reading, texts.map(lines => foldText(lines.join("\n"))));
  }
  return searchTexts.get(reading);
}

const SORT_KEYS = {
  id: entry => entry.id,
  confidence: entry => entry.confidence,
  time: entry => entry.seconds,
  meaning: entry => describeMeaning(getReading(entry)),
  text: entry => joinTexts(getReading(entry), " "),
  arrows: entry => getReading(entry).arrows.join(" "),
  source: entry => entry.source,
};
const collator = new Intl.Collator(undefined, {numeric: true});

/** The entries that match `filters`, the values of the form of that name, in the selected order. */
function selectEntries(filters) {
  const wordTests = filters.query.split(/\s+/).map(foldText).filter(Boolean).map(compileSearchWord);
  const matches = entries.filter(entry => {
    const reading = getReading(entry);
    return (!filters.kind || filters.kind === (reading.kind ?? "unknown"))
      && (!filters.status || filters.status === getStatus(entry))
      && (!filters.text || filters.text === String(reading.texts.some(Boolean)))
      && (!filters.arrow || reading.arrows.includes(filters.arrow))
      && Number(entry.confidence.toFixed(2)) >= Number(filters.confidence)
      && wordTests.every(test => test(entry));
  });
  const getKey = SORT_KEYS[filters.sort] ?? SORT_KEYS.id, direction = filters.order ? -1 : 1;
  return matches.map(entry => [getKey(entry), entry])
    .sort(([a], [b]) => direction * (typeof a === "number" ? a - b : collator.compare(a, b)))
    .map(([, entry]) => entry);
}
