// Streamlit adds an entry to the history for every change to the address, so Back would lead to half-made views.
// Here one action adds one entry, and the changes that follow from it amend that entry.
if (!Object.hasOwn(history, "pushState")) {
  const push = history.pushState.bind(history);
  let acted = false;
  for (const name of ["pointerdown", "click", "keydown"]) addEventListener(name, () => (acted = true), true);
  addEventListener("popstate", () => (acted = false));
  history.pushState = (...entry) => {
    acted ? push(...entry) : history.replaceState(...entry);
    acted = false;
  };
}
