// Steps, downwards, against event time.

// Up to this many steps each have a row with their text.
const closeUp = 50;

// levelsIn lists an input's watermark before the view, and its changes within.
function levelsIn(input, { first, last }) {
  const levels = input.watermarks ?? [];
  return [{ step: first - 1, at: levels.findLast(l => l.step < first)?.at ?? "none" }, ...levels.filter(l => l.step >= first && l.step <= last)];
}

// timesIn is the span of what happens in the view. A watermark or window from
// before it counts only if it is near, or one idle input would squeeze the rest.
function timesIn(view, bands) {
  let least = Infinity, most = -Infinity;
  const take = at => { if (typeof at === "number") [least, most] = [Math.min(least, at), Math.max(most, at)]; };
  for (const step of run.steps.slice(view.first - 1, view.last)) effectsOf(step).forEach(e => take(e.at));
  for (const b of bands) if (b.from >= view.first || b.to && b.to <= view.last) [b.start, b.end].forEach(take);
  const reach = least < most ? most - least : Infinity, near = [least - reach, most + reach];
  const earlier = [...inputs.map(input => levelsIn(input, view)[0].at), ...bands.flatMap(b => [b.start, b.end])];
  earlier.filter(at => reach === Infinity || at >= near[0] && at <= near[1]).forEach(take);
  if (least > most) return null;
  return least < most ? [least, most] : [least - second, most + second];
}

function drawChart(view) {
  const steps = view.last - view.first + 1, close = steps <= closeUp;
  const width = Math.max(byId("chart").clientWidth, 760), row = close ? 26 : 600 / steps;
  const left = close ? Math.round(width * 0.34) : 64, right = width - (close ? 150 : 8);
  const bands = run.bands.filter(b => b.from <= view.last && (!b.to || b.to >= view.first));
  const times = timesIn(view, bands), axis = timeAxis(...(times ?? [run.origin, run.origin]), left, right);
  const top = axis.dated ? 40 : 26, bottom = top + steps * row;
  if (!times) axis.ticks = [];
  const drawn = new Set();
  const chart = {
    view, close, axis, width, top, bottom, left, right, row,
    y: step => clamp(top + (step - view.first + 0.5) * row, top, bottom),
    fresh: (...place) => drawn.size < drawn.add(place.join()).size,
    back: svg("g", {}), front: svg("g", {}), labels: svg("g", {}), taken: [],
  };
  (close ? drawRows : drawStepAxis)(chart);
  drawTimeAxis(chart);
  const below = drawWatermarks(chart);
  drawMarks(chart);
  drawBands(chart, bands);
  const picture = svg("svg", { width, height: bottom + below, role: "img", "aria-label": "Steps against event time; the table below has the same facts" },
    chart.back, chart.front, chart.labels);
  listen(picture, chart);
  byId("chart").replaceChildren(picture);
  byId("crowded").hidden = close;
}

function drawRows({ view, back, y, row, width, left, right }) {
  for (let n = view.first; n <= view.last; n++) {
    const step = run.steps[n - 1], indent = 12 + 7.3 * String(view.last).length, base = y(n) + 4;
    if (n % 2) back.append(svg("rect", { class: "stripe", x: 0, y: y(n) - row / 2, width, height: row }));
    const total = kind => effectsOf(step).filter(e => e.kind === kind).length;
    const caused = [["dropped", "dropped"], ["fired", "fired"], ["output", "out"]].filter(([kind]) => total(kind))
      .map(([kind, word], i) => svg("tspan", { class: kind, dx: i ? 8 : 0 }, `${figure(total(kind))} ${word}`));
    const room = width - right - 12, squeezed = caused.reduce((sum, c) => sum + c.textContent.length + 1, 0) * 7 > room;
    back.append(
      svg("text", { class: "mono faint", x: indent - 8, y: base, "text-anchor": "end" }, n),
      svg("text", { class: "mono", x: indent, y: base }, shorten(step.text, Math.floor((left - indent - 6) / 7.3)), tip(step.text)),
      svg("text", { class: "strong", x: right + 10, y: base, ...squeezed && { textLength: room, lengthAdjust: "spacingAndGlyphs" } }, ...caused));
  }
}

function drawStepAxis({ view, back, y, top, left, right }) {
  back.append(svg("text", { class: "faint", x: left - 8, y: top - 10, "text-anchor": "end" }, "step"));
  for (const n of multiples(round((view.last - view.first) / 12), view.first, view.last)) {
    back.append(
      svg("path", { class: "grid", d: `M${left} ${y(n)}H${right}`, opacity: 0.5 }),
      svg("text", { class: "faint", x: left - 8, y: y(n) + 4, "text-anchor": "end" }, figure(n)));
  }
}

