// Keeps a page up to date from its websocket. runs/web/live/feeds.py writes the messages.
"use strict";
{
  const page = document.querySelector("[data-live]");
  const offline = document.getElementById("offline");
  const KEPT_CHARACTERS = 150000;
  const KEPT_PIECES = 6000;
  // A log that is being read is let grow this many times longer before its start is dropped.
  const ROOM_WHILE_READ = 4;
  const lengths = new WeakMap();
  // What a reader has opened or closed stays as they left it.
  const chosen = new WeakSet();

  const element = (id) => document.getElementById(id);
  // A log's pane scrolls from its end, so zero means that it is being followed.
  const isScrolledBack = (pane) => pane.scrollTop < -1;

  const isInUse = (row) =>
    row.matches(":hover, :focus-within") ||
    row.getBoundingClientRect().top < 0 ||
    (!getSelection().isCollapsed && getSelection().containsNode(row, true)) ||
    [...row.querySelectorAll(".log pre")].some(isScrolledBack);

  const operations = {
    add({ parent, html }) {
      element(`${parent}-children`).insertAdjacentHTML("beforeend", html);
    },
    head({ id, html }) {
      element(`${id}-head`).outerHTML = html;
      const row = element(id);
      const { open, mark } = element(`${id}-head`).dataset;
      page.querySelector(`[data-follows="${id}"]`)?.setAttribute("class", mark);
      if (chosen.has(row)) return;
      if (open !== undefined) row.open = true;
      else if (row.open && !row.matches(".group:has(> summary .letter)") && !isInUse(row)) row.open = false;
    },
    text({ id, pieces, gap }) {
      const log = element(id);
      const [pane, code] = [log.querySelector("pre"), log.querySelector("code")];
      const [isRead, place, height] = [isScrolledBack(pane), pane.scrollTop, pane.scrollHeight];
      let length = lengths.get(code) ?? code.textContent.length;
      if (gap) {
        log.querySelector(".cut").hidden = false;
        if (isRead) pieces.unshift(["dim", "\n⋯\n"]);
        else [code.textContent, length] = ["", 0];
      }
      for (const [className, textContent] of pieces) {
        code.append(Object.assign(document.createElement("span"), { className, textContent }));
        length += textContent.length;
      }
      if (isRead) pane.scrollTop = place - (pane.scrollHeight - height);
      const room = isRead ? ROOM_WHILE_READ : 1;
      let count = code.childElementCount;
      while (count > 1 && (length > KEPT_CHARACTERS * room || count > KEPT_PIECES * room)) {
        length -= code.firstChild.textContent.length;
        code.firstChild.remove();
        count--;
        log.querySelector(".cut").hidden = false;
      }
      lengths.set(code, length);
    },
  };

  // Notes what the reader is looking at, and gives a function that puts it back in its place.
  // At the very top nothing is held, so that a question or a result comes into view.
  // Scrolling is by whole pixels, and the fractions must not add up.
  let owed = 0;
  const hold = () => {
    // The page may shrink, but never from under the window.
    document.body.style.minHeight = scrollY ? `${scrollY + innerHeight}px` : "";
    if (!scrollY) return () => {};
    const pointed = [...page.querySelectorAll("[id]:hover")].reverse();
    const atTop = document.elementsFromPoint(innerWidth / 2, innerHeight / 4).filter(({ id }) => id);
    const marks = [...pointed, ...atTop].map((mark) => [mark.id, mark.getBoundingClientRect().top]);
    return () => {
      const [id, top] = marks.find(([id]) => element(id)?.getClientRects().length) ?? [];
      const drift = () => (id ? element(id).getBoundingClientRect().top - top : 0);
      const moved = drift() + owed;
      document.body.style.minHeight = `${scrollY + moved + innerHeight}px`;
      scrollBy(0, Math.round(moved));
      owed = (owed + drift()) % 1;
    };
  };

  const receive = ({ patches = [], regions, seq, status, clock }) => {
    offline.hidden = true;
    if (patches.length) {
      const restore = hold();
      for (const patch of patches) operations[patch.op](patch);
      restore();
    }
    if (status) Object.assign(page.dataset, { seq, status, clock });
    for (const [name, version] of Object.entries(regions)) {
      const region = document.querySelector(`[data-region="${name}"]`);
      if (!region || region.dataset.version === version) continue;
      region.dataset.version = version;
      htmx.trigger(region, "stale");
    }
    page.dataset.connected = "";
    page.dispatchEvent(new CustomEvent("live:updated", { detail: patches }));
  };

  const address = () => page.dataset.live + (page.dataset.seq ? `?after=${page.dataset.seq}` : "");
  listen(address, {
    onMessage: receive,
    onDrop(failures, isGone) {
      delete page.dataset.connected;
      if (isGone) offline.textContent = "This run has been deleted.";
      offline.hidden = !isGone && failures < 2;
    },
  });

  let restore;
  page.addEventListener("htmx:beforeSwap", () => (restore = hold()));
  page.addEventListener("htmx:afterSwap", () => restore());

  page.addEventListener("click", (event) => {
    const summary = event.target.closest("summary");
    if (summary) chosen.add(summary.parentElement);
  });

  // A region that could not be fetched is asked for again with the next message.
  for (const name of ["htmx:sendError", "htmx:responseError"]) {
    page.addEventListener(name, ({ target }) => delete target.dataset.version);
  }
}
