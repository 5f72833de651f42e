"use strict";
// Every value reaches the page as a text node or an attribute, and never as markup.

const SHAPES = new Set(["svg", "g", "path", "line", "polyline", "circle", "text", "title"]);
const COLOURS = ["var(--blue)", "var(--bad)", "var(--good)", "#b07aa1", "#c9a000", "#7f8c99"];

function make(tag, attributes, ...children) {
  const node = SHAPES.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(Infinity).filter(child => child != null && child !== false));
  return node;
}

// Changes only what differs, so that focus, scrolling and selected text outlast a refresh.
function patch(old, fresh) {
  if (old.nodeName !== fresh.nodeName) return old.replaceWith(fresh);
  if (old.nodeType === Node.TEXT_NODE) return old.data === fresh.data || (old.data = fresh.data);
  for (const { name } of [...old.attributes]) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  const [before, after] = [[...old.childNodes], [...fresh.childNodes]];
  after.forEach((child, at) => before[at] ? patch(before[at], child) : old.append(child));
  before.slice(after.length).forEach(child => child.remove());
}

const count = n => Math.round(n).toLocaleString("en");
const fixed = n => n == null ? "–" : n.toFixed(2);
const short = n => n.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
const shown = value => value == null ? "missing"
  : typeof value === "number" ? value.toLocaleString("en", { maximumFractionDigits: 4 }) : String(value);
const code = text => make("code", {}, text);
const quiet = text => make("p", { class: "quiet" }, text);
const clock = seconds => new Date(seconds * 1000).toLocaleTimeString("en-GB");
const moment = text => make("time", { title: text }, text.replace("T", " ").replace(/(\.\d+)?Z/, ""));
const link = view => "#" + new URLSearchParams(view);
const keyLink = (model, key) => make("a", { href: link({ model, key }) }, key || "(no key)");
const section = (title, ...content) => make("section", {}, make("h3", {}, title), content);
const halves = (...parts) => make("div", { class: "halves" }, parts);
const tiles = pairs => make("div", { class: "tiles" },
  Object.entries(pairs).map(([label, value]) => make("div", {}, make("b", {}, value), label)));
const bar = (share, label, isHot) => make("span", { class: "whole" },
  make("span", { class: isHot ? "bar hot" : "bar" }, make("i", { style: `width:${100 * share}%` })), label);
const chance = (probability, model) => bar(probability, fixed(probability), probability > model.threshold);

function scale(seconds) {
  return [["days", 86400], ["h", 3600], ["min", 60]].find(([, size]) => seconds >= 2 * size) ?? ["s", 1];
}

function wait(eta, unit) {
  const [name, size] = unit === "events" ? [unit, 1] : scale(eta.median);
  const [low, median, high] = [eta.low, eta.median, eta.high].map(n => n == null ? "–" : +(n / size).toFixed(1));
  return make("span", { class: "whole" }, `${median} ${median === 1 ? name.replace("events", "event") : name} `,
    make("small", {}, `(${low} to ${high})`));
}

function table(heads, rows, ifEmpty) {
  if (!rows.length) return quiet(ifEmpty);
  const row = tag => cells => make("tr", {}, cells.map(cell => make(tag, {}, cell)));
  return make("div", { class: "scroll" }, make("table", {}, row("th")(heads), rows.map(row("td"))));
}

