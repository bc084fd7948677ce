// An open review: waits for its clusters, then turns keys and clicks into decisions.
import { get, latestOnly, OVERTAKEN, post } from "../api.js";
import { counted, el, fill } from "../dom.js";
import { AuditView } from "./audit.js";
import { ClusterView } from "./cluster.js";
import { columnsDialog } from "./columns.js";
import { downloadDialog, helpDialog, importDialog, outcomesDialog, runDialog, saveDecisions } from "./dialogs.js";
import { confirming, merging, splitting, toMerge } from "./outcomes.js";
import { Queue, statusBadge } from "./queue.js";
import { markFailed, sheetOpener } from "./upload.js";
import { button, choice, clearToast, empty, isEcho, outcomeShown, problem, searchDialog, shortcut, toast } from "../widgets.js";

const POLL_MS = 300;
const DECISIONS_TO_LEARN_FROM = 10;
const NOT_SAVED = "Your decision was not saved. ";
const NOUNS = { confirm: "a confirmation", split: "a split", merge: "a merge", answer: "an answer" };

const shortened = (id) => (id.length > 14 ? `…${id.slice(-12)}` : id);

export class ReviewPage {
  constructor(id) {
    this.id = id;
    this.path = `page/reviews/${id}`;
    this.openSheet = sheetOpener(id);
    this.latest = latestOnly();
    this.queue = new Queue(this.path, (place, fresh) => this.#attempt(() => this.#go(place, fresh)));
    this.view = new ClusterView(this.path, () => this.#showActions());
    this.head = el("div.review-head");
    this.messages = el("div.stack.messages");
    this.failure = el("div.failure");
    this.lesson = el("div.messages");
    this.putOffAt = 0;
    this.title = el("div.row.grow", { "aria-live": "polite" });
    const top = el("div.row", this.title,
      button("Back", () => this.#step(-1), { kind: "quiet", key: "K" }),
      button("Next", () => this.#step(1), { kind: "quiet", key: "J" }));
    this.actions = el("div.row.actions");
    this.card = el("section.card.cluster", { "aria-label": "The cluster" }, top, this.view.table, this.actions);
    this.work = el("div.stack");
    this.clusters = el("div.review", this.queue.root, this.work);
    this.audit = new AuditView({ answer: (same) => this.#answer(same), drawAgain: () => this.#openAudit(true), leave: () => this.#leaveAudit() });
    this.root = el("div.stack");
    this.#wait();
  }

  get isLoading() {
    return this.card.ariaBusy === "true";
  }

  set isLoading(value) {
    this.card.ariaBusy = value;
  }

  leave() {
    this.hasLeft = true;
  }

  onKey(event) {
    const isUndo = event.key.toLowerCase() === "z" && (event.ctrlKey || event.metaKey)
      && !event.target.matches("input[type=search]") && !document.querySelector("dialog[open]");
    const key = isUndo ? (event.shiftKey ? "r" : "u") : shortcut(event)?.toLowerCase();
    const always = { u: () => this.#retrace("undo"), r: () => this.#retrace("redo"), "?": helpDialog };
    const onList = { j: () => this.#step(1), k: () => this.#step(-1), "/": () => this.queue.search.focus() };
    const onCluster = {
      arrowdown: () => this.view.step(1),
      arrowup: () => this.view.step(-1),
      arrowleft: () => this.view.table.scrollBy(-300, 0),
      arrowright: () => this.view.table.scrollBy(300, 0),
      e: () => this.view.expand(),
      x: () => this.view.tick(),
      c: () => this.#confirm(),
      s: () => this.#split(),
      m: () => this.#merge(),
      f: () => this.#find(),
    };
    const act = this.head.isConnected && (always[key] ?? (this.isAuditing ? this.audit.keys[key] : onList[key] ?? (this.card.isConnected && onCluster[key])));
    if (!act) return;
    event.preventDefault();
    const decides = (this.isAuditing ? "ynj" : "csm").includes(key);
    if (decides ? !isEcho() : !(event.repeat && "ur".includes(key))) act();
  }

  /** Until the server has clusters. Then shows the cluster of `row`, or the first. */
  async #wait(row) {
    const [bar, stage, title] = [el("progress", { "aria-label": "Progress" }), el("p.muted", { role: "status" }), el("span")];
    const busy = el("div.card.narrow", empty(title, bar, stage, el("p.muted.small", "The first run on a machine also compiles, which can take a minute.")));
    try {
      let status;
      while ((status = await get(this.path)).state === "running") {
        if (this.hasLeft) return;
        fill(title, `Clustering ${status.name}`);
        if (stage.textContent !== status.stage) fill(stage, status.stage);
        if (status.progress === null) bar.removeAttribute("value");
        else bar.value = status.progress;
        if (!busy.isConnected) fill(this.root, busy);
        await new Promise((resume) => setTimeout(resume, POLL_MS));
      }
      if (status.sheets?.length && this.openSheet) return this.#askForSheet(status);
      if (status.state === "failed") throw Object.assign(new Error(status.error), { hasDecisions: status.has_decisions });
      if (status.behind && !status.error && !this.isAuditing) { // an audit was left without its answers being obeyed
        await post(`${this.path}/audit/end`);
        return this.#wait(row);
      }
      this.name = status.name;
      this.#showSummary(status);
      const show = () => (this.isAuditing ? this.#showAudit() : row === undefined ? this.#go(0, true) : this.#goToRow(row));
      await this.#attempt(show);
      if (status.error) this.#fail(status.error);
      if (status.outcome) toast(status.outcome);
      this.#layOut();
    } catch (error) {
      markFailed(this.id);
      const back = el("a.button", { href: "#review" }, "Choose a table");
      const hint = /the option/i.test(error.message) && el("p.muted", "Options are on the page where you choose the table.");
      const again = error.isUnanswered && button("Try again", () => this.#wait());
      const rescue = (error.hasDecisions || error.status === 409) && button("Download your decisions", () => saveDecisions(this.path));
      fill(this.root, el("div.card.narrow", empty("The table could not be opened", problem(error.message), hint, el("div.row", back, again, rescue))));
    }
  }

  #layOut() {
    fill(this.root, this.head, this.messages, this.isAuditing ? this.audit.root : this.clusters, this.failure);
    if (this.card.isConnected) this.view.revealCursor();
  }

  #askForSheet({ name, sheets }) {
    const message = el("div");
    const open = (sheet) => this.openSheet(sheet).catch((error) => fill(message, problem(error.message)));
    const choices = el("div.choices", sheets.map((sheet) => el("button.choice", { type: "button", onclick: () => open(sheet) }, el("b.clipped", sheet))));
    fill(this.root, el("section.card.stack.narrow", el("h2", "Which sheet?"), el("p.muted", `Several sheets of ${name} hold a table.`), choices, message));
    choices.firstChild.focus();
  }

  /** `consequence` is said before the cause of a failure. */
  async #attempt(work, consequence = "") {
    try {
      fill(this.failure);
      await work();
    } catch (error) {
      if (error === OVERTAKEN) return;
      if (error.status === 401) return consequence && toast(consequence); // the request for the token has replaced this view
      // Changed in another tab, or the server has restarted.
      if (error.status === 409 || error.status === 503) await this.#wait(this.view.cluster?.rows[0].row);
      this.#fail(error.status === 409 ? "The review had changed or been reopened, so nothing was done. This is how it stands." : consequence + error.message);
    }
    this.isLoading = false;
  }

  /** It stays in sight, wherever the page is scrolled to. */
  #fail(message) {
    clearToast();
    fill(this.failure, problem(message), button("✕", () => fill(this.failure), { kind: "quiet", title: "Close" }));
  }

  #step(by) {
    const { place, isOnListed } = this.queue;
    this.#attempt(() => this.#go(isOnListed || by < 0 ? place + by : place));
  }

  async #go(place, fresh = false) {
    this.isLoading = true;
    const listed = await this.queue.at(place, fresh);
    if (listed) return this.#open(listed.row, [], this.queue.search.value.trim() ? listed.row : undefined);
    await this.latest(Promise.resolve());
    this.isLoading = false;
    fill(this.work, el("div.card", this.#nothingListed()));
  }

  async #goToRow(row) {
    await this.queue.at(this.queue.place, true);
    await this.#open(row);
  }

  async #open(row, also = [], cursorRow = also[0]) {
    const cluster = await this.latest(get(`${this.path}/rows/${row}`, { also }));
    this.isLoading = false;
    this.queue.mark(cluster.cluster);
    const size = el("span.muted", counted(cluster.size, "row"));
    fill(this.title, el("h2", `Cluster ${cluster.cluster}`), size, statusBadge(cluster, " sure"));
    this.view.show(cluster, cursorRow, this.summary.options.others.length > 0);
    if (this.card.parentNode !== this.work) fill(this.work, this.card, this.lesson, this.view.evidence);
    this.view.revealCursor();
    if (this.card.getBoundingClientRect().top < 0) this.card.scrollIntoView();
  }

  #nothingListed() {
    if (this.queue.search.value.trim()) return empty("No cluster here has these words", el("p.muted", "Try fewer words, or look under All."));
    if (this.queue.show === "reviewed") return empty("Nothing has been reviewed yet", el("p.muted", "Clusters that you confirm, split or merge are listed here."));
    return empty(this.summary.decisions ? "Everything has been reviewed" : "No duplicates were found",
      button("Download the result", () => downloadDialog(this.path, this.summary), { kind: "primary" }));
  }

  #showSummary(summary) {
    this.summary = summary;
    const figure = (count, name) => el("div", el("b", count.toLocaleString("en")), ` ${name}`);
    fill(this.head,
      el("div.name", el("a.small", { href: "#review" }, "‹ All tables"), el("h1.clipped", this.name)),
      el("div.figures", figure(summary.rows, summary.rows === 1 ? "row" : "rows"), figure(summary.clusters, summary.clusters === 1 ? "cluster" : "clusters"), figure(summary.doubtful, "in doubt"), figure(summary.reviewed, "reviewed")),
      el("div.row",
        button("Undo", () => this.#retrace("undo"), { key: "U", disabled: !summary.decisions, once: true }),
        button("Redo", () => this.#retrace("redo"), { key: "R", disabled: !summary.undone, once: true }),
        button("Columns", () => this.#attempt(async () => columnsDialog(await get(`${this.path}/columns`), this.summary, (options) => this.#run("runs", { json: { options } }))), { once: true }),
        summary.options.rows_are !== "authors" && button("Audit", () => this.#openAudit(false), { title: "Measure how good the clusters are", once: true }),
        button("Run again", () => runDialog(summary, (retrain) => this.#run("runs", { json: { retrain } }), (body) => this.#import(body))),
        button("Download", () => downloadDialog(this.path, this.summary)),
        button("?", helpDialog, { title: "Keys" })));
    fill(this.messages, summary.earlier && !this.hasDeclined && this.#earlierOffer(summary.earlier), summary.warnings.map((warning) => el("p.notice", warning)));
    const unlearnt = summary.decisions - Math.max(this.putOffAt, summary.trained ? summary.obeyed : 0);
    fill(this.lesson, unlearnt >= DECISIONS_TO_LEARN_FROM && this.#offer(`Apply what your ${summary.decisions} decisions teach to the other rows?`,
      "Apply it", () => this.#run("runs", { json: { retrain: true } }), () => (this.putOffAt = summary.decisions)));
  }

  #earlierOffer({ name, of, fit, has_options }) {
    const what = [of > 0 && "decisions", has_options && "options"].filter(Boolean).join(" and ");
    const fitting = of > 0 ? ` ${fit.toLocaleString("en")} of its ${counted(of, "decision")} fit this table.` : "";
    return this.#offer(`You reviewed ${name} earlier.${fitting}`, `Use its ${what}`, () => this.#run("earlier"), () => (this.hasDeclined = true));
  }

  #offer(text, label, accept, decline) {
    const putOff = () => {
      decline();
      this.#showSummary(this.summary);
    };
    return el("div.row.offer", el("p.grow", text), button(label, accept, { kind: "primary", once: true }), button("Not now", putOff, { kind: "quiet", once: true }));
  }

  #showActions() {
    const { cluster, chosen, ticked } = this.view;
    const focused = [...this.actions.children].indexOf(document.activeElement);
    const claim = cluster.size > 1 ? "These rows are one thing" : "This row stands alone";
    const [confirms, splits, merges, others] = [confirming, splitting, merging, toMerge].map((of) => of(this.view));
    const split = !splits.length ? "" : chosen.length > 1 ? ` ${chosen.length} rows…` : ` row ${shortened(chosen[0].id)}`;
    const merge = !merges.length ? "" : merges.length > 1 ? "…" : ` with ${others.length > 1 ? `${others.length} clusters` : `cluster ${others[0].cluster}`}`;
    fill(this.actions,
      button(confirms.length > 1 ? `Confirm ${ticked.size} ticked…` : "Confirm", () => this.#confirm(), { kind: "primary", key: "C", once: true, title: `${claim}, and the clusters nearby are something else` }),
      button(`Split off${split}`, () => this.#split(), { key: "S", disabled: !splits.length, once: true }),
      button(`Merge${merge}`, () => this.#merge(), { key: "M", disabled: !merges.length, once: true }),
      button("Find a row", () => this.#find(), { kind: "quiet", key: "F", title: "Find any other row to merge with" }),
      cluster.nearby.length > 0 && !ticked.size && el("span.muted.small.claim", `Confirming keeps ${counted(cluster.nearby.length, "nearby cluster")} apart`));
    this.actions.children[focused]?.focus();
  }

  #confirm() {
    this.#choose("Confirm what?", confirming(this.view));
  }

  #split() {
    const outcomes = splitting(this.view);
    if (outcomes.length) this.#choose("Split them off how?", outcomes, this.view.chosen.length > 1);
    else toast("Move to a row of this cluster to split it off, or tick only rows of this cluster.");
  }

  #merge() {
    const outcomes = merging(this.view);
    if (outcomes.length) this.#choose("Merge what?", outcomes);
    else toast("Move to a row nearby to merge with it, or press F to find one.");
  }

  #choose(title, outcomes, mustShow = outcomes.length > 1) {
    if (this.isChanging || this.isLoading) return; // only on a cluster that is in view
    const decide = (outcome) => this.#decide(revision, outcome);
    const { revision } = this.view.cluster;
    if (mustShow) outcomesDialog(title, outcomes, decide);
    else decide(outcomes[0]);
  }

  /** Then on to the next cluster, unless more is left to decide about that of `stayWith`. */
  #decide(revision, { steps: [first, ...then], said, stayWith }) {
    this.#change(async () => {
      this.#showSummary(await post(`${this.path}/decisions`, { json: { revision, ...first, then } }));
      toast(`${said} Saved.`, button("Undo", () => this.#retrace("undo"), { kind: "quiet", once: true }));
      const next = () => (stayWith === undefined ? this.#go(this.queue.place + (this.queue.show === "waiting" ? 0 : 1), true) : this.#goToRow(stayWith));
      await this.#attempt(next, "Saved, but the next cluster cannot be shown. ");
    }, NOT_SAVED);
  }

  /** `way` is "undo" or "redo". */
  #retrace(way) {
    if (!(way === "undo" ? this.summary.decisions : this.summary.undone)) return toast(`There is nothing to ${way}.`);
    this.#change(async () => {
      const answer = await post(`${this.path}/${way}`, { json: { revision: this.summary.revision } });
      toast(`${way === "undo" ? "Undid" : "Redid"} ${NOUNS[answer.action]}.`);
      this.#showSummary(answer);
      await (answer.stale ? this.#wait(answer.row) : this.isAuditing ? this.#showAudit() : this.#goToRow(answer.row));
    });
  }

  #run(route, request) {
    this.#change(async () => {
      await post(`${this.path}/${route}`, request);
      await this.#wait();
    });
  }

  #import(body) {
    this.#attempt(async () => importDialog(await post(`${this.path}/imports/check`, { body }), () => this.#run("imports", { body })));
  }

  #openAudit(anew) {
    this.#change(async () => {
      await this.#showAudit(anew);
      this.isAuditing = true;
      this.#layOut();
    });
  }

  async #showAudit(anew = false) {
    const { audit, ...summary } = await post(`${this.path}/audit`, { json: { anew } });
    this.#showSummary(summary);
    this.audit.show(audit);
  }

  #answer(same) {
    this.#change(async () => {
      const json = { revision: this.summary.revision, question: this.audit.audit.question, same };
      const { audit, ...summary } = await post(`${this.path}/audit/answers`, { json });
      this.#showSummary(summary);
      this.audit.show(audit);
    }, NOT_SAVED);
  }

  #leaveAudit() {
    this.isAuditing = false;
    this.#run("audit/end");
  }

  /** One at a time. */
  async #change(work, consequence) {
    if (this.isChanging) return;
    this.isChanging = this.work.ariaBusy = this.audit.root.ariaBusy = true;
    await this.#attempt(work, consequence);
    this.isChanging = this.work.ariaBusy = this.audit.root.ariaBusy = false;
    outcomeShown();
  }

  #find() {
    const { cluster, rows } = this.view.cluster;
    searchDialog("Find a row to merge with", "", async (search) => {
      const { clusters } = await get(`${this.path}/clusters`, { show: "all", search, limit: 8 });
      const where = (other) => (other.cluster === cluster ? "in this cluster" : `in cluster ${other.cluster}, of ${counted(other.size, "row")}`);
      return clusters.map((other) => choice(other.title, `${other.id} · ${where(other)}`, () => this.#attempt(async () => {
        await this.#open(rows[0].row, [other.row]);
        this.view.step(0);
      })));
    });
  }
}
