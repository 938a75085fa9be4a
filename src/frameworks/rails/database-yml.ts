import type { Node, Pair } from 'yaml';
import type { RunMode } from '../../shared/reports.ts';
import type { Expression } from '../detect/config-files.ts';
import { hasTag, renderErb } from './erb.ts';
import type { Scope } from './ruby-expression.ts';

/** One `key: value` of a configuration. */
export interface Field {
  line: number;
  /** Nothing when it takes Ruby to evaluate. */
  value(): Expression | undefined;
}

/** One database of one mode, with what it inherits. */
export interface Configuration {
  name: string;
  fields: Map<string, Field>;
}

/** A mode's configurations as Rails reads them, or the first line that cannot be read. */
export function readConfigurations(
  source: string,
  mode: RunMode,
  scope: Scope,
): Configuration[] | { line: number } {
  // Loaded on use, since it would slow every project's `up`.
  const {
    isAlias,
    isMap,
    isScalar,
    isSeq,
    LineCounter,
    parseDocument,
  }: typeof import('yaml') = require('yaml');
  const rendered = renderErb(source, scope);
  const lineCounter = new LineCounter();
  const document = parseDocument(rendered.text, { lineCounter, uniqueKeys: false, schema: 'failsafe' });
  const lineAt = (offset = 0): number => lineCounter.linePos(offset).line;
  const lineOf = (node: unknown): number => lineAt((node as Node | null)?.range?.[0]);
  const faults = document.errors.map(({ pos }) => lineAt(pos[0]));
  const target = (node: unknown): unknown => (isAlias(node) ? node.resolve(document) : node);

  const known = new Map<unknown, Map<string, unknown>>();
  function entries(node: unknown): Map<string, unknown> {
    const map = target(node);
    const result = known.get(map) ?? new Map<string, unknown>();
    if (known.has(map) || !isMap(map)) return result;
    known.set(map, result);
    // In Ruby's YAML, `<<` overwrites the keys before it.
    for (const { key, value } of map.items as Pair[]) {
      const [name, merged] = [String(isScalar(key) ? key.value : ''), target(value)];
      const sources = isSeq(merged) ? merged.items.toReversed() : [merged];
      if (hasTag(name) || (name === '<<' && !sources.every((one) => isMap(target(one)))))
        faults.push(lineOf(key));
      if (name !== '<<') result.set(name, value);
      else for (const [other, inner] of sources.flatMap((one) => [...entries(one)])) result.set(other, inner);
    }
    return result;
  }

  function fieldOf(node: unknown): Field {
    const scalar = target(node);
    const text = isScalar(scalar) ? String(scalar.value ?? '') : '';
    const isNull = text === '' || (isScalar(scalar) && scalar.type === 'PLAIN' && /^(?:~|null)$/.test(text));
    return { line: lineOf(scalar), value: () => (isNull ? {} : rendered.read(text, lineOf(scalar))) };
  }

  const top = entries(document.contents);
  if (isScalar(document.contents) && hasTag(rendered.text)) faults.push(lineOf(document.contents));
  const isNested = (node: unknown): boolean =>
    entries(node).size > 0 && [...entries(node).values()].every((value) => isMap(target(value)));
  const [section, shared] = [top.get(mode), top.get('shared')];
  const named = isNested(section) ? entries(section) : new Map([['primary', section]]);
  const configurations = [...named].map(([name, node]) => {
    const inherited = entries(isNested(shared) ? entries(shared).get(name) : shared);
    const own = isScalar(target(node)) ? [['url', node] as const] : entries(node);
    return { name, fields: new Map([...inherited, ...own].map(([key, value]) => [key, fieldOf(value)])) };
  });
  return faults[0] === undefined ? configurations : { line: faults[0] };
}
