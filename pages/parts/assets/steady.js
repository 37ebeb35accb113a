// Keeps the review page steady under a person's hands.
if (!window.winnowSteady) {
  window.winnowSteady = true;
  const DOUBLE_CLICK_MS = 500;
  const OPENING_MS = 400; // for a menu to open, or a rerun to begin, after the click that asks for it
  const swallow = (event) => { event.preventDefault(); event.stopImmediatePropagation(); };
  const find = (selector) => document.querySelector(selector);
  const FIELDS = 'input[type="text"], textarea';

  const toTop = (element) => { for (let box = element; box; box = box.parentElement) box.scrollTop = 0; };

  // The next card shows at once, with its buttons, until the server has stored the answer or refused it.
  const LONGEST_WAIT_MS = 3000; // after which the card that was answered shows again, if the server is silent
  const showAhead = () => {
    const current = find(".st-key-card .linked"), card = current?.querySelector(".heading")?.dataset.card;
    const next = find(`.upcoming[data-after="${card}"] template`);
    if (find(".ahead")) return document.body.classList.add("answered-ahead"); // the server takes it in its turn
    if (!next) return;
    const ahead = Object.assign(document.createElement("div"), { className: "linked ahead w" });
    ahead.append(next.content.cloneNode(true));
    current.after(ahead);
    document.body.classList.add("storing");
    toTop(ahead);
    const since = Date.now();
    let began = false;
    const watch = () => {
      const idle = find('[data-test-script-state="notRunning"]');
      const drawn = !current.isConnected || current.querySelector(".heading")?.dataset.card !== card;
      began ||= !idle;
      if (!drawn && (began ? !idle : Date.now() - since < LONGEST_WAIT_MS)) return requestAnimationFrame(watch);
      ahead.remove();
      document.body.classList.remove("storing", "answered-ahead");
    };
    watch();
  };
  const CLOSING = '[class*="_closes"] button';

  // The next card's buttons appear where the last one's were. A double click must not reach them.
  const DOUBLE_CLICK_PIXELS = 24;
  let opening = null, clicked = null, pressed = null;
  const follows = (first, event) => first && event.timeStamp - first.timeStamp < DOUBLE_CLICK_MS;
  window.addEventListener("click", (event) => {
    if (event.target.closest(".st-key-extras button")) opening = { since: Date.now() };
    if (event.detail && event.target.closest(".st-key-answers button")) {
      const near = follows(clicked, event) && Math.hypot(event.x - clicked.x, event.y - clicked.y) < DOUBLE_CLICK_PIXELS;
      const isMenu = event.target.closest('[data-testid="stPopoverButton"]');
      if (near || (event.detail > 1 && !isMenu)) return swallow(event);
      if (!isMenu) clicked = event;
    }
    if (event.detail < 2 && event.target.closest(CLOSING)) setTimeout(showAhead);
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
      return;
    }
    const twice = event.repeat || (follows(pressed, event) && pressed.key === event.key && find(".ahead"));
    const letter = CSS.escape(event.key.toUpperCase());
    pressed = event;
    if (twice || find(".ahead")) {
      swallow(event);
      if (!twice) find(`body:not(.answered-ahead) .st-key-next_bar [class*="_on${letter}_"] button`)?.click();
    } else if (find(`.st-key-bar [class*="_on${letter}__closes"] button`)) {
      setTimeout(showAhead);
    }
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
    toTop(heading);
  }).observe(document.body, { childList: true, subtree: true });
}
