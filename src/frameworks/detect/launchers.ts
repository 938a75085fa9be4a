import { join } from 'node:path';
import { globPattern, type Package, type Packages, packageAround, selectPackages } from './packages.ts';
import { readArguments } from './shell-words.ts';
import { just, make } from './tasks/runners.ts';

/** What a launcher starts: a command, a line of shell, or a package's script. */
export type Launch = ({ words: string[] } | { shell: string } | { script: string; words?: string[] }) & {
  directory?: string | undefined;
  /** What the project calls it. */
  label?: string | undefined;
  /** The env files that the launcher loads for it, from the launcher's directory. */
  envFiles?: string[];
  /** Whether words after the launcher's own reach it. */
  takesArguments?: boolean;
  isAwaited?: boolean;
  /** Set when `script` may be one of Nx's targets. */
  isTarget?: boolean;
};

interface Place {
  root: string;
  packages: Packages;
  directory: string;
}

/** Is given the words after the program's name. `undefined`: with these words it launches nothing that we can follow. */
export type Launcher = (words: string[], place: Place) => Launch[] | undefined;

const negated = (patterns: string[]): string[] => patterns.map((pattern) => `!${pattern}`);
const commaSeparated = (values: string[]): string[] => values.flatMap((value) => value.split(','));
const scriptsIn = ({ packages, directory }: Omit<Place, 'root'>): string[] => [
  ...(packageAround(packages, directory)?.scripts.keys() ?? []),
];
const inEach = (chosen: Package[], scripts: string[], isTarget = false): Launch[] =>
  chosen.flatMap(({ directory }) => scripts.map((script) => ({ directory, script, isTarget })));

/** A program that runs the command after its own options. */
const wrapper =
  (valued = '', fileOptions: string[] = [], usualFile?: string): Launcher =>
  (words) => {
    const { option, operands } = readArguments(words, valued, 1);
    const named = option(...fileOptions);
    return [
      { words: operands, takesArguments: true, envFiles: named[0] || !usualFile ? named : [usualFile] },
    ];
  };

/** `dotenv -c development -- next dev`, `doppler run -- vite`: the command is what follows `--`. */
const afterDashes =
  (launcher: Launcher = wrapper()): Launcher =>
  (words, place) => {
    const end = words.indexOf('--');
    if (end === -1) return launcher(words, place);
    return launcher(words.slice(0, end).filter(isNotSubcommand), place)?.map((launch) => ({
      ...launch,
      words: words.slice(end + 1),
    }));
  };
const isNotSubcommand = (word: string): boolean => word !== 'run';

/** A watcher that runs the command in one of its options. */
const watcher =
  (...options: string[]): Launcher =>
  (words) => {
    const valued = `${options.join(' ')} -w --watch -e --ext -i --ignore -d --delay --config --signal`;
    const { option, operands } = readArguments(words, valued);
    const [command] = option(...options);
    return command ? [{ shell: [command, ...operands].join(' ') }] : undefined;
  };

const shell: Launcher = ([option, script]) => (option === '-c' && script ? [{ shell: script }] : undefined);

const concurrently: Launcher = (words, place) => {
  const { option, operands } = readArguments(
    words,
    '-n --names -c --prefix-colors -p --prefix -m --max-processes -s --success -l --prefix-length -t ' +
      '--timestamp-format --name-separator --restart-tries --restart-after --default-input-target --hide ' +
      '--kill-signal --kill-timeout --teardown',
  );
  const labels = commaSeparated(option('-n', '--names'));
  return operands.flatMap((command, index): Launch[] => {
    const [, glob, omitted, rest] =
      command.match(/^(?:npm|pnpm|yarn|bun|node):(\S+?)(?:\(!(.*)\))?( .*)?$/) ?? [];
    if (glob === undefined) return [{ shell: command, label: labels[index] }];
    const pattern = globPattern(glob);
    const isOmitted = (script: string): boolean =>
      omitted?.split('|').some((part) => script.includes(part)) ?? false;
    return scriptsIn(place)
      .filter((script) => pattern.test(script) && !isOmitted(script))
      .map((script) => ({
        script,
        words: readArguments(rest?.trim().split(/\s+/) ?? []).operands,
        label: script === glob ? labels[index] : undefined,
      }));
  });
};

