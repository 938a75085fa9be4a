import { isAbsolute } from 'node:path';
import type { ConfigFileFacts } from '../../framework.ts';
import { namingSqlite } from '../config-files.ts';
import { fromRoot } from './paths.ts';
import type { Value } from './values.ts';

/** The file in `sqlite:///shop.db`, or in `"sqlite:///" + path`. A variable's literal default is read as that variable. */
export function fileInUrl(url: Value | undefined): string | undefined {
  if (url?.variable && url.literal) return undefined;
  return (url?.literal ?? url?.path)?.match(/^sqlite[\w+]*:\/{3}([^?]+)/)?.[1];
}

/** Where the settings name a SQLite file. A relative one is found from `directory`. */
interface Naming {
  file: string;
  label: string;
  directory: string;
  value: Value;
}

export function addSqlite(
  name: string | undefined,
  { file, label, directory, value }: Naming,
  facts: ConfigFileFacts,
): void {
  if (!name || /^file:|:memory:/.test(name)) return;
  // The variable's value is rewritten like any other.
  if (value.variable && facts.variablesIn(directory, 'development')(value.variable)) return;
  const path = fromRoot(name, directory);
  // Every checkout opens the same file, and nothing can tell it to open another.
  if (isAbsolute(path))
    facts.hardCoded.push({
      kind: 'database-in-code',
      subject: path,
      detail: file,
      label,
      directory,
      advice: 'build its path from `__file__`, so that it lies in the checkout',
      address: { engine: 'sqlite', host: '', port: 0, name: path, options: {} },
    });
  else facts.envFiles.push(namingSqlite(file, label, path));
}
