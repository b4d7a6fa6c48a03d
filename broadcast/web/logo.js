// The event's logo. Its styles are in parts.css.

import { element } from "./dom.js";

export const logoImage = () => element("img", { className: "logo", alt: "", hidden: true });

/** Hides the image if the event has no logo. */
export function showLogo(image, event) {
  image.hidden = !event.logo;
  if (event.logo && image.getAttribute("src") !== event.logo) image.src = event.logo;
}
