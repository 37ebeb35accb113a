// The next card's buttons appear where the last one's were. A double click, or a key held down, must not reach them.
if (!window.winnowSteady) {
  window.winnowSteady = true;
  const DOUBLE_CLICK_MS = 500;
  const swallow = (event) => { event.preventDefault(); event.stopImmediatePropagation(); };
  window.addEventListener("click", (event) => {
    if (!event.detail || !event.target.closest(".st-key-answers button")) return;
    if (event.detail > 1) return swallow(event);
    document.body.classList.add("just-answered");
    setTimeout(() => document.body.classList.remove("just-answered"), DOUBLE_CLICK_MS);
  }, true);
  window.addEventListener("keydown", (event) => {
    const typing = event.target.closest?.("input, textarea");
    if (event.repeat && !typing && event.key.length === 1 && document.querySelector(".st-key-answers")) swallow(event);
  }, true);
}
