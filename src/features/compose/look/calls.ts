import { dirname, join, normalize } from 'node:path';
import { isInside } from '../../../shared/paths.ts';
import { readText } from '../../../system/files.ts';
import type { ComposeCall } from '../model.ts';

export const SCRIPT_FILES = [
  'package.json',
  'Makefile',
  'justfile',
  'Justfile',
  'Taskfile.yml',
  'Procfile.dev',
];

export const NOT_FOR_DEVELOPMENT =
  /(?:^|[./_-])(?:prod|production|staging|deploy|release|ci|devcontainer)(?:$|[./_-])/i;

/** The first spelling is that of our edit; see `editedCall`. */
const CALL =
  /\b(?:echo wt-env compose \|\| echo \w+[ -]compose\)|(?:docker|podman)[ -]compose)((?: +(?:-f|--file|-p|--project-name|--env-file|--profile)[ =](?:"[^"\n]*"|'[^'\n]*'|[^\s"']+))+)/g;
const REMOVES_VOLUMES = /\bdown\b[^\n;&|"]{0,200} (?:-v|--volumes)\b/;

/** The calls of Compose, with options of its own, in the project's scripts. */
export function findComposeCalls(root: string, scripts: string[]): ComposeCall[] {
  return scripts.flatMap((file) => {
    const text = readText(join(root, file)) ?? '';
    const plain = file.endsWith('.json') ? text.replaceAll('\\"', '"') : text;
    return [...plain.matchAll(CALL)].flatMap(({ 0: command, 1: flags = '', index }) => {
      const named = [...flags.matchAll(/(?:-f|--file)[ =]["']?([^\s"'$]+\.ya?ml)/g)].map(
        ([, path = '']) => path,
      );
      const exists = (path: string): boolean =>
        isInside(root, join(root, path)) && Boolean(readText(join(root, path)));
      const files = named.flatMap((path) => [join(dirname(file), path), normalize(path)].find(exists) ?? []);
      const namesProject = / (?:-p|--project-name)[ =]["']?[\w-]+["']?(?: |$)/.test(flags);
      const envFiles = [...flags.matchAll(/--env-file[ =]["']?([^\s"'$]+)/g)].map(([, path = '']) =>
        join(dirname(file), path),
      );
      if ([...named, ...envFiles].some((path) => NOT_FOR_DEVELOPMENT.test(path))) return [];
      // Makefiles and shell scripts keep the call in a variable, and add the subcommand elsewhere.
      const rest = plain.slice(index + command.length).split('\n', 1)[0] ?? '';
      const removesVolumes = REMOVES_VOLUMES.test(/\w/.test(rest.replace(/"?\$[@*]"?/, '')) ? rest : plain);
      const isIsolated = command.startsWith('echo') || (!namesProject && command.includes('wt-env'));
      const isRunByYarn = file.endsWith('.json') && readText(join(root, '.yarnrc.yml')) !== undefined;
      return [{ file, command, files, namesProject, isIsolated, isRunByYarn, removesVolumes, envFiles }];
    });
  });
}
