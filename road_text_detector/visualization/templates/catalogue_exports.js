// The reviewed signs as GeoJSON and CSV: the command's own properties and cells, with the corrections.

/** The flat values that a correction replaces. Empty for a sign that has none. */
function listCorrectedValues(entry, lineSeparator) {
  const reading = getReview(entry).correction;
  if (!reading) return {};
  const {kind, value, unit, exit, distance_m, arrows, conditions} = reading;
  return {
    kind, value, unit, exit, distance_m, arrows: arrows.join(" ") || null, conditions: conditions.join(" | ") || null,
    text: joinTexts(reading, lineSeparator) || null, ...listOsmTags(reading, entry.facing),
  };
}

/** The pass that describes a point: a corrected one, an accepted one, or else the command's choice. */
function selectPass(passes) {
  const statuses = ["rejected", "unreviewed", "accepted", "corrected"], {bestPass} = passes.at(-1);
  const getRank = entry => 2 * statuses.indexOf(getStatus(entry)) + (entry.id === bestPass);
  return passes.reduce((best, entry) => getRank(entry) > getRank(best) ? entry : best);
}

function formatGeoJson() {
  const rows = run.features.flatMap(feature => {
    const passes = passesByPoint.get(feature.id), entry = selectPass(passes), review = getStatus(entry);
    if (review === "rejected") return [];
    const passValues = entry.id === passes.at(-1).bestPass ? {} : entry.properties;
    const properties = {...feature.properties, ...passValues, ...listCorrectedValues(entry, "\n"), review};
    return JSON.stringify({...feature, properties});
  });
  return `{"type": "FeatureCollection", "features": [\n${rows.join(",\n")}\n]}\n`;
}

const quoteText = text => `"${text.replaceAll('"', '""')}"`;
const formatCsvRows = rows =>
  rows.map(row => row.map(String).map(x => /[",\r\n]/.test(x) ? quoteText(x) : x).join(",") + "\r\n").join("");

function formatCsv() {
  const escapeFormula = text => /^\s*[=+\-@]/.test(text) ? `'${text}` : text;
  const rows = entries.map(entry => {
    const values = listCorrectedValues(entry, " | ");
    if ("text" in values && values.text !== joinTexts(entry.reading, " | ")) values.text_score = null;
    const getCell = (column, index) => column in values ? escapeFormula(`${values[column] ?? ""}`) : entry.cells[index];
    return [...run.columns.map(getCell), getStatus(entry)];
  });
  return formatCsvRows([[...run.columns, "review"], ...rows]);
}
