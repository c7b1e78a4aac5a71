// Keeps what is typed into a `data-draft` field in this tab, through redraws and other pages, until
// it has been sent and accepted. Where only one of a form's actions takes it, the attribute gives
// the end of that action's address.
"use strict";
{
  const PREFIX = "draft ";
  const FIELD = ":is(input, select, textarea)[data-draft]";
  const SENT = "drafts sent";
  const isTick = (field) => field.type === "checkbox";
  const fields = () => [...document.querySelectorAll(FIELD)];
  const keyOf = (field) =>
    PREFIX + JSON.stringify([field.form.getAttribute("action"), field.name, isTick(field) && field.value]);

  const restore = () => {
    for (const field of fields()) {
      const draft = JSON.parse(sessionStorage.getItem(keyOf(field)));
      if (draft === null) continue;
      const property = isTick(field) ? "checked" : "value";
      const isOffered = !field.options || [...field.options].some(({ value }) => value === draft);
      if (!isOffered || field[property] === draft) continue;
      field[property] = draft;
      field.closest("details")?.setAttribute("open", "");
    }
  };

  const wasRefused = document.querySelector("[role=alert]:not([hidden])");
  const sent = wasRefused ? [] : JSON.parse(sessionStorage.getItem(SENT) ?? "[]");
  const isSignedOut = !document.getElementById("account");
  for (const key of Object.keys(sessionStorage)) {
    if (key === SENT || sent.includes(key) || (isSignedOut && key.startsWith(PREFIX))) sessionStorage.removeItem(key);
  }
  restore();
  document.addEventListener("htmx:afterSwap", restore);

  document.addEventListener("input", ({ target }) => {
    if (!target.matches(FIELD)) return;
    sessionStorage.setItem(keyOf(target), JSON.stringify(isTick(target) ? target.checked : target.value));
  });

  document.addEventListener("submit", ({ target, submitter }) => {
    const action = submitter?.getAttribute("formaction") ?? target.getAttribute("action");
    const taken = fields().filter((field) => field.form === target && action.endsWith(field.dataset.draft));
    sessionStorage.setItem(SENT, JSON.stringify(taken.map(keyOf)));
  });
}
