import { basename, resolve } from 'node:path';
import { readArguments } from '../../frameworks/detect/shell-words.ts';
import { just, make } from '../../frameworks/detect/tasks/runners.ts';
import { orNothing } from '../../shared/or-nothing.ts';
import { readText } from '../../system/files.ts';
import { Reach, type Reached } from '../tools/kills/reach.ts';

const READS_PROCFILE = /^(?:foreman|overmind|hivemind|honcho|goreman|forego)$/;
const MOST_COMMANDS = 5000;

/** Every command that this one starts, through package scripts, shell files, Makefiles, justfiles and Procfiles. */
export function commandsReached(
  root: string,
  packages: string[],
  command: Reached,
  env: NodeJS.ProcessEnv,
): Reached[] {
  const reach = new Reach(root, packages);
  const seen = new Set<string>();
  const firstOf = (directory: string, names: string[]): string =>
    names.map((name) => orNothing(() => readText(resolve(root, directory, name)))).find(Boolean) ?? '';

  const scriptsOf = ({
    words: [path = '', ...words],
    directory,
  }: Reached): { shell: string; directory?: string | undefined }[] => {
    const program = basename(path);
    if (/^(?:g?make|just)$/.test(program))
      return (program === 'just' ? just : make)(words, { root, directory }, env) ?? [];
    if (!READS_PROCFILE.test(program)) return [];
    const { option, operands } = readArguments(words, '-f --procfile');
    const named = [...option('-f', '--procfile'), ...operands.filter((word) => word.includes('Procfile'))];
    const procfile = firstOf(directory, [...named, 'Procfile']);
    return [...procfile.matchAll(/^[\w-]+:(.*)/gm)].map(([, shell = '']) => ({ shell }));
  };
  reach.addCommand(command.words, command.directory);
  // The list grows as it is walked.
  for (const reached of reach.commands) {
    const key = JSON.stringify(reached);
    if (seen.has(key) || seen.size > MOST_COMMANDS) continue;
    seen.add(key);
    for (const { shell, directory = reached.directory } of scriptsOf(reached))
      reach.addCommand(['sh', '-c', shell], directory);
  }
  return reach.commands;
}
