// Comforts for every page. Forms and links work without them.
"use strict";

// Opens a websocket, and opens it again whenever it drops. `address` is asked for each time.
const listen = (address, { onMessage, onDrop = () => {} }) => {
  const NO_SUCH_RUN = 4404;
  const SIGNED_OUT = 4401;
  let failures = 0;
  const connect = () => {
    const socket = new WebSocket(new URL(address(), location.href.split("#")[0].replace(/^http/, "ws")));
    socket.onmessage = ({ data }) => {
      failures = 0;
      onMessage(JSON.parse(data));
    };
    socket.onclose = ({ code }) => {
      // Not at once: signing out here closes the socket too, and that page is already on its way.
      if (code === SIGNED_OUT) return setTimeout(() => location.reload(), 2000);
      onDrop(failures, code === NO_SUCH_RUN);
      if (code !== NO_SUCH_RUN) setTimeout(connect, Math.min(200 * 2 ** failures++, 3000));
    };
  };
  // htmx wires the page up on this event, and was loaded first.
  document.addEventListener("DOMContentLoaded", connect);
};

{
  const ago = new Intl.RelativeTimeFormat("en", { numeric: "auto" });
  const UNITS = [["day", 86400], ["hour", 3600], ["minute", 60]];
  const showTimes = () => {
    for (const time of document.querySelectorAll("time[datetime]")) {
      const then = new Date(time.dateTime);
      const seconds = (Date.now() - then) / 1000;
      const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? [];
      time.title = then.toLocaleString();
      time.textContent = unit ? ago.format(-Math.floor(seconds / size), unit) : "just now";
    }
  };
  showTimes();
  setInterval(showTimes, 30000);
  document.addEventListener("htmx:afterSwap", showTimes);

  const title = document.title;
  const count = document.getElementById("waiting-count");
  const showWaiting = ({ needs_you: waiting }) => {
    document.title = waiting ? `(${waiting}) ${title}` : title;
    count.classList.toggle("some", waiting > 0);
    count.textContent = waiting;
  };
  if (count) listen(() => count.dataset.socket, { onMessage: showWaiting });

  // A link into folded content unfolds it.
  const reveal = (target) => {
    for (let fold = target; (fold = fold?.closest("details")); fold = fold.parentElement) fold.open = true;
  };
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='#']");
    if (link) reveal(document.getElementById(link.getAttribute("href").slice(1)));

    const example = event.target.closest("[data-fills]");
    if (example) {
      event.preventDefault();
      const field = document.getElementById(example.dataset.fills);
      field.value = example.textContent;
      field.focus();
      // An example that works on a project asks for it.
      if (document.getElementById(example.dataset.needs)?.value === "") field.form.querySelector(".browse").click();
    }

    const choice = event.target.closest("[data-picks]");
    if (choice) {
      const picker = choice.closest("[popover]");
      const field = document.getElementById(picker.dataset.picksFor);
      field.value = choice.dataset.picks;
      picker.hidePopover();
      field.focus();
    }
  });

  // `autofocus` would do, but browsers refuse it in whatever arrives after the page.
  const focusPanel = ({ target }) => target.matches(":popover-open") && target.querySelector("[data-focus]")?.focus();
  document.addEventListener("toggle", focusPanel, true);
  document.addEventListener("htmx:afterSwap", focusPanel);

  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    const isModified = event.ctrlKey || event.metaKey;
    if (key === "Enter" && isModified && target.matches("[data-submits]")) {
      target.form.requestSubmit(document.getElementById(target.dataset.submits));
    }
    // Enter there would press the form's first button, which approves a path.
    if (key === "Enter" && target.matches("[data-no-enter]")) event.preventDefault();
    const search = key === "/" && !isModified && document.querySelector("[data-search], [type=search]");
    if (search && !target.matches("input, textarea, select")) {
      event.preventDefault();
      search.focus();
    }
  });

  // A refusal is drawn at the top of the page, and moves to the button that was pressed.
  const nameOf = (button) => `${button.getAttribute("formaction") || button.form?.getAttribute("action")} ${button.name} ${button.value} ${button.textContent}`;
  document.addEventListener("submit", ({ target, submitter }) => {
    const button = submitter ?? [...target.elements].find(({ type }) => type === "submit");
    sessionStorage.setItem("pressed", button ? nameOf(button) : "");
  });
  const refusal = document.querySelector("[data-refusal]");
  if (refusal) {
    const button = [...document.querySelectorAll("button")].find((each) => nameOf(each) === sessionStorage.getItem("pressed"));
    const place = button?.closest("form") ?? button?.parentElement;
    // A closed dialog would hide it, and a part that is redrawn each second would lose it.
    if (place && !place.contains(refusal) && !place.closest("[popover], [hx-trigger^=every]")) {
      reveal(place);
      place.prepend(refusal);
    }
    refusal.focus({ preventScroll: true });
    refusal.scrollIntoView({ block: "center" });
  }

  // A double click sends a form once. Disabling the button would drop its name and value.
  document.addEventListener("submit", (event) => {
    const form = event.target;
    if (form.method !== "post" || event.defaultPrevented) return;
    if (form.ariaBusy) return event.preventDefault();
    form.ariaBusy = "true";
    setTimeout(() => (form.ariaBusy = null), 10000);
  });
  addEventListener("pageshow", () => {
    for (const form of document.forms) form.ariaBusy = null;
  });
}
