// The data that `CatalogueWriter` embeds in the page, and DOM utilities.

const find = (selector, parent = document) => parent.querySelector(selector);
const createElement = (tag, properties) => Object.assign(document.createElement(tag), properties);

const run = JSON.parse(find("#run-data").textContent);
const entries = find("#entry-data").textContent.split("\n").slice(1).map(row => JSON.parse(row));
const passesByPoint = Map.groupBy(entries.filter(entry => entry.point), entry => entry.point);

/** The data URLs of an entry's crop and context. The parser may not have reached them yet. */
async function getImageUrls(entry) {
  for (;;) {
    const text = document.getElementById(`images-${entry.id}`)?.textContent;
    if (text?.endsWith("\n")) return text.trim().split(" ");
    if (!entry.view || document.readyState !== "loading") return [];
    await new Promise(resolve => setTimeout(resolve, 100));
  }
}

let messageTimer;
function showMessage(text) {
  const element = find("#message");
  element.textContent = text;
  element.togglePopover(true);
  clearTimeout(messageTimer);
  messageTimer = setTimeout(() => element.togglePopover(false), 2500 + 40 * text.length);
}
