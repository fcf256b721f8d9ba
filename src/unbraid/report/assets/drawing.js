// The network's picture: Cytoscape.js draws nodes and pairs, and labels lie over it as text.

const UNIT = 30; // Model pixels to one unit of the layout.
const MOST_LABELS = 100;
const LABELS_IN_A_CROWD = 16;
const LABEL_HEIGHT = 14;
const LABEL_LETTERS = 26;

class Drawing {
  /** `state` is the explorer's: its `view` and `colouring` decide widths and colours. */
  constructor(graph, state) {
    Object.assign(this, { graph, state, container: byId("graph"), scale: 1 });
    this.cy = cytoscape({
      container: this.container,
      elements: this.elements(),
      layout: { name: "preset", fit: false },
      style: [],
      autoungrabify: true,
      autounselectify: true,
      boxSelectionEnabled: false,
      textureOnViewport: graph.pairs.length > 1500,
    });
    this.nodes = this.cy.nodes();
    this.pairs = this.cy.edges();
    this.byDegree = [...graph.nodes.keys()].sort(
      (a, b) => graph.nodes[b].degree - graph.nodes[a].degree,
    );
    this.ruler = element("canvas").getContext("2d");
    this.ruler.font = `12px ${getComputedStyle(document.body).fontFamily}`;
    this.fit();
    this.cy.style(this.stylesheet());
    this.listen();
  }

  elements() {
    const { nodes, pairs } = this.graph;
    return [
      ...nodes.map(({ x, y }, index) => ({
        data: { id: `n${index}`, index },
        position: { x: x * UNIT, y: y * UNIT },
      })),
      ...pairs.map(({ source, target, direct }, index) => ({
        data: { id: `p${index}`, index, source: `n${source}`, target: `n${target}` },
        classes: direct ? "direct" : "indirect",
      })),
    ];
  }

  listen() {
    let settling;
    this.cy.on("viewport", () => this.label());
    this.cy.on("zoom", () => {
      clearTimeout(settling);
      settling = setTimeout(() => this.restyle(), 120);
    });
    new ResizeObserver(() => {
      this.cy.resize();
      this.fit();
    }).observe(this.container);

    // Cytoscape.js must measure its place again if a fold above it has been opened.
    this.container.onpointerenter = () => this.cy.resize();

    // Until the picture is clicked, the wheel and a swipe scroll the page past it.
    const takeGestures = (on) => this.cy.userZoomingEnabled(on).userPanningEnabled(on);
    takeGestures(false);
    this.container.onfocus = () => takeGestures(true);
    this.container.onblur = () => takeGestures(this.container.matches(":hover"));
    this.container.onclick = () => this.container.focus({ preventScroll: true });
    this.container.onpointerdown = ({ pointerType }) => {
      if (pointerType === "mouse") takeGestures(true);
    };
    this.container.onmouseleave = () => takeGestures(document.activeElement === this.container);

    this.container.onkeydown = (event) => {
      if (!event.ctrlKey && !event.metaKey && this.press(event.key)) event.preventDefault();
    };
    for (const button of document.querySelectorAll(".zoom button")) {
      button.onclick = () => this.press(button.dataset.key);
    }
  }

  /** Acts on a key, and returns whether it is one of ours. */
  press(key) {
    const factor = { "+": 1.5, "=": 1.5, "-": 1 / 1.5 }[key];
    const middle = { x: this.cy.width() / 2, y: this.cy.height() / 2 };
    if (factor) this.cy.zoom({ level: this.cy.zoom() * factor, renderedPosition: middle });
    else if (key in ARROWS) this.cy.panBy({ x: -60 * ARROWS[key][0], y: -60 * ARROWS[key][1] });
    else if (key === "0") this.fit();
    else return false;
    return true;
  }

  /** Brings the given nodes into view, with room for their labels. */
  fit(indices = this.byDegree) {
    const span = (axis, room) => {
      const values = indices.map((index) => this.graph.nodes[index][axis] * UNIT);
      const [low, high] = [Math.min(...values), Math.max(...values)];
      return { middle: (low + high) / 2, zoom: room / Math.max(high - low, 6 * UNIT) };
    };
    const [width, height] = [this.cy.width(), this.cy.height()];
    const [x, y] = [span("x", width * 0.86), span("y", height * 0.86)];
    const zoom = Math.min(x.zoom, y.zoom);
    const pan = { x: width / 2 - x.middle * zoom, y: height / 2 - y.middle * zoom };
    this.cy.viewport({ zoom, pan });
  }

  /** Returns a node's diameter on the screen. It grows more slowly than the zoom. */
  diameter(index) {
    return this.scale * (4 + 8 * this.graph.nodes[index].size);
  }

