// Looking up a pair of traits: a map of all pairs, a close-up that names them, and one pair's facts.

const CLOSE_UP = 12; // The most traits on each side.
const WEAK_OPACITY = 0.3;

class Matrix {
  /** `rows` and `columns` are {trait, label, brief, weak}; a pair has a `row` and a `column`. */
  constructor({ rows, columns, shades, verdicts, is_square: isSquare }, pairs, labels) {
    Object.assign(this, { rows, columns, shades, verdicts, isSquare, labels });
    this.cells = new Array(rows.length * columns.length);
    for (const pair of pairs) {
      this.cells[pair.row * columns.length + pair.column] = pair;
      if (isSquare) this.cells[pair.column * columns.length + pair.row] = pair;
    }
    this.map = byId("matrix-map");
    this.map.hidden = Math.max(rows.length, columns.length) <= CLOSE_UP;
    this.paint();
    this.listen();
    const first = pairs.find(({ verdict }) => verdict === "direct") ?? pairs[0];
    this.choose(first.row, first.column);
  }

  pair(row, column) {
    return this.cells[row * this.columns.length + column];
  }

  /** Returns a cell's rg, whether a weak trait is part of it, and its colour. */
  look(row, column) {
    const rg = this.isSquare && row === column ? 1 : (this.pair(row, column)?.rg ?? null);
    const weak = this.rows[row].weak || this.columns[column].weak;
    if (rg === null) return { rg, weak, colour: this.shades.at(-1) };
    const shade = this.shades[Math.round(100 * (1 + Math.max(-1, Math.min(1, rg))))];
    return { rg, weak, colour: shade.map((part) => (weak ? 255 - WEAK_OPACITY * (255 - part) : part)) };
  }

  paint() {
    const [width, height] = [this.columns.length, this.rows.length];
    const image = new ImageData(width, height);
    image.data.fill(255);
    for (let cell = 0; cell < width * height; cell++) {
      image.data.set(this.look(Math.floor(cell / width), cell % width).colour, 4 * cell);
    }
    const canvas = Object.assign(this.map.querySelector("canvas"), { width, height });
    canvas.getContext("2d").putImageData(image, 0, 0);
  }

  listen() {
    this.map.onclick = this.map.onpointermove = ({ type, buttons, offsetX, offsetY }) => {
      if (type !== "click" && !buttons) return;
      const row = Math.floor((offsetY / this.map.clientHeight) * this.rows.length);
      this.choose(row, Math.floor((offsetX / this.map.clientWidth) * this.columns.length));
    };
    byId("matrix-panes").onkeydown = (event) => {
      if (!(event.key in ARROWS)) return;
      const step = event.target === this.map ? CLOSE_UP / 2 : 1;
      const [right, down] = ARROWS[event.key].map((direction) => direction * step);
      this.choose(this.row + down, this.column + right);
      event.preventDefault();
    };
    for (const [side, traits] of Object.entries({ row: this.rows, column: this.columns })) {
      const input = byId(`matrix-${side}`);
      input.list.append(...traits.map(({ label }) => element("option", { value: label })));
      const index = new NameIndex(["label", "trait"].map((key) => traits.map((t) => t[key])));
      input.oninput = () => {
        const { found } = index.find(input.value);
        const place = { row: this.row, column: this.column, [side]: found[0] };
        if (found.length === 1) this.choose(place.row, place.column);
        else if (input.value.trim()) this.unsure(input.value, found.length);
      };
    }
  }

  unsure(typed, count) {
    const words = count ? `“${typed}” fits ${count} traits.` : `No trait here is named “${typed}”.`;
    byId("matrix-pair").replaceChildren(element("p", {}, words));
  }

  choose(row, column) {
    const clamp = (value, most) => Math.max(0, Math.min(most, value));
    /** Returns the traits of one side of the close-up, which stay while they hold the chosen one. */
    const around = (chosen, { length }, shown) => {
      if (shown?.includes(chosen)) return shown;
      const first = clamp(chosen - CLOSE_UP / 2, length - CLOSE_UP);
      return Array.from({ length: Math.min(CLOSE_UP, length) }, (_, offset) => first + offset);
    };
    this.row = clamp(row, this.rows.length - 1);
    this.column = clamp(column, this.columns.length - 1);
    this.down = around(this.row, this.rows, this.down);
    this.across = around(this.column, this.columns, this.across);
    const percent = (count, { length }) => `${(100 * count) / length}%`;
    Object.assign(byId("matrix-window").style, {
      top: percent(this.down[0], this.rows),
      left: percent(this.across[0], this.columns),
      width: percent(this.across.length, this.columns),
      height: percent(this.down.length, this.rows),
    });
    this.showCloseUp();
    this.showPair();
  }

  showCloseUp() {
    const header = ({ label, brief, weak }, scope, chosen) => {
      const className = `${chosen ? "chosen" : ""} ${weak ? "weak" : ""}`;
      return element("th", { scope, className, title: label }, element("span", {}, brief));
    };
    const headers = this.across.map((j) => header(this.columns[j], "col", j === this.column));
    const line = (i) => [
      header(this.rows[i], "row", i === this.row),
      ...this.across.map((j) => this.cell(i, j)),
    ];
    byId("matrix-close-up").replaceChildren(
      element("thead", {}, element("tr", {}, element("td"), ...headers)),
      element("tbody", {}, ...this.down.map((i) => element("tr", {}, ...line(i)))),
    );
  }

  cell(row, column) {
    const { rg, weak, colour } = this.look(row, column);
    const text = rg === null ? "–" : rg.toFixed(2).replace(/^-(?=0.00)/, "").replace("-", "−");
    const cell = element("td", { onclick: () => this.choose(row, column) }, text);
    cell.style.background = `rgb(${colour})`;
    cell.classList.toggle("weak", weak);
    cell.classList.toggle("dark", !weak && Math.abs(rg) > 0.62);
    cell.classList.toggle("direct", this.pair(row, column)?.verdict === "direct");
    cell.classList.toggle("chosen", row === this.row && column === this.column);
    return cell;
  }

  showPair() {
    const traits = [this.rows[this.row], this.columns[this.column]];
    const pair = this.pair(this.row, this.column);
    const remarks = traits
      .filter(({ weak }) => weak)
      .map(({ label }) => `${label} is weak: its h² is too uncertain for rg to be trusted.`);
    if (pair?.note) remarks.push(`Note: ${pair.note}.`);
    if (!pair) remarks.push(traits[0].trait === traits[1].trait ? "Choose two traits." : "See rg.tsv.");
    byId("matrix-pair").replaceChildren(
      element("h3", {}, `${traits[0].label} – ${traits[1].label}`),
      facts(pair ? this.factsOf(pair) : []),
      ...[...new Set(remarks)].map((remark) => element("p", { className: "caption" }, remark)),
    );
  }

  factsOf({ rg, rg_se: se, q, verdict, via, pcor }) {
    const explaining = (via ?? []).map((name) => this.labels.get(name) ?? name);
    return [
      ["rg", format(rg)],
      ["standard error", format(se)],
      ["q", format(q)],
      ...(verdict ? [["verdict", verdict, this.verdicts[verdict]]] : []),
      ...(verdict === "direct" ? [["partial correlation", format(pcor)]] : []),
      ...(explaining.length ? [["explained by", listed(explaining)]] : []),
    ];
  }
}
