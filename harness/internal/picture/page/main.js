// The heading, and the steps in view, which the address keeps as #steps=1-40.
let view;

// show moves the view, keeping its length where the run allows.
function show(first, last) {
  const total = run.steps.length, length = clamp(Math.round(last - first) + 1, 1, total);
  first = clamp(Math.round(first), 1, total - length + 1);
  view = { first, last: first + length - 1, length };
  byId("first").value = view.first;
  byId("last").value = view.last;
  byId("earlier").disabled = view.first === 1;
  byId("later").disabled = view.last === total;
  byId("closer").disabled = length === 1;
  byId("wider").disabled = byId("whole").disabled = length === total;
  drawChart(view);
  table.list(view);
  history.replaceState(null, "", length === total ? "#" : `#steps=${view.first}-${view.last}`);
}

const showAround = (step, length = 24) => show(step - (length - 1) / 2, step + (length - 1) / 2);

function drawHeading() {
  const totals = { sent: 0, fired: 0, output: 0, dropped: 0 };
  for (const step of run.steps) for (const { kind } of effectsOf(step)) if (kind in totals) totals[kind]++;
  byId("name").textContent = visible(run.name);
  document.title = `${run.name} · streamtest`;
  if (run.failed) byId("totals").append(html("strong", {}, "Failed"), " · ");
  byId("totals").append([count(run.steps.length, "step"), `${count(totals.sent, "record")} sent`, count(totals.fired, "firing"),
    count(totals.output, "output"), `${figure(totals.dropped)} dropped as late`].join(" · "));
  byId("why").textContent = visible(run.why);
  byId("explanation").hidden = !run.why;
  byId("cut").hidden = !run.cutEvents;
  byId("cut").textContent = `The run is too long to show whole. These totals, the chart and the table stop at step ${figure(run.steps.length)}, which may be incomplete, ` +
    `of ${figure(run.steps.length + run.cutSteps)}. The pipeline's counts and the explanation are for the whole run.`;
}

function start() {
  const total = run.steps.length, middle = () => (view.first + view.last) / 2;
  const typed = id => clamp(Math.round(byId(id).valueAsNumber) || view[id], 1, total);
  byId("first").onchange = () => show(typed("first"), Math.max(typed("first"), view.last));
  byId("last").onchange = () => show(Math.min(view.first, typed("last")), typed("last"));
  byId("earlier").onclick = () => show(view.first - view.length, view.first - 1);
  byId("later").onclick = () => show(view.last + 1, view.last + view.length);
  byId("closer").onclick = () => showAround(middle(), Math.ceil(view.length / 4));
  byId("wider").onclick = () => showAround(middle(), view.length * 4);
  byId("whole").onclick = () => show(1, total);
  byId("only").onchange = byId("find").oninput = () => table.list(view);
  byId("previous").onclick = () => table.turn(table.page - 1);
  byId("next").onclick = () => table.turn(table.page + 1);
  window.onresize = () => drawChart(view);

  const addressed = () => location.hash.match(/^#steps=(\d{1,9})-(\d{1,9})$/)?.slice(1).map(Number);
  window.onhashchange = () => addressed() && show(...addressed());
  drawLegend();
  show(...(addressed() ?? [1, total]));
}

drawHeading();
byId("pipeline").hidden = !run.nodes.length;
byId("timeline").hidden = byId("steps").hidden = !run.steps.length;
drawGraph();
if (run.steps.length) start();
document.body.dataset.drawn = true;
