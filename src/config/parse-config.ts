import { closest, distance } from 'fastest-levenshtein';
import { type Document, isMap, isScalar, isSeq, LineCounter, type Node, parseDocument, visit } from 'yaml';
import type { $ZodIssue } from 'zod/v4/core';
import { FIX_FILE, UsageError } from '../shared/errors.ts';
import { type ConfigFile, configSchema, knownKeys } from './schema.ts';

const MAX_NESTING = 32;
interface Problem {
  path: PropertyKey[];
  message: string;
}

function unknownKey(parent: PropertyKey[], key: string): Problem {
  const known = knownKeys(parent);
  const nearest = closest(key.toLowerCase(), known);
  const isNear = distance(key.toLowerCase(), nearest) <= Math.max(2, key.length / 2);
  const advice = isNear ? `Did you mean "${nearest}"?` : `The keys here are ${known.join(', ')}.`;
  return { path: [...parent, key], message: `unknown key "${key}". ${advice}` };
}

function problemsOf(issue: $ZodIssue, parent: PropertyKey[] = []): Problem[] {
  const path = [...parent, ...issue.path];
  if (issue.code === 'unrecognized_keys') return issue.keys.map((key) => unknownKey(path, key));
  // When a value has several allowed forms, report the error of the form that the user evidently meant.
  const meant =
    issue.code === 'invalid_union' &&
    issue.errors.find((form) =>
      form.every((inner) => inner.path.length > 0 || inner.code === 'unrecognized_keys'),
    );
  if (meant) return meant.flatMap((inner) => problemsOf(inner, path));
  const message = issue.code === 'invalid_key' ? issue.issues[0]?.message : issue.message;
  return [{ path, message: `${path.join('.') || 'the file'} ${message}.` }];
}

function nodeAt(document: Document, path: PropertyKey[]): Node | undefined {
  const parent = document.getIn(path.slice(0, -1), true);
  const last = path.at(-1);
  if (isSeq(parent)) return parent.items[Number(last)] as Node;
  if (!isMap(parent)) return undefined;
  return parent.items.find(({ key }) => isScalar(key) && String(key.value) === last)?.key as Node;
}

/** The parser recurses, so the depth is checked first, from brackets, dashes and indentation. */
function isTooDeep(text: string): boolean {
  let depth = 0;
  for (const [bracket] of text.matchAll(/[[\]{}]/g)) {
    depth = Math.max(0, depth + ('[{'.includes(bracket) ? 1 : -1));
    if (depth > MAX_NESTING) return true;
  }
  return new RegExp(`^ *(?:[-?] +){${MAX_NESTING}}|^ {${MAX_NESTING * 8}}\\S`, 'm').test(text);
}

function valuesOf(document: Document, file: string): unknown {
  visit(document, {
    // A key with nothing after it, as when its entries are commented out, counts as absent.
    Pair(_key, { value }, ancestors) {
      const isEmpty = value === null || (isScalar(value) && value.value === null);
      return isEmpty && ancestors.length <= 4 ? visit.REMOVE : undefined;
    },
    // A variable's value is text: 1.10 and 007 must not be read as numbers.
    Scalar(_key, node, ancestors) {
      if (ancestors[3] && ancestors[3] === document.get('env', true)) node.value = node.source ?? node.value;
    },
  });
  try {
    return document.toJS() ?? {};
  } catch (cause) {
    throw new UsageError(`${file}: ${(cause as Error).message}.`, { hint: FIX_FILE, cause });
  }
}

export function parseConfig(text: string, file: string): ConfigFile {
  if (isTooDeep(text))
    throw new UsageError(`${file} is nested deeper than ${MAX_NESTING} levels.`, { hint: FIX_FILE });
  const lineCounter = new LineCounter();
  const document = parseDocument(text.replace(/\r\n?/g, '\n'), { lineCounter, prettyErrors: false });
  const place = (offset = 0): string => `${file}:${lineCounter.linePos(offset).line}`;
  const [syntaxError] = document.errors;
  if (syntaxError) {
    throw new UsageError(`${place(syntaxError.pos[0])}: invalid YAML: ${syntaxError.message}.`, {
      hint: FIX_FILE,
    });
  }
  const parsed = configSchema.safeParse(valuesOf(document, file));
  if (parsed.success) return parsed.data;
  const lines = parsed.error.issues
    .flatMap((issue) => problemsOf(issue))
    .slice(0, 10)
    .map(({ path, message }) => `${place(nodeAt(document, path)?.range?.[0])}: ${message}`);
  throw new UsageError(lines.join('\n'), { hint: FIX_FILE });
}
