import { type Document, isMap, isNode, isScalar, type Node, parseDocument, stringify } from 'yaml';
import {
  endedLike,
  indentAt,
  lineEnd,
  lineNumber,
  lineStart,
  nested,
  type Syntax,
  splice,
  withoutInlineItem,
  withoutLines,
} from './syntax.ts';

function parse(text: string): Document {
  const document = parseDocument(text, { prettyErrors: false });
  const [first] = document.errors;
  if (first) throw new Error(`line ${lineNumber(text, first.pos[0])}: ${first.message}`);
  return document;
}

const startOf = (node: unknown): number => (node as Node).range?.[0] ?? 0;
/** A block's range takes in the line breaks after it. */
const endOf = (text: string, node: unknown): number =>
  text.slice(0, (node as Node).range?.[1]).trimEnd().length;

/** Adds and removes keys, which is all that lefthook's file needs. */
export const yaml: Syntax = {
  read: (text) => parse(text).toJS() ?? {},
  set(text, path, value) {
    const document = parse(text);
    const depth = path.findIndex((_key, index) => !document.hasIn(path.slice(0, index + 1)));
    const parent = document.getIn(path.slice(0, depth), true);
    const added = nested(path.slice(depth), value);
    const isEmpty = isScalar(parent) && parent.source === '';
    if (depth < 0 || !(isMap(parent) || isEmpty)) throw new Error(`${path.join('.')} cannot be added to it`);
    const start = startOf(parent);
    if (isMap(parent) && parent.flow) {
      const pair = JSON.stringify(added).slice(1, -1);
      return splice(text, start + 1, start + 1, parent.items.length > 0 ? `${pair}, ` : pair);
    }
    const step = text.match(/^ +(?=\w)/m)?.[0] ?? '  ';
    const indent = isEmpty ? indentAt(text, start) + step : ' '.repeat(start - lineStart(text, start));
    const lines = `\n${stringify(added, { lineWidth: 0, indent: step.length }).trimEnd()}`;
    const at = lineEnd(text, endOf(text, parent));
    return splice(text, at, at, endedLike(text, lines.replaceAll('\n', `\n${indent}`)));
  },
  append(_text, path) {
    throw new Error(`${path.join('.')} cannot be added to`);
  },
  remove(text, path) {
    const parent = parse(text).getIn(path.slice(0, -1), true);
    const pair = isMap(parent) && parent.items.find(({ key }) => isScalar(key) && key.value === path.at(-1));
    if (!pair) return text;
    const end = endOf(text, isNode(pair.value) ? pair.value : pair.key);
    return (parent.flow ? withoutInlineItem : withoutLines)(text, startOf(pair.key), end);
  },
};
