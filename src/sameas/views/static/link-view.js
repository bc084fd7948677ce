// A linked text beside the reasons for its chosen mention. The server's page and saved files share it.
import { el, fill, percent } from "./dom.js";
import { drawLines } from "./lines.js";

export const spanOf = ({ start, end }) => `${start}-${end}`;

const FIRST_SCREEN = 400;

const isCorrected = (mention) => mention.label && mention.label.entity !== mention.entity;

export class LinkView {
  /** With an `editor`, candidates can be chosen: it has choose(mention, candidate) and tools(mention). */
  constructor(editor = null) {
    this.editor = editor;
    this.text = el("p.text", { onkeydown: (event) => this.#step(event) });
    this.layer = el("div.lines", { "aria-hidden": true });
    this.above = el("div.stack");
    this.below = el("div.stack");
    this.panel = el("section.card.stack.panel", { "aria-label": "The chosen mention" });
    const sheet = el("div.sheet", this.text, this.layer);
    this.root = el("div.link-view", el("section.card.stack", { "aria-label": "The text" }, this.above, sheet, this.below), this.panel);
    this.nodes = new Map();
    new ResizeObserver(() => this.#draw()).observe(this.text);
  }

  /**
   * A mention may have a `label`, which is the user's answer, and an `otherwise`: { when, mention }.
   * The mention at `place` is chosen, or else the nearest one after it.
   */
  show(linked, place) {
    const hadFocus = [this.text, this.panel].some((part) => part.contains(document.activeElement));
    // Offsets count code points, and JavaScript's strings do not.
    const letters = Array.from(linked.text);
    const marked = new Uint8Array(letters.length);
    for (const { start, end } of linked.mentions) marked.fill(1, start, end);
    const supporters = linked.mentions.flatMap((m) => m.focus).filter(({ start, end }) => !marked.subarray(start, end).includes(1));
    const spans = new Map([...supporters, ...linked.mentions].map((m) => [spanOf(m), m]));
    const parts = [];
    this.letters = letters;
    let done = 0;
    this.nodes.clear();
    this.mentions = [...linked.mentions].sort((a, b) => a.start - b.start || b.end - a.end);
    this.hidden = [];
    for (const item of [...spans.values()].sort((a, b) => a.start - b.start || b.end - a.end)) {
      const typed = letters.slice(item.start, item.end).join("");
      const node = item.candidates ? this.#mark(item, typed) : el("span", typed);
      if (item.start >= done) {
        parts.push(letters.slice(done, item.start).join(""), node);
        done = item.end;
      } else if (item.candidates) this.hidden.push(node);
      else continue;
      this.nodes.set(spanOf(item), node);
    }
    const overlapping = this.hidden.length && ["\n", el("span.muted", "Overlapping: "), this.hidden.map((n) => [n, " "])];
    fill(this.text, parts, letters.slice(done).join(""), overlapping);
    const supported = this.mentions.filter((m) => m.focus.length && m.candidates.length > 1);
    const telling = supported.find((m) => m.otherwise) ?? supported[0];
    const near = place && (this.mentions.find((m) => m.start >= place.start) ?? this.mentions.at(-1));
    this.select(near ?? (telling?.start < FIRST_SCREEN ? telling : this.mentions[0]));
    if (hadFocus) (this.chosen ? this.nodes.get(spanOf(this.chosen)) : this.root).focus({ preventScroll: true });
  }

  /** The span that is selected in the text, without spaces at its ends. */
  selected() {
    const selection = getSelection();
    if (selection.isCollapsed || !selection.getRangeAt(0).intersectsNode(this.text)) return null;
    const range = selection.getRangeAt(0);
    const offset = (node, at, outside) => {
      if (!this.text.contains(node)) return outside;
      const before = new Range();
      before.setStart(this.text, 0);
      before.setEnd(node, at);
      return Array.from(before.toString()).length;
    };
    let start = offset(range.startContainer, range.startOffset, 0);
    let end = offset(range.endContainer, range.endOffset, this.letters.length);
    while (start < end && !this.letters[start].trim()) start++;
    while (start < end && !this.letters[end - 1].trim()) end--;
    return start < end ? { start, end } : null;
  }

  select(mention, { focus = false } = {}) {
    this.chosen = mention;
    // The other names supported the linker's answer, so a corrected name has no support.
    this.support = !mention || isCorrected(mention) ? [] : mention.focus.map((other) => this.#nearest(other, mention));
    for (const node of this.text.querySelectorAll("[aria-pressed=true], .attended")) {
      node.classList.remove("attended");
      if (node.role) Object.assign(node, { ariaPressed: false, tabIndex: -1 });
    }
    if (mention) {
      const node = Object.assign(this.nodes.get(spanOf(mention)), { ariaPressed: true, tabIndex: 0 });
      for (const other of this.support) this.nodes.get(spanOf(other))?.classList.add("attended");
      if (focus) node.focus({ preventScroll: true });
      if (focus) this.reveal();
    }
    fill(this.panel, mention ? this.#reasons(mention) : el("p.muted", "No names were found in this text."));
    this.#draw();
  }

  reveal() {
    if (this.chosen) this.nodes.get(spanOf(this.chosen)).scrollIntoView({ block: "nearest" });
  }

  /** The mentions of a name share their support, so take the supporter's mention that is nearest to this one. */
  #nearest(other, mention) {
    const own = this.mentions.find((one) => spanOf(one) === spanOf(other));
    const distance = ({ start }) => Math.abs(start - mention.start);
    const repeats = own ? this.mentions.filter((one) => one !== mention && one.text === own.text && one.entity === own.entity) : [];
    const { start, end } = repeats.reduce((best, one) => (distance(one) < distance(best) ? one : best), other);
    return { ...other, start, end };
  }

  #mark(mention, typed) {
    const answer = mention.label ?? mention;
    const kinds = [answer.entity === null && "nil", mention.label && "labelled", mention.otherwise && !mention.label && "changed"];
    const onclick = () => this.select(mention);
    const title = inWords(answer);
    const attributes = { role: "button", tabindex: -1, "aria-pressed": false, title, onclick };
    return el(["span.mention", ...kinds.filter(Boolean)].join("."), attributes, typed);
  }

  #step(event) {
    const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
    if (!step || event.shiftKey || event.altKey || event.metaKey) return;
    event.preventDefault();
    this.select(this.mentions[this.mentions.indexOf(this.chosen) + step] ?? this.chosen, { focus: true });
  }

  #draw() {
    const focus = (this.support ?? []).filter((other) => this.nodes.has(spanOf(other)));
    const strongest = Math.max(0.001, ...focus.map((other) => other.support));
    const ties = focus.map((other) => ({
      node: this.nodes.get(spanOf(other)),
      label: other.label,
      strength: other.support / strongest,
    }));
    drawLines(this.layer, this.chosen && this.nodes.get(spanOf(this.chosen)), ties);
  }

  #reasons(mention) {
    const answer = mention.label ?? mention;
    const isListed = answer.entity === null || mention.candidates.some(({ entity }) => entity === answer.entity);
    const description = mention.cluster && `clustered as ${mention.cluster_name}, ${mention.cluster}`;
    const nil = { entity: null, name: "Not in the knowledge base", description, probability: mention.nil_probability };
    const options = [...mention.candidates, ...(isListed ? [] : [answer]), nil];
    const badge = mention.label
      ? el("span.badge.done", isCorrected(mention) ? "Corrected" : "Confirmed")
      : mention.confidence !== undefined && el(`span.badge.${mention.confidence < 0.8 ? "doubtful" : "sure"}`, `${percent(mention.confidence)} sure`);
    return [
      el("div.row", el("h2.grow", mention.text), badge),
      this.editor?.tools(mention),
      el("div.candidates", options.map((option, place) => this.#option(mention, option, place, answer))),
      el("h3", "Why"),
      el("ul.ties", this.#why(mention)),
      mention.otherwise && !mention.label && el("p.notice", `${mention.otherwise.when}: ${inWords(mention.otherwise.mention)}.`),
    ];
  }

  #option(mention, option, place, answer) {
    const isAnswer = option.entity === answer.entity;
    const key = option.entity === null ? "0" : `${place + 1}`;
    const onclick = () => this.editor.choose(mention, option);
    return el(
      `${this.editor ? "button" : "div"}.candidate.${isAnswer ? "answer" : ""}`,
      this.editor && { type: "button", "aria-pressed": isAnswer, "aria-keyshortcuts": key, onclick },
      this.editor && el("kbd", key),
      el(
        "span.grow",
        el("b", option.name),
        option.entity !== null && el("span.muted.small", [option.description, option.entity].filter(Boolean).join(" · ")),
      ),
      option.probability !== undefined && [
        el("span.share", percent(option.probability)),
        el("span.bar", { style: { width: `${100 * option.probability}%` } }),
      ],
    );
  }

  #why(mention) {
    if (isCorrected(mention)) return el("li", `You chose this. The linker had answered: ${inWords(mention)}.`);
    const ties = new Map(this.support.toReversed().map((other) => [other.reason, other]));
    const distinct = this.support.filter((other) => ties.get(other.reason) === other);
    return [distinct.map((other) => this.#tie(other)), mention.reasons.map((reason) => el("li", `${reason}.`))];
  }

  #tie(other) {
    // A supporter takes whichever of its candidates helps most, which need not be its own answer.
    const own = this.mentions.find((mention) => spanOf(mention) === spanOf(other));
    const sense = (own?.label ?? own)?.entity !== other.entity && own?.candidates.find(({ entity }) => entity === other.entity);
    return el("li", `${other.reason}.`, sense && el("span.muted.small", ` If “${other.text}” means ${inWords(sense)}.`));
  }
}

function inWords({ entity, name, description, candidates = [] }) {
  description ??= candidates.find((candidate) => candidate.entity === entity)?.description;
  return entity === null ? "not in the knowledge base" : `${name}${description ? ` (${description})` : ""}`;
}
