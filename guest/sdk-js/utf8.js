// QuickJS has no TextEncoder. These go by way of a string with a character for each byte, so that the loops over
// bytes are the engine's own, which are many times as fast as one written here.

/** @param {Uint8Array} bytes */
export function decode(bytes) {
  const characters = atob(bytes.toBase64());
  return isAscii(bytes) ? characters : decodeURIComponent(escape(characters));
}

/** @param {string} text */
export function encode(text) {
  if (!text.isWellFormed()) throw new TypeError("it gave a string with half of a surrogate pair");
  return Uint8Array.fromBase64(btoa(unescape(encodeURIComponent(text))));
}

/** @param {Uint8Array} bytes */
function isAscii(bytes) {
  const padded = new Uint8Array((bytes.length + 3) & ~3);
  padded.set(bytes);
  const words = new Int32Array(padded.buffer);
  let bits = 0;
  for (let at = words.length; at > 0; ) bits |= words[--at];
  return (bits & 0x80808080) === 0;
}
