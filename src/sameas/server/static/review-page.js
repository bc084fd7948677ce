// An open review: waits for its clusters, then turns keys and clicks into decisions.
import { get, latestOnly, OVERTAKEN, post } from "./api.js";
import { counted, el, fill } from "./dom.js";
import { ClusterView } from "./review-cluster.js";
import { downloadDialog, helpDialog, runDialog, saveDecisions } from "./review-dialogs.js";
import { Queue, statusBadge } from "./review-queue.js";
import { sheetOpener } from "./review-upload.js";
import { button, choice, empty, problem, searchDialog, shortcut, toast } from "./widgets.js";

const POLL_MS = 300;

export class ReviewPage {
  constructor(id) {
    this.path = `page/reviews/${id}`;
    this.openSheet = sheetOpener(id);
    this.latest = latestOnly();
    this.queue = new Queue(this.path, (place, fresh) => this.#attempt(() => this.#go(place, fresh)));
    this.view = new ClusterView(this.path, () => this.#showActions());
    this.head = el("div.review-head");
    this.messages = el("div.stack.messages");
    this.title = el("div.row.grow", { "aria-live": "polite" });
    const top = el("div.row", this.title,
      button("Back", () => this.#step(-1), { kind: "quiet", key: "K" }),
      button("Next", () => this.#step(1), { kind: "quiet", key: "J" }));
    this.actions = el("div.row.actions");
    this.card = el("section.card.cluster", { "aria-label": "The cluster" }, top, this.view.table, this.actions);
    this.work = el("div.stack");
    this.root = el("div.stack");
    this.#wait();
  }

  leave() {
    this.hasLeft = true;
  }

  onKey(event) {
    const isUndo = event.key === "z" && (event.ctrlKey || event.metaKey) && !event.shiftKey
      && !event.target.matches("input[type=search]") && !document.querySelector("dialog[open]");
    const key = isUndo ? "u" : shortcut(event)?.toLowerCase();
    const always = {
      j: () => this.#step(1),
      k: () => this.#step(-1),
      u: () => this.#undo(),
      "/": () => this.queue.search.focus(),
      "?": () => helpDialog(this.summary),
    };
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
    const act = this.head.isConnected && (always[key] ?? (this.card.isConnected && onCluster[key]));
    if (!act) return;
    event.preventDefault();
    // A held key must not decide on clusters that nobody has seen.
    if (!event.repeat || !"csmu".includes(key)) act();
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
      this.name = status.name;
      this.#showSummary(status);
      await this.#attempt(() => (row === undefined ? this.#go(0, true) : this.#goToRow(row)));
      if (!this.messages.querySelector(".problem")) this.#say(status.error);
      fill(this.root, this.head, this.messages, el("div.review", this.queue.root, this.work));
    } catch (error) {
      const back = el("a.button", { href: "#review" }, "Choose a table");
      const hint = error.message.includes("--") && el("p.muted", "Such settings are under Options, where you choose the table.");
      const again = error.isUnanswered && button("Try again", () => this.#wait());
      const rescue = (error.hasDecisions || error.status === 409) && button("Download your decisions", () => saveDecisions(this.path));
      fill(this.root, el("div.card.narrow", empty("The table could not be opened", problem(error.message), hint, el("div.row", back, again, rescue))));
    }
  }

  #askForSheet({ name, sheets }) {
    const message = el("div");
    const open = (sheet) => this.openSheet(sheet).catch((error) => fill(message, problem(error.message)));
    const choices = el("div.choices", sheets.map((sheet) => el("button.choice", { type: "button", onclick: () => open(sheet) }, el("b.clipped", sheet))));
    fill(this.root, el("section.card.stack.narrow", el("h2", "Which sheet?"), el("p.muted", `Several sheets of ${name} hold a table.`), choices, message));
    choices.firstChild.focus();
  }

  async #attempt(work) {
    try {
      if (this.messages.querySelector(".problem")) this.#say(null);
      await work();
    } catch (error) {
      if (error === OVERTAKEN) return;
      // Changed in another tab, or the server has restarted.
      if (error.status === 409 || error.status === 503) await this.#wait(this.view.cluster?.rows[0].row);
      this.#say(error.status === 409 ? "The review had changed or been reopened, so nothing was done. This is how it stands." : error.message);
    }
    this.isLoading = false;
  }

  #say(error) {
    fill(this.messages, error && problem(error), this.summary.warnings.map((warning) => el("p.notice", warning)));
  }

  #step(by) {
    const { place, isOnListed } = this.queue;
    this.#attempt(() => this.#go(isOnListed || by < 0 ? place + by : place));
  }

  async #go(place, fresh = false) {
    this.isLoading = true;
    const listed = await this.queue.at(place, fresh);
    if (listed) return this.#open(listed.row);
    await this.latest(Promise.resolve());
    this.isLoading = false;
    fill(this.work, el("div.card", this.#nothingListed()));
  }

  async #goToRow(row) {
    await this.queue.at(this.queue.place, true);
    await this.#open(row);
  }

  async #open(row, also = []) {
    const cluster = await this.latest(get(`${this.path}/rows/${row}`, { also }));
    this.isLoading = false;
    this.queue.mark(cluster.cluster);
    const size = el("span.muted", counted(cluster.size, "row"));
    fill(this.title, el("h2", `Cluster ${cluster.cluster}`), size, statusBadge(cluster, " sure"));
    this.view.show(cluster, also[0]);
    if (this.card.parentNode !== this.work) fill(this.work, this.card, this.view.evidence);
    this.view.revealCursor();
    if (this.card.getBoundingClientRect().top < 0) this.card.scrollIntoView();
  }

