// The list of clusters. It holds one page of them, however many there are.
import { get, latestOnly } from "../api.js";
import { counted, el, fill, percent } from "../dom.js";
import { button, whenPaused } from "../widgets.js";

const PAGE = 50;
const FILTERS = { waiting: "To review", reviewed: "Reviewed", all: "All" };

export const statusBadge = ({ status, confidence }, suffix = "") =>
  status === "reviewed" ? el("span.badge.done", "✓ Reviewed") : el(`span.badge.${status}`, percent(confidence) + suffix);

export class Queue {
  /** `go(place)` is called when the user picks a place in the list. */
  constructor(path, go) {
    Object.assign(this, { path, go, show: "waiting", place: 0, offset: 0, total: 0, clusters: [], latest: latestOnly() });
    const onkeydown = (event) => ["Enter", "Escape"].includes(event.key) && this.search.blur();
    this.search = el("input", { type: "search", placeholder: "Search the rows", "aria-label": "Search the rows", maxlength: 200, oninput: whenPaused(() => go(0, true)), onkeydown });
    this.filters = el("div.tabs", Object.entries(FILTERS).map(([show, title]) => {
      const onclick = () => {
        this.show = show;
        go(0, true);
      };
      return el("button", { type: "button", "data-show": show, onclick }, title);
    }));
    this.list = el("ol.items");
    this.pager = el("div.row.pager");
    this.root = el("section.card.queue", { "aria-label": "Clusters" }, this.filters, this.search, this.list, this.pager);
  }

  /** The cluster at this place, or the last. `fresh` says that the list may have changed. */
  async at(place, fresh) {
    place = Math.max(0, place);
    const offset = place - (place % PAGE);
    if (fresh || offset !== this.offset) {
      const query = { show: this.show, search: this.search.value, offset, limit: PAGE };
      Object.assign(this, await this.latest(get(`${this.path}/clusters`, query)), { offset });
      if (offset && offset >= this.total) return this.at(this.total - 1, true);
      this.#draw();
    }
    this.place = Math.max(0, Math.min(place, this.total - 1));
    return this.clusters[this.place - this.offset];
  }

  /** Highlight a cluster, and move to it if it is on this page. */
  mark(number) {
    const index = this.clusters.findIndex(({ cluster }) => cluster === number);
    this.isOnListed = index >= 0;
    if (this.isOnListed) this.place = this.offset + index;
    for (const [place, item] of this.list.querySelectorAll("button").entries()) {
      item.ariaCurrent = place === index || null;
      item.tabIndex = place === Math.max(0, index) ? 0 : -1;
      if (place !== index) continue;
      // Not scrollIntoView, which would move the whole page on a phone.
      const lowest = item.offsetTop + item.offsetHeight - this.list.clientHeight;
      this.list.scrollTop = Math.min(item.offsetTop, Math.max(this.list.scrollTop, lowest));
    }
  }

  #draw() {
    for (const filter of this.filters.children) filter.ariaPressed = filter.dataset.show === this.show;
    fill(this.list, this.clusters.map((cluster, index) =>
      el("li", el("button.item", { type: "button", onclick: () => this.go(this.offset + index) },
        el("span.grow", el("span.clipped", cluster.title || "(empty row)"), el("span.muted.small", counted(cluster.size, "row"))),
        statusBadge(cluster)))));
    const end = this.offset + this.clusters.length;
    const range = this.total ? `${(this.offset + 1).toLocaleString("en")}–${end.toLocaleString("en")} of ` : "";
    fill(this.pager, el("span.muted.small.grow", range + counted(this.total, "cluster"), this.show === "waiting" && this.total > 1 && ", most useful first"), this.total > PAGE && [
      button("‹", () => this.go(this.offset - PAGE), { kind: "quiet", title: "Earlier page", disabled: !this.offset }),
      button("›", () => this.go(end), { kind: "quiet", title: "Later page", disabled: end >= this.total }),
    ]);
  }
}
