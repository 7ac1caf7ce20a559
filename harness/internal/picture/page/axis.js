// Event time along the chart.
const second = 1000, minute = 60 * second, hour = 60 * minute, day = 24 * hour;

// spell writes a time as reports do: near the clock's start, as an offset.
function spell(at) {
  if (typeof at !== "number") return at === "end" ? "end of time" : "none";
  const offset = at - run.origin, size = Math.abs(offset);
  if (size > 3 * day) return new Date(at).toJSON()?.replace(".000", "") ?? `${at}ms`;
  const parts = [[Math.floor(size / hour), "h"], [Math.floor(size % hour / minute), "m"], [size % minute / second, "s"]];
  const text = size > 0 && size < second ? `${size}ms` : parts.filter(([n]) => n).map(part => part.join("")).join("");
  return (offset < 0 ? "-" : "") + (text || "0s");
}

// round is the least of 1, 2, 5, 10, 20 and so on that reaches n.
function round(n) {
  const power = 10 ** Math.floor(Math.log10(Math.max(n, 1)));
  return power * [1, 2, 5, 10].find(k => k * power >= n);
}

function multiples(of, least, most) {
  const first = Math.ceil(least / of);
  return Array.from({ length: clamp(Math.floor(most / of) - first + 1, 0, 100) }, (_, i) => (first + i) * of);
}

// timeAxis spreads the times from least to most between two x positions. What
// has no time goes in a column before them, and the end of time in one after.
function timeAxis(least, most, left, right) {
  const column = 56, from = left + column, to = right - column, margin = Math.max((most - least) * 0.04, 1);
  const start = least - margin, end = most + margin;
  const dated = [least, most].some(at => spell(at).includes("T"));
  const wanted = (end - start) * (dated ? 96 : 72) / (to - from);
  const units = [1, 2, 5, 10, 15, 30].flatMap(n => [n * second, n * minute]).concat([1, 2, 3, 6, 12].map(n => n * hour)).sort((a, b) => a - b);
  const interval = wanted <= second ? round(wanted) : units.find(unit => unit >= wanted) ?? round(wanted / day) * day;
  return {
    from, to, start, end, dated,
    ticks: multiples(interval, start, end),
    x: at => at === "none" ? left + column / 2 : at === "end" ? right - column / 2 : from + clamp((at - start) / (end - start), 0, 1) * (to - from),
  };
}
