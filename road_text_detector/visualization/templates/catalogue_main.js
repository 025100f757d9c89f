// The list, the selection and the commands. Only one page of entries has elements.

const PAGE_SIZE = 40;
const KEY_COMMANDS = {
  j: "next", k: "previous", a: "accept", r: "reject", e: "correct", u: "undo", v: "enlarge", c: "copy", m: "locate",
  "/": "search",
};
const filterForm = find("#filters"), list = find("#entries"), viewer = find("#viewer"), undoStack = [];
let matches = [], current = null, pageIndex = -1;
const signMap = run.maps.length ? new SignMap(find("#map"), entry => selectEntry(entry, true)) : null;

const readFilters = () => Object.fromEntries(new FormData(filterForm));

/** A review does not reapply the filters, so the list does not shift while it is worked through. */
function applyFilters(preferredId) {
  matches = selectEntries(readFilters());
  find("#count").value = `${matches.length} of ${entries.length} signs`;
  pageIndex = -1;
  signMap?.setMatches(matches);
  selectEntry(matches.find(entry => entry.id === preferredId) ?? matches[0]);
}

function selectEntry(entry, isFocused = false) {
  current = entry;
  showPage(Math.floor(Math.max(matches.indexOf(entry), 0) / PAGE_SIZE));
  for (const card of list.children) card.ariaCurrent = card.entry === entry;
  signMap?.selectEntry(entry);
  if (viewer.open) find("div", viewer).replaceChildren(createCard(entry));
  if (isFocused && entry) {
    const card = find("[aria-current=true]", list);
    card.scrollIntoView({block: "nearest"});
    (viewer.open ? find("article", viewer) : card).focus({preventScroll: true});
  }
  // The URL holds the filters and the selection, for a reload and for the browser's history.
  const parameters = Object.entries({...readFilters(), sign: entry?.id}).filter(([, value]) => value);
  history.replaceState(null, "", `#${new URLSearchParams(parameters)}`);
}

function restoreFromUrl() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  filterForm.reset();
  for (const field of filterForm.elements) if (parameters.has(field.name)) field.value = parameters.get(field.name);
  applyFilters(Number(parameters.get("sign")));
  if (current !== matches[0]) selectEntry(current, true);
}

function showPage(index) {
  if (index === pageIndex) return;
  pageIndex = index;
  list.replaceChildren(...matches.slice(index * PAGE_SIZE, (index + 1) * PAGE_SIZE).map(createCard));
  const pageCount = Math.ceil(matches.length / PAGE_SIZE);
  for (const nav of document.querySelectorAll("nav")) {
    const [previous, label, next] = nav.querySelectorAll("button, span");
    label.textContent = `${index + 1} / ${pageCount}`;
    [previous.disabled, next.disabled] = [index === 0, index + 1 >= pageCount];
    previous.hidden = label.hidden = next.hidden = pageCount < 2;
  }
}

function showReviews() {
  document.querySelectorAll("article").forEach(updateCard);
  const reviewedCount = entries.filter(entry => getStatus(entry) !== "unreviewed").length;
  find("#progress").textContent = `${reviewedCount} of ${entries.length} reviewed`;
  find("#storage-warning").hidden = !unstoredKeys.size;
  signMap?.update();
}

function setReview(entry, changes) {
  storeReview(entry.key, {...getReview(entry), ...changes, time: Date.now()});
  showReviews();
}

function reviewCurrent(changes, isFromKeyboard) {
  undoStack.push([current, getReview(current)]);
  setReview(current, changes);
  if (isFromKeyboard) moveSelection(1);
}

/** A key also moves to the next sign. A click on a pressed button withdraws the decision. */
function decide(decision, isFromKeyboard) {
  const isWithdrawn = !isFromKeyboard && getReview(current).decision === decision;
  reviewCurrent({decision: isWithdrawn ? "unreviewed" : decision}, isFromKeyboard);
}

const moveSelection = step => selectEntry(matches[matches.indexOf(current) + step] ?? current, true);

const commands = {
  next: () => moveSelection(1),
  previous: () => moveSelection(-1),
  accept: isFromKeyboard => decide("accepted", isFromKeyboard),
  reject: isFromKeyboard => decide("rejected", isFromKeyboard),
  correct: isFromKeyboard =>
    openEditor(current, correction => reviewCurrent({decision: "accepted", correction}, isFromKeyboard)),
  undo() {
    const [entry, review] = undoStack.pop() ?? [];
    if (!entry) return showMessage("Nothing to undo");
    setReview(entry, review);
    showMessage(`Sign ${entry.id} is ${getStatus(entry)} again`);
    if (matches.includes(entry)) selectEntry(entry, true);
  },
  enlarge() {
    if (viewer.open) return viewer.close();
    viewer.showModal();
    selectEntry(current, true);
  },
  async copy() {
    const text = current.position?.coordinates;
    if (!text) return showMessage(`No position: ${current.failure}`);
    try {
      await navigator.clipboard.writeText(text);
      showMessage(`Copied ${text}`);
    } catch {
      prompt("The browser denies access to the clipboard. Copy the coordinates here:", text);
    }
  },
  locate() {
    if (!current.point) return showMessage(`No position: ${current.failure}`);
    viewer.close();
    signMap.selectEntry(current, true);
    signMap.viewport.focus();
  },
  search() {
    viewer.close();
    filterForm.query.select();
  },
};

addEventListener("click", ({target}) => {
  for (const menu of document.querySelectorAll(".menu")) menu.open &&= menu.contains(target) || !target.isConnected;
  const entry = target.closest("article")?.entry, step = target.closest("[data-step]")?.dataset.step;
  if (entry && entry !== current) selectEntry(entry);
  if (entry) commands[target.closest("[data-action]")?.dataset.action]?.(false);
  if (step) selectEntry(matches[(pageIndex + Number(step)) * PAGE_SIZE], true);
});
list.addEventListener("focusin", ({target}) => {
  const {entry} = target.closest("article");
  if (entry !== current) selectEntry(entry);
});
addEventListener("keydown", event => {
  if (event.ctrlKey || event.metaKey || event.altKey || find("#editor").open) return;
  if (event.key === "Enter" && filterForm.contains(event.target)) {
    event.preventDefault();
    return selectEntry(current, true);
  }
  const name = KEY_COMMANDS[event.key.toLowerCase()];
  if (!name || event.target.matches("input, select") || !(current || name === "search")) return;
  event.preventDefault();
  // A key that is held down must not decide on signs that nobody has seen.
  if (!event.repeat || name === "next" || name === "previous") commands[name](true);
});
filterForm.oninput = () => applyFilters();
addEventListener("hashchange", restoreFromUrl);
for (const type of ["storage", "pageshow"]) addEventListener(type, () => (readStoredReviews(), showReviews()));
addEventListener("beforeunload", event => unstoredKeys.size && event.preventDefault());

if (run.notice.length) {
  const notice = Object.assign(find("#position-notice"), {hidden: false, open: !signMap});
  find("summary", notice).textContent = run.notice[0];
  find("ul", notice).append(...run.notice.slice(1).map(textContent => createElement("li", {textContent})));
}
setUpDownloads(() => matches, showReviews);
readStoredReviews();
restoreFromUrl();
showReviews();
