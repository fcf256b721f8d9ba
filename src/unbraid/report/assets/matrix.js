// A map of all genetic correlations, with a movable close-up that names the traits.

const CLOSE_UP = 12; // Traits on each side.

class Matrix {
  /** `cells` holds one byte for each pair: 100 · (rg + 1), or a code for `missing`. */
  constructor({ names, cells, colours, missing }) {
    Object.assign(this, { names, colours, missing, map: byId("matrix-map") });
    this.cells = Uint8Array.from(atob(cells), (letter) => letter.charCodeAt(0));
    this.paint();
    this.listen();
    this.moveTo(0, 0);
  }

  paint() {
    const size = this.names.length;
    const image = new ImageData(size, size);
    this.cells.forEach((code, index) => image.data.set(this.colours[code], 4 * index));
    const canvas = Object.assign(this.map.querySelector("canvas"), { width: size, height: size });
    canvas.getContext("2d").putImageData(image, 0, 0);
  }

  listen() {
    this.map.onpointerdown = this.map.onpointermove = ({ buttons, offsetX, offsetY }) => {
      const trait = (offset) => Math.floor((offset / this.map.clientWidth) * this.names.length);
      if (buttons) this.moveTo(trait(offsetY), trait(offsetX));
    };
    this.map.onkeydown = (event) => {
      if (!(event.key in ARROWS)) return;
      const [right, down] = ARROWS[event.key].map((step) => (step * CLOSE_UP) / 2);
      this.moveTo(this.row + down, this.column + right);
      event.preventDefault();
    };
    suggestNames(byId("matrix-names"), this.names);
    const typed = (id, otherwise) => {
      const found = byId(id).value.trim() ? findName(this.names, byId(id).value) : -1;
      return found < 0 ? otherwise : found;
    };
    byId("matrix-row").oninput = byId("matrix-column").oninput = () => {
      const row = typed("matrix-row", this.row);
      this.moveTo(row, typed("matrix-column", row));
    };
  }

  moveTo(row, column) {
    const size = this.names.length;
    const clamp = (value, most) => Math.max(0, Math.min(most, value));
    [this.row, this.column] = [clamp(row, size - 1), clamp(column, size - 1)];
    const [rows, columns] = [this.row, this.column].map((middle) => {
      const first = clamp(middle - CLOSE_UP / 2, size - CLOSE_UP);
      return Array.from({ length: CLOSE_UP }, (_, offset) => first + offset);
    });
    const percent = (traits) => `${(100 * traits) / size}%`;
    Object.assign(byId("matrix-window").style, {
      top: percent(rows[0]),
      left: percent(columns[0]),
      width: percent(CLOSE_UP),
      height: percent(CLOSE_UP),
    });
    const headers = columns.map((j) => this.header(j, "col", j === this.column));
    const line = (i) => [
      this.header(i, "row", i === this.row),
      ...columns.map((j) => this.cell(i, j)),
    ];
    byId("matrix-close-up").replaceChildren(
      element("thead", {}, element("tr", {}, element("td"), ...headers)),
      element("tbody", {}, ...rows.map((i) => element("tr", {}, ...line(i)))),
    );
  }

  header(trait, scope, chosen) {
    const properties = { scope, title: this.names[trait], className: chosen ? "chosen" : "" };
    return element("th", properties, element("span", {}, shorten(this.names[trait], 26)));
  }

  cell(row, column) {
    const code = this.cells[row * this.names.length + column];
    const rg = code === this.missing ? null : code / 100 - 1;
    const ink = Math.abs(rg) > 0.62 ? "#fff" : "inherit";
    const style = `background:rgb(${this.colours[code].slice(0, 3)});color:${ink}`;
    return element("td", { style }, rg === null ? "–" : rg.toFixed(2).replace("-", "−"));
  }
}

new Matrix(DATA.matrix);
