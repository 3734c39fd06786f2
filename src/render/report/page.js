// The page can be read without this script, which shows one view at a time and makes tables sort
// and filter. It only ever moves rows and copies text.
document.documentElement.classList.add("live");

const UNKNOWN = "-";
const WIDE_COLUMNS = 4;

function sortBy(heading) {
  const table = heading.closest("table");
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  table.querySelectorAll("th").forEach((other) => other.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");

  const isText = heading.classList.contains("text");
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
  box.addEventListener("input", () => {
    const words = box.value.toLowerCase().split(/\s+/);
    for (const row of table.tBodies[0].rows) {
      const text = [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase();
      row.hidden = !words.every((word) => text.includes(word));
    }
  });
  table.before(box);
}

// On a narrow screen a row of a wide table is a card, in which each cell names its column.
function addCards(table, headings) {
  table.classList.add("wide");
  for (const row of table.tBodies[0].rows) {
    headings.forEach((heading, at) => (row.cells[at].dataset.label = heading.textContent));
  }
}

function enliven(table) {
  const headings = [...table.tHead.rows[0].cells];
  const isWide = headings.length >= WIDE_COLUMNS;
  const rows = table.tBodies[0].rows.length;
  headings.forEach(addSorting);
  if (isWide) addCards(table, headings);
  if (rows > (table.querySelector("a") ? 1 : 8)) addFilter(table);
}

document.addEventListener("DOMContentLoaded", () => document.querySelectorAll("table").forEach(enliven));