/** npm-run-all and its short forms. Scripts that run in series wait for those before them. */
const runAll =
  (startsParallel: boolean): Launcher =>
  (words, place) => {
    const groups: string[][] = [[]];
    let isParallel = startsParallel;
    for (const word of words) {
      if (word === '--') break;
      if (/^(?:--(?:parallel|serial|sequential)|-[a-z]*[ps][a-z]*)$/.test(word) && !startsParallel) {
        isParallel = word === '--parallel' || /^-[a-z]*p/.test(word);
        groups.push([]);
      }
      const pattern = globPattern(word.split(' ')[0] ?? '', ':');
      for (const script of scriptsIn(place).filter((name) => pattern.test(name)))
        isParallel ? groups.at(-1)?.push(script) : groups.push([script]);
    }
    const last = groups.findLast((group) => group.length > 0);
    return groups.flatMap((group) => group.map((script) => ({ script, isAwaited: group !== last })));
  };

const DIRECTORY_OPTIONS = ['--prefix', '-C', '--dir', '--cwd'];

/** `npm run dev`, `pnpm -r dev`, `yarn vite`, `bun --filter '*' dev` and the like. */
const packageManager =
  (manager: string): Launcher =>
  (words, { packages, directory: from }) => {
    const filterOptions = manager === 'npm' ? ['-w', '--workspace'] : ['--filter', '-F'];
    const valued = [...filterOptions, ...DIRECTORY_OPTIONS, '--workspace-concurrency', '--reporter'].join(
      ' ',
    );
    const verbAt = words.findIndex((word) => /^(?:run|run-script|exec|dlx|x)$/.test(word));
    const hasVerb = verbAt !== -1 && readArguments(words.slice(0, verbAt), valued).operands.length === 0;
    // Only npm takes options after the script's name.
    const limit = manager === 'npm' ? Infinity : 1;
    const { option, operands } = readArguments(hasVerb ? words.toSpliced(verbAt, 1) : words, valued, limit);
    const [name = '', ...rest] = operands.filter((word, index) => index !== 1 || word !== '--');
    const isAtRoot = manager === 'pnpm' && option('-w', '--workspace-root').length > 0;
    const directory = isAtRoot ? '.' : join(from, option(...DIRECTORY_OPTIONS)[0] ?? '.');
    const isProgram = hasVerb && !words[verbAt]?.startsWith('run');
    const launchIn = (place: string, takesArguments: boolean): Launch[] => {
      const scripts = scriptsIn({ packages, directory: place });
      const common = { directory: place, takesArguments };
      // pnpm runs all the scripts that match `/^dev:/`. Only a plain prefix is understood.
      const prefix = name.match(/^\/\^?([\w:-]+)(?:\.[*+])?\$?\/$/)?.[1];
      if (prefix)
        return scripts
          .filter((script) => script.startsWith(prefix))
          .map((script) => ({ script, directory: place }));
      if (!isProgram && scripts.includes(name)) return [{ ...common, script: name, words: rest }];
      return isProgram ? [{ ...common, words: [name, ...rest] }] : [];
    };
    const filters = option(...filterOptions);
    if (filters.length + option('-r', '--recursive', '--parallel', '--workspaces', '-ws').length > 0) {
      const all = selectPackages(packages, filters).flatMap((member) => launchIn(member.directory, false));
      // npm runs one workspace after another, so a server in the first keeps the rest from starting.
      return manager === 'npm' ? all.slice(0, 1) : all;
    }
    const launches = launchIn(directory, manager !== 'npm' || words.includes('--'));
    if (launches.length > 0 || manager === 'npm') return launches;
    // Bun runs a file itself. Otherwise, a name that is no script is an installed program.
    const isFile = manager === 'bun' && /[./]/.test(name);
    return isFile ? undefined : [{ directory, words: [name, ...rest], takesArguments: true }];
  };

const yarn: Launcher = (words, place) => {
  const [verb, name = '', ...rest] = words;
  if (verb === 'workspace')
    return selectPackages(place.packages, [name]).map(({ directory }) => ({
      directory,
      words: ['yarn', ...rest],
    }));
  if (verb !== 'workspaces') return packageManager('yarn')(words, place);
  const { option, operands } = readArguments(rest, '--include --exclude --from -j --jobs');
  const chosen = selectPackages(place.packages, [
    ...option('--include', '--from'),
    ...negated(option('--exclude')),
  ]);
  const script = operands.find(isNotSubcommand) ?? '';
  const all = inEach(
    chosen.filter(({ scripts }) => scripts.has(script)),
    [script],
  );
  return rest.some((word) => /^(?:--parallel|-[a-zA-Z]*p[a-zA-Z]*)$/.test(word)) ? all : all.slice(0, 1);
};

/** The words before `--`. Those after it are for the tasks. */
const ownWords = (words: string[]): string[] =>
  words.includes('--') ? words.slice(0, words.indexOf('--')) : words;

