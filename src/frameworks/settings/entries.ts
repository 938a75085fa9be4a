import type { Node as JsonNode, ParseError } from 'jsonc-parser/lib/esm/main.js';
import type { AST } from 'toml-eslint-parser';
import { lineCounter } from '../../features/scan/look/source-text.ts';

/** One value of a settings file. */
export interface Entry {
  /** The keys that lead to it, joined by dots. */
  key: string;
  value: string;
  file: string;
  line: number;
}

/** A file may hold several documents, each with its entries. */
type Parser = (text: string, file: string) => Promise<Entry[][]>;

export class UnreadableSettings extends Error {
  constructor(readonly line: number) {
    super();
  }
}

const ESCAPES: Record<string, string> = { t: '\t', n: '\n', r: '\r', f: '\f' };
const unescaped = (text: string): string =>
  text.replace(/\\(?:u([\da-f]{4})|(.))/gi, (_whole, code, one) =>
    code ? String.fromCharCode(Number.parseInt(code, 16)) : (ESCAPES[one] ?? one),
  );

/** Java's format, with Spring's `#---` between documents. */
const properties: Parser = async (text, file) => {
  const documents: Entry[][] = [[]];
  const lines = text.split('\n');
  for (let index = 0; index < lines.length; index++) {
    const line = index + 1;
    let whole = lines[index]?.trimStart() ?? '';
    if (/^[#!]---\s*$/.test(whole)) documents.push([]);
    if (/^(?:[#!]|$)/.test(whole)) continue;
    while (/(?<!\\)(?:\\\\)*\\$/.test(whole))
      whole = whole.slice(0, -1) + (lines[++index]?.trimStart() ?? '');
    const [, key = '', value = ''] = whole.match(/^((?:\\.|[^\s=:\\])*)\s*[=:]?(.*)/) ?? [];
    documents.at(-1)?.push({ key: unescaped(key), value: unescaped(value.trim()), file, line });
  }
  return documents;
};

/** Aliases can multiply a small file, so the walk ends here. */
const MOST_NODES = 100_000;

const yaml: Parser = async (text, file) => {
  const { isAlias, isMap, isScalar, isSeq, LineCounter, parseAllDocuments } = await import('yaml');
  const lines = new LineCounter();
  let visited = 0;
  return parseAllDocuments(text, { lineCounter: lines, uniqueKeys: false, schema: 'failsafe' }).map(
    (document) => {
      // Maven fills in a value such as @project.version@ before Spring reads the file.
      const error = document.errors.find(({ code }) => code !== 'BAD_SCALAR_START');
      if (error) throw new UnreadableSettings(lines.linePos(error.pos[0]).line);
      const entriesIn = (node: unknown, path: string[], depth: number): Entry[] => {
        if (++visited > MOST_NODES || depth > 64) throw new UnreadableSettings(1);
        const below = (inner: unknown, ...keys: string[]) => entriesIn(inner, [...path, ...keys], depth + 1);
        if (isAlias(node)) return below(node.resolve(document));
        if (isSeq(node)) return node.items.flatMap((item, index) => below(item, String(index)));
        if (isMap(node))
          return node.items.flatMap(({ key, value }) =>
            String(key) === '<<' ? below(value) : below(value, String(key)),
          );
        if (!isScalar(node)) return [];
        const { line } = lines.linePos(node.range?.[0] ?? 0);
        return [{ key: path.join('.'), value: String(node.value ?? '').trim(), file, line }];
      };
      return entriesIn(document.contents, [], 0);
    },
  );
};

const toml: Parser = async (text, file) => {
  const { getStaticTOMLValue, ParseError, parseTOML } = await import('toml-eslint-parser');
  const entriesIn = (node: AST.TOMLTable | AST.TOMLKeyValue, path: unknown[]): Entry[] => {
    if (node.type === 'TOMLTable') return node.body.flatMap((pair) => entriesIn(pair, node.resolvedKey));
    const [keys, { value }] = [[...path, ...getStaticTOMLValue(node.key)], node];
    if (value.type === 'TOMLInlineTable') return value.body.flatMap((pair) => entriesIn(pair, keys));
    return [
      { key: keys.join('.'), value: String(getStaticTOMLValue(value)), file, line: value.loc.start.line },
    ];
  };
  try {
    return [parseTOML(text).body[0].body.flatMap((node) => entriesIn(node, []))];
  } catch (error) {
    throw error instanceof ParseError ? new UnreadableSettings(error.lineNumber) : error;
  }
};

/** With comments and trailing commas, as .NET reads it. */
const json: Parser = async (text, file) => {
  const { parseTree } = await import('jsonc-parser/lib/esm/main.js');
  const lineAt = lineCounter(text);
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors[0]) throw new UnreadableSettings(lineAt(errors[0].offset));
  const entriesIn = (node: JsonNode | undefined, path: unknown[]): Entry[] => {
    const { type, children = [], value, offset = 0 } = node ?? {};
    if (type === 'object')
      return children.flatMap(({ children: [key, inner] = [] }) => entriesIn(inner, [...path, key?.value]));
    if (type === 'array') return children.flatMap((item, index) => entriesIn(item, [...path, index]));
    return type ? [{ key: path.join('.'), value: String(value ?? ''), file, line: lineAt(offset) }] : [];
  };
  return [entriesIn(tree, [])];
};

const PARSERS: Record<string, Parser> = { properties, yaml, yml: yaml, toml, json };

/** Reads a settings file by its ending. Throws `UnreadableSettings`. */
export const parseSettings: Parser = async (text, file) =>
  PARSERS[file.slice(file.lastIndexOf('.') + 1)]?.(text, file) ?? [];
