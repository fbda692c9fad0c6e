// Quantities in words.

export const count = (number: number) => number.toLocaleString("en");

export const counted = (number: number, noun: string) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export function size(bytes: number) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  const amount = bytes / 1024 ** power;
  return `${Number(amount.toFixed(amount < 10 ? 1 : 0))} ${units[power]}`;
}

export function duration(seconds: number) {
  const rounded = (amount: number) => Number(amount.toFixed(1));
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 60) return `${rounded(seconds)} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${Math.floor(seconds % 60)} s`;
  return seconds < 86400 ? counted(rounded(seconds / 3600), "hour") : counted(rounded(seconds / 86400), "day");
}

/** In the browser's zone, and without the date if that is today. */
export function moment(time: string) {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, { dateStyle: isToday ? undefined : "medium", timeStyle: "short" });
}

/** The server's messages begin in lower case. */
export const sentence = (text: string) => text.replace(/^[a-z](?=[a-z]*[ ,:])/, (first) => first.toUpperCase());
