// A text's marks: its names as the user left them. Each has `start` and `end`, and an `entity` key if it is labelled.
// A change is { text, before, after }, with the marks that it touches. A null side adds or forgets the whole text.
import { spanOf } from "../link-view.js";

const LONGEST_SENTENCE = 300;

export const isLabelled = (mark) => "entity" in mark;

export const bare = ({ start, end }) => ({ start, end });

export const overlap = (a, b) => a.start < b.end && b.start < a.end;

export const inverse = (change) => ({ ...change, before: change.after, after: change.before });

const sorted = (marks) => marks.sort((a, b) => a.start - b.start);

const spansOf = (marks) => new Set(marks.map(spanOf));

/** The marks after a change. `found` are the linker's own. */
export function applied(marks, { before, after }, found) {
  if (!before || !after) return after ?? found;
  const touched = spansOf([...before, ...after]);
  return sorted([...marks.filter((mark) => !touched.has(spanOf(mark))), ...after]);
}

/**
 * An earlier text's corrections in a new one: its `marks`, and how many corrections are `kept` and `lost`.
 * A meaning `mayDiffer` if its sentence gained a name, as when "Paris" becomes "Paris, Texas".
 * Both have `letters` and the spans `found` in them. The earlier one also has `mentions` and the server's `runs`.
 */
export function carried(earlier, now) {
  const typed = ({ letters }, { start, end }) => letters.slice(start, end).join("").replace(/\s+/g, " ");
  const move = (mark) => {
    const runs = earlier.runs.filter(([start, end]) => overlap({ start, end }, mark));
    const moved = runs.length && { ...mark, start: mark.start + runs[0][2], end: mark.end + runs.at(-1)[2] };
    return moved && moved.start >= 0 && typed(now, moved) === typed(earlier, mark) ? [moved] : [];
  };
  const [wasFound, wasMarked] = [spansOf(earlier.found), spansOf(earlier.mentions)];
  const own = earlier.mentions.filter((mark) => isLabelled(mark) || !wasFound.has(spanOf(mark)));
  const unmarked = earlier.found.filter((span) => !wasMarked.has(spanOf(span)) && !own.some((mark) => overlap(mark, span)));
  // A name that grew, as York to New York, is another name.
  const known = spansOf(earlier.found.flatMap(move));
  const fresh = now.found.filter((span) => !known.has(spanOf(span)));
  const hasGrown = (mark) => fresh.some((span) => overlap(span, mark) && (span.start < mark.start || mark.end < span.end));
  const kept = own.flatMap(move).filter((mark) => !hasGrown(mark));
  const dropped = spansOf(unmarked.flatMap(move));
  const others = now.found.filter((span) => !dropped.has(spanOf(span)) && !kept.some((mark) => overlap(mark, span)));
  const count = kept.length + dropped.size;
  const inOneSentence = (a, b) => Math.abs(a.start - b.start) < LONGEST_SENTENCE &&
    !now.letters.slice(Math.min(a.end, b.end), Math.max(a.start, b.start)).some((letter) => ".!?。\n".includes(letter));
  const mayDiffer = fresh.some((span) => kept.some((mark) => inOneSentence(span, mark)));
  return { marks: sorted([...kept, ...others]), kept: count, lost: own.length + unmarked.length - count, mayDiffer };
}