  /** Sizes are given in screen pixels, so they are functions of the zoom. */
  stylesheet() {
    const { colours, directed, pairs } = this.graph;
    const pixels = (size) => (item) => size(item.data("index")) / this.cy.zoom();
    const diameter = pixels((index) => this.diameter(index));
    // Few lines can be bold, however far apart their nodes lie.
    const boldness = Math.min(1.5, 30 / Math.sqrt(pairs.length));
    const width = (index) =>
      Math.max(this.scale, boldness) * (0.5 + 1.3 * this.state.share(pairs[index]));
    const colour = (pair) => this.state.pairColour(pairs[pair.data("index")]);
    const rules = {
      node: {
        width: diameter,
        height: diameter,
        "background-color": (node) => this.state.nodeColour(node.data("index")),
        "border-color": "#fff",
        "border-width": pixels(() => 0.7 * this.scale),
      },
      edge: {
        width: pixels(width),
        "line-color": colour,
        "line-opacity": Math.min(0.9, 0.4 + 200 / pairs.length),
        "curve-style": directed ? "bezier" : "straight",
        "control-point-step-size": pixels(() => 12),
        "target-arrow-shape": directed ? "triangle" : "none",
        "target-arrow-color": colour,
        "arrow-scale": pixels(() => 0.45 * this.scale),
      },
      "edge.indirect": {
        "line-style": "dashed",
        "line-dash-pattern": () => [4 / this.cy.zoom(), 3 / this.cy.zoom()],
      },
      "edge.lit": { "line-opacity": 1, width: pixels((index) => width(index) + 0.8), "z-index": 1 },
      "node.lit": { "border-color": colours.ink },
      ".faded": { opacity: 0.12 },
      ".hidden": { display: "none" },
    };
    return Object.entries(rules).map(([selector, style]) => ({ selector, style }));
  }

  restyle() {
    this.scale = Math.min(1.7, Math.max(0.35, ((this.cy.zoom() * UNIT) / 13) ** 0.6));
    this.cy.style().update();
    this.label();
  }

  /** Hides the pairs that fail `visible` and, if there is a selection, fades what is not in it. */
  show(visible, selection) {
    this.selected = selection?.nodes;
    const mark = (elements, chosen) => {
      const lit = new Set(chosen);
      elements.forEach((item, index) => {
        item.toggleClass("lit", lit.has(index));
        item.toggleClass("faded", Boolean(chosen) && !lit.has(index));
      });
    };
    this.cy.batch(() => {
      mark(this.nodes, selection?.nodes);
      mark(this.pairs, selection?.pairs);
      this.pairs.forEach((pair, index) => {
        pair.toggleClass("hidden", !visible(this.graph.pairs[index]) && !pair.hasClass("lit"));
      });
    });
    this.restyle();
  }

  /** Names the selected nodes, or else the best connected, wherever a label finds room. */
  label() {
    const [width, height] = [this.cy.width(), this.cy.height()];
    const inView = (box) =>
      box.left >= 0 && box.top >= 0 && box.right <= width && box.bottom <= height;
    const candidates = (this.selected ?? this.byDegree)
      .map((index) => ({ index, box: this.nodeBox(index) }))
      .filter(({ box }) => inView(box));
    const crowded = candidates.length > MOST_LABELS;
    const named = crowded ? scattered(candidates) : candidates;
    const taken = named.map(({ box }) => box);
    const labels = [];
    for (const { index, box } of named) {
      const { side } = this.graph.nodes[index];
      const text = shorten(this.graph.names[index], LABEL_LETTERS);
      const place = placesAround(box, this.ruler.measureText(text).width + 4, side).find(
        (option) => inView(option) && !taken.some((other) => overlap(option, other)),
      );
      if (!place) continue;
      taken.push(place);
      labels.push(element("span", { style: styleAt(place) }, text));
      if (crowded) labels.push(element("i", { style: styleAt(box) }));
    }
    byId("labels").replaceChildren(...labels);
  }

  nodeBox(index) {
    const { x, y } = this.nodes[index].renderedPosition();
    const size = this.diameter(index);
    return boxAt(x - size / 2, y - size / 2, size, size);
  }
}

/** Returns the first few of a crowd of nodes that lie well apart. */
function scattered(candidates) {
  const apart = (a, b) => Math.hypot(a.box.left - b.box.left, a.box.top - b.box.top) > 70;
  const chosen = [];
  for (const candidate of candidates.slice(0, candidates.length / 3)) {
    if (chosen.every((other) => apart(candidate, other))) chosen.push(candidate);
  }
  return chosen.slice(0, LABELS_IN_A_CROWD);
}

function styleAt({ left, top, right, bottom }) {
  return `left:${left}px;top:${top}px;width:${right - left}px;height:${bottom - top}px`;
}

function boxAt(left, top, width, height) {
  return { left, top, right: left + width, bottom: top + height };
}

function overlap(a, b) {
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}

/** Returns where a label could go around a node, beginning at the angle `side`. */
function placesAround(node, width, side) {
  const [x, y] = [(node.left + node.right) / 2, (node.top + node.bottom) / 2];
  const radius = x - node.left + 1;
  return [0, 1, -1, 2, -2, 3, -3, 4].map((step) => {
    const [across, down] = [Math.cos, Math.sin].map((f) =>
      Math.round(f(side + (step * Math.PI) / 4)),
    );
    const middle = x + across * (down ? width / 2 : width / 2 + radius);
    const level = y + down * (LABEL_HEIGHT / 2 + radius);
    return boxAt(middle - width / 2, level - LABEL_HEIGHT / 2, width, LABEL_HEIGHT);
  });
}
