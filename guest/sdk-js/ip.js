// Addresses as text, and as the 128 bits of IPv6, in which IPv4 is mapped.

const MAPPED = 0xffffn;
const OCTET = "(?:25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)";
const DOTTED = new RegExp(`(?<=^|:)${OCTET}(?:\\.${OCTET}){3}$`);

/** @param {bigint} bits */
export function formatIp(bits) {
  if (bits >> 32n === MAPPED) {
    const low = Number(bits & 0xffffffffn);
    return `${low >>> 24}.${(low >> 16) & 255}.${(low >> 8) & 255}.${low & 255}`;
  }
  const groups = Array.from({ length: 8 }, (_, at) => ((bits >> BigInt(112 - 16 * at)) & 0xffffn).toString(16));
  const full = groups.join(":");
  const [zeros] = (full.match(/\b0(?::0)+\b/g) ?? []).sort((a, b) => b.length - a.length);
  return zeros ? full.replace(new RegExp(`(?:^|:)${zeros}(?::|$)`), "::") : full;
}

/**
 * Gives `undefined` for what is not an address.
 * @param {string} text
 */
export function parseIp(text) {
  const hexadecimal = (text.includes(":") ? text : `::ffff:${text}`).replace(DOTTED, (dotted) => {
    const [a, b, c, d] = dotted.split(".").map(Number);
    return `${(a * 256 + b).toString(16)}:${(c * 256 + d).toString(16)}`;
  });
  const [before, after, extra] = hexadecimal.split("::").map((half) => (half ? half.split(":") : []));
  const omitted = 8 - before.length - (after?.length ?? 0);
  if (extra || (after ? omitted < 1 : omitted !== 0) || !/[:.]/.test(text)) return undefined;
  const groups = [...before, ...new Array(omitted).fill("0"), ...(after ?? [])];
  if (!groups.every((group) => /^[0-9a-f]{1,4}$/i.test(group))) return undefined;
  return BigInt(`0x${groups.map((group) => group.padStart(4, "0")).join("")}`);
}
