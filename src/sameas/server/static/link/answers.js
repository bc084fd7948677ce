// The linker's answers for one text, with and without coherence. No correction changes them.
import { post } from "../api.js";
import { spanOf } from "../link-view.js";
import { bare, isLabelled, overlap } from "./marks.js";

const NEIGHBOURS = 12;

export class Answers {
  #bySpan = new Map();

  static async of(text, limit) {
    if (new Blob([JSON.stringify({ text })]).size > limit) {
      throw new Error(`The text is over the limit of ${limit / 1e6} MB. Link it in parts.`);
    }
    // Offsets count code points, and JavaScript's strings do not.
    const answers = Object.assign(new Answers(), { text, letters: Array.from(text) });
    const pairs = await answers.#ask();
    for (const pair of pairs) answers.#bySpan.set(spanOf(pair.joint), pair);
    answers.found = pairs.map(({ joint }) => bare(joint));
    return answers;
  }

  typed({ start, end }) {
    return this.letters.slice(start, end).join("");
  }

  /** Links the marks that were not found. Each goes alone among its found neighbours, so that none moves another. */
  async complete(marks) {
    const added = marks.filter((mark) => !this.#bySpan.has(spanOf(mark)));
    for (const span of added.map(bare)) {
      const before = this.found.filter((other) => other.end <= span.start).slice(-NEIGHBOURS);
      const after = this.found.filter((other) => span.end <= other.start).slice(0, NEIGHBOURS);
      const pairs = await this.#ask([...before, span, ...after]);
      this.#bySpan.set(spanOf(span), pairs.find(({ joint }) => overlap(joint, span)));
    }
    return added.length > 0;
  }

  /** A mark as the link view takes it. */
  mention(mark, isJoint) {
    const label = isLabelled(mark) ? mark : undefined;
    const pair = this.#bySpan.get(spanOf(mark));
    if (!pair) return { ...bare(mark), text: this.typed(mark), entity: null, candidates: [], focus: [], reasons: [], label, isPending: true };
    const [shown, other] = isJoint ? [pair.joint, pair.alone] : [pair.alone, pair.joint];
    const when = isJoint ? "Without the other names" : "With the other names";
    return { ...shown, label, otherwise: other && other.entity !== shown.entity && { when, mention: other } };
  }

  async #ask(mentions) {
    const ask = (coherence) => post("page/link", { json: { text: this.text, mentions }, query: { coherence } });
    const [joint, alone] = await Promise.all([ask("attention"), ask("none")]);
    const others = new Map(alone.mentions.map((mention) => [spanOf(mention), mention]));
    // A doubtful word is a name only if it links, which it may not do alone.
    const unlinked = { entity: null, name: null, candidates: [], focus: [], confidence: undefined, nil_probability: undefined };
    const reasons = ["Without the other names, this is not taken for a name"];
    return joint.mentions.map((one) => ({ joint: one, alone: others.get(spanOf(one)) ?? { ...one, ...unlinked, reasons } }));
  }
}
