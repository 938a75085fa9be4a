import { Document, visit } from 'yaml';
import { Tagged, type Tree } from './plan/yaml.ts';

/** Compose reads these as line breaks or refuses them, and the library writes them raw. */
const NEEDS_ESCAPE = /[\u007f-\u009f\u2028\u2029\ufeff]/g;

/** Text stays text, on one line: every value is quoted, as is any key that YAML 1.1 might take for another type. */
export function toYaml(tree: Tree): string {
  const document = new Document(null, { compat: 'yaml-1.1' });
  const nodeOf = (value: unknown) => document.createNode(value, { aliasDuplicateObjects: false });
  const prepare = (value: unknown): unknown => {
    if (value instanceof Tagged) return Object.assign(nodeOf(value.value), { tag: value.tag });
    if (!value || Object.getPrototypeOf(value) !== Object.prototype) return value;
    const entries = Object.entries(value).map(([key, inner]) => [key, prepare(inner)]);
    return entries.some(([, inner]) => inner !== undefined) ? Object.fromEntries(entries) : undefined;
  };
  document.contents = nodeOf(prepare(tree));
  visit(document, {
    Scalar(place, node) {
      const isWord = place === 'key' && /^[a-z][\w.-]*$/i.test(String(node.value));
      if (typeof node.value === 'string' && !isWord) node.type = 'QUOTE_DOUBLE';
    },
  });
  return document
    .toString({ doubleQuotedAsJSON: true, lineWidth: 0 })
    .replace(NEEDS_ESCAPE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
