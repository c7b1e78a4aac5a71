// Comments on the lines of a diff. The review is kept in this tab until it has been sent.
"use strict";
{
  const form = () => document.getElementById("amend");
  const key = () => `review ${form().dataset.draft}`;
  const isLine = (row) => row.matches(".added, .removed, .kept");
  const counted = (count, noun) => (count ? `${count} ${noun}${count > 1 ? "s" : ""}` : "");
  const fields = () => [...form().elements].filter(({ name }) => /^(comment|drop)/.test(name));

  // runs/web/views/actions.py reads the place from this name.
  const placeOf = (row) => {
    const [old, now] = [...row.cells].map((cell) => cell.textContent);
    return [now ? "new" : "old", now || old, row.closest("[data-file]").dataset.file];
  };

  const boxUnder = (row) => {
    if (!row.nextElementSibling?.matches(".comment")) {
      const [side, line, file] = placeOf(row);
      const box = Object.assign(document.createElement("textarea"), {
        name: `comment ${side} ${line} ${file}`,
        rows: 2,
        placeholder: "What should change here?",
        ariaLabel: `Comment on ${side} line ${line} of ${file}`,
      });
      box.setAttribute("form", "amend");
      box.dataset.submits = "";
      const added = Object.assign(document.createElement("tr"), { className: "comment" });
      Object.assign(added.insertCell(), { colSpan: 3 }).append(box);
      row.after(added);
    }
    return row.nextElementSibling.querySelector("textarea");
  };

  // Each entry is a file's name, and a field's name and value.
  const draft = () =>
    fields()
      .filter((field) => (field.name === "drop" ? field.checked : field.value.trim()))
      .map((field) => [field.closest("[data-file]")?.dataset.file, field.name, field.value]);

  // Those of files whose lines have yet to arrive.
  let awaited = [];

  const show = () => {
    const entries = [...draft(), ...awaited];
    sessionStorage.setItem(key(), JSON.stringify(entries));
    const drops = entries.filter(([, name]) => name === "drop").length;
    const parts = [counted(entries.length - drops, "comment"), counted(drops, "drop")];
    form().querySelector("output").value = parts.filter(Boolean).join(", ");
  };

  const strike = (file) => {
    const isWhole = file.querySelector("p.controls :checked") !== null;
    let isDropped = false;
    for (const row of file.querySelectorAll("tr")) {
      if (row.querySelector(".controls")) isDropped = row.querySelector(":checked") !== null;
      row.classList.toggle("dropped", row.matches(".added, .removed") && (isWhole || isDropped));
    }
  };

  const put = ([fileName, name, value]) => {
    const file = [...document.querySelectorAll("[data-file]")].find((each) => each.dataset.file === fileName);
    if (file && !file.querySelector(".controls")) {
      file.open = true;
      return false;
    }
    const rows = file && name !== "drop" ? [...file.querySelectorAll("tr")].filter(isLine) : [];
    const row = rows.find((each) => `comment ${placeOf(each).join(" ")}` === name);
    if (row) boxUnder(row);
    const field = fields().find((each) => each.name === name && (name !== "drop" || each.value === value));
    if (field) Object.assign(field, name === "drop" ? { checked: true } : { value });
    if (file) strike(file);
    return true;
  };

  const restore = () => {
    if (!form()) return;
    awaited = JSON.parse(sessionStorage.getItem(key()) ?? "[]").filter((entry) => !put(entry));
    show();
  };
  document.addEventListener("DOMContentLoaded", restore);
  document.addEventListener("htmx:afterSettle", restore);

  document.addEventListener("click", ({ target }) => {
    let row = target.closest(".diff tr");
    if (!row || !form()) return;
    if (target.matches("[data-comments]")) {
      while (row.nextElementSibling && !row.matches(".added, .removed")) row = row.nextElementSibling;
    } else if (!target.matches("td:not(:last-child)")) return;
    if (isLine(row)) boxUnder(row).focus();
  });

  document.addEventListener("input", ({ target }) => {
    if (!form() || target.form !== form()) return;
    if (target.name === "drop") strike(target.closest("[data-file]"));
    show();
  });

  document.addEventListener("keydown", ({ key, target }) => {
    if (key === "Escape" && target.matches(".comment textarea") && !target.value.trim()) target.closest("tr").remove();
  });

  // Sent from here, so that a refusal shows at the form and the comments stay in their places.
  const send = async (event) => {
    if (event.target !== form()) return;
    event.preventDefault();
    const sent = form();
    if (sent.ariaBusy) return;
    sent.ariaBusy = "true";
    const body = new URLSearchParams(new FormData(sent));
    for (const [, name, value] of awaited) body.append(name, value);
    const response = await fetch(sent.action, { method: "POST", body }).catch(() => null);
    if (response?.ok && response.url.includes("/runs/")) {
      sessionStorage.removeItem(key());
      return location.assign(response.url);
    }
    const answer = new DOMParser().parseFromString((await response?.text()) ?? "", "text/html");
    const textContent = answer.querySelector(".callout[role=alert]")?.textContent ?? "The review was not sent. Try again.";
    Object.assign(sent.querySelector("[role=alert]"), { textContent, hidden: false });
    sent.ariaBusy = null;
  };
  document.addEventListener("submit", send, true);
}
