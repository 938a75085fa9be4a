import { type AST, getStaticTOMLValue, ParseError, parseTOML } from 'toml-eslint-parser';
import {
  endedLike,
  isTable,
  lineEnd,
  type Path,
  type Syntax,
  splice,
  valueAt,
  withoutInlineItem,
  withoutLines,
} from './syntax.ts';

type Holder = AST.TOMLTopLevelTable | AST.TOMLTable | AST.TOMLContentNode;
interface Place {
  path: Path;
  node: Holder;
}

function parse(text: string): AST.TOMLProgram {
  try {
    return parseTOML(text);
  } catch (error) {
    throw error instanceof ParseError ? new Error(`line ${error.lineNumber}: ${error.message}`) : error;
  }
}

const pairsOf = (node: Holder): AST.TOMLKeyValue[] =>
  'body' in node ? [...node.body].filter((child) => child.type === 'TOMLKeyValue') : [];

function placesIn(node: Holder, path: Path): Place[] {
  const tables =
    node.type === 'TOMLTopLevelTable' ? node.body.filter((child) => child.type === 'TOMLTable') : [];
  const items = node.type === 'TOMLArray' ? node.elements : [];
  return [
    { path, node },
    ...pairsOf(node).flatMap(({ key, value }) => placesIn(value, [...path, ...getStaticTOMLValue(key)])),
    ...items.flatMap((item, index) => placesIn(item, [...path, index])),
    ...tables.flatMap((table) => placesIn(table, table.resolvedKey)),
  ];
}

const placesOf = (text: string): Place[] => placesIn(parse(text).body[0], []);
const startsWith = (path: Path, start: Path): boolean => start.every((key, index) => path[index] === key);
const nodeAt = (places: Place[], path: Path): Holder | undefined =>
  places.find((place) => place.path.length === path.length && startsWith(place.path, path))?.node;

const pairsText = (table: object): string[] =>
  Object.entries(table).map(([key, value]) => `${key} = ${inline(value)}`);
const inline = (value: unknown): string =>
  isTable(value) ? `{ ${pairsText(value).join(', ')} }` : JSON.stringify(value);

/** A script of several lines keeps its quotes, and the spelling of the lines before the first that changes. */
function respelled(text: string, node: Holder, value: unknown): string {
  if (!('multiline' in node && node.multiline) || typeof value !== 'string') return inline(value);
  const raw = text.slice(...node.range);
  const quotes = raw.slice(0, 3);
  const spell = (part: string): string =>
    endedLike(raw, node.style === 'literal' ? part : part.replace(/\\|"(?="")/g, '\\$&')) + quotes;
  const [oldLines, newLines] = [node.value.split('\n'), value.split('\n')];
  const changed = newLines.findIndex(
    (line, index) => line !== oldLines[index] || index + 1 === Math.min(oldLines.length, newLines.length),
  );
  const head = raw.split('\n').slice(0, changed - oldLines.length);
  const edited = [...(head.length > 0 ? head : [quotes]), spell(newLines.slice(changed).join('\n'))].join(
    '\n',
  );
  // An escaped or continued line break among the last lines sets the file's lines apart from the script's.
  return valueAt(toml.read(`script = ${edited}`), ['script']) === value
    ? edited
    : `${quotes}\n${spell(value)}`;
}

function addSection(text: string, lines: string[]): string {
  const at = text.replace(/\r?\n$/, '').length;
  return splice(text, at, at, endedLike(text, `${at > 0 ? '\n\n' : ''}${lines.join('\n')}`));
}

function addInline(text: string, node: Holder, last: AST.TOMLNode | undefined, item: string): string {
  const at = last ? last.range[1] : node.range[0] + 1;
  return splice(text, at, at, last ? `, ${item}` : item);
}

export const toml: Syntax = {
  read: (text) => getStaticTOMLValue(parse(text)),
  set(text, path, value) {
    const places = placesOf(text);
    const old = nodeAt(places, path);
    if (old) return splice(text, ...old.range, respelled(text, old, value));
    const parent = path.slice(0, -1);
    // A table that dotted keys define has no header, and takes further keys only in the same way.
    const sibling = places.findLast(
      (place) => place.node.parent.type === 'TOMLKeyValue' && startsWith(place.path, parent),
    );
    const holder =
      nodeAt(places, parent) ??
      places.find(
        ({ path: above, node }) => above.length < parent.length && node === sibling?.node.parent.parent,
      )?.node;
    if (!holder) return addSection(text, [`[${parent.join('.')}]`, `${path.at(-1)} = ${inline(value)}`]);
    const depth = places.find(({ node }) => node === holder)?.path.length;
    const pair = `${path.slice(depth).join('.')} = ${inline(value)}`;
    const last = pairsOf(holder).at(-1);
    if (holder.type === 'TOMLInlineTable') return addInline(text, holder, last, pair);
    const at = lineEnd(text, last ? last.range[1] : holder.range[0]);
    return splice(text, at, at, endedLike(text, `\n${pair}`));
  },
  append(text, path, item) {
    const node = nodeAt(placesOf(text), path);
    if (node?.type === 'TOMLArray') return addInline(text, node, node.elements.at(-1), inline(item));
    if (node && node.type !== 'TOMLTable')
      return splice(text, ...node.range, `[${text.slice(...node.range)}, ${inline(item)}]`);
    const header = `[[${path.join('.')}]]`;
    const listed = node
      ? splice(text, node.range[0], text.indexOf(']', node.key.range[1]) + 1, header)
      : text;
    return addSection(listed, [header, ...pairsText(item as object)]);
  },
  remove(text, path) {
    const node = nodeAt(placesOf(text), path);
    // A table that only its keys defined has gone with the last of them.
    if (node === undefined) return text;
    if (node.type === 'TOMLTable') {
      const blankBefore = /\n\r?\n$/.test(text.slice(0, node.range[0]));
      return withoutLines(text, node.range[0] - (blankBefore ? 1 : 0), node.range[1]);
    }
    const whole = node.parent.type === 'TOMLKeyValue' ? node.parent : node;
    const isInline = whole.parent.type === 'TOMLArray' || whole.parent.type === 'TOMLInlineTable';
    return (isInline ? withoutInlineItem : withoutLines)(text, ...whole.range);
  },
};