  #nothingListed() {
    if (this.queue.search.value.trim()) return empty("No cluster here has these words", el("p.muted", "Try fewer words, or look under All."));
    if (this.queue.show === "reviewed") return empty("Nothing has been reviewed yet", el("p.muted", "Clusters that you confirm, split or merge are listed here."));
    return empty(this.summary.decisions ? "Everything has been reviewed" : "No duplicates were found",
      button("Download the result", () => downloadDialog(this.path), { kind: "primary" }));
  }

  #showSummary(summary) {
    this.summary = summary;
    const figure = (count, name) => el("div", el("b", count.toLocaleString("en")), ` ${name}`);
    fill(this.head,
      el("div.name", el("a.small", { href: "#review" }, "‹ All tables"), el("h1.clipped", this.name)),
      el("div.figures", figure(summary.rows, "rows"), figure(summary.clusters, "clusters"), figure(summary.doubtful, "in doubt"), figure(summary.reviewed, "reviewed")),
      el("div.row",
        button("Undo", () => this.#undo(), { key: "U", disabled: !summary.decisions }),
        button("Run again", () => runDialog(summary, (retrain) => this.#run("runs", { json: { retrain } }), (body) => this.#run("imports", { body }))),
        button("Download", () => downloadDialog(this.path)),
        button("?", () => helpDialog(summary), { title: "Keys and columns" })));
  }

  #showActions() {
    const { cluster, toSplit, toMerge } = this.view;
    const focused = [...this.actions.children].indexOf(document.activeElement);
    const claim = cluster.size > 1 ? "These rows are one thing" : "This row stands alone";
    fill(this.actions,
      button("Confirm", () => this.#confirm(), { kind: "primary", key: "C", title: `${claim}, and the rows nearby are something else` }),
      button(toSplit.length > 1 ? `Split off ${toSplit.length}` : "Split off", () => this.#split(), { key: "S", disabled: !toSplit.length }),
      button(toMerge.length > 1 ? `Merge ${toMerge.length}` : "Merge", () => this.#merge(), { key: "M", disabled: !toMerge.length }),
      button("Find a row", () => this.#find(), { kind: "quiet", key: "F", title: "Find any other row to merge with" }),
      cluster.nearby.length > 0 && el("span.muted.small.hint", `Confirming keeps ${counted(cluster.nearby.length, "nearby cluster")} apart`));
    this.actions.children[focused]?.focus();
  }

  #confirm() {
    const { cluster, nearbyRows } = this.view;
    this.#decide("confirm", nearbyRows, `Confirmed cluster ${cluster.cluster}${nearbyRows.length ? ", apart from those nearby" : ""}.`);
  }

  #split() {
    const { cluster, toSplit } = this.view;
    if (!toSplit.length) return toast("Move to a row of this cluster to split it off, or tick some but not all.");
    const rest = cluster.size - toSplit.length > 1 ? cluster.rows.find(({ row }) => !toSplit.includes(row)) : undefined;
    this.#decide("split", toSplit, `Split ${counted(toSplit.length, "row")} off cluster ${cluster.cluster}.`, rest?.row);
  }

  #merge() {
    const { cluster, toMerge } = this.view;
    if (!toMerge.length) return toast("Move to a row nearby to merge with it, or press F to find one.");
    const hasRivals = cluster.nearby.some((other) => !toMerge.includes(other) && !other.parted && other.probability >= 0.1);
    const said = `Merged clusters ${[cluster, ...toMerge].map((one) => one.cluster).join(" and ")}.`;
    this.#decide("merge", toMerge.map(({ rows }) => rows[0].row), said, hasRivals ? cluster.rows[0].row : undefined);
  }

  /** Then on to the next cluster, unless more is left to decide about that of `stayWith`. */
  #decide(action, rows, said, stayWith) {
    const { revision, rows: [{ row }] } = this.view.cluster;
    this.#change(async () => {
      this.#showSummary(await post(`${this.path}/decisions`, { json: { revision, action, row, rows } }));
      toast(`${said} Saved.`, button("Undo", () => this.#undo(), { kind: "quiet" }));
      await (stayWith === undefined ? this.#go(this.queue.place + (this.queue.show === "waiting" ? 0 : 1), true) : this.#goToRow(stayWith));
    });
  }

  #undo() {
    if (!this.summary.decisions) return toast("There is nothing to undo.");
    this.#change(async () => {
      const answer = await post(`${this.path}/undo`, { json: { revision: this.summary.revision } });
      toast(`Undid a ${answer.undone === "confirm" ? "confirmation" : answer.undone}.`);
      this.#showSummary(answer);
      await (answer.stale ? this.#wait(answer.row) : this.#goToRow(answer.row));
    });
  }

  #run(route, request) {
    this.#change(async () => {
      await post(`${this.path}/${route}`, request);
      await this.#wait();
    });
  }

  /** One at a time, and only on a cluster that is in view. */
  async #change(work) {
    if (this.isChanging || this.isLoading) return;
    this.isChanging = this.work.ariaBusy = true;
    await this.#attempt(work);
    this.isChanging = this.work.ariaBusy = false;
  }

  #find() {
    const { cluster, rows } = this.view.cluster;
    searchDialog("Find a row to merge with", "", async (search) => {
      const { clusters } = await get(`${this.path}/clusters`, { show: "all", search, limit: 8 });
      return clusters.filter((other) => other.cluster !== cluster).map((other) =>
        choice(other.title, `Cluster ${other.cluster} · ${counted(other.size, "row")}`, () => this.#attempt(() => this.#open(rows[0].row, [other.row]))));
    });
  }
}