const turbo: Launcher = (words, { packages }) => {
  const valued =
    '--filter -F --concurrency --ui --env-mode --log-order --log-prefix --output-logs --cache-dir';
  const { option, operands } = readArguments(ownWords(words), valued);
  const tasks = /^(?:run|watch)$/.test(operands[0] ?? '') ? operands.slice(1) : operands;
  return tasks.flatMap((task) => {
    const [script = '', owner] = task.split('#').reverse();
    if (owner === '//') return [{ directory: '.', script }];
    return inEach(selectPackages(packages, owner ? [owner] : option('--filter', '-F')), [script]);
  });
};

const lerna: Launcher = (words, { packages }) => {
  const { option, operands } = readArguments(ownWords(words), '--scope --ignore --concurrency');
  const chosen = selectPackages(packages, [...option('--scope'), ...negated(option('--ignore'))]);
  return operands[0] === 'run' ? inEach(chosen, operands.slice(1, 2)) : [];
};

const nx: Launcher = (words, { packages, directory }) => {
  // A list may be written with spaces: `-p web api`.
  const listed = (names: string): string[] => {
    const values = words.join(' ').match(new RegExp(`(?:^| )(?:${names})[ =](.*?)(?= -|$)`))?.[1];
    return values?.split(/[ ,]+/) ?? [];
  };
  const [verb = '', subject] = readArguments(ownWords(words), '-c --configuration --port').operands;
  if (verb === 'run-many') {
    const filters = [...listed('-p|--projects'), ...negated(listed('--exclude'))];
    return inEach(selectPackages(packages, filters), listed('-t|--targets?'), true);
  }
  const [project, script = ''] = verb === 'run' ? (subject?.split(':') ?? []) : [subject, verb];
  const named = [...packages.values()].filter((one) =>
    project ? one.name === project : one.directory === directory,
  );
  return inEach(named, [script], true);
};

/** `uv run flask run`, `poetry -C api run …` and the like. */
const pythonRunner: Launcher = (words, { directory }) => {
  const valued = '--directory -C --project -P --package --env-file --with --extra --group -p --python';
  const verbAt = words.indexOf('run');
  if (verbAt === -1) return undefined;
  const { option, operands } = readArguments(words.toSpliced(verbAt, 1), valued, 1);
  const isModule = option('-m', '--module').length > 0;
  const lead = isModule ? ['python', '-m'] : operands[0]?.endsWith('.py') ? ['python'] : [];
  return [
    {
      words: [...lead, ...operands],
      directory: join(directory, ...option('--directory', '-C')),
      envFiles: option('--env-file'),
      takesArguments: true,
    },
  ];
};

/** `python -m flask` is `flask`. */
const python: Launcher = ([option, ...words]) =>
  option === '-m' && /^(?:uvicorn|gunicorn|fastapi|flask|django)$/.test(words[0] ?? '')
    ? [{ words, takesArguments: true }]
    : undefined;

/** Programs whose job is to start others, by name. */
export const LAUNCHERS = new Map<string, Launcher>(
  Object.entries({
    ...Object.fromEntries(['npm', 'pnpm', 'bun'].map((name) => [name, packageManager(name)])),
    ...Object.fromEntries(
      ['cross-env', 'env', 'exec', 'corepack', 'pnpx', 'bunx'].map((name) => [name, wrapper()]),
    ),
    ...Object.fromEntries(['wt-env', 'doppler', 'infisical', 'op'].map((name) => [name, afterDashes()])),
    ...Object.fromEntries(['uv', 'poetry', 'pipenv', 'pdm', 'hatch'].map((name) => [name, pythonRunner])),
    python,
    make,
    just,
    npx: wrapper('-p --package'),
    dotenv: afterDashes(wrapper('-e -v -c', ['-e'], '.env')),
    dotenvx: afterDashes(wrapper('-f --env-file', ['-f', '--env-file'], '.env')),
    'env-cmd': wrapper('-f --file -e --environments', ['-f', '--file'], '.env'),
    'cross-env-shell': (words) => [{ shell: words.join(' ') }],
    sh: shell,
    bash: shell,
    nodemon: watcher('-x', '--exec'),
    'tsc-watch': watcher('--onSuccess'),
    tsup: watcher('--onSuccess'),
    concurrently,
    conc: concurrently,
    'run-p': runAll(true),
    'run-s': runAll(false),
    'npm-run-all': runAll(false),
    'npm-run-all2': runAll(false),
    yarn,
    turbo,
    lerna,
    nx,
  } satisfies Record<string, Launcher>),
);
