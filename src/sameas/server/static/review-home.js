// Where a review starts: upload a table, or open an earlier one.
import { get, remove } from "./api.js";
import { counted, el, fill } from "./dom.js";
import { saveDecisions } from "./review-dialogs.js";
import { upload } from "./review-upload.js";
import { button, choice, openDialog, problem } from "./widgets.js";

const OPTIONS = [
  ["id", "Id column", "id, if there is one"],
  ["ignore", "Columns to ignore", "none"],
  ["distinct_within", "Keep apart within column", "none"],
  ["strictness", "Strictness", "0"],
  ["sheet", "Sheet", "automatic"],
  ["encoding", "Encoding", "automatic"],
  ["separator", "Separator", "automatic"],
  ["header_row", "Header row", "automatic"],
];

export class ReviewHome {
  constructor(about) {
    this.limit = about.limits.upload;
    this.options = el("form.options", { onsubmit: (event) => event.preventDefault() },
      el("label", el("span.small.muted", "What to tell apart"),
        el("select", { name: "rows_are" }, el("option", { value: "records" }, "Whole rows"), el("option", { value: "authors" }, "Authors of papers"))),
      OPTIONS.map(([name, title, placeholder]) => el("label", el("span.small.muted", title), el("input", { name, placeholder }))));
    const picker = el("input", { type: "file", hidden: true, onchange: () => this.#upload(picker.files[0]).then(() => (picker.value = "")) });
    const hover = (isOver) => (event) => {
      event.preventDefault();
      this.zone.classList.toggle("over", isOver);
      if (event.type === "drop") this.#upload(event.dataTransfer.files[0]);
    };
    this.choose = button("Choose a table", () => picker.click(), { kind: "primary" });
    this.zone = el("div.empty.drop", { ondragover: hover(true), ondragleave: hover(false), ondrop: hover(false) },
      el("h1", "Which rows are the same thing?"),
      el("p.muted", "Drop a table here. Its duplicates are found, and you review the doubtful ones."),
      this.choose, picker,
      el("p.muted.small", `CSV, TSV, xlsx, Parquet, JSON Lines or a bibliography, up to ${this.limit / 1e6} MB`));
    this.message = el("div", { hidden: true });
    this.earlier = el("section.card.stack", { hidden: true });
    this.root = el("div.stack.narrow",
      el("section.card.stack", this.zone, this.message, el("details", el("summary", "Options"), this.options)), this.earlier);
    this.#list();
  }

  #fail(error) {
    fill(this.message, problem(error.message)).hidden = false;
  }

  async #upload(file) {
    if (!file) return;
    const query = Object.fromEntries([...new FormData(this.options)].filter(([, value]) => value));
    if (query.ignore) query.ignore = query.ignore.split(",").map((name) => name.trim()).filter(Boolean);
    this.choose.ariaBusy = this.message.hidden = true;
    try {
      if (file.size > this.limit) throw new Error(`${file.name} is over the limit of ${this.limit / 1e6} MB. Compress it, or raise --max-upload.`);
      await upload(file, query);
    } catch (error) {
      this.#fail(error);
    }
    this.choose.ariaBusy = false;
  }

  async #list() {
    const { reviews = [] } = (await get("page/reviews").catch((error) => this.#fail(error))) ?? {};
    const when = (seconds) => new Date(1000 * seconds).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
    const line = (review) => el("div.row",
      el("a.choice.grow", { href: `#review/${review.id}` },
        el("b.clipped", review.name), el("span.muted.small", `${review.rows === null ? "Cannot be read" : counted(review.rows, "row")} · ${when(review.changed)}`)),
      button("Delete…", () => this.#delete(review), { kind: "quiet" }));
    fill(this.earlier, el("h3", "Your reviews"), reviews.map(line)).hidden = !reviews.length;
  }

  #delete({ id, name, has_decisions }) {
    const act = () => remove(`page/reviews/${id}`).then(() => this.#list(), (error) => this.#fail(error));
    openDialog(`Delete the review of ${name}?`, el("div.choices",
      choice("Keep it", "Nothing changes.", () => {}),
      has_decisions && choice("Download its decisions", "Nothing is deleted yet.", () => saveDecisions(`page/reviews/${id}`)),
      choice("Delete it", "The decisions and the server's copy of the table go for good. Your own file is untouched.", act)));
  }
}
