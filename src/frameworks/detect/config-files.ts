import { plainEnvFile } from '../../features/env/plan/view.ts';
import { quoteEnvValue } from '../../features/env/quote.ts';
import type { EnvFile, EnvVariable } from '../../features/env/types.ts';

type Values = Record<string, string | undefined>;

/** A value in a config file: the variable that it reads, and the text that it has when that is unset. */
export interface Expression {
  variable?: string | undefined;
  literal?: string | undefined;
}

/** The values that the code in `path` uses for variables that are unset. */
export function defaultsFile(path: string, values: Values, directory = '.'): EnvFile {
  const variables = Object.entries(values).flatMap(([name, value]): EnvVariable[] => {
    const raw = value === undefined ? undefined : quoteEnvValue(value);
    return raw === undefined ? [] : [{ name, raw }];
  });
  return { ...plainEnvFile(path, 'default', variables), directory, mode: 'base' };
}

/** The default of the variable that names a database. The server and login are given as its family: `DB_HOST`… */
export function databaseDefaults(
  path: string,
  { variable = '', literal: name }: Expression,
  engine: string | undefined,
  field: (key: 'host' | 'port' | 'user' | 'password') => Expression,
): EnvFile {
  const family = variable.replace(/_(NAME|DATABASE|DB)$/, '');
  const values: Values = { [variable]: name, [`${family}_ENGINE`]: engine };
  const port = field('port');
  for (const key of ['host', 'port', 'user', 'password'] as const) {
    const { variable: own, literal } = field(key);
    // The project's own spelling, such as DB_PASS, is kept, so that ours does not hide it.
    const spelling = own?.startsWith(`${family}_`) ? own : `${family}_${key.toUpperCase()}`;
    if (key !== 'port' || own) values[spelling] = literal || (key === 'host' ? '' : undefined);
  }
  const fixed = port.variable ? undefined : Number(port.literal);
  const fixedPort = fixed ? { insteadOf: `${family}_PORT`, port: fixed } : undefined;
  return { ...defaultsFile(path, values), fixedPort };
}

/** The config file at `path`, which names the SQLite file `file`. */
export const namingSqlite = (path: string, label: string, file: string): EnvFile => ({
  ...defaultsFile(path, {}),
  namedDatabase: { label, value: `sqlite:${file}` },
});
