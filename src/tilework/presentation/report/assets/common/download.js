// CSV downloads.

const DOWNLOAD_TIMEOUT_MS = 60_000;
const MAX_NAME_PART_LENGTH = 60;

export function quoteCsvField(text) {
  return /[",;\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** Prefix ' to text that a spreadsheet would evaluate as a formula. */
function formatCsvField(value) {
  if (typeof value === "number") return String(value).replace("Infinity", "inf");
  return quoteCsvField(value.replace(/^(?!-[0-9.]+$)(?=[=+\-@\t\r])/, "'"));
}

/** The file's name has the report's title and `nameParts`. */
export function downloadCsv(nameParts, records) {
  const words = [document.title.replace(/(\.\w{1,7})+$/, ""), ...nameParts]
    .map((part) => (part.length > MAX_NAME_PART_LENGTH ? part.slice(-MAX_NAME_PART_LENGTH) : part))
    .join(" ")
    .match(/[\p{L}\p{N}_]+/gu);
  const text = records.map((record) => `${record.map(formatCsvField).join(",")}\n`).join("");
  const byteOrderMark = /\P{ASCII}/u.test(text) ? "\ufeff" : ""; // Excel needs it to detect UTF-8.
  const href = URL.createObjectURL(new Blob([byteOrderMark, text], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: `${words.join("-")}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_TIMEOUT_MS);
}
