import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { argumentsOf, lastBrackets, splitAt } from './syntax.ts';
import type { Scope, Value } from './values.ts';

/** Stands for the checkout, at the start of a path that is built from `__file__`. */
const CHECKOUT = '\0';
const KEEPS_PATH = /(?:^|\.)(?:(?:Pure|Posix)?Path|str|fspath|(?:abs|real|norm)path|expanduser|join)$/;
const MAX_DEPTH = 12;
const MAX_LENGTH = 4096;

/** The value of `__file__` in a root-relative module. */
export const ownFile = (file: string): Value => ({
  source: '__file__',
  isComputed: true,
  path: `${CHECKOUT}/${file}`,
});

/** The text that pathlib and os.path make of an expression. It may be a URL with a path in it. */
export function pathOf(source: string, scope: Scope, depth = 0): string | undefined {
  if (depth > MAX_DEPTH) return undefined;
  const inner = (text = ''): string | undefined => pathOf(text, scope, depth + 1);
  const joined = (parts: (string | undefined)[], joint: string): string | undefined =>
    parts.includes(undefined) ? undefined : parts.join(joint).slice(0, MAX_LENGTH);
  const above = (text: string, levels = 1): string | undefined => inner(text)?.concat('/..'.repeat(levels));

  if (/^\w*$/.test(source)) {
    const { path, literal, variable } = scope.get(source) ?? {};
    return variable ? undefined : (path ?? literal);
  }
  const [, prefix, , text] = source.match(/^([fr]?)(["'])((?:(?!\2).)*)\2$/) ?? [];
  if (text !== undefined) {
    const parts = prefix === 'f' ? text.split(/\{([^{}]*)\}/) : [text];
    return joined(
      parts.map((part, index) => (index % 2 ? inner(part) : part)),
      '',
    );
  }
  for (const [sign, joint] of [
    ['+', ''],
    ['/', '/'],
  ] as const) {
    const terms = splitAt(source, sign);
    if (terms.length > 1) return joined(terms.map(inner), joint);
  }
  if (source.endsWith('.parent')) return above(source.slice(0, -'.parent'.length));
  const { head = '', bracket, inner: content = '' } = lastBrackets(source) ?? {};
  const [, owner = '', method] =
    head.match(/^(.*)\.(parents|resolve|absolute|as_posix|expanduser|joinpath)$/) ?? [];
  if (method === 'parents') return /^\d$/.test(content) ? above(owner, Number(content) + 1) : undefined;
  if (bracket !== '(') return undefined;
  const given = [...argumentsOf(content)].flatMap(([key, one]) => (typeof key === 'number' ? one : []));
  if (head.endsWith('Path.home')) return homedir();
  // `os.path.expanduser(…)` is a function, and `path.expanduser()` a method.
  if (method && owner !== 'os.path') return joined([owner, ...given].map(inner), '/');
  if (/(?:^|\.)dirname$/.test(head)) return above(given[0] ?? '');
  return head === '' || KEEPS_PATH.test(head) ? joined(given.map(inner), '/') : undefined;
}

/** Such a path from the root, for a program that runs in `directory`. An absolute one stays. */
export function fromRoot(path: string, directory: string): string {
  if (path.startsWith(CHECKOUT)) return join('.', path.slice(CHECKOUT.length));
  if (path.startsWith('~/')) return join(homedir(), path.slice(1));
  return isAbsolute(path) ? path : join(directory, path);
}
