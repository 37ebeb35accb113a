// Draws markup that `tag` has escaped, and reports a plain click on one of its links.
export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".linked") ?? parentElement.appendChild(document.createElement("div"));
  root.className = "linked";
  if (root.drawn !== data) root.innerHTML = root.drawn = data;
  root.onclick = (event) => {
    const link = event.target.closest("a[href]");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    setTriggerValue("followed", link.getAttribute("href"));
  };
}
