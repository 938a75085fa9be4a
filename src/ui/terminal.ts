import picocolors from 'picocolors';
import { redact } from '../shared/redact.ts';

/** One output stream, and how text for it is to look. */
export interface Terminal {
  paint: ReturnType<typeof picocolors.createColors>;
  /** Infinite when piped, so that each fact stays on one line. */
  columns: number;
  width(text: string): number;
  wrap(text: string, columns: number): string[];
  print(lines: string[]): void;
}

export const isLive = (stream: NodeJS.WriteStream): boolean =>
  stream.isTTY === true && process.env.TERM !== 'dumb';

// biome-ignore lint/suspicious/noControlCharactersInRegex: a name or a path must not send escape codes to the terminal
const CONTROL = /\x1b(?!\[\d+m)|[\x00-\x08\x0b-\x1a\x1c-\x1f\x7f]/g;

export async function openTerminal(stream: NodeJS.WriteStream): Promise<Terminal> {
  const paint = picocolors.createColors(isLive(stream) && !process.env.NO_COLOR);
  const print = (lines: string[]): void =>
    void stream.write(lines.map((line) => `${redact(line).replace(CONTROL, '?').trimEnd()}\n`).join(''));
  if (!isLive(stream))
    return {
      paint,
      print,
      columns: Infinity,
      width: (text) => text.length,
      wrap: (text) => text.split('\n'),
    };
  const [{ default: width }, { default: wrapAnsi }] = await Promise.all([
    import('string-width'),
    import('wrap-ansi'),
  ]);
  const wrap = (text: string, columns: number): string[] =>
    text
      .split('\n')
      .flatMap((line) => wrapAnsi(line, Math.max(20, columns), { trim: !line.startsWith(' ') }).split('\n'));
  return { paint, print, columns: stream.columns || 80, width, wrap };
}

/** Text that wraps under its own first word, after a lead such as a label. */
export function hanging(terminal: Terminal, lead: string, text: string): string[] {
  const indent = terminal.width(lead);
  return terminal
    .wrap(text, terminal.columns - indent)
    .map((line, index) => (index === 0 ? lead : ' '.repeat(indent)) + line);
}

/** Aligned columns. A cell may have several lines. */
export function table({ width }: Terminal, rows: (string | string[])[][], indent = ''): string[] {
  const cells = rows.map((row) => row.map((cell) => [cell].flat()));
  const widths = (cells[0] ?? []).map((_cell, column) =>
    Math.max(...cells.flatMap((row) => (row[column] ?? []).map(width)), 0),
  );
  const pad = (text: string, column: number): string =>
    text + ' '.repeat((widths[column] ?? 0) - width(text));
  return cells.flatMap((row) =>
    Array.from(
      { length: Math.max(...row.map((cell) => cell.length)) },
      (_line, line) => indent + row.map((cell, column) => pad(cell[line] ?? '', column)).join('  '),
    ),
  );
}

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;
