// What follows from a reading: a sign's kind, value and texts, as detected or as corrected.
// Tests compare `describeMeaning` and `listOsmTags` with their Python counterparts.

const joinTexts = (reading, separator) => reading.texts.filter(Boolean).join(separator);

function describeMeaning({kind, value, unit, exit, distance_m: distance, conditions}) {
  if (!kind) return "";
  const name = [run.kindNames[kind], value, value && unit].filter(Boolean).join(" ");
  const parts = [name, exit && `exit ${exit}`, distance && `in ${distance} m`].filter(Boolean);
  const suffix = conditions.map(text => text || "unread condition").join("; ");
  return parts.join(", ") + (suffix && ` (${suffix})`);
}

/** A number never stands alone, since it would be taken for a speed limit. */
function describeBriefly(reading) {
  const text = joinTexts(reading, " | "), meaning = describeMeaning(reading);
  if (reading.value || reading.kind === "speed_limit_end") return meaning;
  return /^\d+($| \|)/.test(text) ? `${meaning || "unknown kind"}: ${text}` : text || meaning || "not read";
}

function listOsmTags(reading, facing) {
  const tags = Object.fromEntries(run.tagKeys.map(key => [key, null])), rule = run.tagRules[reading.kind];
  if (!rule) return tags;
  const value = formatTagValue(reading, rule);
  return {...tags, traffic_sign: rule.traffic_sign, direction: facing, ...value && {[rule.traffic_sign]: value}};
}

function formatTagValue(reading, rule) {
  if (reading.conditions.length) return null;
  const suffix = rule.unit_suffixes[reading.unit];
  if (reading.value === null || suffix === undefined) return rule.constant;
  const isConverted = rule.may_be_converted && !listNumbers(joinTexts(reading, "\n")).includes(reading.value);
  return isConverted ? null : reading.value + suffix;
}

const NUMBER_PATTERN = /\d+(?:[.,]\d+)?/g;
const parseNumber = text => Number(text.replace(",", "."));
const listNumbers = text => (text.match(NUMBER_PATTERN) ?? []).map(parseNumber);

function isValidReading(reading) {
  const isText = value => typeof value === "string";
  const isListOf = (value, isItem) => Array.isArray(value) && value.every(isItem);
  return isListOf(reading.texts, isText) && isListOf(reading.conditions, isText)
    && isListOf(reading.arrows, name => Object.hasOwn(run.arrowSymbols, name))
    && (reading.kind === null || Object.hasOwn(run.kindNames, reading.kind))
    && [reading.value, reading.distance_m].every(value => value === null || Number.isFinite(value))
    && [reading.unit, reading.exit].every(value => value === null || isText(value));
}