// Each of `series` has a name, points as [seconds, value], and perhaps a level to hold them against.
function chart(series, { levelName, label = clock, height = 170 } = {}) {
  series = series.map(one => ({ ...one, points: one.points.filter(([, value]) => value != null) }));
  const points = series.flatMap(one => one.points);
  if (!points.length) return quiet("Nothing to draw yet.");
  const values = [0, ...points.map(point => point[1]), ...series.map(one => one.level ?? 0)];
  const rough = (Math.max(...values) - Math.min(...values) || 1) / 4, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find(factor => factor * power >= rough);
  const low = Math.floor(Math.min(...values) / step), high = Math.max(Math.ceil(Math.max(...values) / step), low + 1);
  const [first, last] = [Math.min, Math.max].map(end => end(...points.map(point => point[0])));
  const x = time => 44 + 510 * (last > first ? (time - first) / (last - first) : .5);
  const y = value => 8 + (height - 30) * (high - value / step) / (high - low);
  const ticks = Array.from({ length: high - low + 1 }, (_, at) => (low + at) * step);
  return make("figure", {},
    make("svg", { viewBox: `0 0 560 ${height}`, role: "img" },
      ticks.map(tick => [make("line", { x1: 44, x2: 554, y1: y(tick), y2: y(tick) }),
        make("text", { x: 38, y: y(tick) + 4, "text-anchor": "end" }, short(tick))]),
      make("text", { x: 44, y: height - 5 }, label(first)),
      make("text", { x: 554, y: height - 5, "text-anchor": "end" }, label(last)),
      series.map((one, at) => make("g", { style: `color:${COLOURS[at]}` },
        one.level != null && make("polyline", { points: `44,${y(one.level)} 554,${y(one.level)}`,
          "stroke-dasharray": "3 5", style: "stroke-width:1.2" }),
        make("polyline", { points: one.points.map(([time, value]) => `${x(time)},${y(value)}`).join(" ") }),
        one.points.map(([time, value]) => make("circle", { cx: x(time), cy: y(value), r: 3, opacity: +(one.points.length < 30) },
          make("title", {}, `${one.name}, ${label(time)}: ${shown(value)}`)))))),
    make("figcaption", {}, series.map((one, at) => make("span", { style: `color:${COLOURS[at]}` }, "━ " + one.name)),
      levelName && make("span", { class: "quiet" }, "┅ " + levelName)));
}

// From totals over time, the increase a second.
const rates = (history, total) => history.slice(1).map((now, at) =>
  [now.at, (total(now) - total(history[at])) / (now.at - history[at].at)]);

function inputView({ input, history }) {
  return [make("h2", {}, input.name),
    tiles({ events: count(input.events), "a second": count(input.rate), bad: count(input.bad), late: count(input.late),
      "deleted unread": count(input.deleted), ...input.name.startsWith("tcp:") && { clients: count(input.clients) } }),
    halves(section("Events a second", chart([{ name: "read", points: rates(history, s => s.events) }])),
      section("Skipped a second", chart([{ name: "bad or late", points: rates(history, s => s.skipped) }])))];
}

function modelView({ models, history, likely, versions }, view) {
  const at = +view.model, model = models[at], { holdout, cross_validation } = model.evaluation ?? {};
  const [trained, levelName] = holdout ? [holdout, "holdout"] : [cross_validation, cross_validation && "cross-validation"];
  const figures = { MCC: "mcc", precision: "precision", recall: "recall" };
  return [make("h2", {}, model.name, " ", make("small", {}, code(model.hash))),
    make("p", {}, code(model.pattern), make("small", {}, `  within ${model.horizon}; positive above ${fixed(model.threshold)}`)),
    tiles({ "live keys": count(model.keys), forecasts: count(model.forecasts), positive: count(model.positives),
      matches: count(model.matches), "unknown symbols": count(model.unknown_symbols),
      "recent MCC": fixed(model.recent.mcc), ...trained && { [levelName + " MCC"]: fixed(trained.mcc) } }),
    halves(
      make("section", {}, make("form", {}, make("input", { name: "key", placeholder: "Find a key", "aria-label": "Find a key" })),
        make("h3", {}, "Most likely to match"),
        table(["key", "probability", "ETA", "as of"], (likely ?? []).map(row =>
          [keyLink(at, row.key), chance(row.probability, model), wait(row.eta, model.unit), moment(row.time)]),
        likely ? "No key awaits a match." : "The stream is held up.")),
      make("div", {},
        section("Recent accuracy", chart(Object.entries(figures).map(([name, field]) =>
          ({ name, level: trained?.[field], points: history.map(s => [s.at, s.models[at][field]]) })), { levelName })),
        section("Outputs a second", chart([{ name: "positive forecasts", points: rates(history, s => s.models[at].positives) },
          { name: "matches", points: rates(history, s => s.models[at].matches) }], { height: 120 })))),
    versions && section("Versions in the store", table(["version", "trained up to", "cross-validation MCC", "why"],
      versions.toReversed().map(({ version, current, hash, span, evaluation, reason }) => [
        make("span", { class: "whole" }, version, current && make("b", {}, hash === model.hash ? " running" : " current")),
        span ? moment(span.last) : "–", fixed(evaluation?.cross_validation.mcc), reason])))];
}

