import { parse } from 'dotenv';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { baseOf, mergeEnv } from '../../src/features/env/merge.ts';
import { LONG, PATIENCE } from '../reliability/support/effort.ts';
import { tempRepo } from '../support/sandbox.ts';

const seed = Number(process.env.WT_ENV_SEED ?? 1);
const NAMES = ['A', 'B', 'C', 'D', 'constructor', 'F'];
const oneOf = (...choices) => fc.constantFrom(...choices);

/** Sets a variable, or with no value removes it, as a person would in an editor. */
function edited(lines, { name, value, tail = '' }) {
  if (value === undefined) return lines.filter((line) => line.name !== name);
  return lines.some((line) => line.name === name)
    ? lines.map((line) => (line.name === name ? { ...line, value } : line))
    : [...lines, { name, value, tail, lead: '' }];
}
const lineOf = ({ text, lead, name, value, tail }) => text ?? `${lead}${name}=${value}${tail}`;
const valueIn = (lines, name) => lines.find((line) => line.name === name)?.value;

test('each variable is theirs, ours or named, and every line that is not theirs keeps its bytes', () => {
  const value = oneOf('', '1', '2', '"a # b"', "'$&'", '"two\nG=lines"', 'http://h/#x', 'caf\xE9', '${A}/x');
  const tail = oneOf('', ' # why');
  const line = fc.oneof(
    fc.record({ name: oneOf(...NAMES), value, tail, lead: oneOf('', 'export ', '  ') }),
    oneOf('', '# A=0', '# note').map((text) => ({ text })),
  );
  const edits = fc.array(
    fc.record({ name: oneOf(...NAMES), value: fc.option(value, { nil: undefined }), tail }),
    { maxLength: 4 },
  );
  const layout = fc.record({
    mark: oneOf('', '\xEF\xBB\xBF'),
    lineBreak: oneOf('\n', '\r\n'),
    isOpen: fc.boolean(),
  });
  const textOf = (lines, { mark, lineBreak, isOpen }) =>
    mark + lines.map(lineOf).join(lineBreak) + (isOpen ? '' : lineBreak);
  const read = (text) => parse(text.replace(/^\xEF\xBB\xBF/, '').replaceAll('constructor', 'E'));
  const start = fc.uniqueArray(line, { selector: (one) => one.name ?? one.text, maxLength: 7 });

  const property = fc.property(
    start,
    edits,
    edits,
    layout,
    layout,
    (base, ourEdits, theirEdits, ourLayout, theirLayout) => {
      const ours = [{ text: '# mine' }, ...ourEdits.reduce(edited, base)];
      const theirs = theirEdits.reduce(edited, base);
      const [bases, theirText] = [[baseOf(textOf(base, ourLayout))], textOf(theirs, theirLayout)];
      const { text, conflicts } = mergeEnv(textOf(ours, ourLayout), bases, theirText);

      const sides = (name) => [base, ours, theirs].map((lines) => valueIn(lines, name));
      const arriving = NAMES.filter(
        (name) => sides(name)[0] === sides(name)[1] && sides(name)[0] !== sides(name)[2],
      );
      const expected = arriving.map((name) => ({ name, value: valueIn(theirs, name) })).reduce(edited, ours);
      expect(read(text)).toEqual(read(expected.map(lineOf).join('\n')));
      expect(conflicts.sort()).toEqual(NAMES.filter((name) => new Set(sides(name)).size === 3).sort());
      let position = 0;
      for (const kept of ours.filter(({ name }) => !arriving.includes(name))) {
        position = text.indexOf(lineOf(kept), position);
        expect(position).toBeGreaterThanOrEqual(0);
      }
      // After a kill it is not known whether the merge has landed.
      expect(mergeEnv(text, [baseOf(theirText), ...bases], theirText).text).toBe(text);
    },
  );
  fc.assert(property, { seed, numRuns: LONG ? 50_000 : 1500 });
});

