// Keeps the review page steady under a person's hands.
if (!window.winnowSteady) {
  window.winnowSteady = true;
  const DOUBLE_CLICK_MS = 500;
  const OPENING_MS = 400; // for a menu to open, or a rerun to begin, after the click that asks for it
  const swallow = (event) => { event.preventDefault(); event.stopImmediatePropagation(); };
  const find = (selector) => document.querySelector(selector);
  const FIELDS = 'input[type="text"], textarea';

  // The next card's buttons appear where the last one's were. A double click must not reach them.
  let opening = null;
  window.addEventListener("click", (event) => {
    if (event.target.closest(".st-key-extras button")) opening = { since: Date.now() };
    if (!event.detail || !event.target.closest('.st-key-answers button:not([data-testid="stPopoverButton"])')) return;
    if (event.detail > 1) return swallow(event);
    document.body.classList.add("just-answered");
    setTimeout(() => document.body.classList.remove("just-answered"), DOUBLE_CLICK_MS);
  }, true);

  // While anything is open for typing, or about to be, a letter is text and never a shortcut.
  const isOpening = () => {
    if (opening && Date.now() - opening.since > OPENING_MS && find('[data-test-script-state="notRunning"]')) opening = null;
    return opening !== null;
  };
  window.addEventListener("keydown", (event) => {
    const plain = event.key?.length === 1 && !(event.ctrlKey || event.metaKey || event.altKey);
    if (!plain || !find(".st-key-answers") || event.target.closest?.(FIELDS)) return;
    const open = find('[data-testid="stPopoverBody"], [role="dialog"], [role="listbox"], .st-key-remarks');
    if (open || find(".st-key-typing") || isOpening()) {
      event.stopImmediatePropagation();
      if (event.key !== " ") open?.querySelector(FIELDS)?.focus();
    } else if (event.repeat) swallow(event);
  }, true);

  // The field for a cause suggests the known ones, and still takes any words.
  window.addEventListener("focusin", (event) => {
    if (event.target.matches?.('[class*="st-key-cause_"] input')) event.target.setAttribute("list", "winnow-causes");
  }, true);

  // A new card, or another view of it, starts at its top; and a note can be typed as soon as its field is there.
  let shown = null, note = null;
  new MutationObserver(() => {
    const field = find(".st-key-remarks input");
    if (field && field !== note) field.focus();
    note = field;
    const heading = find(".heading[data-card]");
    const now = heading && `${heading.dataset.card} ${Boolean(find(".st-key-typing"))}`;
    if (!now || now === shown) return;
    shown = now;
    for (let box = heading; box; box = box.parentElement) box.scrollTop = 0;
  }).observe(document.body, { childList: true, subtree: true });
}
