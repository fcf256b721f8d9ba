// The panel beside the network: where to start, or what is known of a node or a pair.
// Everything that can be clicked in the picture can be reached through its buttons.

const MOST_LISTED = 200;

class Details {
  constructor(graph, explorer) {
    Object.assign(this, { graph, explorer, panel: byId("details") });
  }

  show(...parts) {
    // The button just pressed is about to go, and the keyboard must not lose its place.
    const hadFocus = this.panel.contains(document.activeElement);
    this.panel.replaceChildren(...parts.flat());
    this.panel.scrollTop = 0;
    if (hadFocus) this.panel.focus({ preventScroll: true });
  }

  overview(byDegree) {
    const { nodes, pairs } = this.graph;
    const hubs = byDegree.slice(0, 8).filter((index) => nodes[index].degree);
    const indirect = pairs.filter((pair) => !pair.direct).slice(0, 8);
    this.show(
      element("p", { className: "caption" }, "Click a node or a line to look closer."),
      titledList("Most connected, as drawn", hubs, (index) => [
        this.nodeButton(index),
        format(nodes[index].degree, true),
      ]),
      titledList("Strongest indirect pairs", indirect, (pair) => this.pairItem(pair)),
    );
  }

  notFound(typed) {
    this.show(this.heading("No match"), element("p", {}, `No drawn node is named “${typed}”.`));
  }

  node(index, pairs) {
    const item = (pair) => {
      const other = this.graph.names[pair.source === index ? pair.target : pair.source];
      const arrow = pair.source === index ? "→ " : "← ";
      return this.pairItem(pair, (this.graph.directed ? arrow : "") + other);
    };
    const values = this.graph.attributes.map(({ name, kind, values }) => [
      name,
      format(values[index], kind.includes("count")),
    ]);
    this.show(
      this.heading(this.graph.names[index]),
      facts(values),
      titledList(
        `Drawn edges (${this.graph.weight})`,
        pairs.filter((pair) => pair.direct),
        item,
      ),
      titledList(
        `Indirect pairs (${this.graph.observed})`,
        pairs.filter((pair) => !pair.direct),
        item,
      ),
    );
  }

  pair(pair) {
    const { observed, weight, has_observed: hasObserved } = this.graph;
    const numbers = Object.entries({ [observed]: pair.observed, [weight]: pair.weight, q: pair.q });
    let verdict = pair.direct
      ? "An edge of the network."
      : "This pair is associated, but not called direct.";
    if (!hasObserved) verdict = "An association, which may be direct or not.";
    const named = (index) => [this.nodeButton(index), ""];
    this.show(
      this.heading(this.pairName(pair)),
      element("p", {}, verdict),
      facts(numbers.filter(([, value]) => value !== null).map(([name, x]) => [name, format(x)])),
      titledList(pair.direct ? "Partly explained by" : "Explained by", pair.via, named),
      titledList("Between", [pair.source, pair.target], named),
    );
  }

  heading(text) {
    const back = linkButton("← Whole network", () => this.explorer.reset());
    back.classList.add("back");
    return [back, element("h3", {}, text)];
  }

  pairName({ source, target }) {
    const { names, directed } = this.graph;
    return `${names[source]} ${directed ? "→" : "–"} ${names[target]}`;
  }

  pairItem(pair, text = this.pairName(pair)) {
    const button = linkButton(text, () => this.explorer.select({ pair }, true));
    return [button, format(pair.direct ? pair.weight : pair.observed)];
  }

  nodeButton(node) {
    const name = this.graph.names[node];
    if (node >= this.graph.nodes.length) return element("div", {}, `${name} (not drawn)`);
    return linkButton(name, () => this.explorer.select({ node }, true));
  }
}

/** Returns a heading and a list, or nothing if there are no items. */
function titledList(title, items, describe) {
  const rows = items.slice(0, MOST_LISTED).map((item) => {
    const [name, value] = describe(item);
    return element("li", {}, name, element("span", {}, value));
  });
  if (items.length > rows.length)
    rows.push(element("li", {}, `and ${items.length - rows.length} more`));
  return rows.length ? [element("h3", {}, title), element("ul", {}, ...rows)] : [];
}

function facts(entries) {
  const terms = entries.flatMap(([name, text]) => [
    element("dt", {}, name),
    element("dd", {}, text),
  ]);
  return element("dl", {}, ...terms);
}
