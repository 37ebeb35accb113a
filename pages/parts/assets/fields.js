// Draws a form that `tag` has escaped, and reports what is typed in it, with no need of Enter.
export default function ({ data, parentElement, setStateValue }) {
  const root = parentElement.querySelector(".fields") ?? parentElement.appendChild(document.createElement("div"));
  root.className = "fields";
  if (root.version !== data.version) {
    Object.assign(root, { innerHTML: data.markup, version: data.version, typed: {} }); // never under a typist's hands
  }
  const report = () => {
    clearTimeout(root.timer);
    setStateValue("typed", { fields: { ...root.typed }, version: root.version, at: Date.now() });
  };
  root.oninput = ({ target }) => {
    root.typed[target.name] = target.type === "checkbox" ? target.checked : target.value;
    clearTimeout(root.timer);
    root.timer = setTimeout(report, 700);
  };
  root.onchange = report;
}
