// The static site's search, and the snippet that embeds a game. A plain script, since it must run from a disk.

{
  const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

  const offerSearch = (form) => {
    const games = [...document.querySelectorAll(".game-list li")].map((row) => [row, plain(row.dataset.words)]);
    const filter = () => {
      const words = plain(form.elements.words.value).split(/[\s,]+/);
      const event = form.elements.event.value;
      let count = 0;
      for (const [row, text] of games) {
        row.hidden = !words.every((word) => text.includes(word)) || (event !== "" && row.dataset.event !== event);
        if (!row.hidden) count += 1;
      }
      const found = `${count} ${count === 1 ? "game" : "games"}`;
      document.getElementById("count").textContent = count ? found : "No game matches.";
    };
    form.hidden = false;
    form.oninput = filter;
    form.onsubmit = (event) => event.preventDefault();
    addEventListener("pageshow", filter); // Going back restores what was typed.
  };

  const offerSnippet = (button) => {
    const box = document.getElementById("snippet");
    const frame = document.createElement("iframe");
    const attributes = { title: "Chess game", width: 420, height: 640, style: "max-width: 100%; border: 0" };
    frame.setAttribute("src", new URL("#embed", location.href));
    for (const [name, value] of Object.entries(attributes)) frame.setAttribute(name, value);
    box.querySelector("textarea").value = frame.outerHTML;
    box.querySelector("small").hidden = location.protocol !== "file:";
    button.hidden = false;
    button.onclick = () => {
      box.hidden = !box.hidden;
      box.querySelector("textarea").select();
    };
    document.body.classList.toggle("embedded", location.hash === "#embed");
  };

  const form = document.getElementById("search");
  if (form) offerSearch(form);
  else offerSnippet(document.getElementById("show-snippet"));
}
