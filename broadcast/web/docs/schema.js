// A JSON schema as a list of fields. A field that is an object opens to show its own.

import { element } from "../dom.js";

const LIMITS = {
  minimum: "from",
  exclusiveMinimum: "over",
  maximum: "to",
  exclusiveMaximum: "under",
  maxLength: "length up to",
  maxItems: "items up to",
};

/** A description, with its `code` marked. */
export const prose = (text) =>
  text &&
  element(
    "p",
    { className: "prose" },
    ...text.split("`").map((part, at) => (at % 2 ? element("code", {}, part) : part)),
  );

/** A <details> whose content is built when it is first opened, since schemas may refer to themselves. */
export function folded(summary, build) {
  const details = element("details", {}, element("summary", {}, ...summary));
  details.addEventListener("toggle", () => details.append(element("div", { className: "inside" }, ...build())), {
    once: true,
  });
  return details;
}

const choicesOf = (schema) => schema.anyOf ?? schema.oneOf;

export class Schemas {
  #document;

  /** `document` is what the schemas' `$ref`s point into. */
  constructor(document) {
    this.#document = document;
  }

  resolve(schema) {
    return (
      schema.$ref
        ?.split("/")
        .slice(1)
        .reduce((node, key) => node[key], this.#document) ?? schema
    );
  }

  /** One line: a name, its type, and what is said of it. */
  field(name, schema, { description = schema.description, remark } = {}) {
    const summary = [
      element("code", { className: "name" }, name),
      element("span", { className: "type" }, this.#typeOf(schema)),
      remark && element("span", { className: "dim" }, remark),
      prose(description),
    ];
    const objects = this.#objectsIn(schema);
    if (!objects.length) return element("div", { className: "leaf" }, ...summary);
    const choice = (object) =>
      folded([element("span", { className: "type" }, object.title)], () => this.fields(object));
    return folded(summary, () => (objects.length === 1 ? this.fields(objects[0]) : objects.map(choice)));
  }

  fields({ description, properties = {} }) {
    return [prose(description), ...Object.entries(properties).map(([name, schema]) => this.field(name, schema))];
  }

  #objectsIn(schema) {
    const resolved = this.resolve(schema);
    if (resolved.properties) return [resolved];
    return (choicesOf(resolved) ?? (resolved.items ? [resolved.items] : [])).flatMap((inner) => this.#objectsIn(inner));
  }

  #typeOf(given) {
    const schema = this.resolve(given);
    if (schema.properties) return schema.title ?? "object";
    if ("const" in schema) return JSON.stringify(schema.const);
    if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(" | ");
    if (choicesOf(schema))
      return choicesOf(schema)
        .map((choice) => this.#typeOf(choice))
        .join(" | ");
    if (schema.items) return `list of ${this.#typeOf(schema.items)}`;
    const limits = Object.entries(LIMITS).flatMap(([key, words]) => (key in schema ? [`${words} ${schema[key]}`] : []));
    return [schema.format ?? schema.type ?? "anything", ...limits].join(" ");
  }
}
