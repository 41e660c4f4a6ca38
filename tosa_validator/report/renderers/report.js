"use strict";

function centre(item, pane) {
  const inner = item.getBoundingClientRect();
  const outer = pane.getBoundingClientRect();
  pane.scrollTop += inner.top - outer.top - (outer.height - Math.min(inner.height, outer.height - 60)) / 2;
  pane.scrollLeft += inner.left - outer.left - Math.max(0, outer.width - inner.width) / 2;
}

function enliven(panel) {
  const picture = panel.querySelector(".picture");
  const table = panel.querySelector(".rows");
  const search = panel.querySelector("[type=search]");
  const flaggedOnly = panel.querySelector("[type=checkbox]");
  const rows = [...table.querySelectorAll(".row")];
  const boxes = [...picture.querySelectorAll("g")];
  const texts = rows.map((row) => row.textContent.toLowerCase());

  function filter() {
    const words = search.value.toLowerCase().split(/\s+/);
    rows.forEach((row, at) => {
      const wanted = !flaggedOnly.checked || row.classList.contains("flagged");
      row.hidden = !(wanted && words.every((word) => texts[at].includes(word)));
    });
    panel.querySelector("output").value = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
  }

  function reveal(at) {
    if (rows[at].hidden) {
      search.value = "";
      flaggedOnly.checked = false;
      filter();
    }
    rows[at].open = true;
    rows[at].style.contentVisibility = "visible";
    centre(rows[at], table);
  }

  function choose(at) {
    picture.querySelector(".chosen")?.classList.remove("chosen");
    boxes[at]?.classList.add("chosen");
  }

  panel.querySelector(".filter").addEventListener("input", filter);
  picture.addEventListener("click", (event) => {
    const at = event.target.closest("g")?.dataset.at;
    if (at !== undefined) {
      choose(at);
      reveal(at);
    }
  });
  table.addEventListener("click", (event) => {
    const at = rows.indexOf(event.target.closest("summary")?.parentElement);
    if (boxes[at]) {
      choose(at);
      centre(boxes[at], picture);
    }
  });

  filter();
  const firstFailure = rows.findIndex((row) => row.open);
  if (firstFailure >= 0) {
    reveal(firstFailure);
    if (boxes[firstFailure]) centre(boxes[firstFailure], picture);
  }
}

// A closed report has no layout to scroll in, so each is set up when it is first open.
for (const report of document.querySelectorAll(".report")) {
  const panel = report.querySelector(".operators");
  if (panel && report.open) enliven(panel);
  else if (panel) report.addEventListener("toggle", () => enliven(panel), { once: true });
}

for (const link of document.querySelectorAll("a[href^='#']")) {
  link.addEventListener("click", () => (document.querySelector(link.hash).parentElement.open = true));
}
