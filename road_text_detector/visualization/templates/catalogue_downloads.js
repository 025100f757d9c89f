// The menu of downloads.

/** `listMatches` returns the entries that pass the filters. `onLoad` follows loading a review file. */
function setUpDownloads(listMatches, onLoad) {
  const menu = find("#downloads"), fileInput = find("input", menu);
  const stem = location.pathname.split("/").at(-1).replace(/\.\w*$/, "") || "signs";
  const downloads = {
    geojson: ["reviewed.geojson", formatGeoJson],
    csv: ["reviewed.csv", formatCsv],
    labels: ["labels.zip", () => createLabelArchive(listMatches(), showMessage)],
    review: ["review.json", formatReviewFile],
  };
  const reportErrors = (name, action) => async () => {
    menu.open = false;
    try {
      await action();
    } catch (error) {
      showMessage(`${name}: ${error.message}`);
    }
  };
  for (const [name, [suffix, createContent]] of Object.entries(downloads)) {
    find(`[name=${name}]`, menu).onclick = reportErrors("Not downloaded", async () => {
      const href = URL.createObjectURL(new Blob([await createContent()]));
      createElement("a", {href, download: `${decodeURIComponent(stem)}-${suffix}`}).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    });
  }
  find("[name=geojson]", menu).disabled = !run.features.length;
  if (!run.features.length) find("[name=geojson] small", menu).textContent = "No sign has a latitude and longitude";
  find("[name=load]", menu).onclick = () => fileInput.click();
  fileInput.onchange = reportErrors("Not loaded", async () => {
    const [file] = fileInput.files;
    fileInput.value = "";
    showMessage(mergeReviewFile(await file.text()));
    onLoad();
  });
}
