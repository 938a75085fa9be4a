import { endedLike, splice } from './syntax.ts';

// In a file with no final newline, the block is added with a newline before it, and removed with it too.
const BLOCK =
  /# wt-env begins\r?\n[\s\S]*?# wt-env ends\r?\n|(?:\r?\n)?# wt-env begins\r?\n[\s\S]*?# wt-env ends$/;

const marked = (lines: string): string => `# wt-env begins\n${lines}# wt-env ends\n`;

export const hasBlock = (text: string): boolean => BLOCK.test(text);

export const withoutBlock = (text: string): string => text.replace(BLOCK, '');

/** For files whose later lines win, or run later. */
export function withBlockLast(text: string, lines: string): string {
  return text + endedLike(text, /[^\n]$/.test(text) ? `\n${marked(lines).trimEnd()}` : marked(lines));
}

/** For shell scripts, which may exit at any line. The block has LF endings even in a CRLF file, for the shell's sake. */
export function withBlockFirst(text: string, lines: string): string {
  const shebang = text.match(/^#!.*\r?\n?/)?.[0] ?? '';
  return splice(text, shebang.length, shebang.length, (/[^\n]$/.test(shebang) ? '\n' : '') + marked(lines));
}
