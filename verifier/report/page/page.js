"use strict";
const PAGE_SIZE = 100;
const STATUSES = ["failed", "waived", "baseline", "passed"];
const CHOICES = ["file", "kind", "cause", "type", "status"];
const OUTCOMES = [
  "refuted", "failed example", "vacuous", "unknown", "unsupported", "conditional", "bounded", "proved",
  "passed example",
];

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("data").textContent);
const causeTitles = new Map(report.causes.map(({ name, title }) => [name, title]));
const chosenOutcomes = new Set();
let matching = [];

// Strings become text nodes, so nothing from a report is ever read as markup.
function element(tag, properties = {}, ...children) {
  const { outcome, ...rest } = properties;
  const made = Object.assign(document.createElement(tag), rest);
  if (outcome) made.dataset.outcome = outcome;
  made.append(...children);
  return made;
}

function groupBy(items, field) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(item[field])) groups.set(item[field], []);
    groups.get(item[field]).push(item);
  }
  return groups;
}

function outcomeCounts(items) {
  const groups = groupBy(items, "outcome");
  return OUTCOMES.filter((outcome) => groups.has(outcome)).map((outcome) => [outcome, groups.get(outcome).length]);
}

// `other` is the value of the other side, if this is the root of one.
function valueView(value, tree, other) {
  const differs = (text, lane) => other !== undefined && text !== (Array.isArray(other) ? other[lane] : other);
  if (!Array.isArray(value)) {
    return element("div", { className: "value" }, element("span", { className: differs(value) ? "differs" : "" }, value));
  }
  const linedUp = value.length === tree.nodes[tree.lhs].value.length;
  const lanes = value.map((text, lane) => {
    const className = differs(text, lane) ? "differs" : linedUp && lane === tree.lane ? "same-lane" : "";
    return element("span", { className, title: `lane ${lane}` }, text);
  });
  return element("div", { className: "value lanes" }, ...lanes);
}

function nodeView(tree, position, drawn, other) {
  const { label, type, value, operands } = tree.nodes[position];
  // Drawing a shared sub-expression at each use could take exponential space.
  const repeated = drawn.has(position) && operands.length > 0;
  drawn.add(position);
  const box = element("div", { className: repeated ? "node repeated" : "node" });
  box.title = repeated ? `${type}, drawn in full to the left` : type;
  if (label === value && other === undefined) box.append(label);
  else box.append(label, valueView(value, tree, other));
  const below = repeated ? [] : operands.map((operand) => nodeView(tree, operand, drawn));
  return element("li", {}, box, ...(below.length ? [element("ul", {}, ...below)] : []));
}

function treesView(tree) {
  const figure = (caption, roots, other) => {
    const drawn = new Set();
    const nodes = roots.map((root) => nodeView(tree, root, drawn, other));
    return element("figure", {}, element("figcaption", {}, caption), element("ul", { className: "tree" }, ...nodes));
  };
  return element(
    "div",
    { className: "sides" },
    figure("Left side", [tree.lhs], tree.nodes[tree.rhs].value),
    figure("Right side", [tree.rhs], tree.nodes[tree.lhs].value),
    ...(tree.when.length ? [figure("When", tree.when)] : []),
  );
}

function bodyView(item) {
  const rows = item.rows.flatMap(([label, text]) => [element("dt", {}, label), element("dd", {}, text)]);
  return element(
    "div",
    { className: "body" },
    ...(item.source ? [element("pre", {}, item.source)] : []),
    element("dl", {}, ...rows),
    ...(item.tree ? [treesView(item.tree)] : []),
  );
}

function itemView(item) {
  const summary = element(
    "summary",
    {},
    element("b", { className: "outcome", outcome: item.outcome }, item.outcome),
    element("span", {}, `${item.file}:${item.line}`),
    ...(item.id.endsWith(`:${item.line}`) ? [] : [element("b", {}, item.id)]),
    ...item.remarks.map((remark) => element("span", { className: "remark" }, remark)),
    ...(item.reproduced ? [element("span", { className: "remark" }, "reproduced")] : []),
    ...(item.outcome === "refuted" && item.causes ? [element("span", { className: "cause" }, causeTitles.get(item.causes[0]))] : []),
    element("code", {}, item.source.replace(/^rule \S+/, "").slice(0, 200)),
  );
  const view = element("details", { className: "item" }, summary);
  view.addEventListener("toggle", () => view.append(bodyView(item)), { once: true });
  return view;
}

function showMore() {
  const list = byId("list");
  list.append(...matching.slice(list.children.length, list.children.length + PAGE_SIZE).map(itemView));
  byId("more").hidden = list.children.length === matching.length;
}

