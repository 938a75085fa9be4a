import { basename, join } from 'node:path';
import { LAUNCHERS, type Launch } from './launchers.ts';
import { type Package, type Packages, packageAround, withoutFinalSlash } from './packages.ts';
import { splitScript } from './shell-words.ts';
import { TASK_FILES } from './tasks/runners.ts';

export interface Script {
  owner: Package;
  name: string;
  text: string;
  /** Set for a target that only Nx can run. */
  isTarget: boolean;
  /** Set for one that is no package's, such as `make dev`. */
  typed?: string[];
}

/** A program that a script runs in the end, once every launcher is looked through. */
export interface Command {
  words: string[];
  directory: string;
  /** The variables that the scripts set for it. */
  variables: Record<string, string>;
  /** The root-relative env files that launchers load for it. */
  envFiles: string[];
  /** The script that it is written in. */
  script: Script;
  /** The first script of its package on the way to it, which is the one to run. */
  entrance: Script;
  /** Whether arguments to `entrance` reach it. */
  takesArguments: boolean;
  /** Whether something waits for it to end, as for a build before the server. */
  isAwaited: boolean;
  /** What a task runner calls it. */
  label?: string | undefined;
  /** The last script after `entrance` on the way to it, other than those that wrap a command, as `with-env` does. */
  via?: string | undefined;
}

export function scriptOf(owner: Package | undefined, name: string, mayBeTarget: boolean): Script | undefined {
  const target = mayBeTarget ? owner?.targets.get(name) : undefined;
  const text = target ?? owner?.scripts.get(name);
  return owner && text !== undefined ? { owner, name, text, isTarget: target !== undefined } : undefined;
}

const MAX_DEPTH = 16;

/** A program's plain name: without the folder of the project's packages that it is in, and without a version. */
function programAt(path: string): string {
  if (/(?:^|\/)python[\d.]*$/.test(path)) return 'python';
  return /node_modules\/\.bin\/|env\w*\}?\/bin\//i.test(path) ? basename(path) : path.replace(/(.)@.*/, '$1');
}

/** The programs that a package's script starts, in this package and in others. */
export function followScript(
  { root, packages }: { root: string; packages: Packages },
  first: Script,
): Command[] {
  const seen = new Set<string>();
  type Context = Omit<Command, 'words'> & { depth: number };

  function inShell(text: string, extra: string[], outer: Context): Command[] {
    let { directory, variables } = outer;
    return splitScript(text).flatMap(({ words, isAwaited }, index, all) => {
      const isLast = index === all.length - 1;
      if (words[0] === 'cd') directory = withoutFinalSlash(join(directory, words[1] ?? '.'));
      if (words[0] === 'export') variables = { ...variables, ...assignments(words.slice(1)) };
      if (words[0] === 'cd' || words[0] === 'export') return [];
      const takesArguments = outer.takesArguments && isLast;
      const context = {
        ...outer,
        directory,
        variables,
        takesArguments,
        isAwaited: outer.isAwaited || isAwaited,
      };
      const commands = inCommand(isLast ? [...words, ...extra] : words, context);
      // `cd web && vite & cd api && …` is two jobs, each of which begins where the script does.
      if (!isAwaited && !text.includes('cd ..'))
        directory = outer.script.isTarget ? directory : outer.directory;
      return commands;
    });
  }

  function inCommand(all: string[], outer: Context): Command[] {
    const start = all.findIndex((word) => !ASSIGNMENT.test(word));
    if (start === -1 || outer.depth > MAX_DEPTH) return [];
    const [path = '', ...rest] = all.slice(start);
    const program = programAt(path);
    // Recipes may call each other in a circle.
    const key = JSON.stringify([outer.directory, program, rest]);
    if (Object.hasOwn(TASK_FILES, program) && seen.has(key)) return [];
    seen.add(key);
    const context = { ...outer, variables: { ...outer.variables, ...assignments(all.slice(0, start)) } };
    const launches = LAUNCHERS.get(program)?.(rest, { root, packages, directory: context.directory });
    return (
      launches?.flatMap((launch) => inLaunch(launch, context)) ?? [{ ...context, words: [program, ...rest] }]
    );
  }

  function inLaunch(launch: Launch, outer: Context): Command[] {
    const context: Context = {
      ...outer,
      depth: outer.depth + 1,
      directory: withoutFinalSlash(launch.directory ?? outer.directory),
      envFiles: [...outer.envFiles, ...(launch.envFiles ?? []).map((path) => join(outer.directory, path))],
      takesArguments: outer.takesArguments && launch.takesArguments === true,
      isAwaited: outer.isAwaited || launch.isAwaited === true,
      label: launch.label ?? outer.label,
    };
    if ('shell' in launch) return inShell(launch.shell, [], context);
    if (!('script' in launch)) return inCommand(launch.words, context);
    const script = scriptOf(
      packageAround(packages, context.directory),
      launch.script,
      launch.isTarget === true,
    );
    return script ? inScript(script, launch.words ?? [], context) : [];
  }

  function inScript(script: Script, extra: string[], outer: Context): Command[] {
    const { directory } = script.owner;
    const key = JSON.stringify([directory, script.name, script.isTarget, extra, outer.variables]);
    if (seen.has(key)) return [];
    seen.add(key);
    const entered = script.owner !== outer.entrance.owner && { entrance: script, takesArguments: true };
    const isWrapper = extra.some((word) => !/^[-\d]/.test(word));
    const via = entered || script === outer.entrance ? undefined : isWrapper ? outer.via : script.name;
    return inShell(script.text, extra, { ...outer, ...entered, script, directory, via });
  }

  const start = { script: first, entrance: first, directory: first.owner.directory, depth: 0 };
  return inScript(first, [], {
    ...start,
    variables: {},
    envFiles: [],
    takesArguments: true,
    isAwaited: false,
  });
}

const ASSIGNMENT = /^(\w+)=(.*)$/s;

const assignments = (words: string[]): Record<string, string> =>
  Object.fromEntries(words.map((word) => word.match(ASSIGNMENT)?.slice(1) ?? [word, `$${word}`]));
