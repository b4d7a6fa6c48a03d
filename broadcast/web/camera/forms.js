// Adding and changing cameras. `screen` is the panel's: `{ node, api, hall, change }`.

import { element } from "../dom.js";
import { field, hint, input, openDialog, suggesting } from "./dialog.js";
import { tablesOf } from "./outline.js";

const TYPES = { phone: "Phone or OBS", rtsp: "RTSP camera", usb: "USB camera" };
const ORDER = "One number, or several as they lie in the picture: left to right, the top row first.";

export const nextFreeBoard = ({ cameras }) => 1 + Math.max(0, ...cameras.flatMap(({ boards }) => boards.map(({ board }) => board)));

const boardsInput = (value) =>
  input({ value, required: true, pattern: "[ ,;]*([0-9]{1,3}([ ,;]+|$))+", title: "Numbers, such as 3 or 3, 4" });
const boardsIn = ({ value }) => value.match(/\d+/g).map(Number);
const copyable = (value) => input({ value, readOnly: true, onfocus: ({ target }) => target.select() });

/** The address's field for a type of camera, and its input. */
function addressField({ api }, type, placeholder) {
  if (type === "phone") return [hint("You get a QR code for the phone, and a key for OBS."), { value: "" }];
  const address = input({ required: !placeholder, maxLength: 1024, placeholder: placeholder ?? "" });
  const kept = placeholder ? "Leave it empty to keep the present one. " : "";
  if (type === "rtsp") {
    address.placeholder ||= "rtsp://user:password@192.168.1.20/stream";
    return [field("Address", address, `${kept}The camera's manual gives the path. The password is never shown again.`), address];
  }
  const node = field("Device", address, "Looking for cameras…");
  const list = (devices) => {
    const pick = (device) => element("button", { type: "button", className: "button", onclick: () => (address.value = device.address) }, device.name);
    node.lastChild.textContent = kept + (devices.length ? "Plugged into the server:" : "None is plugged into the server. Plug one in, or type its number.");
    node.append(element("div", { className: "row" }, ...devices.map(pick)));
    if (devices.length === 1 && !placeholder) address.value ||= devices[0].address;
  };
  api("GET", "/api/cameras/usb").then(list, ({ message }) => (node.lastChild.textContent = message));
  return [node, address];
}

export function addCamera(screen) {
  const boards = boardsInput(nextFreeBoard(screen.hall));
  const [choices, slot] = [element("div", { className: "segments" }), element("div")];
  let type, address;
  function choose(chosen) {
    const [node, control] = addressField(screen, chosen);
    [type, address] = [chosen, control];
    slot.replaceChildren(node);
    for (const choice of choices.children) choice.ariaPressed = choice.value === type;
  }
  for (const [value, label] of Object.entries(TYPES)) {
    choices.append(element("button", { type: "button", value, onclick: () => choose(value) }, label));
  }
  choose("rtsp");
  const add = () => screen.change("POST", "/api/cameras", { type, boards: boardsIn(boards), address: address.value });
  openDialog(screen.node, "Add a camera", [choices, slot, field("Tables in its picture", boards, ORDER)], { main: ["Add", add] });
}

export function editCamera(screen, camera) {
  const path = `/api/cameras/${camera.id}`;
  const boards = boardsInput(camera.boards.map(({ board }) => board).join(", "));
  const [addressNode, address] = camera.type === "phone" ? [] : addressField(screen, camera.type, camera.name);
  openDialog(
    screen.node,
    `Camera of ${tablesOf(camera.boards).toLowerCase()}`,
    [field("Tables in its picture", boards, ORDER), addressNode],
    {
      others: [["Remove", () => screen.change("DELETE", path), "danger"]],
      main: ["Save", () => screen.change("PATCH", path, { boards: boardsIn(boards), address: address?.value || null })],
    },
  );
}

export function showKey(screen, camera, code) {
  const page = `/camera#key=${camera.key}`;
  // OBS does not take a self-signed certificate, and the same port speaks plain HTTP.
  const server = screen.hall.phone_url?.replace(/^https(?=:\/\/([\d.]+|\[.*\]):)/, "http") ?? location.origin;
  return openDialog(
    screen.node,
    `Connect ${tablesOf(camera.boards).toLowerCase()}`,
    [
      code && element("img", { className: "code", src: code, alt: "QR code" }),
      code && hint("Scan it with a phone on the same Wi-Fi. When the browser warns of the certificate, open the details and go on."),
      element("a", { className: "button", href: page, target: "_blank" }, "Use this device's camera"),
      element(
        "details",
        {},
        element("summary", {}, "From OBS"),
        element(
          "div",
          { className: "stack" },
          hint("In Settings, Stream, choose the service WHIP."),
          field("Server", copyable(`${server}/whip/video`)),
          field("Bearer token", copyable(camera.key)),
        ),
      ),
      hint("A new code shuts out whoever has this one, and its printed card."),
    ],
    { others: [["Make a new code", () => screen.change("PATCH", `/api/cameras/${camera.id}`, { new_key: true })]] },
  );
}

export function editNetwork(screen) {
  const { settings, phone_urls: urls } = screen.hall;
  const url = input({ value: settings.phone_url, placeholder: urls[0] ?? "https://", pattern: "https://[^\\/]+/?", title: "Such as https://192.168.1.5:8000" });
  const stun = input({ value: settings.stun, placeholder: "None", pattern: "stun:.+", title: "Such as stun:stun.example.org:3478" });
  const save = () => screen.change("PUT", "/api/cameras/settings", { phone_url: url.value.replace(/\/$/, ""), stun: stun.value });
  openDialog(
    screen.node,
    "How phones connect",
    [
      field("Address in the QR codes", url, `Change it if phones cannot open the page. ${urls.length ? `This server is at ${urls.join(", ")}.` : ""}`),
      suggesting(url, urls.map((value) => [value, value])),
      field("STUN server", stun, "Only for phones on another network. With none, no outside server is contacted."),
    ],
    { main: ["Save", save] },
  );
}
