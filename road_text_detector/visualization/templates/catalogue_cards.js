// An entry's element. Every value is set as text.

function createCard(entry) {
  const card = Object.assign(find("#entry-template").content.firstElementChild.cloneNode(true), {entry});
  card.dataset.id = entry.id;
  const {position, failure, frames: [firstFrame, lastFrame], textScore, view} = entry;
  const joinParts = parts => parts.filter(Boolean).join(", ");
  const texts = {
    id: `#${entry.id}`,
    confidence: entry.confidence.toFixed(2),
    scores: joinParts([`sign ${entry.score.toFixed(2)}`, textScore && `text ${textScore.toFixed(2)}`,
                       entry.isComplete === false && "not all read"]),
    time: entry.time,
    frames: entry.time || lastFrame ? `frames ${firstFrame}–${lastFrame}` : "still image",
    source: entry.source,
    coordinates: position?.coordinates ?? `None: ${failure}`,
    note: joinParts([position?.note, position && failure && `no latitude: ${failure}`]),
    panel: joinParts([entry.size, entry.facing !== null && `facing ${entry.facing}°`]),
  };
  for (const [name, text] of Object.entries(texts)) find(`.${name}`, card).textContent = text;
  find("[data-action=copy]", card).hidden = !position;
  find("[data-action=locate]", card).hidden = !entry.point;
  find(".images", card).hidden = !view;
  if (view) {
    find("svg", card).setAttribute("viewBox", `0 0 ${view.frameSize.join(" ")}`);
    find("polygon", card).setAttribute("points", view.outline ?? "");
    getImageUrls(entry).then(([crop = "data:,", context = "data:,"]) => {
      find(".crop", card).src = crop;
      find("image", card).setAttribute("href", context);
    });
  }
  updateCard(card);
  return card;
}

/** Show the entry's current review and reading. */
function updateCard(card) {
  const reading = getReading(card.entry), status = card.dataset.status = getStatus(card.entry);
  find(".status", card).textContent = status === "unreviewed" ? "" : status;
  find(".meaning", card).textContent = describeMeaning(reading) || "unknown";
  find(".arrows", card).textContent = reading.arrows.map(name => run.arrowSymbols[name]).join(" ");
  find(".text", card).replaceChildren(...reading.texts.map(textContent => createElement("bdi", {textContent})));
  find(".text", card).classList.toggle("end", reading.kind === "speed_limit_end");
  find("[data-action=accept]", card).ariaPressed = getReview(card.entry).decision === "accepted";
  find("[data-action=reject]", card).ariaPressed = status === "rejected";
}
