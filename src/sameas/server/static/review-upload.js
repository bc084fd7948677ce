// Sends a table, and keeps it at hand in case one of its sheets has to be chosen.
import { post } from "./api.js";

let last;

export async function upload(file, options) {
  const { id } = await post("page/reviews", { query: { ...options, name: file.name }, body: file });
  last = { id, file, options };
  location.hash = `review/${id}`;
}

/** A function that sends this review's workbook again to read one sheet, if this page sent it. */
export const sheetOpener = (id) => last?.id === id && ((sheet) => upload(last.file, { ...last.options, sheet }));
