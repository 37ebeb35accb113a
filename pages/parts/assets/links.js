// Draws markup that `tag` has escaped. A plain click on one of its links turns the page as Back and Forward do.
export default function ({ data, parentElement }) {
  const root = parentElement.querySelector(".linked") ?? parentElement.appendChild(document.createElement("div"));
  root.className = "linked";
  if (root.drawn !== data) root.innerHTML = root.drawn = data;
  root.onclick = (event) => {
    const link = event.target.closest("a[href]");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    history.pushState({}, "", link.getAttribute("href"));
    dispatchEvent(new PopStateEvent("popstate"));
  };
}
