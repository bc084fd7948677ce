// Sends tables, and keeps them at hand in case a sheet has to be chosen or an option mended.
import { post } from "../api.js";

let last;

export async function upload(files, options) {
  const [name, ...others] = files.map((file) => file.name);
  const sizes = files.slice(0, -1).map((file) => file.size);
  const { id } = await post("page/reviews", { query: { ...options, name, others, sizes }, body: new Blob(files) });
  last = { id, files, options };
  location.hash = `review/${id}`;
}

/** A function that sends this review's workbook again to read one sheet, if this page sent it. */
export const sheetOpener = (id) => last?.id === id && ((sheet) => upload(last.files, { ...last.options, sheet }));

export const markFailed = (id) => last?.id === id && (last.hasFailed = true);

/** The options of the last upload, if it could not be opened. */
export const optionsToMend = () => (last?.hasFailed ? last.options : {});
