// The Link view: a text, its answers with and without coherence, and the user's corrections.
import { get, latestOnly, OVERTAKEN, post, saveAs } from "./api.js";
import { Corrections } from "./corrections.js";
import { counted, el, fill } from "./dom.js";
import { LinkView, spanOf } from "./link-view.js";
import { button, choice, empty, openDialog, problem, searchDialog, shortcut, toast } from "./widgets.js";

const EXAMPLES = [
  "Cambridge lies across the river from Boston, and the road west runs through Worcester to Springfield.",
  "We left Dallas at dawn, ate in Paris, and were in Texarkana before Arkansas woke up.",
  "She flew from Caracas to Valencia, and took a bus to Barcelona and Maturín.",
];

export class LinkPage {
  constructor(about) {
    this.about = about;
    this.corrections = new Corrections(about.kb);
    this.latest = latestOnly();
    this.view = new LinkView({ choose: (mention, option) => this.#choose(mention, option), tools: (mention) => this.#tools(mention) });
    const onkeydown = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && this.#submit();
    this.input = el("textarea", { rows: 2, placeholder: "Paste a text", "aria-label": "Text to link", onkeydown });
    this.submit = button("Link", () => this.#submit(), { kind: "primary", title: "Ctrl+Enter" });
    this.coherence = el("input.switch", { type: "checkbox", role: "switch", checked: true, onchange: () => this.#show() });
    this.effect = el("span.muted.grow", { role: "status" });
    this.exporting = el("div.row");
    this.result = el("div", this.#welcome());
    this.root = el("div.stack", el("h1.unseen", "Link"), el("div.card.entry", this.input, this.submit), this.result, this.exporting);
    this.view.above.append(el("div.row", el("label.row", this.coherence, el("b", "Coherence")), this.effect));
    this.view.below.append(
      el("div.row", el("span.muted.small.hint", "← → move between names. A digit chooses that candidate."),
        button("Add a name", () => this.#addName(), { key: "N", kind: "quiet" }),
        button("Accept all", () => this.#acceptAll(), { key: "A", kind: "quiet", title: "Confirm every answer that you have not corrected" })),
    );
    this.#showExport();
  }

  onKey(event) {
    const key = shortcut(event)?.toLowerCase();
    if (!key || !this.view.root.isConnected) return;
    const mention = this.view.chosen;
    const actions = { a: () => this.#acceptAll(), n: () => this.#addName() };
    if (mention) Object.assign(actions, { f: () => this.#find(mention), x: () => this.#drop(mention) });
    const act = actions[key] ?? (/^\d$/.test(key) && (() => this.view.panel.querySelector(`[aria-keyshortcuts="${key}"]`)?.click()));
    if (!act) return;
    event.preventDefault();
    act();
  }

  #welcome() {
    const example = (text) => el("button.choice", { type: "button", onclick: () => this.#submit(text) }, text);
    const advice = "Each name is marked, with its candidates and the other names that decided it.";
    return el("div.card", empty("Which entity does each name mean?", el("p.muted", advice),
      !this.about.kb && el("div.choices", el("h3", "Try one"), EXAMPLES.map(example))));
  }

  #submit(text = this.input.value) {
    this.input.value = text;
    if (text.trim()) this.#link(text);
    else this.input.focus();
  }

  async #link(text, span) {
    const json = { text, mentions: this.corrections.mentionsOf(text)?.map(({ start, end }) => ({ start, end })) };
    const ask = (coherence) => post("page/link", { json, query: { coherence } });
    this.result.ariaBusy = this.submit.ariaBusy = true;
    try {
      if (new Blob([JSON.stringify(json)]).size > this.about.limits.body) {
        throw new Error(`The text is over the limit of ${this.about.limits.body / 1e6} MB. Use sameas link for it.`);
      }
      [this.withCoherence, this.without] = await this.latest(Promise.all([ask("attention"), ask("none")]));
      this.text = text;
      if (this.view.root.parentNode !== this.result) fill(this.result, this.view.root);
      this.#show(span ?? null);
      if (this.view.chosen) this.view.select(this.view.chosen, { focus: true });
    } catch (error) {
      if (error === OVERTAKEN) return;
      fill(this.result, problem(error.message));
    }
    this.result.ariaBusy = this.submit.ariaBusy = false;
  }

  #show(span = this.view.chosen && spanOf(this.view.chosen)) {
    const isOn = this.coherence.checked;
    const [shown, other] = isOn ? [this.withCoherence, this.without] : [this.without, this.withCoherence];
    const others = new Map(other.mentions.map((mention) => [spanOf(mention), mention]));
    const labels = this.corrections.labelsOf(this.text);
    const when = isOn ? "Without coherence" : "With coherence";
    this.mentions = shown.mentions.map((mention) => {
      const twin = others.get(spanOf(mention));
      const otherwise = twin && twin.entity !== mention.entity && { when, mention: twin };
      return { ...mention, label: labels.get(spanOf(mention)), otherwise };
    });
    const changed = this.mentions.filter((mention) => mention.otherwise).length;
    fill(this.effect, changed
      ? [el("mark", `${changed} of ${counted(this.mentions.length, "answer")}`), isOn ? " would change without it" : " changed without it"]
      : this.mentions.length > 0 && "It changes no answer here");
    this.view.show({ text: this.text, mentions: this.mentions }, span);
    this.#showExport();
  }

  #tools(mention) {
    return el("div.row",
      button("Find another", () => this.#find(mention), { key: "F" }),
      button("Not a name", () => this.#drop(mention), { key: "X" }));
  }

  /** Choosing the same answer again takes the label back. */
  #choose(mention, { entity, name }) {
    mention.label = mention.label?.entity === entity ? undefined : { entity, name: entity === null ? null : name };
    this.#keep();
  }

  #acceptAll() {
    for (const mention of this.mentions) mention.label ??= { entity: mention.entity, name: mention.name };
    this.#keep();
  }

  #keep() {
    this.corrections.set(this.text, this.mentions);
    this.#show();
    if (this.view.chosen) this.view.select(this.view.chosen, { focus: true });
  }

  #find(mention) {
    searchDialog("Find an entity", mention.text, async (name) => {
      const { entities } = await get("api/entities", { name });
      return entities.map(({ id, name, gloss }) =>
        choice(name, [gloss, id].filter(Boolean).join(" · "), () => this.#choose(mention, { entity: id, name })));
    });
  }

  #drop(mention) {
    const [text, before] = [this.text, this.mentions];
    this.#respan(text, before.filter((other) => other !== mention));
    toast(`“${mention.text}” is no longer marked.`, button("Undo", () => this.#respan(text, before, spanOf(mention)), { kind: "quiet" }));
  }

  #addName() {
    searchDialog("Add a name as the text has it", getSelection().toString().trim(), async (typed) => {
      const [text, found] = [this.text, []];
      for (let at = text.indexOf(typed); at >= 0 && found.length < 20; at = text.indexOf(typed, at + typed.length)) {
        const start = Array.from(text.slice(0, at)).length;
        const added = { start, end: start + Array.from(typed).length };
        const clear = this.mentions.filter((other) => other.end <= added.start || added.end <= other.start);
        const mentions = [...clear, added].sort((a, b) => a.start - b.start);
        const context = `…${text.slice(Math.max(0, at - 30), at + typed.length + 30)}…`;
        found.push(choice(typed, context, () => this.#respan(text, mentions, spanOf(added))));
      }
      return found;
    });
  }

  #respan(text, mentions, span) {
    this.corrections.set(text, mentions);
    this.#link(text, span);
  }

  #showExport() {
    const documents = this.corrections.documents;
    const labels = documents.flatMap(({ mentions }) => mentions).filter((mention) => "entity" in mention).length;
    const save = () => saveAs("corrections.jsonl", new Blob([this.corrections.asJsonLines()], { type: "application/jsonl" }));
    fill(this.exporting, this.corrections.byText.size > 0 && el("div.card.row.grow",
      el("span.summary", el("b", `${counted(labels, "label")} in ${counted(documents.length, "text")}`),
        el("span.muted", ", kept in this browser. sameas train link needs five texts or more.")),
      button("Forget…", () => this.#forget(), { kind: "quiet" }),
      button("Export training documents", save, { disabled: !labels })));
  }

  #forget() {
    const forget = (text) => {
      this.corrections.forget(text);
      if (this.text) this.#link(this.text);
      this.#showExport();
    };
    openDialog("Forget corrections", el("div.choices",
      choice("Of this text", "Its names are found afresh.", () => forget(this.text), !this.corrections.mentionsOf(this.text)),
      choice("Of every text", "This cannot be undone.", () => forget())));
  }
}
