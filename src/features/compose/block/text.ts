const BEGINS = '# wt-env block begins';
const ENDS = '# wt-env block ends';

const BLOCK = String.raw`${BEGINS}.*${ENDS}\r?\n?`;

/** For JavaScript and awk alike. The block brings the line break before it, unless the user's text follows. */
export const BLOCK_PATTERNS = [String.raw`\r?\n${BLOCK}$`, BLOCK];

/** Lines that wt-env appends to a file of the project, in one worktree only. */
export const asBlock = (lines: string): string =>
  `\n${BEGINS}: it keeps Compose off the main checkout's stack. Do not edit or commit it.\n${lines}${ENDS}\n`;

export const withoutBlock = (text: string): string =>
  BLOCK_PATTERNS.reduce((rest, pattern) => rest.replace(new RegExp(pattern, 's'), ''), text);