test("a worktree that follows for days never loses a hand edit, and never points at the main checkout's port", {
  timeout: PATIENCE,
}, async () => {
  const edit = fc.record({
    isInMain: fc.boolean(),
    name: oneOf('A', 'B', 'C', 'D'),
    value: oneOf(undefined, 'key-N', '"key N"', 'http://localhost:3000/N', 'https://example.invalid/N'),
  });
  const days = fc.sample(fc.array(edit, { minLength: 2, maxLength: 6 }), { seed, numRuns: LONG ? 300 : 14 });
  const repo = tempRepo({}, { '.env': 'PORT=3000\nA=http://localhost:3000/a\nB=b\n' });
  const tree = await repo.provision('auth');
  const { PORT } = tree.values();
  const own = (value) => value?.replace(':3000', `:${PORT}`);
  const write = (checkout, name, value) => {
    const lines = checkout
      .read('.env')
      .split('\n')
      .slice(0, -1)
      .map((text) => ({ lead: '', tail: '', name: text.split('=')[0], value: text.replace(/^\w+=/, '') }));
    checkout.write({ '.env': `${edited(lines, { name, value }).map(lineOf).join('\n')}\n` });
  };

  let count = 0;
  for (const edits of days) {
    const base = repo.values();
    for (const { isInMain, name, value } of edits) {
      const unique = value?.replace('N', String(count++));
      // Whoever works in the worktree types its port.
      if (isInMain) write(repo, name, unique);
      else write(tree, name, own(unique));
    }
    const [ours, theirs] = [tree.values(), repo.values()];
    const { warnings, worktree } = await tree.json(['up']);

    const names = ['A', 'B', 'C', 'D'];
    const isUnedited = (name) => ours[name] === own(base[name]);
    const expected = names.map((name) => [name, isUnedited(name) ? own(theirs[name]) : ours[name]]);
    expect(tree.values()).toEqual({ PORT, ...Object.fromEntries(expected) });
    expect(tree.read('.env') + tree.read('.env.worktree')).not.toContain(':3000');
    const named = warnings.flatMap(({ kind, subject }) =>
      kind === 'changed-on-both-sides' ? subject.split(', ') : [],
    );
    expect(named.sort()).toEqual(
      names.filter((name) => new Set([own(base[name]), ours[name], own(theirs[name])]).size === 3),
    );
    expect(worktree.state).toBe('ready');
  }
});

test.each([
  [
    'a new variable lands before the one that refers to it',
    'A=1\n\n# The URL\nU=x\n',
    'A=1\nH=h\nU=${H}\n',
    'A=1\n\nH=h\n# The URL\nU=${H}\n',
    [],
  ],
  ['a second assignment lands after the first', 'A=1\nB=1\n', 'B=1\nA=1\nA=2\n', 'A=1\nB=1\nA=2\n', []],
  ['a value in shell code changes', 'export A=1 B=2\n', 'export A=1 B=3\n', 'export A=1 B=3\n', []],
  ['a part of a shell line is not removed', 'export A=1 B=2\n', 'export A=1\n', 'export A=1 B=2\n', ['B']],
  [
    'a line is not taken out of its condition',
    'A=1\n',
    'A=1\nif [ "$CI" ]; then\n  B=2\nfi\n',
    'A=1\n',
    ['B'],
  ],
])('%s', (_name, base, theirs, merged, conflicts) => {
  const result = mergeEnv(`MINE=1\n${base}`, [baseOf(base)], theirs);
  expect({ ...result, conflicts: result.conflicts.sort() }).toEqual({ text: `MINE=1\n${merged}`, conflicts });
});

test('a line that would close a quote which was left open is named, and does not land', () => {
  expect(mergeEnv('MINE="x\n', [baseOf('')], 'B=y"\n')).toEqual({ text: 'MINE="x\n', conflicts: ['B'] });
});
