import type { EnvFile, EnvVariable, ForeignStack } from '../config/types.ts';
import { plainEnvFile } from '../features/env/look/env-files.ts';
import { quoteEnvValue } from '../features/env/quote.ts';
import type { SharedNotice } from '../features/notices.ts';

/** What tracked files, other than env files, say about databases and ports. */
export interface Settings {
  files: EnvFile[];
  /** What no variable can reach. `variable` overrides the setting when the env files have it. */
  fixed: (SharedNotice & { variable?: string; directory: string })[];
  stacks: ForeignStack[];
}

export type Reader = (text: string, path: string, settings: Settings) => void;

type Values = Record<string, string | undefined>;

/** A setting in code: the variable that it reads, and the text that it has without one. */
export interface Expression {
  variable?: string | undefined;
  literal?: string | undefined;
}

/** The values that the code in `path` falls back on. */
export function defaultsFile(path: string, values: Values, directory = '.'): EnvFile {
  const variables = Object.entries(values).flatMap(([name, value]): EnvVariable[] => {
    const raw = value === undefined ? undefined : quoteEnvValue(value);
    return raw === undefined ? [] : [{ name, raw }];
  });
  return { ...plainEnvFile(path, 'default', variables), directory, mode: 'base' };
}

/** The variable that names a database, with a family of its own so that it brings its server. */
export function databaseFamily(
  variable: string,
  name: string | undefined,
  engine: string | undefined,
  field: (key: 'host' | 'port' | 'user' | 'password') => Expression,
): Values {
  const family = variable.replace(/_(NAME|DATABASE|DB)$/, '');
  const part = (key: Parameters<typeof field>[0], otherwise?: string): Values => {
    const [ours, { variable: theirs, literal }] = [`${family}_${key.toUpperCase()}`, field(key)];
    // No variable changes a port that is written out.
    if (key === 'port' && theirs === undefined) return { [`${ours}_IN_CODE`]: literal };
    // A variable of another spelling, such as DB_PASS, is found by itself and must not be hidden.
    const isOtherSpelling = theirs?.startsWith(`${family}_`);
    return { [theirs && isOtherSpelling ? theirs : ours]: literal || otherwise };
  };
  return {
    [variable]: name,
    [`${family}_ENGINE`]: engine,
    ...part('host', ''),
    ...part('port'),
    ...part('user'),
    ...part('password'),
  };
}
