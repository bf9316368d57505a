// The table of cases. Every cell is set as text, and only the first rows are in the page.
"use strict";

const ROWS_AT_A_TIME = 200;
const { count, columns } = JSON.parse(document.getElementById("data").textContent);
const table = document.getElementById("table");
const search = document.getElementById("search");
const more = document.getElementById("more");
const menus = new Map();
// Sorting is stable, so the earlier order breaks ties.
const order = Array.from({ length: count }, (_, row) => row);
let matching = order;

const textOf = (cell) => (Array.isArray(cell) ? cell[1] : (cell ?? ""));
const compareText = new Intl.Collator("en", { numeric: true }).compare;
const compareCells = (a, b) => (Array.isArray(a) ? a[0] - b[0] : compareText(a, b));

function add(parent, name, text = "") {
  const child = parent.appendChild(document.createElement(name));
  child.textContent = text;
  return child;
}

function showMore() {
  const body = table.tBodies[0];
  for (const row of matching.slice(body.rows.length, body.rows.length + ROWS_AT_A_TIME)) {
    const line = add(body, "tr");
    for (const column of columns) {
      const text = textOf(column.cells[column.rows[row]]);
      const cell = add(line, "td", text);
      cell.className = column.kind;
      if (column.name === "Status") cell.dataset.status = text;
    }
  }
  const [shown, found, all] = [body.rows.length, matching.length, count].map((number) =>
    number.toLocaleString("en"),
  );
  more.hidden = shown === found;
  document.getElementById("count").textContent =
    `${found} of ${all} cases` + (more.hidden ? "" : `; the first ${shown} are shown`);
}

function hasWord(word) {
  const hits = columns.map((column) => {
    column.lowerCase ??= column.cells.map((cell) => textOf(cell).toLowerCase());
    return column.lowerCase.map((text) => text.includes(word));
  });
  return (row) => columns.some((column, index) => hits[index][column.rows[row]]);
}

function filter() {
  const tests = search.value.toLowerCase().split(/\s+/).filter(Boolean).map(hasWord);
  for (const [column, menu] of menus) {
    const chosen = menu.value;
    if (chosen !== "") tests.push((row) => column.rows[row] === Number(chosen));
  }
  matching = order.filter((row) => tests.every((test) => test(row)));
  table.tBodies[0].replaceChildren();
  showMore();
}

// An empty cell goes last in either direction: no time is not a short time.
function sortBy(column, heading) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.children) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  order.sort((one, other) => {
    const a = column.cells[column.rows[one]];
    const b = column.cells[column.rows[other]];
    return a === null || b === null ? (a === null) - (b === null) : sign * compareCells(a, b);
  });
  filter();
}

function addMenu(column) {
  const menu = add(add(document.getElementById("filters"), "label", column.name), "select");
  menu.name = column.name;
  menu.add(new Option("all", ""));
  const options = column.cells.map((cell, index) => new Option(textOf(cell), index));
  for (const option of options.sort((a, b) => compareText(a.text, b.text))) menu.add(option);
  menu.addEventListener("change", filter);
  menus.set(column, menu);
}

table.style.setProperty("--columns", columns.filter(({ kind }) => !kind.includes("below")).length);
const headings = add(table.tHead, "tr");
for (const column of columns) {
  const heading = add(headings, "th");
  heading.scope = "col";
  heading.className = column.kind;
  add(heading, "button", column.name).addEventListener("click", () => sortBy(column, heading));
  if (column.kind === "choice" && column.cells.length > 1) addMenu(column);
}
search.addEventListener("input", filter);
more.addEventListener("click", showMore);
filter();
