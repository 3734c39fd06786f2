for (const button of document.querySelectorAll("th button")) {
  button.addEventListener("click", () => {
    const heading = button.parentElement;
    const table = heading.closest("table");
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    table.querySelectorAll("th").forEach((other) => other.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");

    const isText = heading.classList.contains("text");
    const cell = (row) => row.cells[heading.cellIndex].textContent;
    const order = (a, b) => {
      if (a === "-" || b === "-") return (a === "-") - (b === "-");
      return sign * (isText ? a.localeCompare(b) : a - b);
    };
    const body = table.tBodies[0];
    body.append(...[...body.rows].sort((a, b) => order(cell(a), cell(b))));
  });
}
