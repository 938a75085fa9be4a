import type { App, EnvFile, ForeignStack } from '../config/types.ts';
import type { SharedNotice } from '../features/notices.ts';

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
