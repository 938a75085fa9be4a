import { endedLike, splice } from './syntax.ts';

// A block that ends the file with no line break takes the one before it, as it came.
const BLOCK =
  /# wt-env begins\r?\n[\s\S]*?# wt-env ends\r?\n|(?:\r?\n)?# wt-env begins\r?\n[\s\S]*?# wt-env ends$/;

const marked = (lines: string): string => `# wt-env begins\n${lines}# wt-env ends\n`;

export const hasBlock = (text: string): boolean => BLOCK.test(text);

export const withoutBlock = (text: string): string => text.replace(BLOCK, '');

/** For files whose later lines win, or run later. */
export function withBlockLast(text: string, lines: string): string {
  return text + endedLike(text, /[^\n]$/.test(text) ? `\n${marked(lines).trimEnd()}` : marked(lines));
}

/** For shell scripts, which may exit at any line. A shell takes no CRLF, whatever the rest has. */
export function withBlockFirst(text: string, lines: string): string {
  const shebang = text.match(/^#!.*\r?\n?/)?.[0] ?? '';
  return splice(text, shebang.length, shebang.length, (/[^\n]$/.test(shebang) ? '\n' : '') + marked(lines));
}
