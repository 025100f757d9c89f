// The placement of the map's labels, so that none overlaps another.

const LABEL_HEIGHT = 22, LABEL_GAP = 10, MAX_LABEL_LENGTH = 30, CONTROLS_SIZE = [56, 150];
const MAX_LABEL_ATTEMPTS = 300, MAX_DISPLACED_COUNT = 25, POLE_RADIUS = 8;
const LABEL_ROWS = Array.from({length: 13}, (_, index) => index - 6);

/**
 * Returns a box for as many of `markers` as fit. A label moves to another row, with a leader line, if
 * few markers are in view or if it is at the selected one, so that signs on one pole are told apart.
 */
function placeLabels(markers, view, measureText) {
  const selected = markers.find(marker => marker.isSelected);
  const isAtSelected = ({x, y}) => Boolean(selected) && Math.hypot(x - selected.x, y - selected.y) < POLE_RADIUS;
  const stride = Math.ceil(markers.length / MAX_LABEL_ATTEMPTS);
  const nearby = markers.filter(isAtSelected).slice(0, MAX_DISPLACED_COUNT);
  const ordered = new Set([...selected ? [selected] : [], ...nearby, ...markers.filter((_, i) => i % stride === 0)]);
  const boxes = [{left: view.width - CONTROLS_SIZE[0], top: 0, width: CONTROLS_SIZE[0], height: CONTROLS_SIZE[1]}];
  const isFree = box => box.left >= 0 && box.top >= 0 && box.left + box.width <= view.width
    && box.top + box.height <= view.height && !boxes.some(other => doBoxesOverlap(box, other));
  const isSparse = markers.length <= MAX_DISPLACED_COUNT, labels = [];
  if (isSparse) boxes.push(...markers.map(({x, y}) => ({left: x - 5, top: y - 5, width: 10, height: 10})));
  for (const marker of ordered) {
    const description = [...`#${marker.entry.id} ${describeBriefly(getReading(marker.entry))}`];
    const text = description.slice(0, MAX_LABEL_LENGTH).join("") + (description.length > MAX_LABEL_LENGTH ? "…" : "");
    const width = measureText(text) + 10, rows = isSparse || isAtSelected(marker) ? LABEL_ROWS : [0];
    const centred = Math.max(Math.min(marker.x - width / 2, view.width - width), 0);
    const lefts = [marker.x + LABEL_GAP, marker.x - LABEL_GAP - width, ...rows.length > 1 ? [centred] : []];
    const box = lefts.flatMap(left => rows.map(row => ({left, top: marker.y + (row - 0.5) * LABEL_HEIGHT, width, height: LABEL_HEIGHT, row})))
      .filter(({left, row}) => left !== centred || row).sort((a, b) => Math.abs(a.row) - Math.abs(b.row)).find(isFree);
    if (box) {
      boxes.push(box);
      labels.push({...box, marker, text});
    }
  }
  return labels;
}

const doBoxesOverlap = (a, b) => a.left < b.left + b.width - 0.5 && b.left < a.left + a.width - 0.5
  && a.top < b.top + b.height - 0.5 && b.top < a.top + a.height - 0.5;
