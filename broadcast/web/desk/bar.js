// The bar above the desk: what is on air and why, and the buttons that change it.

import { element, sentence, showText } from "../dom.js";
import { SAFE_DELAY_MINUTES } from "../gauge.js";

const button = (text, title, onclick) => element("button", { className: "button", title, onclick }, text);

export class DeskBar {
  #state = element("span", { id: "air-state" });
  #reason = element("p", { id: "air-reason" });
  #note = element("p", { id: "air-note", role: "status" });
  #take;
  #hold;
  #live;

  constructor({ onTake, onHold, onLive, onDraw }) {
    this.#take = button("Take", "Put the open board on air (T)", onTake);
    this.#hold = button("Hold", "Stay on the board that is on air (H)", onHold);
    this.#live = button("Back to live", "End the analysis (Esc)", onLive);
    const draw = button("Draw", "Drag on the board to draw arrows. The right mouse button always does.", () => {
      draw.ariaPressed = String(draw.ariaPressed !== "true");
      onDraw(draw.ariaPressed === "true");
    });
    draw.ariaPressed = "false";
    const words = element("div", { className: "grow" }, this.#reason, this.#note);
    const buttons = element("div", { className: "row" }, this.#take, this.#hold, draw, this.#live);
    this.root = element("section", { id: "air", className: "card", ariaLabel: "On air" }, this.#state, words, buttons);
  }

  /** `link` is the DeskLink, `opened` the board on this desk, and `view` the audience whose overlays it directs. */
  show(link, opened, view) {
    const { featured } = link.report;
    const isAnalysisOnAir = featured.analysis !== null && featured.analysis.board === featured.board;
    this.#state.textContent = isAnalysisOnAir ? "Analysis" : "On air";
    this.#state.classList.toggle("analysis", isAnalysisOnAir);
    showText(this.#reason, featured.reason ?? "There are no boards yet");
    this.#note.textContent = link.refusal ? `${sentence(link.refusal.message)}.` : noteOn(link, opened, view);
    this.#note.classList.toggle("failed", Boolean(link.refusal));
    this.#take.disabled = opened === null || (opened === featured.board && !isPublicElsewhere(link.report));
    this.#take.classList.toggle("danger", !this.#take.disabled);
    this.#hold.disabled = featured.board === null;
    this.#hold.ariaPressed = String(featured.held);
    this.#live.disabled = !link.analysis && !link.report.analysis;
    this.#live.classList.toggle("good", !this.#live.disabled);
  }
}

const isPublicElsewhere = ({ featured, public_board }) => public_board !== null && public_board !== featured.board;

/** How the overlays differ from what the commentator sees, or else what happens next. */
function noteOn({ report, analysis }, opened, view) {
  const { featured, boards } = report;
  const isEmbargoed = boards.find(({ board }) => board === opened)?.is_embargoed;
  if (opened !== null && opened !== featured.board) return `You are looking at board ${opened}, which is not on air.`;
  if (isPublicElsewhere(report))
    return `Overlays with no token show board ${report.public_board}. Take brings them here.`;
  if (analysis && isEmbargoed) {
    const where = view === "staff" ? "only on overlays with a token" : "off the overlays";
    return `For fair play, your analysis stays ${where}. Public advice or a delay of ${SAFE_DELAY_MINUTES} minutes lifts that.`;
  }
  if (analysis && !featured.analysis) return "Your analysis is not on the overlays.";
  if (!analysis && featured.analysis) return `Another desk is analysing board ${featured.analysis.board}.`;
  if (analysis) return "The overlays mirror your board. Esc returns to live.";
  return featured.held ? "Held: it stays on air until you take another board." : "The server chooses the next board.";
}