function keyView({ models, key }, view) {
  const model = models[view.model];
  const title = make("h2", {}, make("a", { href: link({ model: view.model }) }, model.name), " › ", view.key || "(no key)");
  if (!key) return [title, quiet("No event of this key is at hand. Its next will show here.")];
  const [latest] = key.events, strongest = Math.max(...key.reasons.map(reason => Math.abs(reason.effect)), 1e-9);
  return [title,
    tiles(latest.probability == null ? { "its latest output": "match" } : { probability: fixed(latest.probability),
      ETA: wait(key.eta, model.unit), "the automaton's state": latest.state }),
    key.reasons.length > 0 && section("Reasons", table(["input", "value", "effect on the probability"], key.reasons.map(({ input, value, effect }) =>
      [input, code(shown(value)), bar(Math.abs(effect) / strongest, (effect < 0 ? "" : "+") + fixed(effect), effect > 0)]))),
    section("Latest events", table(["time", "what the model saw", "state", "probability"], key.events.map(event =>
      [moment(event.time), code(event.symbol ?? "a symbol that training never saw"), event.state,
        event.probability == null ? make("b", { class: "bad" }, "match") : chance(event.probability, model)])))];
}

function kpiView({ kpis, series }, view) {
  const kpi = kpis[view.kpi], name = one => one.key || kpi.name;
  const label = seconds => new Date(seconds * 1000).toISOString().slice(0, 16).replace("T", " ");
  const largest = (series ?? []).toSorted((a, b) => b.points.at(-1)[1] - a.points.at(-1)[1]);
  return [make("h2", {}, kpi.name), make("p", {}, code(kpi.definition)),
    halves(section("By period", chart(largest.slice(0, COLOURS.length).map(one => ({ ...one, name: name(one) })), { label, height: 240 })),
      section("Latest period", table(["key", "from", "value"], largest.map(one =>
        [name(one), label(one.points.at(-1)[0]), shown(one.points.at(-1)[1])]), "No period has ended yet.")))];
}

function ruleView({ rules, models, trail }, view) {
  const rule = rules[view.rule], { counts } = rule;
  const notice = ({ at, key, json, error }) => {
    const { kind, model } = (() => { try { return JSON.parse(json); } catch { return {}; } })();
    return [make("time", {}, clock(at)),
      kind === "kpi" ? key : keyLink(Math.max(0, models.findIndex(one => one.name === model)), key),
      make("span", { class: error ? "whole bad" : "whole", title: error ?? "" }, error ? "undelivered" : "delivered"), code(json)];
  };
  return [make("h2", {}, rule.name), make("p", {}, code(rule.when), make("small", {}, "  → " + rule.action)),
    tiles({ delivered: count(counts.delivered), waiting: count(counts.waiting), undelivered: count(counts.undelivered),
      "cooling down": count(counts.cooling_down), "failed attempts": count(counts.failures) }),
    section("Latest failures", table(["at", "cause"], trail.filter(entry => !entry.json).map(({ at, error }) =>
      [make("time", {}, clock(at)), make("span", { class: "bad" }, error)]), "None.")),
    section("Latest notices", table(["at", "key", "result", "notice"], trail.filter(entry => entry.json).map(notice), "None yet."))];
}

let totals = new Map();

