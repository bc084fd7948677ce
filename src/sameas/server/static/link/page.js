// The Link view: which text is open, how corrections follow its edits, and undo.
import { latestOnly, OVERTAKEN } from "../api.js";
import { counted, el, fill } from "../dom.js";
import { button, choice, empty, isEcho, openDialog, problem, shortcut, toast } from "../widgets.js";
import { Answers } from "./answers.js";
import { Corrections, tabValue } from "./corrections.js";
import { Editor } from "./editor.js";
import { applied, bare, carried } from "./marks.js";
import { exportTexts, textList } from "./text-list.js";

const EXAMPLES = [
  "Cambridge lies across the river from Boston, and the road west runs through Worcester to Springfield.",
  "We left Dallas at dawn, ate in Paris, and were in Texarkana before Arkansas woke up.",
  "She flew from Caracas to Valencia, and took a bus to Barcelona and Maturín.",
];

/** Words that were typed into a text, or only added to it, leave no doubt that it is the same text. */
function isPlainEdit({ earlier, lost, mayDiffer }, edited) {
  return earlier.text === edited ? earlier.of_old >= 0.5 : earlier.of_old === 1 && earlier.of_new >= 0.5 && !lost && !mayDiffer;
}

export class LinkPage {
  #listing = { texts: [] };
  #latestOpening = latestOnly();
  #latestRefresh = latestOnly();
  /** The linked text that the box holds an edit of, unless it has been emptied or pasted over since. */
  #edited;

