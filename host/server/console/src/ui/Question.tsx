import { signal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";

interface Question {
  title: string;
  text: string;
  /** The label of the button that agrees. */
  verb: string;
  isDestructive?: boolean;
  field?: { label: string; value: string };
}

const waiting = signal<(Question & { answer: (text: string | null) => void })[]>([]);

/** Gives null if the user declines, and otherwise the field's text. */
export const ask = (question: Question) =>
  new Promise<string | null>((answer) => {
    waiting.value = [...waiting.value, { ...question, answer }];
  });

export const confirmLoss = async (question: Question) => (await ask({ ...question, isDestructive: true })) !== null;

export function QuestionDialog() {
  const question = waiting.value[0];
  const dialog = useRef<HTMLDialogElement>(null);
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (!dialog.current) return;
    dialog.current.returnValue = "";
    dialog.current.showModal();
    field.current?.select();
  }, [question]);
  if (!question) return null;

  function onClose() {
    question?.answer(dialog.current?.returnValue ? (field.current?.value ?? "") : null);
    waiting.value = waiting.value.slice(1);
  }

  return (
    <dialog ref={dialog} aria-labelledby="question-title" aria-describedby="question-text" onClose={onClose}>
      <form method="dialog">
        <h2 id="question-title">{question.title}</h2>
        <p id="question-text">{question.text}</p>
        {question.field && (
          <label class="field">
            {question.field.label}
            <input ref={field} required defaultValue={question.field.value} />
          </label>
        )}
        <footer>
          <button type="button" onClick={() => dialog.current?.close()}>
            Cancel
          </button>
          <button type="submit" value="yes" class={question.isDestructive ? "danger" : "primary"}>
            {question.verb}
          </button>
        </footer>
      </form>
    </dialog>
  );
}
