// The map of the routes and the located signs. It is one canvas, and so one tab stop.

const MAX_MAP_SCALE = 40, MIN_MAP_SCALE = 5e-5, MIN_FITTED_METRES = 40, HIT_RADIUS = 14, PAN_PIXELS = 80;
const MARKER_COLOURS = {unreviewed: "#ffdc00", accepted: "#2ea85a", corrected: "#4d94eb", rejected: "#e0535d"};

/** The centre `x`, `y` in metres, the `scale` in pixels per metre, and the size in pixels. */
class MapView {
  x = 0; y = 0; scale = 1; width = 1; height = 1;

  project(x, y) {
    return [(x - this.x) * this.scale + this.width / 2, (y - this.y) * this.scale + this.height / 2];
  }

  contains(x, y) {
    return x >= 0 && y >= 0 && x <= this.width && y <= this.height;
  }

  pan(right, down) {
    this.x += right / this.scale;
    this.y += down / this.scale;
  }

  /** The pixel `x`, `y` stays where it is. */
  zoom(factor, x = this.width / 2, y = this.height / 2) {
    this.pan(x - this.width / 2, y - this.height / 2);
    this.scale = Math.min(Math.max(this.scale * factor, MIN_MAP_SCALE), MAX_MAP_SCALE);
    this.pan(this.width / 2 - x, this.height / 2 - y);
  }

  fit(points) {
    const [[left, right], [top, bottom]] = [0, 1].map(axis =>
      [Math.min, Math.max].map(select => points.reduce((value, point) => select(value, point[axis]), points[0][axis])));
    const getScale = (pixels, metres) => 0.8 * pixels / Math.max(metres, MIN_FITTED_METRES);
    const scale = Math.min(getScale(this.width - CONTROLS_SIZE[0], right - left), getScale(this.height, bottom - top));
    Object.assign(this, {x: (left + right) / 2, y: (top + bottom) / 2, scale});
  }
}

class SignMap {
  view = new MapView();
  /** The entries that pass the filters, by their point. */
  matches = new Map();
  markers = [];
  selected = null;
  hasTiles = false;

  /** `onSelect` is called with the entry of a clicked point. */
  constructor(figure, onSelect) {
    Object.assign(this, {figure, onSelect, viewport: find(".viewport", figure), frameSelect: find("select", figure)});
    figure.hidden = false;
    this.tiles = new TileLayer(find(".tiles", figure), () => this.setHint("Some tiles could not be loaded."));
    this.frameSelect.append(...run.maps.map(map => new Option(map.name)));
    this.frameSelect.hidden = run.maps.length < 2;
    this.frameSelect.onchange = () => this.showMap(run.maps[this.frameSelect.selectedIndex]);
    this.addControls();
    this.addGestures();
    this.measureViewport();
    this.showMap(run.maps[0]);
    new ResizeObserver(() => this.update(() => this.measureViewport())).observe(this.viewport);
  }

  measureViewport() {
    Object.assign(this.view, {width: this.viewport.clientWidth, height: this.viewport.clientHeight});
  }

  /** Apply `change` now, and draw once before the next frame. */
  update(change) {
    change?.();
    this.frameRequest ||= requestAnimationFrame(() => this.draw());
  }

  showMap(map) {
    this.map = map;
    this.frameSelect.selectedIndex = run.maps.indexOf(map);
    find("[name=tiles]", this.figure).hidden = !map.world;
    this.setHint(`${map.world ? "North" : `${map.name}: y`} is up.`);
    this.resetView();
  }

  setHint(text) {
    find(".hint", this.figure).textContent = text;
  }

  resetView() {
    this.update(() => this.view.fit([...this.map.points.map(point => point.slice(1)), ...this.map.routes.flat()]));
  }

  /** If no match is in view, the view moves to them. */
  setMatches(matchingEntries) {
    this.matches = Map.groupBy(matchingEntries, entry => entry.point);
    const listPoints = map => map.points.filter(([id]) => this.matches.has(id)).map(point => point.slice(1));
    const map = [this.map, ...run.maps].find(candidate => listPoints(candidate).length);
    if (map && map !== this.map) this.showMap(map);
    const points = listPoints(this.map);
    if (map && !points.some(point => this.view.contains(...this.view.project(...point)))) this.view.fit(points);
    this.update();
  }

  /** Highlight the entry's point and bring it into view. With `isCentred`, also zoom to it. */
  selectEntry(entry, isCentred = false) {
    this.selected = entry;
    const isPoint = ([id]) => id === entry?.point, map = run.maps.find(({points}) => points.some(isPoint));
    if (map) {
      if (map !== this.map) this.showMap(map);
      const [, x, y] = map.points.find(isPoint);
      if (isCentred || !this.view.contains(...this.view.project(x, y))) Object.assign(this.view, {x, y});
      if (isCentred) this.view.scale = Math.max(this.view.scale, this.view.height / 300);
    }
    this.update();
  }