  constructor(about) {
    this.about = about;
    this.corrections = new Corrections(about, () => this.#refresh());
    this.place = tabValue(`sameas place ${about.texts}`);
    this.editor = new Editor((name, before, after, span) => this.#correct(name, before, after, span));
    this.input = el("textarea", {
      rows: 2, placeholder: "Paste a text", "aria-label": "Text to link",
      onkeydown: (event) => this.#onInputKey(event),
      onbeforeinput: ({ target }) => {
        if (target.selectionEnd - target.selectionStart >= target.value.trim().length) this.#edited = undefined;
      },
    });
    this.submit = button("Link", () => this.#submit(), { kind: "primary", title: "Ctrl+Enter" });
    this.buttons = {
      undo: button("Undo", () => this.#undo(), { key: "U" }),
      redo: button("Redo", () => this.#redo(), { key: "R" }),
      add: button("Add a name", () => this.editor.addName(), { key: "N" }),
      accept: button("Accept all", () => this.editor.acceptAll(), { key: "A", title: "Confirm every answer that you have not corrected" }),
      gap: el("span.grow"),
      list: button("Corrected texts", () => this.#showList(), { kind: "quiet" }),
      export: button("Export", () => this.#reading("all", exportTexts), { title: "Save all corrected texts as training documents" }),
    };
    this.trouble = el("div.trouble");
    this.notice = el("div.edit-notice");
    this.recent = el("section.card.stack", { "aria-label": "Corrected texts" });
    this.result = el("div.stack", this.recent, this.#welcome());
    this.toolbar = el("div.toolbar", el("div.row", Object.values(this.buttons)), this.trouble);
    this.root = el("div.stack.link-page", el("h1.unseen", "Link"), el("div.card.entry", this.input, this.submit), this.toolbar, this.notice, this.result);
    // The second click of a double click would land on whatever the first one brought there.
    addEventListener("click", (event) => event.detail > 1 && this.root.isConnected && event.target.closest("button, dialog") && event.stopPropagation(), true);
    addEventListener("pagehide", () => this.#remember());
    new ResizeObserver(() => this.#resume()).observe(this.toolbar);
    this.#showState();
    this.corrections.save();
    const { text, span } = this.place.get() ?? {};
    if (text) this.#open(text, { span });
  }

  leave() {
    this.scrolled = scrollY;
  }

  #resume() {
    if (!this.root.isConnected) return;
    this.root.style.setProperty("--toolbar", `${this.toolbar.offsetHeight}px`);
    if (this.scrolled === undefined) return;
    scrollTo(0, this.scrolled);
    this.scrolled = undefined;
    this.corrections.save();
  }

  #remember() {
    if (this.#isOpen) this.place.set({ text: this.editor.answers.text, span: this.editor.span });
  }

  get #isOpen() {
    return this.editor.root.parentNode === this.result;
  }

  #onInputKey(event) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      this.#submit();
    } else if (event.key === "Escape" && this.#isOpen && !event.isComposing) this.editor.focus();
  }

  /** Letters act only from the linked text or the toolbar, so that typing which missed the box labels nothing. */
  onKey(event) {
    const isInText = this.#isOpen && (this.editor.root.contains(event.target) || this.toolbar.contains(event.target));
    const isTyping = event.target === this.input || document.querySelector("dialog[open]");
    const isCtrlZ = (event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "z" && !isTyping;
    const key = isCtrlZ ? (event.shiftKey ? "r" : "u") : isInText && shortcut(event)?.toLowerCase();
    const act = key && ({ u: () => this.#undo(), r: () => this.#redo() }[key] ?? this.editor.action(key));
    if (!act) return;
    event.preventDefault();
    // A second X would unmark the next name, and a second digit take its label back.
    if ("ur".includes(key) ? !event.repeat : !isEcho()) act();
  }

  #welcome() {
    const example = (text) => el("button.choice", { type: "button", onclick: () => this.#open(text, { focus: true }) }, text);
    const advice = "Each name is marked, with its candidates and the reasons for its answer.";
    return el("div.card", empty("Which entity does each name mean?", el("p.muted", advice),
      !this.about.kb && el("div.choices", el("h3", "Try one"), EXAMPLES.map(example))));
  }

  #submit() {
    if (this.input.value.trim()) this.#open(this.input.value.toWellFormed(), { edited: this.#edited, isSubmitted: true });
    else this.input.focus();
  }

  async #open(text, { span, edited, isSubmitted = false, focus = false }) {
    if (!isSubmitted) this.input.value = text;
    if (!edited) this.#edited = text;
    this.result.ariaBusy = this.submit.ariaBusy = true;
    try {
      const { answers, marks, edit } = await this.#latestOpening(this.#load(text, edited));
      if (!this.#isOpen) fill(this.result, this.editor.root);
      this.editor.show(answers, marks, span ?? (edited && this.#placeAfter(edit)));
      if (isSubmitted && edit && isPlainEdit(edit, edited)) this.#carry(edit);
      else this.#offer(edit);
      if (edited && this.#edited === edited) this.#edited = text;
      if (focus) this.editor.focus();
      else if (span) this.editor.view.reveal();
      this.#remember();
    } catch (error) {
      if (error === OVERTAKEN) return;
      fill(this.result, problem(error.message));
      fill(this.notice);
    }
    this.result.ariaBusy = this.submit.ariaBusy = false;
    this.#showState();
  }

  #placeAfter(edit) {
    const { span } = this.editor;
    const shift = span && edit?.earlier.runs.findLast(([start]) => start <= span.start)?.[2];
    return span && { start: span.start + (shift ?? 0) };
  }

  async #load(text, edited) {
    const answers = await this.#answersOf(text);
    // Linking needs no token. The toolbar says if corrections are out of reach.
    const unread = () => ({ marks: this.corrections.withUnsaved(text, answers.found, answers.found) });
    const { marks, similar } = await this.corrections.find(answers, edited).catch(unread);
    return { answers, marks, edit: await this.#editOf(similar, answers) };
  }

  #answersOf(text) {
    return Answers.of(text, this.about.limits.body);
  }

  /** What would become of a similar text's corrections here, if any would survive. */
  async #editOf(earlier, answers) {
    if (!earlier) return null;
    const { letters, found } = earlier.text === this.editor.answers?.text ? this.editor.answers : await this.#answersOf(earlier.text);
    const edit = { earlier, ...carried({ ...earlier, letters, found }, answers) };
    return edit.kept ? edit : null;
  }

  #offer(edit) {
    const all = edit && counted(edit.kept + edit.lost, "correction");
    fill(this.notice, edit && el("div.notice.row", { role: "status" },
      el("span.grow", `This is like a text that you corrected. If it is a new version, ${edit.lost ? `${edit.kept} of its ${all}` : `its ${all}`} can move here.`),
      button("Move them here", () => this.#carry(edit, { focus: true })),
      button("Open that text", () => this.#open(edit.earlier.text, { focus: true }), { kind: "quiet" })));
  }

  #carry({ earlier, marks, kept, lost }, { focus = false } = {}) {
    const { text } = this.editor.answers;
    const forgetting = { text: earlier.text, before: earlier.mentions, after: null };
    const changes = [{ text, before: null, after: marks }, forgetting];
    this.#apply(this.corrections.do({ name: "the edit", changes, from: earlier.text, to: text }), { focus });
    const keep = () => this.#apply(this.corrections.do({ name: "keeping the earlier version", changes: [{ ...forgetting, before: null, after: earlier.mentions }] }));
    fill(this.notice, el(`div.notice.row.${lost ? "" : "calm"}`, { role: "status" },
      el("span.grow", `${counted(kept, "correction")} followed the edit.`, lost > 0 && ` ${lost} went with the words that changed.`),
      button("Keep the earlier version too", keep, { kind: "quiet" })));
  }

  #correct(name, before, after, span) {
    const { text, found } = this.editor.answers;
    this.#apply(this.corrections.do({ name, changes: [{ text, found, before, after }], from: text, to: text, span: span && bare(span) }));
  }

  #undo() {
    const made = this.corrections.undo();
    if (!made) return;
    this.#apply(made, { text: made.step.from });
    toast(`Undid ${made.step.name}.`);
  }

  #redo() {
    const made = this.corrections.redo();
    if (!made) return;
    this.#apply(made);
    toast(`Redid ${made.step.name}.`);
  }

  /** Shows changes at once, in the text where they were made. */
  #apply({ step, changes }, { text = step.to, focus = true } = {}) {
    const { answers, marks } = this.editor;
    this.#latestRefresh(Promise.resolve()).catch(() => {});
    fill(this.notice);
    if (text && (!this.#isOpen || text !== answers.text)) this.#open(text, { span: step.span, focus });
    else if (this.#isOpen) {
      const here = changes.filter((change) => change.text === answers.text);
      this.editor.show(answers, here.reduce((now, change) => applied(now, change, answers.found), marks), step.span);
      if (focus) this.editor.focus();
    }
    this.#showState();
  }

  /** Catches up with the server, where other tabs may have been at work. */
  async #refresh() {
    const answers = this.#isOpen && this.editor.answers;
    const read = async () => {
      const [listing, found] = await Promise.all([this.corrections.list(), answers && this.corrections.find(answers)]);
      const isNew = found && JSON.stringify(found.marks) !== JSON.stringify(this.editor.marks);
      return { listing, marks: isNew && found.marks, edit: isNew && (await this.#editOf(found.similar, answers)) };
    };
    try {
      const { listing, marks, edit } = await this.#latestRefresh(read());
      [this.#listing, this.unread] = [listing, null];
      if (marks && answers === this.editor.answers) {
        this.editor.show(answers, marks);
        this.#offer(edit);
      }
    } catch (error) {
      if (error === OVERTAKEN) return;
      this.unread = error;
    }
    this.#showState();
  }

  #showState() {
    const { done, undone, unsaved, failure } = this.corrections;
    const { undo, redo, add, accept, list } = this.buttons;
    const count = this.#listing.texts.length;
    Object.assign(undo, { disabled: !done.length, title: done.length ? `Undo ${done.at(-1).name}` : "" });
    Object.assign(redo, { disabled: !undone.length, title: undone.length ? `Redo ${undone.at(-1).name}` : "" });
    add.disabled = accept.disabled = !this.#isOpen;
    this.buttons.export.disabled = !count && !unsaved.length;
    list.textContent = `Corrected texts (${count.toLocaleString("en")})`;
    this.toolbar.hidden = !this.#isOpen && !count && !done.length && !undone.length && !failure && !this.unread;
    this.recent.hidden = !count;
    fill(this.recent, el("h2", "Corrected texts"), !this.#isOpen && this.#list());
    const error = failure ?? this.unread;
    const cause = error?.status === 401 ? "To keep corrections, open the address that sameas serve printed." : error?.message;
    const lost = failure && unsaved.length > 0 && `${counted(unsaved.length, "change")} not saved yet. `;
    fill(this.trouble, lost
      ? el("div.problem.row", { role: "alert" }, el("span.grow", lost, cause), button("Try again", () => this.corrections.save()))
      : error && el("p.notice", cause));
  }

  #list(close = () => {}) {
    const acting = (act) => (id) => {
      close();
      this.#reading(id, act);
    };
    const forget = (read) => (Array.isArray(read) ? this.#askToForget(read) : this.#forget([read]));
    const open = ({ text }) => this.#open(text, { focus: true });
    return textList(this.#listing, { open: acting(open), forget: acting(forget) });
  }

  #showList() {
    const dialog = openDialog("Corrected texts", this.#list(() => dialog.close()));
  }

  #reading(id, act) {
    this.corrections.read(id).then(act, (error) => toast(error.message));
  }

  #askToForget(documents) {
    openDialog("Forget all corrections?", el("div.choices",
      choice("Keep them", "Nothing changes.", () => {}),
      choice(`Forget ${counted(documents.length, "text")}`, "Only Undo in this tab can bring them back.", () => this.#forget(documents))));
  }

  #forget(documents) {
    const changes = documents.map(({ text, mentions }) => ({ text, before: mentions, after: null }));
    const count = counted(documents.length, "text");
    this.#apply(this.corrections.do({ name: `forgetting ${count}`, changes }));
    toast(`Forgot the corrections of ${count}. Undo brings them back.`);
  }
}
