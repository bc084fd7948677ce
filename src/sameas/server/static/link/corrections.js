// The corrected texts on the server, and this tab's changes on their way there.
import { get, post } from "../api.js";
import { toast } from "../widgets.js";
import { applied, inverse } from "./marks.js";

const ROUTE = "page/texts";
const STEPS_AFTER_RELOAD = 20;

/** A value that outlives a reload of this tab, if the browser has room. */
export function tabValue(key) {
  const set = (value) => {
    try {
      sessionStorage.setItem(key, JSON.stringify(value));
    } catch {
      sessionStorage.removeItem(key);
    }
  };
  return { get: () => JSON.parse(sessionStorage.getItem(key)), set };
}

export class Corrections {
  /** Steps are { name, changes }, and whatever else their maker wants back. */
  done;
  undone;
  /** Why the changes in `unsaved` could not be sent. */
  failure = null;
  #sending = Promise.resolve();

  /** `onchange` is called when the server may hold something new, or a save has failed. */
  constructor(about, onchange) {
    this.query = { kb: about.texts };
    this.onchange = onchange;
    this.outbox = tabValue(`sameas unsaved ${about.texts}`);
    this.unsaved = this.outbox.get() ?? [];
    const history = tabValue(`sameas steps ${about.texts}`);
    [this.done, this.undone] = history.get() ?? [[], []];
    history.set(null); // to leave room for the outbox
    addEventListener("pagehide", () => history.set([this.done, this.undone].map((steps) => steps.slice(-STEPS_AFTER_RELOAD))));
    this.oldKey = `sameas corrections 1 ${about.kb ?? ""}`;
    this.tabs = Object.assign(new BroadcastChannel(`sameas ${about.texts}`), { onmessage: onchange });
    addEventListener("focus", () => this.save());
    addEventListener("beforeunload", (event) => this.failure && this.unsaved.length && event.preventDefault());
  }

  do(step) {
    this.done.push(step);
    this.undone = [];
    return this.#enqueue(step, step.changes);
  }

  undo() {
    const step = this.done.pop();
    return step && this.undone.push(step) && this.#enqueue(step, step.changes.map(inverse).reverse());
  }

  redo() {
    const step = this.undone.pop();
    return step && this.done.push(step) && this.#enqueue(step, step.changes);
  }

  #enqueue(step, changes) {
    this.unsaved.push(...changes);
    this.outbox.set(this.unsaved);
    this.save();
    return { step, changes };
  }

  /** Sends what is unsaved, in order. Sending a change twice does no harm. */
  save() {
    return (this.#sending = this.#sending.then(async () => {
      try {
        await this.#bringOver();
        while (this.unsaved.length) {
          const isWhole = await this.#send(this.unsaved[0]);
          if (!isWhole) toast("That was changed in another tab meanwhile, and stays as it was left there.");
          this.unsaved.shift();
          this.outbox.set(this.unsaved);
        }
        this.failure = null;
      } catch (error) {
        this.failure = error;
      }
      this.onchange();
    }));
  }

  async #send(json) {
    const answer = await post(ROUTE, { json, query: this.query, asksForToken: false });
    this.tabs.postMessage(null);
    return answer.is_whole;
  }

  /** The last release kept corrections in the browser. They leave it once the server has them all. */
  async #bringOver() {
    for (const [text, after] of JSON.parse(localStorage.getItem(this.oldKey)) ?? []) {
      await this.#send({ text: text.toWellFormed(), before: null, after });
    }
    localStorage.removeItem(this.oldKey);
  }

  /** The `marks` of some answers' text, with what is unsaved; and if it has no corrections, any `similar` text. */
  async find({ text, found }, edited) {
    await this.#sending;
    const { mentions, similar } = await post(`${ROUTE}/find`, { json: { text, edited }, query: this.query, asksForToken: false });
    return { marks: this.withUnsaved(text, mentions ?? found, found), similar, isStored: Boolean(mentions) };
  }

  withUnsaved(text, marks, found) {
    return this.unsaved.filter((change) => change.text === text).reduce((now, change) => applied(now, change, found), marks);
  }

  list() {
    return get(ROUTE, this.query, { asksForToken: false });
  }

  /** One text by its id, or "all". It fails rather than leave out what is unsaved. */
  async read(id) {
    await this.save();
    if (this.failure) throw this.failure;
    return get(`${ROUTE}/${id}`, this.query);
  }
}
