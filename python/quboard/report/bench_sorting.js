// Sort the table by the column whose heading is clicked. Cells without a number go last.
const table = document.getElementById("figures");
const headings = [...table.tHead.rows[0].cells];
const collator = new Intl.Collator(undefined, { numeric: true });

function compare(first, second, direction) {
  if (!("value" in first.dataset)) {
    return direction * collator.compare(first.textContent, second.textContent);
  }
  const [a, b] = [first.dataset.value, second.dataset.value];
  return a === "" || b === "" ? (a === "") - (b === "") : direction * (a - b);
}

headings.forEach((heading, column) => {
  heading.addEventListener("click", () => {
    const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    headings.forEach((each) => each.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", direction === 1 ? "ascending" : "descending");
    const body = table.tBodies[0];
    const rows = [...body.rows];
    rows.sort((a, b) => compare(a.cells[column], b.cells[column], direction));
    body.replaceChildren();
    rows.forEach((row) => body.append(row));
  });
});
