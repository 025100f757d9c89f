// Reviewed signs as a directory for `road-text train`: images, ICDAR files and a `lines.csv`.

/** The frame at its original size, from the page's two images of it. So it shows nothing more. */
async function composeFrame(entry) {
  const [crop, context] = await Promise.all((await getImageUrls(entry)).map(src =>
    new Promise((resolve, reject) => createElement("img", {onload: event => resolve(event.target), onerror: reject, src}))));
  if (!crop) throw new Error(`the page is truncated, and lacks the images of sign ${entry.id}`);
  const canvas = new OffscreenCanvas(...entry.view.frameSize), graphics = canvas.getContext("2d");
  const [left, top, right, bottom] = entry.view.cropBox;
  graphics.drawImage(context, 0, 0, canvas.width, canvas.height);
  graphics.drawImage(crop, left, top, right - left, bottom - top);
  return canvas.convertToBlob({type: "image/jpeg", quality: 0.95});
}

const listCorners = ([left, top, right, bottom]) => [left, top, right, top, right, bottom, left, bottom];

/** The lines that have both a box and a text. */
const listLabelledLines = entry => (entry.view?.lines ?? [])
  .map((polygon, index) => [polygon, getReading(entry).texts[index]]).filter(([polygon, text]) => polygon && text);

/** Text without a label would be learned as background, so it is marked as ignored. */
function formatIcdarFile(entry) {
  const {view} = entry, {texts} = getReading(entry), lines = listLabelledLines(entry);
  const ignored = [...view.lines.filter((polygon, i) => polygon && !texts[i]), ...view.otherBoxes.map(listCorners)];
  if (entry.isComplete === false || texts.some((_, index) => !view.lines[index])) ignored.push(listCorners(view.cropBox));
  return [...lines, ...ignored.map(polygon => [polygon, "###"])]
    .map(([polygon, text]) => `${polygon},${quoteText(text)}\n`).join("");
}

async function createLabelArchive(candidates, reportProgress) {
  const signs = candidates.filter(entry => getReview(entry).decision === "accepted" && listLabelledLines(entry).length);
  if (!signs.length) throw new Error("no sign in the list is accepted or corrected, and has text");
  const files = [], rows = ["image x1 y1 x2 y2 x3 y3 x4 y4 category text kind".split(" ")];
  for (const [index, entry] of signs.entries()) {
    reportProgress(`Writing labels: ${index + 1} of ${signs.length}`);
    // `train` splits the images in the order of their names, which keeps neighbouring frames together.
    const stem = entry.source.split(/[\\/]/).at(-1).replace(/\.\w*$/, "").replace(/\W+/g, "_").slice(0, 80);
    const name = [stem, String(entry.view.frame).padStart(6, "0"), entry.id, entry.key.slice(0, 6)].join("_");
    files.push([`images/${name}.jpg`, await composeFrame(entry)], [`gt_${name}.txt`, new Blob([formatIcdarFile(entry)])]);
    const kind = getReading(entry).kind ?? "";
    rows.push(...listLabelledLines(entry).map(([polygon, text]) => [`${name}.jpg`, ...polygon, "sign", text, kind]));
  }
  return createZip([...files, ["lines.csv", new Blob([formatCsvRows(rows)])]]);
}
