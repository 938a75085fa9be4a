import { expect, test } from 'vitest';
import { givenValues, plainEnvFile } from '../../src/features/env/plan/view.ts';
import { namesFromCommit } from '../../src/features/shell/names.ts';
import { placesList } from '../../src/features/shell/places.ts';

const file = (path, role, values) =>
  plainEnvFile(
    path,
    role,
    Object.entries(values).map(([name, raw]) => ({ name, raw })),
  );

test('a commit has a say in what it sets, names as a port, or lends its text to', () => {
  const files = [
    file('.env', 'ignored', {
      OWN: 'http://localhost:${WEB_PORT}',
      PAGER: 'less',
      BORROWS: '${STEP}',
      STEP: '$THEIRS',
    }),
    file('.env.development', 'tracked', {
      WEB_PORT: '3000',
      TEST_DATABASE_URL: 'x',
      PAGER: 'x',
      THEIRS: 'x',
      EXPORT_CMD: 'x',
    }),
    givenValues('wt-env', { XDG_CONFIG_HOME: '14210', WT_INDEX: '1', WT_NAME: 'auth' }),
  ];
  const names = files.flatMap(({ variables }) => variables.map(({ name }) => name));
  expect(namesFromCommit([...new Set(names)], files).sort()).toEqual([
    'BORROWS',
    'EXPORT_CMD',
    'PAGER',
    'STEP',
    'THEIRS',
    'XDG_CONFIG_HOME',
  ]);
});

test('among very many packages, only the present one counts as having the same values', () => {
  const packages = Array.from({ length: 500 }, (_, index) => `packages/p${index}`);
  const same = (current) =>
    placesList(packages, current, () => '')
      .split('\n')
      .filter((line) => line.startsWith('+'));
  expect(['packages/p7', 'packages/p7/src', 'docs'].map(same)).toEqual([
    ['+/packages/p7'],
    ['+/packages/p7/'],
    ['+/'],
  ]);
});
