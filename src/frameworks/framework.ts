import type { EngineName } from '../features/databases/engines.ts';
import type { EnvFile, Loader } from '../features/env/types.ts';
import type { SharedNotice } from '../features/notices.ts';
import type { ReportedNotice } from '../shared/notices.ts';

/** How a dev server gets its port, from `PORT` unless it names another variable, and loads its env files. */
export type Server = Pick<App, 'port' | 'readsPort' | 'portArguments' | 'loader'> & { portVariable?: string };

/** What the frameworks' tracked config files say about databases and ports. */
export interface ConfigFileFacts {
  envFiles: EnvFile[];
  /**
   * Databases and proxy targets that are hard-coded. `variable` overrides one, if an env file sets it.
   * @internal `TemplateName` is public and leads here, and the notices would bring in every feature, with its dependencies.
   */
  hardCoded: (SharedNotice & { variable?: string; directory: string })[];
  foreignStacks: ForeignStack[];
}

/** Adds to `facts` what one config file says. */
export type ConfigReader = (text: string, path: string, facts: ConfigFileFacts) => void;

/** All that wt-env knows of one framework. Each part is optional. */
export interface Framework {
  name: string;
  /** Detects it by a package's dev script. Its `portFiles` may set `server.port`. */
  script?: Server & { command: RegExp; portFiles?: string[]; loaderPackages?: string[] };
  /** Detects it by a file of this name. `server` is given that file's directory, and may decline. */
  marker?: { file: string; server(directory: string): (Server & Pick<App, 'start'>) | undefined };
  /** Each reader, with the endings of the paths that it reads. */
  configFiles?: { endings: string[]; read: ConfigReader }[];
  /** Set when a database URL with no name in it gets the name from a config file. */
  namesDatabaseInCode?: true;
  /** Ignored files, other than env files, without which the app does not start. `init` includes them. */
  keyFiles?: RegExp;
  /** `init` adds `templates/stacks/NAME.yaml` when it detects the framework's app, or `isUsed` says so. */
  template?: { name: string; isUsed?(tracked: string[]): boolean; file?(root: string): string };
}

export const PORT_FLAG = ['--port', '{port}'];

export const configFilesOf = (tool: string): string[] =>
  ['ts', 'js', 'mts', 'mjs'].map((ending) => `${tool}.config.${ending}`);

/** A server that a directory of the project starts. */
export interface App {
  directory: string;
  framework: string;
  /** The file that starts it. */
  file: string;
  port: number;
  portVariable: string;
  /** Where it looks for that variable: in env files too, only in the real environment, or nowhere. */
  readsPort: 'file' | 'environment' | 'nowhere';
  /** The usual command. */
  start: string[];
  /** What to add to that command to set the port, with `{port}` for the number. */
  portArguments?: string[];
  /** A shell command that starts it on `$PORT`, when the usual command cannot. */
  directStart?: string;
  /** The edit to a tracked file that would make the usual command read the port. */
  edit?: ReportedNotice['edit'];
  /** Set when it loads `.env.local` and `.env.<mode>.local`. */
  loader?: Loader | undefined;
  /** Whether tools among its dependencies load `.env` alone, without those files. */
  hasOtherLoaders?: boolean;
  /** The only database engine among its dependencies. */
  engine?: EngineName;
}

/** A stack that another tool runs, such as Supabase's. */
export interface ForeignStack {
  file: string;
  ports: number[];
  /** The commands that reset or stop it for every checkout. */
  commands: string;
}
