/** Quotes any text as one word for `sh`. */
export function shellQuote(text: string): string {
  // zsh expands an `=` at the start of a word or value, and after a colon.
  return /^(?!(?:.*:)?=)[\w.,:/@%+=-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

export const fishQuote = (text: string): string => `'${text.replace(/['\\]/g, '\\$&')}'`;
