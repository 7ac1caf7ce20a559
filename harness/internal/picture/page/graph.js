// The pipeline, from left to right.

// arrange puts each node in the column after its last feeder. A stream that
// skips columns gets an empty place in each, so that it passes behind no node.
function arrange() {
  const places = run.nodes.map(node => ({ node, column: 0, feeders: [] }));
  const edges = [...run.edges].sort((a, b) => a.to - b.to || a.from - b.from);
  for (const e of edges) places[e.to].column = Math.max(places[e.to].column, places[e.from].column + 1);
  const routes = edges.map(edge => {
    const route = [places[edge.from]], to = places[edge.to];
    for (let column = route[0].column + 1; column < to.column; column++) {
      places.push({ column, feeders: [route.at(-1)] });
      route.push(places.at(-1));
    }
    to.feeders.push(route.at(-1));
    return { edge, route: [...route, to] };
  });
  const columns = [];
  for (const place of places) (columns[place.column] ??= []).push(place);
  const rows = columns.reduce((most, column) => Math.max(most, column.length), 1);
  for (const column of columns) {
    const pull = place => place.feeders.reduce((sum, f) => sum + f.row, 0) / (place.feeders.length || 1);
    column.sort((a, b) => pull(a) - pull(b)).forEach((place, i) => { place.row = i + (rows - column.length) / 2; });
  }
  return { places, routes, columns: columns.length, rows };
}

function drawGraph() {
  const { places, routes, columns, rows } = arrange();
  const width = 168, height = 42, gap = 84, pitch = 54;
  const left = place => 1 + place.column * (width + gap), middle = place => (place.row + 0.5) * pitch;
  const lines = svg("g", {}), boxes = svg("g", {}), counts = svg("g", {});

  for (const { edge, route } of routes) {
    // Streams into one node arrive side by side, so that each keeps its count.
    const to = route.at(-1), arriving = routes.filter(r => r.route.at(-1) === to).sort((a, b) => a.route.at(-2).row - b.route.at(-2).row);
    const shift = (arriving.findIndex(r => r.edge === edge) - (arriving.length - 1) / 2) * Math.min(16, (height - 10) / arriving.length);
    let x = left(route[0]) + width, y = middle(route[0]), d = `M${x} ${y}`, between;
    for (const place of route.slice(1)) {
      const next = middle(place) + (place === to ? shift : 0);
      d += `H${left(place) - gap}C${left(place) - gap / 2} ${y} ${left(place) - gap / 2} ${next} ${left(place) - 6} ${next}`;
      [x, between, y] = [left(place), (y + next) / 2, next];
    }
    lines.append(svg("path", { class: edge.records ? "edge" : "edge unused", d }), svg("path", { class: "arrow", d: `M${x} ${y}l-8-4v8z` }));
    const label = { class: "halo strong count", x: x - gap / 2 - 2, y: between + 4, "text-anchor": "middle" };
    counts.append(svg("text", label, figure(edge.records), tip(`${count(edge.records, "record")} from ${route[0].node.label} to ${to.node.label}`)));
    if (edge.output) counts.append(svg("text", { ...label, class: "halo faint", y: between + 18 }, shorten(edge.output, 12), tip(edge.output)));
  }

  for (const place of places.filter(p => p.node)) {
    const { node } = place, x = left(place), y = middle(place), centred = { x: x + width / 2, "text-anchor": "middle" };
    const detail = node.label.startsWith(node.kind) || node.input ? node.site : `${node.kind}, ${node.site}`;
    boxes.append(svg("g", {}, tip(`${node.kind} ${node.label}, ${node.site}`),
      svg("rect", { class: `node ${node.input ? `input${node.look}` : "faint"}`, x, y: y - height / 2, width, height, rx: node.input || node.sink ? height / 2 : 5 }),
      svg("text", { ...centred, class: "strong", y: y - 3 }, shorten(node.label, 19)),
      svg("text", { ...centred, class: "faint", y: y + 12, "font-size": 11 }, shorten(detail, 26))));
  }
  const size = { width: Math.max(columns * (width + gap) - gap + 2, 0), height: rows * pitch };
  byId("graph").replaceChildren(svg("svg", { ...size, role: "img", "aria-label": "The pipeline" }, lines, boxes, counts));
}
