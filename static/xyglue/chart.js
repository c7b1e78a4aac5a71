// Draws each path's steps, checks and heals against time, from the rows of the timeline.
"use strict";
{
  const page = document.querySelector("[data-live]");
  const TICK_MILLISECONDS = 250;
  const INTERVALS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600];
  const MOST_LEVELS = 4;
  const LABEL_PIXELS = 65;
  let heardAt = performance.now();
  let planned = null;

  const isRunning = () => page.dataset.status === "running" && "connected" in page.dataset;
  const now = () => +page.dataset.clock + (isRunning() ? (performance.now() - heardAt) / 1000 : 0);
  const inWords = (seconds, digits = 1) => {
    if (seconds < 60) return `${+seconds.toFixed(digits)} s`;
    const [minutes, rest] = [Math.floor(seconds / 60), Math.floor(seconds % 60)];
    return rest ? `${minutes} min ${rest} s` : `${minutes} min`;
  };

  const barsOf = (letter) => {
    const heads = page.querySelectorAll(`[data-group="${letter}"] .step > summary > .head:not([data-kind="call"])`);
    const bars = [...heads].flatMap((head) =>
      JSON.parse(head.dataset.spans).map(([start, end, mark]) => ({ head, start, end: end ?? now(), mark })),
    );
    // Steps that ran together are stacked.
    const busyUntil = [];
    for (const bar of bars.sort((one, other) => one.start - other.start)) {
      const free = busyUntil.findIndex((end) => end <= bar.start);
      bar.level = Math.min(free < 0 ? busyUntil.length : free, MOST_LEVELS - 1);
      busyUntil[bar.level] = bar.end;
    }
    return { bars, levels: busyUntil.length };
  };

  // Elements are reused, so that one can be hovered and clicked while it grows.
  const fill = (parent, items, draw) => {
    while (parent.children.length > items.length) parent.lastChild.remove();
    items.forEach((item, n) => draw(parent.children[n] ?? parent.appendChild(document.createElement("span")), item));
  };

  const draw = () => {
    planned = null;
    for (const head of page.querySelectorAll(".head.is-running")) {
      const [start] = JSON.parse(head.dataset.spans).at(-1) ?? [now()];
      // An attribute, not text: the page's text is then the same after a reload.
      head.querySelector(".took").dataset.sofar = inWords(Math.max(now() - start, 0), 0);
    }
    const groups = [...page.querySelectorAll("[data-track]")].map((track) => ({ track, ...barsOf(track.dataset.track) }));
    const all = groups.flatMap(({ bars }) => bars);
    if (all.length) {
      const origin = Math.min(...all.map(({ start }) => start));
      const total = Math.max(...all.map(({ end }) => end - origin), INTERVALS[0]);
      const share = (seconds) => `${(100 * seconds) / total}%`;
      for (const { track, bars, levels } of groups) {
        track.style.setProperty("--levels", levels || 1);
        fill(track, bars, (span, { head, start, end, mark, level }) => {
          const name = head.querySelector(".title").textContent;
          span.className = `${mark} ${head.dataset.kind}`;
          span.title = `${name}: ${mark}, ${inWords(end - start, 2)}`;
          span.dataset.name = (end - start) / total > 0.05 ? name : "";
          span.dataset.row = head.closest("details").id;
          span.style.cssText = `--from: ${share(start - origin)}; --length: ${share(end - start)}; --level: ${level}`;
        });
      }
      const axis = page.querySelector("[data-axis]");
      const most = Math.max(axis.clientWidth / 90, 2);
      const interval = INTERVALS.find((seconds) => total / seconds <= most) ?? total / most;
      // The last label needs room after its mark.
      const labelled = total * Math.max(1 - LABEL_PIXELS / axis.clientWidth, 0);
      const ticks = Array.from({ length: Math.floor(labelled / interval) + 1 }, (_, n) => n * interval);
      fill(axis, ticks, (span, seconds) => {
        span.textContent = inWords(seconds, 2);
        span.style.left = share(seconds);
      });
    }
    if (isRunning()) plan();
  };
  const plan = () => (planned ??= setTimeout(() => requestAnimationFrame(draw), TICK_MILLISECONDS));

  page.addEventListener("live:updated", () => {
    heardAt = performance.now();
    plan();
  });
  page.addEventListener("htmx:afterSwap", ({ target }) => target.dataset.region === "chart" && draw());
  addEventListener("resize", plan);
  page.addEventListener("click", ({ target }) => {
    const row = document.getElementById(target.dataset.row);
    if (!row) return;
    for (let fold = row; (fold = fold.closest("details")); fold = fold.parentElement) fold.open = true;
    row.firstElementChild.focus();
  });
  draw();
}
