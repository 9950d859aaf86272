// The user's nouns, number formats, and text folding for search.

import { metadata } from "common/payload.js";

const NOUNS = { row: metadata.nouns[0], item: metadata.nouns[1] };
// Unicode does not decompose these into a base letter and a mark.
const LETTER_FOLDS = {
  ø: "o",
  ł: "l",
  đ: "d",
  ð: "d",
  ħ: "h",
  ı: "i",
  ß: "ss",
  æ: "ae",
  œ: "oe",
  þ: "th",
  ς: "σ",
};

/** A template tag. It replaces "row" and "item" in the literal parts, and never in the values. */
export function withNouns(parts, ...values) {
  const replaceWord = (word, stem, suffix) => {
    const noun = NOUNS[stem.toLowerCase()][suffix.length];
    return /^[RI]/.test(word) ? noun[0].toUpperCase() + noun.slice(1) : noun;
  };
  const raw = parts.map((part) => part.replace(/\b(row|item)(s?)\b/gi, replaceWord));
  return String.raw({ raw }, ...values);
}

export function formatNumber(value, digits = 0) {
  const rounded = Number(value.toFixed(digits)) + 0; // Adding 0 converts -0 to 0.
  return rounded.toLocaleString("en", { minimumFractionDigits: digits });
}

export function formatCount(count, noun) {
  const [singular, plural] = NOUNS[noun] ?? [noun, `${noun}s`];
  return `${formatNumber(count)} ${count === 1 ? singular : plural}`;
}

/** The result is 0% or 100% only if the fraction is exactly 0 or 1. */
export function formatPercent(count, total = 1) {
  if (count === 0 || count === total) return count ? "100%" : "0%";
  const text = `${((100 * count) / total).toFixed(1)}%`;
  return { "0.0%": "<0.1%", "100.0%": ">99.9%" }[text] ?? text;
}

export function formatExpected(count) {
  return count < 0.05 ? "under 0.1" : formatNumber(count, 1);
}

export function formatOrdinal(number) {
  const form = new Intl.PluralRules("en", { type: "ordinal" }).select(number);
  return formatNumber(number) + ({ one: "st", two: "nd", few: "rd" }[form] ?? "th");
}

/** Without letter case and diacritics. */
export function foldText(text) {
  return text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/\P{ASCII}/gu, (letter) => LETTER_FOLDS[letter] ?? letter.replace(/\p{Mn}/u, ""));
}