function drawTimeAxis({ axis, back, top, bottom, left, right }) {
  const heading = (at, text, above = 10) => back.append(svg("text", { class: "faint", x: axis.x(at), y: top - above, "text-anchor": "middle" }, text));
  heading("none", "no time");
  heading("end", "end");
  for (const x of [left, axis.from, axis.to, right]) back.append(svg("path", { class: "grid", d: `M${x} ${top}V${bottom}` }));
  back.append(svg("path", { class: "grid", d: `M${left} ${top}H${right}M${left} ${bottom}H${right}` }));
  let lastDate;
  for (const at of axis.ticks) {
    // A date goes above its first time of day.
    const [time, date] = spell(at).split("T").reverse(), x = axis.x(at), half = time.length * 3.4;
    back.append(svg("path", { class: "grid", d: `M${x} ${top - 5}V${bottom}`, opacity: 0.6 }));
    if (x - half < axis.from + 2 || x + half > axis.to + 10) continue;
    heading(at, time);
    if (date && date !== lastDate) heading(at, lastDate = date, 25);
  }
}

// occupy keeps labels off the box between two corners.
function occupy({ taken }, x1, y1, x2, y2) {
  taken.push({ left: Math.min(x1, x2), right: Math.max(x1, x2), top: y1, bottom: y2 });
}

// claim reserves room for a label on a baseline, unless something is there.
function claim(chart, x, base, width) {
  const free = chart.taken.every(t => x + width < t.left || x > t.right || base + 2 < t.top || base - 10 > t.bottom);
  if (free) occupy(chart, x, base - 10, x + width, base + 2);
  return free;
}

// drawWatermarks returns the room that it used below the chart, for their names.
function drawWatermarks(chart) {
  const { view, axis, front, labels, y, top, bottom, right } = chart;
  let below = 8;
  inputs.forEach(input => {
    // Lines of the same value lie side by side.
    const apart = (input.look - (Math.min(inputs.length, 4) - 1) / 2) * (chart.close ? 3 : 1.5);
    const [before, ...changes] = levelsIn(input, view), x = at => Math.round(axis.x(at)) + apart;
    let pen = [x(before.at), top], d = `M${pen}`;
    const turn = (across, down) => {
      if (chart.close) [[...pen, pen[0], down], [pen[0], down, across, down]].forEach(line => occupy(chart, ...line));
      [pen, d] = [[across, down], `${d}V${down}H${across}`];
    };
    changes.forEach((level, j) => {
      const next = changes[j + 1];
      if (chart.close) turn(x(level.at), y(level.step) - apart);
      else if (!next || Math.round(y(next.step)) > Math.round(y(level.step))) turn(x(level.at), Math.round(y(level.step)));
    });
    turn(pen[0], bottom + 4);
    const { at } = changes.at(-1) ?? before, outside = at < axis.start ? "← " : at > axis.end ? "→ " : "";
    const text = `${outside}${shorten(input.label, 24)}: ${at === "none" ? "no watermark" : spell(at)}`, size = text.length * 6.8;
    const start = clamp(x(at) - size / 2, 0, right + (chart.close ? 100 : 0) - size);
    let base = bottom + 17;
    while (!claim(chart, start, base, size + 8)) base += 15;
    below = Math.max(below, base - bottom + 6);
    front.append(svg("path", { class: `level input${input.look}`, d, "stroke-dasharray": dashes[input.look] }, tip(`the watermark of ${input.label}`)));
    labels.append(svg("text", { class: `strong input${input.look}`, x: start + size / 2, y: base, "text-anchor": "middle" }, text));
  });
  return below;
}

function drawMarks(chart) {
  const { view, close, axis, front, y } = chart;
  for (const kind of ["sent", "output", "fired", "dropped"]) {
    const scale = close ? 1 : kind === "sent" ? 0.45 : 0.7, cell = close ? 2 : kind === "sent" ? 3 : 8;
    for (let n = view.first; n <= view.last; n++) {
      for (const effect of effectsOf(run.steps[n - 1])) {
        if (effect.kind !== kind) continue;
        // An output mostly has the time of what caused it, so it stands beside that.
        const { look } = run.nodes[effect.node], x = axis.x(effect.at) + (close && kind === "output" ? 14 : 0);
        if (!chart.fresh(kind, look, Math.round(x / cell), Math.round(y(n) / cell))) continue;
        front.append(fill(mark(kind, look, x, y(n), scale), {}, [tip(`step ${n}, ${sentence(effect)}`)]));
        if (close) occupy(chart, x - 8, y(n) - 7, x + 8, y(n) + 7);
      }
    }
  }
}

