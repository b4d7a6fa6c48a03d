// The replay and the exercises of a game's page, whose markup is in game.jinja.
// This is a plain script with no imports, because browsers load no module from a disk.

{
  const FILES = "abcdefgh";
  const SVG = "http://www.w3.org/2000/svg";
  const KEYS = { ArrowLeft: "back", ArrowRight: "next" };
  const WRONG_MOVE_MS = 1200;

  const shape = (tag, attributes) => {
    const node = document.createElementNS(SVG, tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    return node;
  };

  const squaresOf = (uci) => (uci ? [uci.slice(0, 2), uci.slice(2, 4)] : []);

  /** Redraws a diagram that board.jinja made. */
  class DiagramView {
    constructor(svg, flipped = false) {
      this.svg = svg;
      this.flipped = flipped;
    }

    /** `marks` maps a class, such as `last`, to its squares. */
    show(fen, marks = {}) {
      const cells = fen.split(" ")[0].replace(/\d/g, (count) => ".".repeat(count));
      const pieces = [...cells.replaceAll("/", "")].flatMap((letter, index) => {
        if (letter === ".") return [];
        const href = `#${letter < "a" ? "w" : "b"}${letter.toUpperCase()}`;
        return shape("use", { href, ...this.#cell(FILES[index % 8] + (8 - Math.floor(index / 8))) });
      });
      const squares = Object.entries(marks).flatMap(([kind, names]) =>
        names.map((name) => {
          const { x, y } = this.#cell(name);
          if (kind === "target") return shape("circle", { class: kind, cx: x + 0.5, cy: y + 0.5, r: 0.16 });
          return shape("rect", { class: kind, x, y, width: 1, height: 1 });
        }),
      );
      this.svg.querySelector(".pieces").replaceChildren(...pieces);
      this.svg.querySelector(".marks").replaceChildren(...squares);
      this.svg.querySelector(".coordinates").setAttribute("href", `#coordinates-${this.flipped ? "black" : "white"}`);
    }

    squareAt({ clientX, clientY }) {
      const { left, top, width } = this.svg.getBoundingClientRect();
      const [x, y] = [clientX - left, clientY - top].map((at) => Math.floor((8 * at) / width));
      return this.flipped ? `${FILES[7 - x]}${y + 1}` : `${FILES[x]}${8 - y}`;
    }

    #cell(square) {
      const file = FILES.indexOf(square[0]);
      const rank = square[1] - 1;
      return this.flipped ? { x: 7 - file, y: rank } : { x: file, y: 7 - rank };
    }
  }

  /** "Try it yourself". The card's `data-state` is `asking`, `trying` or `answered`, and review.css follows it. */
  class Exercise {
    #card;
    #fen;
    #moves;
    #board;
    #selected = null;
    #timer = null;

    constructor(card) {
      const { fen, moves } = JSON.parse(card.dataset.exercise);
      this.#card = card;
      this.#fen = fen;
      this.#moves = moves;
      this.#board = new DiagramView(card.querySelector(".diagram"), fen.includes(" b "));
      card.dataset.state = "asking";

      const list = card.querySelector("select");
      list.append(...moves.map(({ san, uci }) => new Option(san, uci)));
      list.onchange = () => {
        const chosen = moves.find(({ uci }) => uci === list.value);
        list.value = "";
        if (chosen) this.#play(chosen);
      };
      card.querySelector("[data-action=try]").onclick = () => this.#start();
      card.querySelector("[data-action=reveal]").onclick = () => this.#enter("answered", "");
      this.#board.svg.onpointerdown = (event) => this.#touch(this.#board.squareAt(event));
      this.#board.svg.onpointerup = (event) => this.#moveTo(this.#board.squareAt(event));
    }

    #start() {
      this.#enter("trying", `Find a better move for ${this.#board.flipped ? "Black" : "White"}.`);
      this.#card.scrollIntoView({ block: "nearest" });
    }

    #enter(state, feedback) {
      clearTimeout(this.#timer);
      this.#selected = null;
      this.#card.dataset.state = state;
      this.#card.querySelector(".feedback").textContent = feedback;
      this.#board.show(this.#fen);
    }

    #touch(square) {
      if (this.#card.dataset.state !== "trying" || this.#moveTo(square)) return;
      clearTimeout(this.#timer);
      const target = this.#moves.filter(({ uci }) => uci.startsWith(square)).map(({ uci }) => uci.slice(2, 4));
      this.#selected = target.length ? square : null;
      this.#board.show(this.#fen, this.#selected ? { selected: [square], target: [...new Set(target)] } : {});
    }

    /** Returns whether the selected piece could go there. A pawn becomes a queen; the list has the other pieces. */
    #moveTo(square) {
      const path = `${this.#selected}${square}`;
      const move = this.#moves.find(({ uci }) => uci === path || uci === `${path}q`);
      if (move) this.#play(move);
      return Boolean(move);
    }

    #play({ uci, fen, good, answer }) {
      this.#enter(good ? "answered" : "trying", answer);
      if (good) return;
      this.#board.show(fen, { wrong: squaresOf(uci) });
      this.#timer = setTimeout(() => this.#board.show(this.#fen), WRONG_MOVE_MS);
    }
  }

  class GameReview extends HTMLElement {
    #steps;
    #board;
    #count = 0;

    connectedCallback() {
      this.#steps = JSON.parse(this.dataset.replay);
      this.#board = new DiagramView(this.querySelector(".table .diagram"));
      this.classList.add("scripted");
      for (const card of this.querySelectorAll("[data-exercise]")) new Exercise(card);

      for (const button of this.querySelectorAll(".steps button")) {
        button.onclick = () => this.#act(button.dataset.action);
      }
      for (const button of this.querySelectorAll("[data-step]")) {
        button.onclick = () => {
          this.#go(Number(button.dataset.step));
          this.querySelector(".table").scrollIntoView({ block: "nearest" });
        };
      }
      this.querySelector(".graph")?.addEventListener("click", ({ clientX, currentTarget }) => {
        const { left, width } = currentTarget.getBoundingClientRect();
        this.#go(Math.round(((clientX - left) / width) * (this.#steps.length - 1)));
      });
      addEventListener("keydown", this.#onKey);
      this.#go(0);
    }

    disconnectedCallback() {
      removeEventListener("keydown", this.#onKey);
    }

    #onKey = (event) => {
      const isForBrowser = event.altKey || event.ctrlKey || event.metaKey;
      if (!KEYS[event.key] || isForBrowser || event.target.matches("input, select, textarea")) return;
      event.preventDefault();
      this.#act(KEYS[event.key]);
    };

    #act(action) {
      if (action === "flip") this.#board.flipped = !this.#board.flipped;
      const counts = { first: 0, back: this.#count - 1, next: this.#count + 1, last: this.#steps.length - 1 };
      this.#go(counts[action] ?? this.#count);
    }

    #go(count) {
      this.#count = Math.max(0, Math.min(count, this.#steps.length - 1));
      const { fen, uci, note } = this.#steps[this.#count];
      this.#board.show(fen, { last: squaresOf(uci) });
      this.querySelector(".step-note").textContent = note;
      this.querySelector(".cursor")?.setAttribute("d", `M${this.#count} -1V2`);

      const list = this.querySelector(".moves");
      list.querySelector("[aria-current]")?.removeAttribute("aria-current");
      const current = list.querySelector(`[data-step="${this.#count}"]`);
      current?.setAttribute("aria-current", "step");
      list.scrollTop = (current?.offsetTop ?? 0) - list.clientHeight / 2;
    }
  }

  customElements.define("game-review", GameReview);

  const printButton = document.getElementById("print");
  printButton.hidden = false;
  printButton.onclick = () => print();
}