function filter() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const [file, kind, cause, type, status] = CHOICES.map((id) => byId(id).value);
  matching = report.items.filter(
    (item) =>
      (!file || item.file === file) &&
      (!kind || item.kind === kind) &&
      (!cause || item.causes?.includes(cause)) &&
      (!type || item.types?.includes(type)) &&
      (!status || item.status === status) &&
      (!chosenOutcomes.size || chosenOutcomes.has(item.outcome)) &&
      words.every((word) => item.searched.includes(word)),
  );
  for (const button of byId("outcomes").children) {
    button.setAttribute("aria-pressed", chosenOutcomes.has(button.dataset.outcome));
  }
  byId("count").textContent = `${matching.length} of ${report.items.length}`;
  byId("list").replaceChildren();
  showMore();
  if (matching.length && matching[0].status !== "passed") byId("list").firstChild.open = true;
}

function showOnly(file, outcome) {
  byId("file").value = file;
  chosenOutcomes.clear();
  if (outcome) chosenOutcomes.add(outcome);
  filter();
}

function drawPicture() {
  const files = groupBy(report.items, "file");
  const largest = Math.max(...[...files.values()].map((items) => items.length));
  for (const [file, items] of files) {
    const segments = outcomeCounts(items).map(([outcome, count]) => {
      const title = `${file}: ${count} ${outcome}`;
      const segment = element("button", { outcome, title, onclick: () => showOnly(file, outcome) });
      segment.style.width = `${(100 * count) / largest}%`;
      return segment;
    });
    const failures = items.filter((item) => item.status === "failed").length;
    const failing = failures ? [element("b", { className: "outcome", outcome: "refuted" }, `${failures} failing`), " of "] : [];
    byId("picture").append(
      element("button", { title: file, onclick: () => showOnly(file) }, file),
      element("div", { className: "bar" }, ...segments),
      element("span", {}, ...failing, String(items.length)),
    );
    byId("file").append(element("option", { value: file }, file));
  }
}

// Offers each value that some item has, with how many have it. A list with nothing to choose is hidden.
function drawChoices(id, valuesOf, order, title = (value) => value) {
  const counts = new Map();
  for (const value of report.items.flatMap((item) => valuesOf(item) ?? [])) counts.set(value, (counts.get(value) ?? 0) + 1);
  for (const value of [...counts.keys()].sort(order)) {
    byId(id).append(element("option", { value }, `${title(value)} (${counts.get(value)})`));
  }
  byId(id).hidden = !counts.size;
}

function drawControls() {
  const causes = [...causeTitles.keys()];
  drawChoices("kind", (item) => item.kind);
  drawChoices("cause", (item) => item.causes, (a, b) => causes.indexOf(a) - causes.indexOf(b), (name) => causeTitles.get(name));
  drawChoices("type", (item) => item.types, (a, b) => a.localeCompare(b, "en", { numeric: true }), (name) => `wrong at ${name}`);
  for (const [outcome, count] of outcomeCounts(report.items)) {
    const onclick = () => {
      if (!chosenOutcomes.delete(outcome)) chosenOutcomes.add(outcome);
      filter();
    };
    byId("outcomes").append(element("button", { outcome, onclick }, `${count} ${outcome}`));
  }
  for (const id of ["search", ...CHOICES]) byId(id).addEventListener("input", filter);
  byId("more").addEventListener("click", showMore);
}

function drawHeader() {
  const { failures, notes } = report;
  const result = failures ? `${failures} failure${failures === 1 ? "" : "s"}` : "passed";
  document.title = `ruleproof: ${result}`;
  byId("result").textContent = result;
  byId("result").dataset.outcome = failures ? "refuted" : "proved";
  byId("totals").textContent = report.totals;
  byId("notes").hidden = !notes.length;
  byId("notes").firstChild.textContent = `Notes and assumptions (${notes.length})`;
  byId("notes").lastChild.append(...notes.map((note) => element("li", {}, note)));
}

drawHeader();
drawPicture();
drawControls();
for (const item of report.items) {
  const texts = [item.id, `${item.file}:${item.line}`, item.source, ...item.remarks, ...item.rows.map((row) => row[1])];
  item.searched = texts.join("\n").toLowerCase();
}
const rank = (item) => STATUSES.indexOf(item.status) * OUTCOMES.length + OUTCOMES.indexOf(item.outcome);
report.items.sort((a, b) => rank(a) - rank(b) || (a.rank ?? 0) - (b.rank ?? 0));
filter();
