// The page can be read without this script, which shows one view at a time and makes tables sort
// and filter. It only ever moves rows and copies text.
document.documentElement.classList.add("live");

const UNKNOWN = "-";
// A longer word would not fit on a phone.
const LONGEST_WHOLE_WORD = 32;

function sortBy(heading) {
  const table = heading.closest("table");
  const isText = heading.classList.contains("text");
  // A first click brings up what matters: the largest figure, but the lowest balance.
  const first = isText || /balance|efficiency|place/.test(heading.textContent) ? 1 : -1;
  const sign = { ascending: -1, descending: 1 }[heading.getAttribute("aria-sort")] ?? first;
  table.querySelectorAll("th").forEach((other) => other.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");

  const cell = (row) => row.cells[heading.cellIndex].textContent;
  const order = (a, b) => {
    if (a === UNKNOWN || b === UNKNOWN) return (a === UNKNOWN) - (b === UNKNOWN);
    return sign * (isText ? a.localeCompare(b, "en", { numeric: true }) : a - b);
  };
  const body = table.tBodies[0];
  body.append(...[...body.rows].sort((a, b) => order(cell(a), cell(b))));
}

function addSorting(heading) {
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  button.addEventListener("click", () => sortBy(heading));
  heading.append(button);
}

function addFilter(table) {
  const box = document.createElement("input");
  Object.assign(box, { type: "search", placeholder: "Filter", ariaLabel: "Filter the table" });
  const status = document.createElement("small");
  status.setAttribute("role", "status");
  box.addEventListener("input", () => {
    const words = box.value.toLowerCase().split(/\s+/);
    const rows = [...table.tBodies[0].rows];
    for (const row of rows) {
      const text = [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase();
      row.hidden = !words.every((word) => text.includes(word));
    }
    const matches = rows.filter((row) => !row.hidden).length;
    if (matches === 0) status.textContent = `No row matches “${box.value.trim()}”.`;
    else status.textContent = matches < rows.length ? `Showing ${matches} of ${rows.length} rows.` : "";
  });
  table.before(box, " ", status);
}

// A browser breaks a line after any hyphen, as in lu-mz or --where.
function unbroken(text) {
  if (!text.includes("-") || text.length > LONGEST_WHOLE_WORD) return text;
  return Object.assign(document.createElement("span"), { className: "word", textContent: text });
}

// A short word stays whole. A long one, such as a path, may break after a separator.
function wordToNodes(word) {
  if (word.length <= LONGEST_WHOLE_WORD) return [unbroken(word)];
  const parts = word.split(/(?<=::|[/_,(<=.])/);
  return parts.flatMap((part) => [unbroken(part), document.createElement("wbr")]);
}

function keepWordsWhole(view) {
  if (view.dataset.hasWholeWords) return;
  view.dataset.hasWholeWords = "yes";
  const walker = document.createTreeWalker(view, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) texts.push(walker.currentNode);
  for (const text of texts.filter((text) => !text.parentElement.closest("svg"))) {
    const nodes = text.data.split(/(\s+)/).flatMap(wordToNodes);
    if (nodes.some((node) => node instanceof Element)) text.replaceWith(...nodes);
  }
}

// The style sheet shows these names in the cells of a table that has become cards.
function nameCells(table, headings) {
  for (const row of table.tBodies[0].rows) {
    headings.forEach((heading, column) => (row.cells[column].dataset.label = heading.textContent));
  }
}

function fitTables() {
  for (const box of document.querySelectorAll(".table")) {
    if (!box.offsetParent) continue;
    const table = box.querySelector("table");
    table.classList.remove("cards");
    table.classList.toggle("cards", box.scrollWidth > box.clientWidth);
  }
}

function enliven(table) {
  const headings = [...table.tHead.rows[0].cells];
  const rows = table.tBodies[0].rows.length;
  // A loop belongs below its function.
  if (!table.closest(".ordered")) headings.forEach(addSorting);
  nameCells(table, headings);
  if (rows > (table.querySelector("a") ? 1 : 8)) addFilter(table);
}

const TITLE = document.title;

// An address may give only the start of a run's id, as the page itself shows it.
function follow() {
  const name = location.hash.slice(1);
  const views = [...document.querySelectorAll(".view")];
  const matches = views.filter((view) => (name.startsWith("run-") ? view.id.startsWith(name) : view.id === name));
  const view = matches.length === 1 ? matches[0] : null;
  if (view && view.id !== name) return location.replace(`#${view.id}`);
  keepWordsWhole(view ?? document.getElementById("top"));
  document.getElementById("missing").hidden = !name || Boolean(document.getElementById(name));
  document.title = view && name !== "top" ? `${view.querySelector("h1").textContent} – ${TITLE}` : TITLE;
  fitTables();
}

window.addEventListener("hashchange", follow);
window.addEventListener("load", fitTables);
window.addEventListener("resize", fitTables);
document.addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll("table").forEach(enliven);
  follow();
});
