import { useSignal } from "@preact/signals";
import { api } from "../api";
import { ApiError, problemOf } from "../api/http";
import { saveToken, wasRefused } from "../api/token";
import { Message } from "../ui/Message";
import { Brand } from "./Header";

const UNKNOWN = "This token is not valid. Check that you copied all of it.";

export function SignIn({ onSignedIn }: { onSignedIn: () => Promise<void> }) {
  const error = useSignal(wasRefused() ? "Your token is no longer valid. Ask for a new one." : "");
  const isBusy = useSignal(false);

  async function signIn(form: FormData) {
    const token = String(form.get("token")).trim();
    // A header can hold nothing else.
    error.value = /^[!-~]+$/.test(token) ? "" : UNKNOWN;
    if (error.value) return;
    isBusy.value = true;
    try {
      await api.me(token);
      saveToken(token, form.has("stay"));
      await onSignedIn();
    } catch (cause) {
      error.value = cause instanceof ApiError && cause.status === 401 ? UNKNOWN : problemOf(cause).message;
    }
    isBusy.value = false;
  }

  return (
    <main class="sign-in">
      <form
        onSubmit={(event) => {
          event.preventDefault();
          if (!isBusy.value) signIn(new FormData(event.currentTarget));
        }}
      >
        <Brand />
        <p>Reports from raw logs. Sign in with the token that you were given by whoever runs this server.</p>
        <label class="field">
          Token
          <input
            name="token"
            type="password"
            autocomplete="current-password"
            required
            autofocus
            aria-invalid={!!error.value}
          />
        </label>
        {error.value && (
          <p class="error" role="alert">
            <Message text={error.value} />
          </p>
        )}
        <label class="check">
          <input name="stay" type="checkbox" /> Stay signed in on this computer
        </label>
        <button type="submit" class="primary" aria-disabled={isBusy.value}>
          Sign in
        </button>
      </form>
    </main>
  );
}
