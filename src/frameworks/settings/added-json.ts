import { basename, dirname } from 'node:path';
import { isTest } from '../../shared/path-kinds.ts';
import type { SettingsProject } from './project.ts';

/** A settings file that a .NET project's code adds by itself. */
export interface AddedJson {
  /** It may hold `{…}` for the environment. */
  name: string;
  /** That of Program.cs. A factory for `dotnet ef` has none, since it may read any project's file. */
  directory: string | undefined;
  /** Set when it is added after the variables, and so beats them. */
  edit: { file: string; from: string; to: string } | undefined;
}

const ADDS_JSON = /\.AddJsonFile\(\s*(?:path: *)?\$?"([^"\n]+)"(?:[^()\n]|\([^()\n]*\))*\)/g;
const ADDS_VARIABLES = '.AddEnvironmentVariables()';

export function addedJsonFiles(project: SettingsProject): AddedJson[] {
  const sources = project.sources.files.filter(
    (file) => /(?:Program|Factory)\.cs$/.test(file) && !isTest(file),
  );
  return sources.flatMap((file) => {
    const text = project.text(file).replace(/^\s*\/\/.*/gm, '');
    const isProgram = basename(file) === 'Program.cs';
    if (!isProgram && !text.includes('IDesignTimeDbContextFactory')) return [];
    // In Program.cs, a builder beside the host's is mostly for the logger.
    const code = isProgram ? text.replace(/new ConfigurationBuilder\(\)[^;]*/g, '') : text;
    const calls = [...code.matchAll(ADDS_JSON)];
    const from = calls.at(-1)?.[0] ?? '';
    return calls.map(({ 1: name = '', index }) => ({
      name,
      directory: isProgram ? dirname(file) : undefined,
      edit: index > code.lastIndexOf(ADDS_VARIABLES) ? { file, from, to: from + ADDS_VARIABLES } : undefined,
    }));
  });
}
