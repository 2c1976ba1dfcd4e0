// Numbers and times as a person reads them. Times are in UTC, so a shared link reads alike for all.

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const precise = new Intl.NumberFormat("en", { minimumSignificantDigits: 3, maximumSignificantDigits: 3 });
const dated = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short", timeZone: "UTC" });
const ordinals = new Intl.PluralRules("en", { type: "ordinal" });

/** A score or a weight: three digits at least, even if it happens to be whole. */
export function measure(value) {
  if (value == null) return "–";
  if (!value || Math.abs(value) >= 100) return whole.format(value);
  return Math.abs(value) < 1e-3 ? value.toExponential(1) : precise.format(value);
}

export const number = (value) => (Number.isInteger(value) ? whole.format(value) : measure(value));

export const percent = (share) => `${(100 * share).toFixed(share > 0 && share < 0.095 ? 1 : 0)}%`;
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const moment = (time) => `${dated.format(new Date(time))} UTC`;
export const sentence = (text) => text[0].toUpperCase() + text.slice(1) + (/[.?]$/.test(text) ? "" : ".");
export const ordinal = (rank) => number(rank) + ({ one: "st", two: "nd", few: "rd" }[ordinals.select(rank)] ?? "th");
export const shortened = (name) => name.replace(/^https?:\/\/(www\.)?/, "");
