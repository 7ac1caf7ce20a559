// The steps in view with what each caused, a page at a time.
const table = {
  pageSize: 100,
  page: 0,
  listed: [], // the numbers of the steps that pass the filters

  list(view) {
    const kind = byId("only").value, text = byId("find").value.toLowerCase();
    const has = s => s.toLowerCase().includes(text);
    this.view = view;
    this.listed = [];
    for (let n = view.first; n <= view.last; n++) {
      const step = run.steps[n - 1], effects = effectsOf(step);
      if ((!kind || effects.some(e => e.kind === kind)) && (has(step.text) || effects.some(e => has(sentence(e))))) this.listed.push(n);
    }
    this.turn(0);
  },

  turn(page) {
    const { listed, pageSize, view } = this, shown = listed.slice(page * pageSize, (page + 1) * pageSize);
    const among = `steps ${figure(view.first)} to ${figure(view.last)}`, filtered = listed.length < view.last - view.first + 1;
    this.page = page;
    byId("rows").replaceChildren(...shown.map(stepRow));
    byId("previous").disabled = page === 0;
    byId("next").disabled = (page + 1) * pageSize >= listed.length;
    byId("listed").textContent = !shown.length ? `None of ${among} matches.` :
      `Rows ${figure(page * pageSize + 1)} to ${figure(page * pageSize + shown.length)} of ${figure(listed.length)}, ${filtered ? "matching among" : "for"} ${among}`;
  },

  choose(n) {
    byId("only").value = byId("find").value = "";
    this.list(this.view);
    const row = byId("rows").children[n - this.view.first];
    row.classList.add("chosen");
    row.scrollIntoView({ block: "nearest" });
  },
};

function stepRow(n) {
  const step = run.steps[n - 1], link = html("a", { href: "#timeline", title: "Show in the chart" }, n), caused = html("td", {});
  link.onclick = () => showAround(n);
  listEffects(caused, effectsOf(step).filter(e => !e.plain), 12);
  return html("tr", {}, html("td", {}, link), html("td", { class: "faint" }, step.clock), html("td", {}, step.text), caused);
}

function listEffects(cell, effects, most) {
  for (const effect of effects.slice(0, most)) {
    const marked = effect.kind !== "window" && effect.kind !== "watermark";
    const symbol = marked ? [mark(effect.kind, run.nodes[effect.node].look, 8, 8, 0.75)] : [];
    cell.append(html("div", { class: marked ? effect.kind : "faint" }, icon(16, ...symbol), sentence(effect)));
  }
  if (effects.length > most) {
    const more = html("button", {}, `${figure(effects.length - most)} more`);
    more.onclick = () => {
      more.remove();
      listEffects(cell, effects.slice(most), 1000);
    };
    cell.append(more);
  }
}
