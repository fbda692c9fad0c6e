// Takes names and places in the bundle back to those in the files that the user wrote.

/**
 * What is kept of the source map.
 * @typedef {object} Origins
 * @property {string[]} files
 * @property {([number, number] | 0)[]} lines For each line, a place in `files` and a line there; 0 for the SDK's own.
 * @property {[string, string][]} renamed The names that the bundler made up, each with the one that was written.
 */

/**
 * @param {string} name
 * @param {Origins} origins
 */
export function writtenName(name, { renamed }) {
  return renamed.find(([madeUp]) => madeUp === name)?.[1] ?? name;
}

/**
 * Rewrites the frames of a stack trace in the text, and leaves out those that are not the user's.
 * @param {string} text
 * @param {Origins} origins
 */
export function withWrittenPlaces(text, origins) {
  return text
    .replace(/\n {4}at (.*) \((?:native|.*:(\d+):\d+)\)/g, (_, name, line) => {
      const place = origins.lines[Number(line) - 1];
      return place ? `\n    at ${writtenName(name, origins)} (${origins.files[place[0]]}:${place[1]})` : "";
    })
    .trimEnd();
}