  addControls() {
    const {view} = this, actions = {
      "zoom-in": () => view.zoom(2), "zoom-out": () => view.zoom(0.5), reset: () => this.resetView(),
      tiles: () => this.toggleTiles(),
    };
    for (const button of this.figure.querySelectorAll("button")) button.onclick = () => this.update(actions[button.name]);
    const keyActions = {
      "+": actions["zoom-in"], "=": actions["zoom-in"], "-": actions["zoom-out"], 0: actions.reset,
      ArrowLeft: () => view.pan(-PAN_PIXELS, 0), ArrowRight: () => view.pan(PAN_PIXELS, 0),
      ArrowUp: () => view.pan(0, -PAN_PIXELS), ArrowDown: () => view.pan(0, PAN_PIXELS),
    };
    this.viewport.onkeydown = event => {
      if (!keyActions[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      this.update(keyActions[event.key]);
    };
  }

  toggleTiles() {
    find("[name=tiles]", this.figure).ariaPressed = this.hasTiles = !this.hasTiles;
    find("[name=tiles]", this.figure).textContent = this.hasTiles ? "Hide the tiles" : "Load OpenStreetMap tiles";
    if (this.hasTiles && location.protocol === "file:") {
      this.setHint("If the tiles are blocked, open this page from a web server: OpenStreetMap requires a Referer.");
    }
  }

  addGestures() {
    const {viewport, view} = this, pointers = new Map();
    const getPixel = event => {
      const {left, top} = find("canvas", viewport).getBoundingClientRect();
      return [event.clientX - left, event.clientY - top];
    };
    const measurePointers = () => {
      const [[x0, y0], [x1, y1] = [x0, y0]] = pointers.values();
      return {x: (x0 + x1) / 2, y: (y0 + y1) / 2, span: Math.hypot(x1 - x0, y1 - y0) || 1};
    };
    let travel, pressedLabel;
    viewport.onpointerdown = event => {
      if (event.button) return;
      [travel, pressedLabel] = [pointers.size ? Infinity : 0, event.target.entry];
      pointers.set(event.pointerId, getPixel(event));
      viewport.setPointerCapture(event.pointerId);
    };
    viewport.onpointermove = event => {
      if (!pointers.has(event.pointerId)) return;
      const before = measurePointers();
      pointers.set(event.pointerId, getPixel(event));
      const after = measurePointers();
      travel += Math.hypot(after.x - before.x, after.y - before.y);
      view.pan(before.x - after.x, before.y - after.y);
      this.update(() => view.zoom(after.span / before.span, after.x, after.y));
    };
    viewport.onpointerup = viewport.onpointercancel = event => pointers.delete(event.pointerId);
    viewport.onclick = event => {
      const entry = travel < HIT_RADIUS / 2 && (pressedLabel ?? this.findEntryAt(...getPixel(event)));
      if (entry) this.onSelect(entry);
    };
    // Without focus or Ctrl, the wheel scrolls the page.
    viewport.addEventListener("wheel", event => {
      if (!event.ctrlKey && document.activeElement !== viewport) return;
      event.preventDefault();
      this.update(() => view.zoom(1.25 ** -Math.sign(event.deltaY), ...getPixel(event)));
    }, {passive: false});
  }

  /** Repeated clicks cycle through the points that are under the pointer. */
  findEntryAt(x, y) {
    const getDistance = marker => Math.hypot(marker.x - x, marker.y - y);
    const hits = this.markers.filter(marker => getDistance(marker) <= HIT_RADIUS).sort((a, b) => getDistance(a) - getDistance(b));
    return hits[(hits.findIndex(marker => marker.isSelected) + 1) % hits.length]?.entry;
  }

  draw() {
    this.frameRequest = 0;
    const {view, map} = this, canvas = find("canvas", this.figure), graphics = canvas.getContext("2d");
    Object.assign(canvas, {width: view.width * devicePixelRatio, height: view.height * devicePixelRatio});
    graphics.scale(devicePixelRatio, devicePixelRatio);
    const drawPath = (pixels, strokeStyle, lineWidth) => {
      Object.assign(graphics, {strokeStyle, lineWidth, lineJoin: "round"}).beginPath();
      for (const pixel of pixels) graphics.lineTo(...pixel);
      graphics.stroke();
    };
    const drawDisc = (x, y, radius, fillStyle) => {
      Object.assign(graphics, {fillStyle}).beginPath();
      graphics.arc(x, y, radius, 0, 2 * Math.PI);
      graphics.fill();
    };
    for (const route of map.routes) drawPath(route.map(point => view.project(...point)), "#3b76c0", 3);
    this.markers = [];
    for (const [id, ...point] of map.points) {
      const [x, y] = view.project(...point), passes = this.matches.get(id), isSelected = id === this.selected?.point;
      if (!view.contains(x, y)) continue;
      if (passes) this.markers.push({x, y, isSelected, entry: isSelected ? this.selected : selectPass(passes)});
      else drawDisc(x, y, 3, "#8c979f");
    }
    graphics.font = "13px system-ui, sans-serif";
    const labels = placeLabels(this.markers, view, text => graphics.measureText(text).width);
    for (const {marker: {x, y}, left, top, width, height} of labels) {
      drawPath([[x, y], [Math.min(Math.max(x, left), left + width - 2), top + height / 2]], "#1c2733", 1);
    }
    for (const {x, y, entry, isSelected} of this.markers.toSorted((a, b) => a.isSelected - b.isSelected)) {
      drawDisc(x, y, isSelected ? 9 : 6, "#1c2733");
      drawDisc(x, y, isSelected ? 6 : 5, MARKER_COLOURS[getStatus(entry)]);
    }
    find(".labels", this.figure).replaceChildren(...labels.map(({marker, text, left, top}) => createElement("span", {
      textContent: text, entry: marker.entry, className: marker.isSelected ? "selected" : "", style: `left: ${left}px; top: ${top}px`,
    })));
    const unit = 10 ** Math.floor(Math.log10(140 / view.scale));
    const metres = unit * [5, 2, 1].find(factor => factor * unit * view.scale <= 141), world = this.hasTiles && map.world;
    Object.assign(find(".scale", this.figure), {
      textContent: metres < 1000 ? `${metres} m` : `${metres / 1000} km`, style: `width: ${metres * view.scale}px`,
    });
    find(".attribution", this.figure).hidden = !world;
    this.tiles.draw(world, view);
  }
}
