// The package's main file is a UMD build, whose `require` calls a bundler cannot follow.
import {
  createScanner,
  findNodeAtLocation,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from 'jsonc-parser/lib/esm/main.js';
import {
  endedLike,
  indentAt,
  lineNumber,
  lineStart,
  nested,
  type Path,
  type Syntax,
  splice,
} from './syntax.ts';

function treeOf(text: string): Node {
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true });
  const [first] = errors;
  if (tree && !first) return tree;
  const problem = printParseErrorCode(first?.error ?? 4).replace(/\B[A-Z]/g, ' $&');
  throw new Error(`line ${lineNumber(text, first?.offset ?? 0)}: ${problem.toLowerCase()}`);
}

function nodeAt(text: string, path: Path): Node | undefined {
  const node = findNodeAtLocation(treeOf(text), path);
  const namesakes = node?.parent?.parent?.children?.filter(
    (pair) => pair.children?.[0]?.value === path.at(-1),
  );
  // Hosts read the last of them, and the editor finds the first.
  if (node?.parent?.type === 'property' && namesakes?.[1])
    throw new Error(`line ${lineNumber(text, namesakes[1].offset)}: "${path.at(-1)}" is there twice`);
  return node;
}

const endOf = (node: Node): number => node.offset + node.length;
const startsLine = (text: string, offset: number): boolean =>
  text.slice(lineStart(text, offset), offset).trim() === '';

/** The offset of the comma that follows, past any comments. */
function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === ',' ? scanner.getTokenOffset() : undefined;
}

function addLast(text: string, parent: Node, label: string, value: unknown): string {
  const last = parent.children?.at(-1);
  const step = text.match(/^[ \t]+(?=")/m)?.[0] ?? '  ';
  const outer = indentAt(text, parent.offset);
  const indent = last ? indentAt(text, last.offset) : outer + step;
  const lines = `\n${label}${JSON.stringify(value, null, step)}`.replaceAll('\n', `\n${indent}`);
  const closing = endOf(parent) - 1;
  const isOpen = startsLine(text, closing);
  if (last && !isOpen) return splice(text, endOf(last), endOf(last), `, ${label}${JSON.stringify(value)}`);
  // After any comment on the last item's line.
  const at = text.slice(0, closing).trimEnd().length;
  const hasComma = last && commaAfter(text, last) !== undefined;
  const added = splice(text, at, at, endedLike(text, lines + (hasComma ? ',' : isOpen ? '' : `\n${outer}`)));
  return last && !hasComma ? splice(added, endOf(last), endOf(last), ',') : added;
}

export const json: Syntax = {
  read: (text) => getNodeValue(treeOf(text)),
  set(text, path, value) {
    const depth = path.findIndex((_key, index) => !nodeAt(text, path.slice(0, index + 1)));
    const node = nodeAt(text, depth < 0 ? path : path.slice(0, depth)) as Node;
    if (depth < 0) return splice(text, node.offset, endOf(node), JSON.stringify(value));
    return addLast(text, node, `${JSON.stringify(path[depth])}: `, nested(path.slice(depth + 1), value));
  },
  append(text, path, item) {
    const node = nodeAt(text, path);
    if (node?.type === 'array') return addLast(text, node, '', item);
    return json.set(text, path, node ? [getNodeValue(node), item] : [item]);
  },
  remove(text, path) {
    const value = nodeAt(text, path) as Node;
    const node = value.parent?.type === 'property' ? value.parent : value;
    const previous = node.parent?.children?.[node.parent.children.indexOf(node) - 1];
    const start = text.slice(0, node.offset).trimEnd().length;
    const ownComma = commaAfter(text, node);
    const comma = ownComma ?? (previous && commaAfter(text, previous));
    // A line comment before the item must keep the break that ends it.
    const endsLine = /^,?[ \t]*\r?\n/.test(text.slice(endOf(node)));
    const from = endsLine || !startsLine(text, node.offset) ? start : node.offset;
    if (ownComma !== undefined) return splice(splice(text, ownComma, ownComma + 1), from, endOf(node));
    const rest = splice(text, from, endOf(node));
    return comma === undefined ? rest : splice(rest, comma, comma + 1);
  },
};
