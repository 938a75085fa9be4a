// Enough of Python's syntax to read settings and start-up files. No Python is run.

const STRING = String.raw`"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)|"(?:\\[^]|[^"\\\n])*"?|'(?:\\[^]|[^'\\\n])*'?`;
const TOKEN = new RegExp(String.raw`${STRING}|#.*|\\\n|\w+|[=!<>]=|[^]`, 'g');

/** One logical line, on one line and without its comments. */
export interface Statement {
  text: string;
  line: number;
  indent: number;
}

const depthChange = (token: string): number =>
  token.length > 1 ? 0 : Number('([{'.includes(token)) - Number(')]}'.includes(token));

export function statementsOf(source: string): Statement[] {
  const statements: Statement[] = [];
  let [text, depth, line, first] = ['', 0, 1, 1];
  for (const [token] of `${source.replace(/\r\n?/g, '\n')}\n`.matchAll(TOKEN)) {
    if (token.includes('\n')) line += token.split('\n').length - 1;
    depth += depthChange(token);
    if (token === '\n' && depth <= 0) {
      if (text.trim()) statements.push({ text: text.trim(), line: first, indent: text.search(/\S/) });
      [text, depth, first] = ['', 0, line];
    } else if (!token.startsWith('#')) text += /^\\?\n$/.test(token) ? ' ' : token;
  }
  return statements;
}

/** Splits at a word or sign that is outside all strings and brackets. */
export function splitAt(text: string, separator: string): string[] {
  const parts: string[] = [];
  let [start, depth] = [0, 0];
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    depth += depthChange(token);
    if (token !== separator || depth > 0) continue;
    parts.push(text.slice(start, index).trim());
    start = index + token.length;
  }
  return [...parts, text.slice(start).trim()];
}

/** Parts `head(inner)`, `head[inner]` or `{inner}` at the bracket that closes last. */
export function lastBrackets(text: string): { head: string; bracket: string; inner: string } | undefined {
  let [open, depth] = [-1, 0];
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    if (depth === 0) open = depthChange(token) > 0 ? index : -1;
    depth += depthChange(token);
  }
  if (open < 0 || depth !== 0) return undefined;
  return {
    head: text.slice(0, open).trim(),
    bracket: text.charAt(open),
    inner: text.slice(open + 1, -1).trim(),
  };
}

/** A call's arguments, each by its keyword or its position. */
export function argumentsOf(inner: string): Map<string | number, string> {
  const given = splitAt(inner, ',').filter(Boolean);
  return new Map(
    given.map((argument, position) => {
      const [, keyword, value = argument] = argument.match(/^(\w+)\s*=(?!=)\s*(.*)/s) ?? [];
      return [keyword ?? position, value];
    }),
  );
}

/** Parts `target: type = value`. */
export function assignmentIn(text: string): { target: string; value: string } | undefined {
  const [left = '', ...rest] = splitAt(text, '=');
  const [target = ''] = splitAt(left, ':');
  const value = rest.at(-1);
  return value === undefined ? undefined : { target, value };
}
