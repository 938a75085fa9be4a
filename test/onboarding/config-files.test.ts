import { expect, test } from 'vitest';
import { planNeeds } from '../../src/features/env/plan/needs.ts';
import { django } from '../../src/frameworks/django.ts';
import type { ConfigFileFacts } from '../../src/frameworks/framework.ts';
import { factsFor } from '../plan/facts.ts';

/** Plans the databases of a Django project, on plain values. Nothing connects to them. */
function databasesOf(fields: string, dotEnv = '') {
  const found: ConfigFileFacts = { envFiles: [], hardCoded: [] };
  django.configFiles[0]?.read(`DATABASES = {'default': {${fields}}}\n`, 'shop/settings.py', found);
  const facts = factsFor({ '.env': dotEnv });
  return planNeeds({ ...facts, envFiles: [...facts.envFiles, ...found.envFiles] }, []).databases;
}

const POSTGRES = "'ENGINE': 'postgresql', 'NAME': os.environ.get('DB_NAME', 'shop')";

test.each([
  ['', 'shop'],
  ['DB_NAME=other', 'other'],
])('a hard-coded port is the port of the database, with "%s" in .env', (dotEnv, name) => {
  expect(databasesOf(`${POSTGRES}, 'PORT': 5499`, dotEnv).uses).toMatchObject([
    { reference: { address: { name, port: 5499 }, hasFixedPort: true, assumedHost: false } },
  ]);
});

test('a port that the settings read from a variable can move', () => {
  expect(databasesOf(`${POSTGRES}, 'PORT': os.environ.get('DB_PORT', '5499')`).uses).toMatchObject([
    { reference: { address: { port: 5499 }, hasFixedPort: false } },
  ]);
});

test("a variable with the same name as a SQLite file's label does not hide the file", () => {
  const { wanted } = databasesOf("'ENGINE': 'sqlite3', 'NAME': BASE_DIR / 'db.sqlite3'", 'SQLITE_FILE=');
  expect(wanted).toMatchObject([
    { variables: ['SQLITE_FILE'], source: { name: expect.stringMatching(/\/db\.sqlite3$/) } },
  ]);
});