function drawBands(chart, bands) {
  const { close, axis, back, labels, y, row, bottom } = chart, named = [];
  for (const b of bands) {
    if (b.end < axis.start || b.start > axis.end) continue;
    // A band that another takes over from stops short of that step's row.
    const edge = b.fate === "fired" || b.fate.startsWith("passed") ? 0.42 : -0.42;
    const x = axis.x(b.start), width = Math.max(axis.x(b.end) - x, 1);
    const top = y(b.from - 0.42), height = Math.max((b.to ? y(b.to + edge) : bottom) - top, 1);
    if (!chart.fresh("band", ...[x, width, top, height].map(v => Math.round(v / 4)))) continue;
    const keys = b.keys.join(", ") + (b.count > b.keys.length ? ` and ${figure(b.count - b.keys.length)} more` : "");
    const span = `[${spell(b.start)}, ${spell(b.end)})`, fate = b.to ? `${b.fate} at step ${b.to}` : b.fate;
    back.append(svg("rect", { class: b.to ? "band" : "band waiting", x, y: top, width, height, rx: 2 },
      tip(`${run.nodes[b.node].label}: ${span} for ${keys}, opened at step ${b.from}, ${fate}`)));
    if (close && height > row / 2) named.push({ x, width, top, height, texts: [`${span} ${keys}`, `${span} ${count(b.count, "key")}`, b.count > 2 ? count(b.count, "key") : shorten(keys, 14), span] });
  }
  for (const band of named.slice(0, 200)) nameBand(chart, band, labels);
}

// nameBand puts the longest text that fits in a free corner of one of its rows.
function nameBand(chart, { x, width, top, height, texts }, labels) {
  for (const text of texts) {
    const size = text.length * 6;
    for (let base = top + 15; base < top + height - 3 && size + 10 < width; base += chart.row / 2) {
      for (const [start, anchor, at] of [[x + 5, "start", x + 5], [x + width - size - 5, "end", x + width - 5]]) {
        if (claim(chart, start, base, size)) return labels.append(svg("text", { class: "faint", x: at, y: base, "font-size": 11, "text-anchor": anchor }, text));
      }
    }
  }
}

// listen zooms to the steps dragged over, and shows a step that is clicked.
function listen(picture, { view, close, y, top, row, width }) {
  const stepAt = event => clamp(view.first + Math.floor((event.clientY - picture.getBoundingClientRect().top - top) / row), view.first, view.last);
  const selection = svg("rect", { class: "selection", x: 0, width });
  let start;
  const dragged = event => [start.step, stepAt(event)].sort((a, b) => a - b);
  picture.onpointerdown = event => {
    if (event.button) return;
    start = { step: stepAt(event), y: event.clientY };
    picture.setPointerCapture(event.pointerId);
  };
  picture.onpointermove = event => {
    if (!start) return;
    const [first, last] = dragged(event);
    picture.append(fill(selection, { y: y(first - 0.5), height: (last - first + 1) * row }, []));
  };
  picture.onpointercancel = () => {
    start = null;
    selection.remove();
  };
  picture.onpointerup = event => {
    if (!start) return;
    const [first, last] = dragged(event), moved = Math.abs(event.clientY - start.y) > 6;
    picture.onpointercancel();
    if (moved) show(first, last);
    else if (close) table.choose(first);
    else showAround(first);
  };
}

function drawLegend() {
  const item = (symbol, text) => byId("legend").append(html("li", {}, symbol, text));
  for (const { look, label } of inputs) {
    item(icon(14, mark("sent", look, 7, 8)), `${shorten(label, 24)}: record`);
    item(icon(26, svg("path", { class: `level input${look}`, d: "M0 8H26", "stroke-dasharray": dashes[look] })), "watermark");
  }
  const box = look => icon(22, svg("rect", { class: look, x: 1, y: 2, width: 20, height: 12 }));
  if (run.bands.some(b => b.to)) item(box("band"), "window");
  if (run.bands.some(b => !b.to)) item(box("band waiting"), "window still waiting");
  for (const [kind, text] of [["fired", "fired"], ["output", "output"], ["dropped", "dropped as late"]]) item(icon(16, mark(kind, 0, 8, 8, 0.85)), text);
}
