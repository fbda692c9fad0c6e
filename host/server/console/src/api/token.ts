// Where the token is kept: for this tab alone, unless the user asks to stay signed in.

/** How the keys begin that signing out removes. */
export const USER_KEYS = "weir.user.";
const TOKEN = `${USER_KEYS}token`;
const REFUSED = "weir.refused";

/** The storage that holds the token. Whatever else belongs to the user goes there too. */
export const userStorage = () =>
  !sessionStorage.getItem(TOKEN) && localStorage.getItem(TOKEN) ? localStorage : sessionStorage;

// Read once, so that signing in elsewhere does not change whose page this is.
let token = userStorage().getItem(TOKEN);

// Signing out in one tab signs out the others that stayed signed in.
addEventListener("storage", ({ key, oldValue }) => key === TOKEN && token && oldValue === token && location.reload());

export const savedToken = () => token;
export const wasRefused = () => sessionStorage.getItem(REFUSED) !== null;

export function saveToken(accepted: string, stay: boolean) {
  token = accepted;
  sessionStorage.removeItem(REFUSED);
  (stay ? localStorage : sessionStorage).setItem(TOKEN, accepted);
}

/** Reloading leaves nothing of one tenant in the page for the next. */
export function signOut() {
  const storage = userStorage();
  for (const key of Object.keys(storage)) if (key.startsWith(USER_KEYS)) storage.removeItem(key);
  location.reload();
}

/** Keeps the draft, for when the user is back with a new token. */
export function dropRefusedToken() {
  for (const storage of [sessionStorage, localStorage]) {
    if (storage.getItem(TOKEN) === token) storage.removeItem(TOKEN);
  }
  sessionStorage.setItem(REFUSED, "yes");
  location.reload();
}
