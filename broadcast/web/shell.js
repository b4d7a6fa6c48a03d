// What every viewers' page has at its top, and whose view it is.

import { CONSOLE_TOKEN_KEY, download, takeToken } from "./api.js";
import { element, sentence } from "./dom.js";

const LINKS = { "/wall": "Boards", "/standings": "Standings", "/archive": "Archive", "/overlay": "Overlays", "/docs": "API" };
const TOKEN_KEY = "viewer-token";

/** Ends an address that asks for the view of whoever is signed in to the console, so that it need hold no token. */
export const AS_SIGNED_IN = "#signed-in";

/** A staff token that an address gave this tab, or null. The console's own is used only if the address says so. */
export function tabToken(key = TOKEN_KEY) {
  addEventListener("hashchange", () => location.hash.includes("token=") && location.reload());
  try {
    if (location.hash === AS_SIGNED_IN && key === TOKEN_KEY) {
      sessionStorage.setItem(key, localStorage.getItem(CONSOLE_TOKEN_KEY) ?? "");
      history.replaceState(null, "", location.pathname + location.search);
    }
    return takeToken(sessionStorage, key, { canStay: true }) || null;
  } catch {
    return null; // Storage is often blocked in a page that another site embeds.
  }
}

/** Marks a view as undelayed, so that nobody takes it for the public's, and offers the way back. */
export function staffBadge(key = TOKEN_KEY) {
  const leave = () => {
    sessionStorage.removeItem(key);
    location.reload();
  };
  const title = "You see the games with no delay. Click to see what the public sees.";
  return element("button", { id: "staff", className: "badge warn", title, onclick: leave }, "Staff view ×");
}

/** `current` is the address of the link to mark; `extras` go at the right. */
export function showTopbar(current, ...extras) {
  const link = ([href, text]) => element("a", { href, ariaCurrent: href === current ? "page" : null }, text);
  const logo = element("img", { src: "/static/icon.svg", alt: "" });
  const brand = element(
    "a",
    { className: "brand", href: "/", ariaLabel: "Boardcast" },
    logo,
    element("span", {}, "Boardcast"),
  );
  const links = element("nav", {}, ...Object.entries(LINKS).map(link));
  document.body.prepend(element("header", { className: "topbar" }, brand, links, ...extras));
}

/** Makes a link save a file, as this audience may see it. */
export function linkFile(link, href, name, token) {
  Object.assign(link, { href, download: name });
  link.onclick = (event) => {
    if (!token) return;
    event.preventDefault();
    download(href, name, token).catch((refusal) => alert(sentence(refusal.message)));
  };
}
