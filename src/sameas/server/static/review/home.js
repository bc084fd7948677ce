// Where a review starts: upload a table, or open an earlier one.
import { get, remove } from "../api.js";
import { counted, el, fill } from "../dom.js";
import { saveDecisions } from "./dialogs.js";
import { optionsToMend, upload } from "./upload.js";
import { button, choice, openDialog, problem } from "../widgets.js";

const OPTIONS = [
  ["id", "Id", "automatic"],
  ["ignore", "Ignore", "no column"],
  ["distinct_within", "Keep apart within column", "none"],
  ["strictness", "Strictness", "0"],
  ["sheet", "Sheet", "automatic"],
  ["encoding", "Encoding", "automatic"],
  ["separator", "Separator", "automatic"],
  ["header_row", "Header row", "automatic"],
];

const BIBLIOGRAPHY = /\.(bib|ris|nbib|enw|ciw)(\.gz)?$/i;

export class ReviewHome {
  constructor(about) {
    this.limit = about.limits.upload;
    this.options = el("form.options", { onsubmit: (event) => event.preventDefault() },
      el("label", el("span.small.muted", "What to tell apart"),
        el("select", { name: "rows_are" }, el("option", { value: "records" }, "Whole rows"), el("option", { value: "authors" }, "Authors of papers"))),
      OPTIONS.map(([name, title, placeholder]) => el("label", el("span.small.muted", title), el("input", { name, placeholder }))));
    const mended = Object.entries(optionsToMend()).filter(([name]) => name !== "rows_are");
    for (const [name, value] of mended) this.options.elements[name].value = value;
    const onchange = () => {
      this.#ask([...picker.files]);
      picker.value = "";
    };
    const picker = el("input", { type: "file", hidden: true, multiple: true, onchange });
    const hover = (isOver) => (event) => {
      event.preventDefault();
      this.zone.classList.toggle("over", isOver);
      if (event.type === "drop") this.#ask([...event.dataTransfer.files]);
    };
    this.choose = button("Choose a table", () => picker.click(), { kind: "primary" });
    this.zone = el("div.empty.drop", { ondragover: hover(true), ondragleave: hover(false), ondrop: hover(false) },
      el("h1", "Which rows are the same thing?"),
      el("p.muted", "Drop a table here to find its duplicates, or several to match them. Then review what is in doubt."),
      this.choose, picker,
      el("p.muted.small", `CSV, TSV, xlsx, Parquet, JSON Lines or a bibliography, up to ${this.limit / 1e6} MB`));
    this.message = el("div", { hidden: true });
    this.earlier = el("section.card.stack", { hidden: true });
    this.root = el("div.stack.narrow",
      el("section.card.stack", this.zone, this.message, el("details", { open: mended.length > 0 }, el("summary", "Options"), this.options)), this.earlier);
    this.#list();
  }

  #fail(error) {
    fill(this.message, problem(error.message)).hidden = false;
  }

  /** Asks what to do with the files, where they could be meant in several ways. */
  #ask(files) {
    const [first, second] = files.map(({ name }) => name);
    const arePapers = files.every(({ name }) => BIBLIOGRAPHY.test(name));
    if (!files.length) return;
    if (this.options.elements.rows_are.value !== "records" || (files.length === 1 && !arePapers)) return this.#upload(files);
    const match = (left, right, ordered) => choice(`Match ${left} to ${right}`, `Each row of ${left} gets its best match in ${right}, or none.`, () => this.#upload(ordered, "match"));
    openDialog("What shall be found?", el("div.choices",
      choice("Duplicates", second ? "Within each file, and between them." : "Entries that are the same paper.", () => this.#upload(files)),
      arePapers && choice("Authors", "Which names on these papers are the same person.", () => this.#upload(files, "authors")),
      files.length === 2 && [match(first, second, files), match(second, first, files.toReversed())]));
  }

  async #upload(files, rowsAre) {
    const query = Object.fromEntries([...new FormData(this.options)].filter(([, value]) => value));
    query.rows_are = rowsAre ?? query.rows_are;
    if (query.ignore) query.ignore = query.ignore.split(",").map((name) => name.trim()).filter(Boolean);
    this.choose.ariaBusy = this.message.hidden = true;
    try {
      const size = files.reduce((sum, file) => sum + file.size, 0);
      if (size > this.limit) throw new Error(`This is over the limit of ${this.limit / 1e6} MB. Compress it, or start sameas serve with a higher --max-upload.`);
      await upload(files, query);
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
