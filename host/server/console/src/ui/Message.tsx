import { sentence } from "./format";

/** One of the server's messages, with what it puts in backticks set as code. */
export function Message({ text }: { text: string }) {
  const parts = sentence(text).split(/`([^`\n]+)`/);
  return <span class="message">{parts.map((part, at) => (at % 2 ? <code key={at}>{part}</code> : part))}</span>;
}
