// The network's controls, and the state that they set: view, threshold, colouring and selection.

class Explorer {
  constructor(graph) {
    this.graph = graph;
    this.names = graph.names.slice(0, graph.nodes.length);
    this.chosen = null;
    this.fillControls();
    this.readControls();
    this.drawing = new Drawing(graph, this);
    this.details = new Details(graph, this);
    this.listen();
    this.update();
  }

  fillControls() {
    const { colourings, pairs } = this.graph;
    suggestNames(byId("node-names"), this.names);
    byId("colour").append(...colourings.map(({ name }) => element("option", {}, name)));
    byId("colour").selectedIndex = this.graph.first_colouring;
    const view = pairs.some((pair) => pair.direct) ? "direct" : "all";
    document.querySelector(`#view [value=${view}]`).checked = true;
  }

  readControls() {
    this.view = document.querySelector("#view :checked").value;
    this.colouring = this.graph.colourings[byId("colour").selectedIndex];
    const strengths = this.graph.pairs.filter((p) => this.inView(p)).map((p) => this.strength(p));
    this.strongest = Math.max(0, ...strengths);
    const [weakest, slid] = [Math.min(this.strongest, ...strengths), byId("threshold").value / 100];
    this.threshold = weakest * (1 - slid) + this.strongest * slid;
  }

  listen() {
    for (const id of ["view", "colour", "threshold"]) byId(id).oninput = () => this.update();
    byId("search").oninput = ({ target }) => this.search(target.value);
    byId("network").onkeydown = ({ key }) => {
      if (key === "Escape") this.reset();
    };
    this.drawing.cy.on("tap", ({ target }) => {
      if (target === this.drawing.cy) this.select(null);
      else if (target.isNode()) this.select({ node: target.data("index") });
      else this.select({ pair: this.graph.pairs[target.data("index")] });
    });
    this.drawing.cy.on("mouseover mouseout", "node, edge", ({ type, target }) => {
      const over = type === "mouseover";
      byId("graph").style.cursor = over ? "pointer" : "";
      byId("graph").title = over && target.isNode() ? this.names[target.data("index")] : "";
    });
  }

  inView(pair) {
    return pair.direct || this.view === "all";
  }

  signed(pair) {
    return (this.view === "all" ? pair.observed : pair.weight) ?? 0;
  }

  strength(pair) {
    return Math.abs(this.signed(pair));
  }

  share(pair) {
    return Math.min(1, this.strength(pair) / (this.strongest || 1));
  }

  visible(pair) {
    return this.inView(pair) && this.strength(pair) >= this.threshold;
  }

  pairColour(pair) {
    const { colours } = this.graph;
    if (!pair.direct) return colours.indirect;
    return this.signed(pair) < 0 ? colours.negative : this.colouring.positive;
  }

  nodeColour(index) {
    return this.colouring.legend[this.colouring.entries[index]].colour;
  }

  search(typed) {
    if (!typed.trim()) return this.reset();
    const node = findName(this.names, typed);
    this.select(node < 0 ? null : { node }, true);
    if (node < 0) this.details.notFound(typed);
  }

  reset() {
    byId("search").value = "";
    this.select(null, true);
  }

  /** `chosen` is {node}, {pair} or null. */
  select(chosen, bringIntoView = false) {
    this.chosen = chosen;
    const selection = this.update();
    if (bringIntoView) this.drawing.fit(selection?.nodes);
  }

  update() {
    this.readControls();
    const selection = this.selection();
    this.drawing.show((pair) => this.visible(pair), selection);
    this.showKey();
    if (!this.chosen) this.details.overview(this.drawing.byDegree);
    else if (this.chosen.pair) this.details.pair(this.chosen.pair);
    else this.details.node(this.chosen.node, this.touching(this.chosen.node));
    return selection;
  }

  touching(node) {
    return this.graph.pairs.filter(({ source, target }) => source === node || target === node);
  }

  /** Returns what to light up: a node and its neighbours, or a pair and what explains it. */
  selection() {
    if (!this.chosen) return null;
    const { node, pair } = this.chosen;
    let nodes, lit;
    if (pair) {
      const via = pair.via.filter((index) => index < this.graph.nodes.length);
      nodes = new Set([pair.source, pair.target, ...via]);
      const joins = (other) => other.direct && nodes.has(other.source) && nodes.has(other.target);
      lit = new Set([pair, ...this.graph.pairs.filter(joins)]);
    } else {
      lit = new Set(this.touching(node).filter((other) => this.visible(other)));
      nodes = new Set([node, ...[...lit].flatMap(({ source, target }) => [source, target])]);
    }
    const pairs = this.graph.pairs.flatMap((other, index) => (lit.has(other) ? [index] : []));
    return { nodes: [...nodes], pairs };
  }

  showKey() {
    const { colours, pairs, observed, weight } = this.graph;
    const column = this.view === "all" ? observed : weight;
    const bound = `|${column}| ≥ ${format(this.threshold)}`;
    byId("threshold-value").textContent = byId("threshold").ariaValueText = bound;

    const entry = (text, shape, colour) =>
      element("li", {}, element("i", { className: shape, style: `color:${colour}` }), text);
    const nodeEntries = this.colouring.legend.filter(({ label }) => label);
    byId("legend").replaceChildren(
      entry("positive", "solid", this.colouring.positive),
      entry("negative", "solid", colours.negative),
      ...(this.view === "all" ? [entry("indirect", "dashed", colours.indirect)] : []),
      ...nodeEntries.map(({ label, colour }) => entry(shorten(label, 32), "dot", colour)),
    );

    const shown = pairs.filter((pair) => this.visible(pair));
    const edges = shown.filter((pair) => pair.direct).length;
    const counted = (count, noun) => `${format(count, true)} ${noun}${count === 1 ? "" : "s"}`;
    const indirect =
      this.view === "all" ? `, ${counted(shown.length - edges, "indirect pair")}` : "";
    byId("shown").textContent = counted(edges, "edge") + indirect;
  }
}

new Explorer(DATA.graph);
