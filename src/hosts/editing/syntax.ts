export type Path = (string | number)[];

/**
 * Edits one format of config file by splicing its text, so that comments and layout stay. Every method
 * throws on text that it cannot parse.
 */
export interface Syntax {
  read(text: string): unknown;
  /** Replaces a string, or adds a key with the tables above it. */
  set(text: string, path: Path, value: unknown): string;
  /** Adds the last item of a list. A value that is not a list first becomes the first item of one. */
  append(text: string, path: Path, item: unknown): string;
  remove(text: string, path: Path): string;
}

export const isTable = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const valueAt = (data: unknown, path: Path): unknown =>
  path.reduce((value, key) => (value as Record<string, unknown> | null | undefined)?.[key], data);

export const nested = (path: Path, value: unknown): unknown =>
  path.reduceRight((inner, key) => ({ [key]: inner }), value);

export const splice = (text: string, start: number, end: number, inserted = ''): string =>
  text.slice(0, start) + inserted + text.slice(end);

/** Gives new lines the line ending of the text that they go into. */
export const endedLike = (text: string, lines: string): string =>
  text.includes('\r\n') ? lines.replace(/\r?\n/g, '\r\n') : lines;

export const lineStart = (text: string, offset: number): number =>
  text.slice(0, offset).lastIndexOf('\n') + 1;

/** Where the line's break begins. */
export const lineEnd = (text: string, offset: number): number =>
  offset + text.slice(offset).search(/\r?\n|$/);

export const indentAt = (text: string, offset: number): string =>
  text.slice(lineStart(text, offset)).match(/^[ \t]*/)?.[0] ?? '';

export const lineNumber = (text: string, offset: number): number => text.slice(0, offset).split('\n').length;

/** Removes whole lines with the break before them, which keeps a missing final newline missing. */
export function withoutLines(text: string, start: number, end: number): string {
  const before = text.slice(0, lineStart(text, start));
  const after = text.slice(lineEnd(text, end));
  return before === '' ? after.replace(/^(?:\r?\n)+/, '') : before.replace(/\r?\n$/, '') + after;
}

/** Removes an item that stands between commas on one line. */
export function withoutInlineItem(text: string, start: number, end: number): string {
  const [before, after] = [text.slice(0, start), text.slice(end)];
  return before.trimEnd().endsWith(',')
    ? before.trimEnd().slice(0, -1) + after
    : before + after.replace(/^\s*, ?/, '');
}
