/** The commands that load one kind of settings, and so reach the databases that those name. */
interface Toolchain {
  title: string;
  /** The settings files that are plainly this toolchain's. */
  files?: RegExp;
  /** Tested on a command's words, with the program's folder and version left out. */
  commands: RegExp;
  /** Those of them that open no database. */
  harmless?: RegExp;
  /** The subcommand that also loads the settings of other directories' projects. */
  crosses?: string;
  /** Set when its apps are also started as built programs, such as `./bin/api`. */
  isCompiled?: true;
}

const ROWS = {
  ruby: {
    title: 'Rails',
    files: /\.rb$|(?:^|\/)database\.yml$/,
    commands:
      /^(?:ruby|rails|rake|rspec|cucumber|sidekiq|puma|rackup|thrust|jobs|good_job|spring|guard|parallel_\w+|setup|dev)(?: |$)/,
    harmless: /^ruby -e (?!.*(?:rails|environment))/is,
  },
  python: {
    title: 'Python',
    files: /\.py$|alembic\.ini$/,
    commands:
      /^(?:python|manage\.py|django-admin|py\.?test|tox|coverage|celery|gunicorn|uvicorn|daphne|hypercorn|fastapi|flask|alembic)(?: |$)/,
    harmless: /^python (?:-m (?:pip|venv|ruff|black|mypy)\b|-c (?!.*(?:django|settings|from \w)))/s,
  },
  php: {
    title: 'PHP',
    files: /\.php$|phpunit\.xml/,
    commands: /^(?:php|artisan|phpunit|pest|composer (?:run|test|dev))\b/,
  },
  jvm: {
    title: 'Spring Boot',
    commands: /^(?:mvn[wd]?|gradlew?|java)(?: |$)/,
    harmless:
      /^\w+(?: (?:-\S+|clean|compile|validate|classes|assemble|tasks|dependenc\S+|spotless\S+|checkstyle\S+))*$(?<!\.jar)/,
  },
  dotnet: {
    title: '.NET',
    crosses: 'test',
    commands: /^dotnet(?: (?:run|watch|test|ef|exec|\S+\.dll)|-ef)(?: |$)/,
  },
  elixir: {
    title: 'Phoenix',
    commands: /^(?:mix|(?:iex|elixir) .*-S mix)(?: |$)/,
    harmless: /^mix (?:deps(?:\.\w+)?|compile|format|credo|help|(?:local|hex|assets)\.\w+)(?: |$)/,
  },
  go: {
    title: 'Go',
    isCompiled: true,
    commands: /^(?:go (?:-C \S+ )?(?:run|test)|air|gotestsum|ginkgo|reflex|dlv)(?: |$)/,
  },
  rust: {
    title: 'Rust',
    isCompiled: true,
    commands: /^(?:cargo (?:\+\S+ )?(?:r|run|t|test|nextest|bench|watch|loco)|bacon)(?: |$)/,
  },
} satisfies Record<string, Toolchain>;

export type ToolchainName = keyof typeof ROWS;
export const TOOLCHAINS: Record<ToolchainName, Toolchain> = ROWS;

export const toolchainOf = (file: string): ToolchainName | undefined =>
  (Object.keys(ROWS) as ToolchainName[]).find((name) => TOOLCHAINS[name].files?.test(file));

const RUNS_THE_REST =
  /^(?:bundle exec|(?:uv|poetry|pipenv|pdm|hatch) run|(?:mise|asdf|rbenv) (?:exec|x)|timeout \S+|nice)(?: -\S*)* /;

/** Whether a command of this toolchain may open a database. */
export function loadsSettings(name: ToolchainName, [program = '', ...words]: string[]): boolean {
  const { commands, harmless } = TOOLCHAINS[name];
  const text = [program.replace(/^.*\/|(?<=python|ruby|php)[\d.]+$/g, ''), ...words].join(' ');
  if (RUNS_THE_REST.test(text)) {
    // An option's value cannot be told from the program, so every later word is tried.
    return words.some((_, index) => index > 0 && loadsSettings(name, words.slice(index)));
  }
  return commands.test(text) && !harmless?.test(text) && !/^\S+ (?:--?version|--help|-[vV])$/.test(text);
}
