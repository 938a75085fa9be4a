import { MAX_LINE_LENGTH } from '../limits.ts';
import type { Language } from './file-kinds.ts';

const STRING = String.raw`"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`;
const TEMPLATE = String.raw`\x60[^\x60\\]*(?:\\[^][^\x60\\]*)*\x60`;
const MARKUP = '<!--[^]*?(?:-->|(?![^]))';
const SLASHES = String.raw`(?<![:\\])//.*|/\*[^]*?(?:\*/|(?![^]))`;
const HASH = String.raw`(?<!\S)#.*`;
/** Python's docstrings, Elixir's `@doc`, Ruby's `=begin`, and the comments of INI, Lua and batch files. */
const AT_LINE_START = String.raw`^[ \t]*(?:(?:@\w*doc )?r?(?<mark>"""|''')[^]*?\k<mark>|=begin[^]*?(?:^=end|(?![^]))|(?:;|-- |REM |:: ).*)`;
/** A here-document that is only printed, such as a script's usage. */
const PRINTED = String.raw`\bcat <<-? ?["']?(?<end>\w+)["']?(?: >&2)?$[^]*?(?:^\t*\k<end>$|(?![^]))`;

// Strings are matched too, so that a comment sign in one starts no comment.
const SLASH_COMMENTS = new RegExp(`${MARKUP}|${SLASHES}|(?<kept>${STRING}|${TEMPLATE})`, 'g');
const HASH_COMMENTS = new RegExp(`${MARKUP}|${HASH}|${AT_LINE_START}|${PRINTED}|(?<kept>${STRING})`, 'gm');
const USES_SLASHES =
  /\.(?:jsonc?|json5|go|rs|java|kts?|scala|groovy|gradle|cs|fs|swift|dart|php|c|cc|cpp|h|hpp|m|zig|prisma|proto|s?css|less)$/;

const blank = (text: string): string => text.replace(/[^\n]+/g, '');

/** The text with each line in its place, but without comments and overlong lines. */
export function withoutComments(lines: string[], path: string, language: Language): string {
  const text = lines.map((line) => (line.length > MAX_LINE_LENGTH ? '' : line.trimEnd())).join('\n');
  const comments =
    language === 'javascript' || USES_SLASHES.test(path.toLowerCase()) ? SLASH_COMMENTS : HASH_COMMENTS;
  return text.replace(comments, (match, ...rest) => rest.at(-1).kept ?? blank(match));
}

/** Gives the line of each position, from 1. The positions must not go backwards. */
export function lineCounter(text: string): (position: number) => number {
  let [line, end] = [1, text.indexOf('\n')];
  return (position) => {
    for (; end !== -1 && end < position; line++) end = text.indexOf('\n', end + 1);
    return line;
  };
}

const REACH = 2000;
const MOST_BRACKETS = 8;

/** The calls and keys whose brackets are open at a position, innermost first: `console.log(`, `define:{`. */
export function openBrackets(text: string, position: number): string[] {
  const open: string[] = [];
  for (
    let at = position - 1, depth = 0;
    at >= Math.max(0, position - REACH) && open.length < MOST_BRACKETS;
    at--
  ) {
    const character = text.charAt(at);
    if (')]}'.includes(character)) depth++;
    else if ('([{'.includes(character) && --depth < 0) {
      const name = text.slice(Math.max(0, at - 40), at).match(/([\w$.!]*)["']?(:?)\s*$/);
      open.push(`${name?.[1]}${name?.[2]}${character}`);
      depth = 0;
    }
  }
  return open;
}
