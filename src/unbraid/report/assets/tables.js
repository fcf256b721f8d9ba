// Tables that sort, filter and turn pages.

const ROWS_PER_PAGE = 12;

class Listing {
  /** `columns` is a list of {name, kind, values}. */
  constructor(section, columns) {
    this.section = section;
    this.columns = columns;
    this.order = [...columns[0].values.keys()];
    this.page = 0;
    this.filter = section.querySelector("input");
    this.headers = columns.map((column) => this.header(column));
    this.body = element("tbody");
    const head = element("thead", {}, element("tr", {}, ...this.headers));
    section.querySelector("table").append(head, this.body);
    section.querySelector(".controls").hidden = this.order.length <= ROWS_PER_PAGE;

    this.filter.oninput = () => this.show(0);
    [this.previous, this.next] = section.querySelectorAll(".pager button");
    this.previous.onclick = () => this.show(this.page - 1);
    this.next.onclick = () => this.show(this.page + 1);
    this.show(0);
  }

  header(column) {
    const cell = element("th", { scope: "col", className: column.kind });
    cell.append(linkButton(column.name, () => this.sort(column, cell)));
    return cell;
  }

  sort({ values }, header) {
    const direction = header.ariaSort === "ascending" ? -1 : 1;
    for (const other of this.headers) other.ariaSort = null;
    header.ariaSort = direction > 0 ? "ascending" : "descending";
    const collator = new Intl.Collator("en", { numeric: true });
    const compare = (a, b) => (typeof a === "string" ? collator.compare(a, b) : a - b);
    this.order.sort((i, j) => {
      const [a, b] = [values[i], values[j]];
      // Missing values come last in either direction.
      return a === null || b === null ? (a === null) - (b === null) : direction * compare(a, b);
    });
    this.show(0);
  }

  matching() {
    const wanted = this.filter.value.trim().toLowerCase();
    const matches = (value) => typeof value === "string" && value.toLowerCase().includes(wanted);
    if (!wanted) return this.order;
    return this.order.filter((row) => this.columns.some(({ values }) => matches(values[row])));
  }

  show(page) {
    this.page = page;
    const rows = this.matching();
    const [start, stop] = [page * ROWS_PER_PAGE, Math.min((page + 1) * ROWS_PER_PAGE, rows.length)];
    this.body.replaceChildren(...rows.slice(start, stop).map((row) => this.row(row)));
    this.section.querySelector("[role=status]").textContent = rows.length
      ? `${format(start + 1, true)}–${format(stop, true)} of ${format(rows.length, true)}`
      : "No row matches";
    this.previous.disabled = page === 0;
    this.next.disabled = stop === rows.length;
  }

  row(index) {
    const cells = this.columns.map(({ kind, values }) =>
      element("td", { className: kind }, format(values[index], kind.includes("count"))),
    );
    return element("tr", {}, ...cells);
  }
}

for (const [name, columns] of Object.entries(DATA.tables)) {
  new Listing(byId(`table-${name}`), columns);
}
