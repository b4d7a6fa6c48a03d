// The routes and the websocket's messages, drawn from the server's own schemas.

import { getJson } from "../api.js";
import { byId, element, sentence, showText } from "../dom.js";
import { showTopbar } from "../shell.js";
import { dotted } from "../wording.js";
import { Schemas, folded, prose } from "./schema.js";

const TONES = { get: "info", post: "good", put: "warn", patch: "warn", delete: "bad" };

const firstSentence = (text = "") => text.split(/(?<=\.)\s/)[0];
const titled = (title, rows) => (rows.length ? [element("h3", {}, title), ...rows] : []);

function route(schemas, { path, method, description, summary, parameters = [], requestBody, responses }) {
  const parameter = ({ name, schema, required, description, in: place }) =>
    schemas.field(name, schema ?? {}, { description, remark: dotted(`in the ${place}`, !required && "optional") });
  const bodies = (content = {}) => Object.entries(content).map(([type, { schema = {} }]) => [type, schema]);
  const answer = ([status, { description, content }]) => {
    const [type, schema] = bodies(content)[0] ?? [];
    return schemas.field(status, type?.endsWith("json") ? schema : { type: type ?? "no body" }, { description });
  };
  const heading = [
    element("span", { className: `badge ${TONES[method] ?? ""}` }, method.toUpperCase()),
    element("code", { className: "name" }, path),
    prose(firstSentence(description) || summary),
  ];
  return folded(heading, () => [
    prose(description?.slice(firstSentence(description).length).trim()),
    ...titled("Parameters", parameters.map(parameter)),
    ...titled(
      "Body",
      bodies(requestBody?.content).map(([type, schema]) => schemas.field(type, schema)),
    ),
    ...titled("Answers", Object.entries(responses).map(answer)),
  ]);
}

function showRoutes(api) {
  const [schemas, groups] = [new Schemas(api), new Map()];
  for (const [path, methods] of Object.entries(api.paths)) {
    for (const [method, operation] of Object.entries(methods)) {
      const group = operation.tags?.[0] ?? (method === "get" ? "Reading" : "Changing");
      groups.set(group, [...(groups.get(group) ?? []), route(schemas, { path, method, ...operation })]);
    }
  }
  const heading = (group) => element("div", { className: "heading" }, element("h2", {}, sentence(group)));
  byId("routes").append(
    ...[...groups].map(([group, routes]) => element("section", { className: "card" }, heading(group), ...routes)),
  );
  showText(byId("version"), api.info.version);
}

function showMessages(document) {
  const schemas = new Schemas(document);
  const message = ({ description, ...schema }) =>
    folded([element("code", { className: "name" }, schema.properties.type.const), prose(description)], () =>
      schemas.fields(schema),
    );
  byId("messages").append(...document.oneOf.map((choice) => message(schemas.resolve(choice))));
}

showTopbar("/docs");
Promise.all([getJson("/openapi.json").then(showRoutes), getJson("/api/messages.json").then(showMessages)]).catch(
  ({ message }) => showText(byId("problem"), sentence(message)),
);
