// Comforts for schedules and the assistant. Their forms work without them.
"use strict";

for (const field of document.querySelectorAll("[data-own-zone]")) {
  field.value ||= Intl.DateTimeFormat().resolvedOptions().timeZone ?? "";
}

{
  const form = document.querySelector("form.say");
  if (form) {
    const field = form.elements.text;
    const toTheEnd = () => scrollTo(0, document.documentElement.scrollHeight);
    let wasAtTheEnd = true;
    document.addEventListener("htmx:beforeSwap", () => {
      wasAtTheEnd = innerHeight + scrollY > document.documentElement.scrollHeight - 160;
    });
    document.addEventListener("htmx:afterSwap", () => wasAtTheEnd && toTheEnd());
    field.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      form.requestSubmit();
    });
    if (form.dataset.latest) toTheEnd();
  }
}
