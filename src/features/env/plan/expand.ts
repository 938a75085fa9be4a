import { unquote } from '../quote.ts';

export interface Text {
  text: string;
  /** Set when the text still holds a command or a reference that could not be worked out. */
  isUnknown?: boolean;
}

/** A run of a value: literal text, or a reference and what it stands for. */
export interface Piece extends Text {
  written: string;
  reference?: string;
  /** Set for `${A:-x}` and the like, where loaders differ on whether `A` is set. */
  isConditional?: boolean;
}

export type Lookup = (name: string, form: 'plain' | 'conditional' | 'single-quoted') => Text | undefined;

const SPECIAL = /\\\$|\$(?:[{(]|[A-Za-z_]\w*)|"/g;
const BRACED = /^\$\{(\w+)(?:(:?)([-=+?])(.*))?\}$/s;
/** `"$HOST"/shop`: quotes that a shell takes out of the middle of a word. */
const SHELL_WORD = /^(?![{['])(?=.*"\$)[^\s"]*(?:"[^"]*"[^\s"]*)+$/;
const COMMANDS: Record<string, string> = { '$(pwd)': 'PWD', '$(whoami)': 'USER', '$(id -un)': 'USER' };
const MAX_NESTING = 16;

export const joined = (pieces: Text[]): Text => ({
  text: pieces.map(({ text }) => text).join(''),
  isUnknown: pieces.some(({ isUnknown }) => isUnknown),
});

/** The position after the bracket that closes the one at `start`. */
function endOfBrackets(text: string, start: number): number {
  const [open, close] = text[start] === '{' ? '{}' : '()';
  for (let depth = 0, position = start; position < text.length; position++) {
    if (text[position] === open) depth++;
    else if (text[position] === close && --depth === 0) return position + 1;
  }
  return text.length;
}

function substitute(written: string, quote: string, lookup: Lookup, nesting: number): Piece {
  const asWritten = { written, text: written, isUnknown: quote !== "'" || written.startsWith('${') };
  const [, braced, colon, operator, operand = ''] = written.match(BRACED) ?? [];
  const reference = braced ?? COMMANDS[written] ?? written.match(/^\$(\w+)$/)?.[1];
  if (reference === undefined || nesting > MAX_NESTING) return asWritten;
  const known = lookup(
    reference,
    operator ? 'conditional' : quote === "'" && !braced ? 'single-quoted' : 'plain',
  );
  if (!operator || operator === '?') return known ? { written, reference, ...known } : asWritten;
  const given = colon && known?.text === '' ? undefined : known;
  const other = (): Text => joined(expand(operand, lookup, nesting + 1));
  const result = operator === '+' ? (given ? other() : { text: '' }) : (given ?? other());
  return { written, reference, isConditional: true, ...result };
}

/**
 * Splits a value as written into pieces, following what `sh` and dotenv-expand have in common. A `$` that
 * names nothing known stays as it is: most often it is part of a password.
 */
export function expand(raw: string, lookup: Lookup, nesting = 0): Piece[] {
  const { quote, inner } = unquote(raw);
  const dropsQuotes = inner.includes('"') && SHELL_WORD.test(raw);
  const loginEnd = inner.includes('://') ? inner.lastIndexOf('@') : 0;
  const pieces: Piece[] = [];
  let position = 0;
  const literalUpTo = (end: number): void => {
    const written = inner.slice(position, end);
    pieces.push({ written, text: quote === '"' ? written.replaceAll('\\n', '\n') : written });
  };
  for (const { 0: start, index } of inner.matchAll(SPECIAL)) {
    if (index < position || (start === '"' && !dropsQuotes)) continue;
    literalUpTo(index);
    position = /[{(]$/.test(start) ? endOfBrackets(inner, index + 1) : index + start.length;
    const written = inner.slice(index, position);
    if (start === '"') pieces.push({ written, text: '' });
    // Next.js expands exported values again, so in a URL's login the dollar is percent-encoded.
    else if (start === '\\$') pieces.push({ written, text: index < loginEnd ? '%24' : '$' });
    else pieces.push(substitute(written, quote, lookup, nesting));
  }
  literalUpTo(inner.length);
  return pieces;
}
