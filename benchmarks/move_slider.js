// Moves a slider. Resolves to the milliseconds until the explorer has its answer and the browser has painted it.
(explorer, [label, size]) =>
  new Promise((resolve) => {
    const slider = explorer.querySelector(`[aria-label="${label}"]`);
    const start = performance.now();
    const observer = new MutationObserver(() => {
      if (explorer.getAttribute("aria-busy") !== "false") return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
    });
    observer.observe(explorer, { attributeFilter: ["aria-busy"] });
    slider.value = size;
    for (const name of ["input", "change"]) slider.dispatchEvent(new Event(name, { bubbles: true }));
  })
