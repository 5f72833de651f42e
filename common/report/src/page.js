"use strict";

for (const figure of document.querySelectorAll("figure")) {
  const button = document.createElement("button");
  button.textContent = "Save as SVG";
  button.onclick = () => {
    const svg = new XMLSerializer().serializeToString(figure.querySelector("svg"));
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
    link.download = `${figure.id}.svg`;
    link.click();
  };
  figure.querySelector("figcaption").append(" ", button);
}

// A mouse gets a mark's title from the browser. A finger cannot hover, so a tap shows it too.
const tip = document.createElement("pre");
tip.className = "tip";
tip.hidden = true;
document.body.append(tip);
document.addEventListener("click", (event) => {
  const mark = event.target.closest("svg :has(> title)");
  tip.hidden = !mark;
  if (mark) {
    tip.textContent = mark.querySelector("title").textContent;
    tip.style.left = "0";
    const room = document.documentElement.clientWidth - tip.offsetWidth - 4;
    tip.style.left = `${Math.min(event.pageX + 8, room)}px`;
    tip.style.top = `${event.pageY + 12}px`;
  }
});
