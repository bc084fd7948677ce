// One linked text, and what the user can do to its names.
import { get } from "../api.js";
import { counted, el, fill } from "../dom.js";
import { LinkView, spanOf } from "../link-view.js";
import { button, choice, openDialog, searchDialog, toast } from "../widgets.js";
import { bare, isLabelled, overlap } from "./marks.js";

const MOST_LISTED = 50, CONTEXT = 40;

const labelled = (mention, { entity, name, description }) =>
  ({ ...bare(mention), entity, name: entity === null ? null : name, ...(entity !== null && description && { description }) });

export class Editor {
  /** `commit(name, before, after, span)` makes a change, and shows it with that span chosen. */
  constructor(commit) {
    this.commit = commit;
    this.view = new LinkView(this);
    this.joint = el("input.switch", { type: "checkbox", role: "switch", checked: true, onchange: () => this.#render() });
    this.effect = el("span.muted.grow", { role: "status" });
    this.view.above.append(el("div.row", el("label.row", this.joint, el("b", "Let names inform each other")), this.effect));
    this.view.below.append(el("p.muted.small.hint", "← → move between names. A digit chooses that candidate. To add a name, select it and press N."));
    this.root = this.view.root;
    this.root.tabIndex = -1;
  }

  show(answers, marks, span) {
    const isSameText = answers.text === this.answers?.text;
    Object.assign(this, { answers, marks });
    this.#render(span ?? (isSameText ? undefined : null));
    answers.complete(marks).then((isNew) => isNew && answers === this.answers && this.#render(), (error) => toast(error.message));
  }

  get span() {
    return this.view.chosen && bare(this.view.chosen);
  }

  focus() {
    if (this.view.chosen) this.view.select(this.view.chosen, { focus: true });
    else this.root.focus({ preventScroll: true });
  }

  /** What a key does, if anything. */
  action(key) {
    const mention = this.view.chosen;
    if (/^\d$/.test(key)) return () => this.view.panel.querySelector(`[aria-keyshortcuts="${key}"]`)?.click();
    const ofMention = mention && { f: () => this.#find(mention), x: () => this.#drop(mention) };
    return { a: () => this.acceptAll(), n: () => this.addName(), ...ofMention }[key];
  }

  #render(span = this.span) {
    const isJoint = this.joint.checked;
    this.mentions = this.marks.map((mark) => this.answers.mention(mark, isJoint));
    const changed = this.mentions.filter((mention) => mention.otherwise && !mention.label).length;
    fill(this.effect, changed > 0 && [el("mark", `${changed} of ${counted(this.mentions.length, "answer")}`), isJoint ? " would change without it" : " changed without it"]);
    this.view.show({ text: this.answers.text, mentions: this.mentions }, span);
  }

  #markOf(mention) {
    return this.marks.find((mark) => spanOf(mark) === spanOf(mention));
  }

  tools(mention) {
    return el("div.row",
      button("Find another", () => this.#find(mention), { key: "F" }),
      button("Not a name", () => this.#drop(mention), { key: "X" }));
  }

  /** Choosing the same candidate again takes the label back. */
  choose(mention, option) {
    if (mention.label?.entity !== option.entity) this.#label(mention, option);
    else this.commit(`taking back the label of “${mention.text}”`, [mention.label], [bare(mention)], mention);
  }

  #label(mention, option) {
    const mark = this.#markOf(mention);
    if (mark) this.commit(`labelling “${mention.text}”`, [mark], [labelled(mention, option)], mention);
  }

  acceptAll() {
    const open = this.mentions.filter((mention) => !mention.label && !mention.isPending);
    if (!open.length) return toast("Every name has a label already.");
    const answerOf = (mention) => mention.candidates.find(({ entity }) => entity === mention.entity) ?? mention;
    const count = counted(open.length, "answer");
    this.commit(`accepting ${count}`, open.map(bare), open.map((mention) => labelled(mention, answerOf(mention))), this.span);
    toast(`Accepted ${count}.`);
  }

  #find(mention) {
    searchDialog("Find an entity", mention.text, async (name) => {
      const { entities } = await get("api/entities", { name, limit: MOST_LISTED });
      return entities.map(({ id, name, gloss }) =>
        choice(name, [gloss, id].filter(Boolean).join(" · "), () => this.#label(mention, { entity: id, name, description: gloss })));
    });
    document.querySelector("dialog[open]").classList.add("entities");
  }

  #drop(mention) {
    this.commit(`unmarking “${mention.text}”`, [this.#markOf(mention)], [], mention);
    toast(`“${mention.text}” is no longer marked.`);
  }

  /** The selected words, or else those that the user then types. */
  addName() {
    const selected = this.view.selected();
    if (selected) return this.#add(selected);
    searchDialog("Add a name as the text has it", "", async (typed) => this.#occurrences(typed.trim()).map((span) => {
      const around = this.answers.typed({ start: Math.max(0, span.start - CONTEXT), end: span.end + CONTEXT });
      return choice(this.answers.typed(span), `…${around}…`, () => this.#add(span));
    }));
  }

  /** Those that are not marked yet, from the user's place onward. */
  #occurrences(typed) {
    const [{ text }, marked, found] = [this.answers, new Set(this.marks.map(spanOf)), []];
    let [done, start] = [0, 0];
    for (let at = text.indexOf(typed); at >= 0; at = text.indexOf(typed, at + typed.length)) {
      start += Array.from(text.slice(done, at)).length;
      done = at;
      found.push({ start, end: start + Array.from(typed).length });
    }
    const isPassed = (span) => span.end <= (this.span?.start ?? 0);
    return found.filter((span) => !marked.has(spanOf(span))).sort((a, b) => isPassed(a) - isPassed(b)).slice(0, MOST_LISTED);
  }

  #add(span) {
    getSelection().removeAllRanges();
    const name = this.answers.typed(span);
    if (this.#markOf(span)) {
      this.#render(span);
      this.focus();
      return toast(`“${name}” is marked already.`);
    }
    const replaced = this.marks.filter((mark) => overlap(mark, span));
    const quoted = (marks) => marks.map((mark) => `“${this.answers.typed(mark)}”`).join(", ");
    const add = () => {
      this.commit(`adding “${name}”`, replaced, [span], span);
      if (replaced.length) toast(`“${name}” replaces ${quoted(replaced)}.`);
    };
    const labels = replaced.filter(isLabelled);
    if (!labels.length) return add();
    openDialog(`“${name}” overlaps what you labelled`, el("div.choices",
      choice("Leave it as it is", `Keeps ${quoted(labels)}.`, () => this.focus()),
      choice(`Mark “${name}” instead`, `Removes ${counted(labels.length, "label")}.`, add)));
  }
}
