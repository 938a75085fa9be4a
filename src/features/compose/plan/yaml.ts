/** A value with one of Compose's merge tags. */
export class Tagged {
  constructor(
    readonly tag: '!override' | '!reset',
    readonly value: unknown,
  ) {}
}

export const RESET = new Tagged('!reset', null);
export const replacing = (value: unknown): Tagged => new Tagged('!override', value);

export type Tree = Record<string, unknown>;

const isTree = (value: unknown): value is Tree =>
  typeof value === 'object' && value !== null && value.constructor === Object;

// JSON is YAML, and keeps every name and value plain text; YAML only forbids a few more raw characters.
const scalar = (value: unknown): string =>
  JSON.stringify(value).replace(
    /[\u007f-\u009f\u2028\u2029\ufeff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

/** Leaves out undefined values, and maps with nothing in them. */
export function toYaml(tree: Tree, indent = ''): string {
  return Object.entries(tree)
    .map(([name, value]) => {
      const key = `${indent}${/^[a-z_]{4,}$/i.test(name) && !/^(null|true|false)$/i.test(name) ? name : scalar(name)}:`;
      if (value === undefined) return '';
      if (value instanceof Tagged) return `${key} ${value.tag} ${scalar(value.value)}\n`;
      if (!isTree(value)) return `${key} ${scalar(value)}\n`;
      const inner = toYaml(value, `${indent}  `);
      return inner && `${key}\n${inner}`;
    })
    .join('');
}
