// Remembers the path that this browser's session lives under. xyglue_site/session_path.py says why.
"use strict";
{
  const { storedAs, path, onward } = document.currentScript.dataset;
  try {
    const stored = localStorage.getItem(storedAs);
    if (onward) localStorage.setItem(storedAs, path);
    // The sign-in page is shown under the stored path only once that session has ended.
    else if (stored === path) localStorage.removeItem(storedAs);
    else if (stored) location.replace(`${stored}sign-in/${location.search}${location.hash}`);
  } catch {
    // With storage switched off or full, a plain address asks for a new sign-in.
  }
  if (onward) location.replace(onward + location.hash);
}
