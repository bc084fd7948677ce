// The server's OpenAPI description as a page to read.
import { el, fill } from "../dom.js";

const main = document.querySelector("main");
const root = new URL("../../", location.href);

const prose = (text = "") => text.split("`").map((part, place) => (place % 2 ? el("code", part) : part));

function resolved(api, schema) {
  return schema.$ref ? api.components.schemas[schema.$ref.split("/").at(-1)] : schema;
}

function typeOf(api, given) {
  const schema = resolved(api, given);
  if (schema.enum) return schema.enum.join(", ");
  if (schema.anyOf) return schema.anyOf.map((one) => typeOf(api, one)).join(" or ");
  if (schema.items) return `list of ${typeOf(api, schema.items).replace(/\b(object|string|number|integer)\b/g, "$1s")}`;
  const range = "minimum" in schema && "maximum" in schema ? ` from ${schema.minimum} to ${schema.maximum}` : "";
  return `${schema.type ?? "any"}${range}`;
}

function field(api, name, schema, { isRequired, description = schema.description }) {
  const facts = [typeOf(api, schema), isRequired && "required", schema.default !== undefined && `default ${JSON.stringify(schema.default)}`];
  return el("li", el("code", name), el("span.muted", ` ${facts.filter(Boolean).join("; ")}. `), prose(description), fields(api, schema));
}

/** The keys of an object, or of the objects in a list. */
function fields(api, given, showsRequired = false) {
  const schema = resolved(api, given);
  if (schema.items || schema.anyOf) return [schema.items ?? schema.anyOf].flat().map((one) => fields(api, one, showsRequired));
  const line = ([name, one]) => field(api, name, one, { isRequired: showsRequired && schema.required?.includes(name) });
  return schema.properties && el("ul", Object.entries(schema.properties).map(line));
}

function content(api, title, types = {}, showsRequired = false) {
  return Object.entries(types).map(([type, { schema = {} }]) => [
    el("h3", title), el("p", el("code", type), schema.description && ` ${schema.description}`), fields(api, schema, showsRequired),
  ]);
}

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

const exampleOf = (schema) => schema?.examples?.[0];

/** A command that works as it stands, or nothing if the description lacks an example. */
function curl(api, { path, parameters = [], requestBody }) {
  const url = new URL(path.slice(1), root);
  for (const { name, in: place, required, schema } of parameters) {
    const example = exampleOf(schema);
    if (example === undefined && required) return null;
    if (place === "path") url.pathname = url.pathname.replace(encodeURI(`{${name}}`), encodeURIComponent(example));
    else if (example !== undefined) url.searchParams.set(name, example);
  }
  const words = [`curl ${quoted(url.href)}`, api.security && '-H "Authorization: Bearer $SAMEAS_TOKEN"'];
  for (const [type, { schema }] of Object.entries(requestBody?.content ?? {}).slice(0, 1)) {
    const example = exampleOf(resolved(api, schema));
    if (example === undefined) return null;
    const body = type.includes("json") ? JSON.stringify(example) : type.includes("form") ? `${new URLSearchParams(example)}` : example;
    words.push(`-H ${quoted(`Content-Type: ${type}`)}`, `-d ${quoted(body)}`);
  }
  return el("pre", words.filter(Boolean).join(" \\\n  "));
}

function section(api, route) {
  const parameters = (route.parameters ?? []).map(({ name, schema, required, description }) => field(api, name, schema, { isRequired: required, description }));
  return el("section.card.stack", { id: route.operationId },
    el("h2", el("code", route.title)), el("p", prose(route.description ?? route.summary)), curl(api, route),
    parameters.length > 0 && [el("h3", "In the address"), el("ul", parameters)],
    content(api, "Body", route.requestBody?.content, true), content(api, "Answer", route.responses[200]?.content));
}

function show(api) {
  const routes = Object.entries(api.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, route]) => ({ ...route, path, title: `${method.toUpperCase()} ${path}` })));
  const entry = ({ operationId, title, description, summary }) =>
    el("li", el("a", { href: `#${operationId}` }, el("code", title)), " ", el("span.muted", prose((description ?? summary).split(/(?<=\.)\s/)[0])));
  fill(main,
    el("h1", `The API of sameas ${api.info.version}`),
    el("p", `${api.info.summary} A refusal has a status of 400 or more and the body `, el("code", '{"error": "the cause and the fix"}'),
      ". Programs can read all this in ", el("a", { href: new URL("openapi.json", root) }, "openapi.json"), "."),
    el("nav.card", { "aria-label": "Routes" }, el("ul", routes.map(entry))),
    routes.map((route) => section(api, route)));
}

const failed = () => fill(main, el("p.problem", { role: "alert" }, "The server does not answer. Check that sameas serve is still running."));
fetch(new URL("openapi.json", root)).then((answer) => answer.json()).then(show, failed);
