import { basename, join, relative, resolve } from 'node:path';
import { readArguments } from '../../frameworks/detect/shell-words.ts';
import { readTaskFile } from '../../frameworks/detect/tasks/includes.ts';
import { TASK_FILES } from '../../frameworks/detect/tasks/runners.ts';
import { orNothing } from '../../shared/or-nothing.ts';
import { readText } from '../../system/files.ts';
import { Reach, type Reached } from '../tools/kills/reach.ts';
import { recipesOf } from './recipes.ts';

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

  const scriptsOf = ({ words: [path = '', ...words], directory }: Reached): [string[], string] => {
    const program = basename(path).replace(/^gmake$/, 'make');
    const { option, operands } = readArguments(words, '-C --directory -f --file --justfile --procfile -o -I');
    const stated = option('-f', '--file', '--justfile', '--procfile');
    if (READS_PROCFILE.test(program)) {
      const procfile = firstOf(directory, [
        ...stated,
        ...operands.filter((word) => word.includes('Procfile')),
        'Procfile',
      ]);
      return [[...procfile.matchAll(/^[\w-]+:(.*)/gm)].map(([, line = '']) => line), directory];
    }
    if (program !== 'make' && program !== 'just') return [[], directory];
    const place = relative(root, resolve(root, directory, ...option('-C', '--directory'))) || '.';
    const texts = [...stated, ...TASK_FILES[program]].map((name) =>
      readTaskFile(root, place, resolve(root, place, name)),
    );
    return [recipesOf(texts.find(Boolean) ?? '', operands, env), join(place)];
  };

  reach.addCommand(command.words, command.directory);
  // The list grows as it is walked.
  for (const reached of reach.commands) {
    const key = JSON.stringify(reached);
    if (seen.has(key) || seen.size > MOST_COMMANDS) continue;
    seen.add(key);
    const [scripts, directory] = scriptsOf(reached);
    for (const script of scripts) reach.addCommand(['sh', '-c', script], directory);
  }
  return reach.commands;
}
