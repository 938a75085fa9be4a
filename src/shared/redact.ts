/** Hides the passwords of URLs in text that is about to be shown. */
export function redact(text: string): string {
  return text
    .replace(/(:\/\/[^\s:/@]{0,256}:)\S{1,1024}@/g, '$1***@')
    .replace(/([?&;](?:password|pwd)=)[^\s&;]+/gi, '$1***');
}
