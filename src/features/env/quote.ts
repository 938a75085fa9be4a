/** Whether every loader reads this text alike with no quotes around it. */
export const isBareSafe = (text: string): boolean => /^[\w.,:/@%+=-]*$/.test(text);

/**
 * A value as an env file spells it, so that dotenv, Compose, `node --env-file` and `sh` all read it
 * back. `undefined` when no spelling does that.
 */
export function quoteEnvValue(value: string): string | undefined {
  if (isBareSafe(value)) return value;
  // A backslash before the closing quote escapes it, and some versions of dotenv-expand run `$(…)`.
  if (/\r|\\$|\$\(/.test(value)) return undefined;
  if (!value.includes("'")) return `'${value}'`;
  return /["\\$`]/.test(value) ? undefined : `"${value}"`;
}

/** Splits a value, as written, into its quote (or nothing) and the text inside. */
export function unquote(raw: string): { quote: string; inner: string } {
  const quote = raw.match(/^(['"`]).*\1$/s)?.[1] ?? '';
  return { quote, inner: quote ? raw.slice(1, -1) : raw };
}

/** In a URL's credentials, the characters that env loaders disagree on have a spelling that all share. */
export function portableValue(value: string): string {
  const encode = (character: string): string => `%${character.charCodeAt(0).toString(16).toUpperCase()}`;
  return value.replace(/:\/\/[^/\s]{1,2048}@/g, (userInfo) => userInfo.replace(/[$'"`\\]/g, encode));
}
