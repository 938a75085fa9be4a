import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { RESET, replacing } from '../../src/features/compose/plan/yaml.ts';
import { toYaml } from '../../src/features/compose/to-yaml.ts';

const TEXTS = [
  ...['on', 'no', 'y', 'null', '~', '<<', '22:22', '0o17', '0X1F', '1_000', '1e3', '2027-01-02', ''],
  ...['a: b', '# c', '*d', ' e ', 'f\n---\ng\n', 'h\u0085\u2028\u007f', 'constructor', 'word '.repeat(100)],
];

test.each(['1.1', '1.2'] as const)('text stays text, on one line, for a reader of YAML %s', (version) => {
  const environment = Object.fromEntries(TEXTS.map((text) => [text, text]));
  const written = toYaml({ environment });

  expect(parse(written, { version })).toEqual({ environment });
  expect(written.trimEnd().split('\n')).toHaveLength(TEXTS.length + 1);
  expect(written).toMatch(/^[ -~\n]*$/);
});

test("keeps Compose's tags, and leaves out what overrides nothing", () => {
  const web = {
    a: RESET,
    b: RESET,
    c: replacing([{ d: 80, e: undefined }]),
    f: replacing({}),
    g: replacing([]),
  };

  expect(toYaml({ services: { web, idle: { image: undefined, build: {} } } })).toBe(`services:
  web:
    a: !reset null
    b: !reset null
    c: !override
      - d: 80
    f: !override {}
    g: !override []
`);
});
