// OpenStreetMap's tiles behind a map. Only `TileLayer.draw` makes requests.

const TILE_PIXELS = 256, MAX_TILE_ZOOM = 19, TILE_DELAY_MS = 150;

class TileLayer {
  images = new Map();

  constructor(element, onError) {
    Object.assign(this, {element, onError});
  }

  /** `world` has the centre and the side of the Web Mercator square. Without it, all tiles are removed. */
  draw(world, view) {
    const previous = this.images;
    this.images = new Map();
    for (const [url, left, top, size] of world ? listTiles(world, view) : []) {
      const image = previous.get(url) ?? createElement("img", {alt: "", referrerPolicy: "origin", onerror: this.onError});
      Object.assign(image.style, {left: `${left}px`, top: `${top}px`, width: `${size + 0.5}px`, height: `${size + 0.5}px`});
      this.images.set(url, image);
    }
    this.element.replaceChildren(...this.images.values());
    // Tiles that a pan or a zoom only passes over are not requested.
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.images.forEach((image, url) => image.src ||= url), TILE_DELAY_MS);
  }
}

function* listTiles([centreX, centreY, side], view) {
  const zoom = Math.min(Math.max(Math.round(Math.log2(side * view.scale / TILE_PIXELS)), 0), MAX_TILE_ZOOM);
  const count = 2 ** zoom, size = side * view.scale / count;
  const [left, top] = view.project(centreX - side / 2, centreY - side / 2);
  for (let row = Math.max(Math.floor(-top / size), 0); row < count && top + row * size < view.height; row++) {
    for (let column = Math.floor(-left / size); left + column * size < view.width; column++) {
      const url = `https://tile.openstreetmap.org/${zoom}/${(column % count + count) % count}/${row}.png`;
      yield [url, left + column * size, top + row * size, size];
    }
  }
}