// Draws the nodes, and then a wire to each from its sources. A wire flows while its node's total grows.
function drawMap({ input, output, models, kpis, rules }, view) {
  const wires = [], before = totals;
  totals = new Map();
  const node = (id, target, sources, total, isBad, title, ...lines) => {
    totals.set(id, total);
    wires.push(...sources.map(source => [source, id, total > before.get(id)]));
    const isCurrent = Object.entries(target).every(([name, at]) => id === name + at && view[name] === String(at));
    return make("a", { id, href: link(target), title, class: isBad ? "node bad" : "node", "aria-current": isCurrent },
      make("b", {}, title), lines.map(line => make("small", {}, line)));
  };
  const [modelIds, kpiIds] = [models.map((_, at) => "model" + at), kpis.map((_, at) => "kpi" + at)];
  // A rule hears what its condition names. If it names nothing, it hears all of the kind that it is about.
  const heardBy = ({ when }) => {
    const names = (all, ids) => ids.filter((_, at) => ["'", '"'].some(quote => when.includes(quote + all[at].name + quote)));
    const named = [...names(models, modelIds), ...names(kpis, kpiIds)];
    return named.length ? named : /(?<!\.)\bvalue\b|== *.kpi./.test(when) ? kpiIds : modelIds;
  };
  patch(document.querySelector("#map"), make("nav", { id: "map" },
    document.querySelector("#wires").cloneNode(true),
    section("Input", node("input0", { input: 0 }, [], input.events, false, input.name,
      `${count(input.events)} events · ${count(input.rate)} a second`, `${count(input.bad)} bad · ${count(input.late)} late`)),
    section(kpis.length ? "Models and KPIs" : "Models",
      models.map((model, at) => node("model" + at, { model: at }, ["input0"], model.forecasts + model.matches, false, model.name,
        `${count(model.forecasts)} forecasts · ${count(model.matches)} matches`,
        `${count(model.keys)} keys · recent MCC ${fixed(model.recent.mcc)}`)),
      kpis.map((kpi, at) => node("kpi" + at, { kpi: at }, ["input0"], kpi.readings, false, kpi.name,
        `KPI · ${count(kpi.readings)} values`))),
    section("Rules", make("div", { class: "gap" }, !rules.length && quiet("None")),
      rules.map((rule, at) => {
        const { delivered, waiting, undelivered, cooling_down } = rule.counts, notices = delivered + waiting + undelivered;
        return node("rule" + at, { rule: at }, heardBy(rule), notices, false, rule.name,
          `${count(notices)} notices · ${count(cooling_down)} cooling down`);
      })),
    section("Actions",
      node("output", { input: 0 }, modelIds, output.lines, false, output.name, "The output", `${count(output.lines)} lines`),
      rules.map(({ counts, action }, at) => node("action" + at, { rule: at }, ["rule" + at], counts.delivered, counts.is_failing, action,
        `${count(counts.delivered)} delivered · ${count(counts.waiting)} waiting · ${count(counts.undelivered)} not`)))));

  const frame = document.querySelector("#map").getBoundingClientRect();
  patch(document.querySelector("#wires"), make("svg", { id: "wires" }, wires.map(([from, to, flows]) => {
    const [a, b] = [from, to].map(id => document.getElementById(id).getBoundingClientRect());
    const [x1, x2] = [a.right - frame.left, b.left - frame.left];
    const [y1, y2] = [a, b].map(box => box.top + box.height / 2 - frame.top);
    return make("path", { class: flows ? "flowing" : "", d: `M${x1} ${y1}c32 0 32 ${y2 - y1} 64 ${y2 - y1}H${x2}` });
  })));
}

function showHealth(trouble) {
  patch(document.querySelector("#health"),
    make("span", { id: "health", role: "status", class: trouble ? "bad" : "" }, trouble ?? "healthy"));
}

let timer, asked = 0;

async function refresh() {
  clearTimeout(timer);
  const own = ++asked, query = new URLSearchParams(location.hash.slice(1) || "model=0");
  const state = await fetch(`${location.origin}${location.pathname}state?${query}`, { signal: AbortSignal.timeout(10000) })
    .then(response => response.json()).catch(() => null);
  if (own !== asked) return;
  if (!document.hidden) timer = setTimeout(refresh, 1000);
  if (!state) return showHealth("The forecaster does not answer. This is what it last said.");
  const view = Object.fromEntries(query);
  const draw = state.rules[view.rule] ? ruleView : state.kpis[view.kpi] ? kpiView
    : !state.models[view.model] ? inputView : "key" in view ? keyView : modelView;
  const [unit, size] = scale(state.uptime);
  document.querySelector("#uptime").textContent = `running for ${count(state.uptime / size)} ${unit}`;
  showHealth(state.trouble);
  drawMap(state, view);
  patch(document.querySelector("main"), make("main", {}, draw(state, view)));
}

addEventListener("submit", event => {
  event.preventDefault();
  const model = new URLSearchParams(location.hash.slice(1)).get("model") ?? 0;
  location.hash = link({ model, key: event.target.elements.key.value.trim() });
});
addEventListener("hashchange", refresh);
document.addEventListener("visibilitychange", refresh);
refresh();
