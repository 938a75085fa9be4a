import type { ResolvedStack } from '../../journal/notes.ts';
import { digest } from '../../shared/digest.ts';

/** The parts of `docker compose config --format json` that wt-env reads. Literal dollars are doubled in it. */
export interface ComposeModel {
  name: string;
  services?: Record<string, ComposeService>;
  volumes?: Record<string, ComposeResource>;
  networks?: Record<string, ComposeNetwork>;
  configs?: Record<string, { file?: string; content?: string }>;
}

export interface ComposeResource {
  name: string;
  external?: boolean;
  driver?: string;
  driver_opts?: Record<string, string>;
}

export interface ComposeNetwork extends ComposeResource {
  ipam?: { config?: { subnet?: string; gateway?: string }[] };
}

export interface ComposePort {
  target: number;
  /** One port, or a range from which Docker picks. */
  published?: string;
  host_ip?: string;
}

export interface ComposeMount {
  type: string;
  source?: string;
  target: string;
  read_only?: boolean;
}

export interface ComposeAttachment {
  aliases?: string[];
  ipv4_address?: string;
  ipv6_address?: string;
}

export interface ComposeService {
  image?: string;
  build?: { args?: Record<string, string | null>; tags?: string[] };
  container_name?: string;
  hostname?: string;
  labels?: Record<string, string>;
  ports?: ComposePort[];
  environment?: Record<string, string | null>;
  command?: string[] | null;
  entrypoint?: string[] | null;
  healthcheck?: { test?: string[] };
  volumes?: ComposeMount[];
  configs?: { source: string; target?: string }[];
  volumes_from?: string[];
  networks?: Record<string, ComposeAttachment | null>;
  network_mode?: string;
  pid?: string;
  ipc?: string;
  links?: string[];
  external_links?: string[];
  extra_hosts?: string[];
  deploy?: { replicas?: number };
  scale?: number;
  profiles?: string[];
  depends_on?: Record<string, unknown>;
}

/** One stack's files, as their text shows them. Paths are relative to the worktree's root. */
export interface ComposeFiles {
  files: string[];
  /** Compose's project directory, where it looks for `.env`. */
  directory: string;
  /** What a bare `docker compose` finds there by name. */
  byName?: { base: string; ownOverride?: { path: string; text: string }; pinsVolume: boolean };
  /** Whether that is exactly these files. */
  foundByName: boolean;
  /** Whether `COMPOSE_FILE` or the config names them. */
  stated: boolean;
  isDevContainer: boolean;
  /** Whether a file has a top-level `name`. */
  isNamed: boolean;
  /** Whether a volume may have a `name`, which is the same in every checkout. */
  pinsVolume: boolean;
  /** The variables that the files, and those that they include, refer to. */
  variables: string[];
  /** Changes whenever one of those files does. */
  fingerprint: string;
  /** The scripts' calls of it. */
  calls: ComposeCall[];
  /** Files that the scripts pass with `--env-file`, in place of `.env`. */
  envFiles: string[];
}

/** A call of Compose in one of the project's scripts. */
export interface ComposeCall {
  file: string;
  /** From `-f` or `COMPOSE_FILE`. With these, Compose loads no override by itself. */
  files: string[];
  /** The project directory, if it names files; else the directory in which it runs. */
  directory: string;
  /** From `-p` or `COMPOSE_PROJECT_NAME`, which name the main checkout's project. Empty if it is computed. */
  project: string | undefined;
  /** Whether it goes through `wt-env compose`. */
  isIsolated: boolean;
  removesVolumes: boolean;
  envFiles: string[];
}

/** A stack of the worktree. Several may be one project, as a file is with and without an overlay. */
export interface Stack {
  /** Tells it from the others in effects' keys and services' names. The first stack's is empty. */
  id: string;
  compose: ComposeFiles;
  project: string;
  /** What the main checkout may call the project, the likeliest first. */
  mainProjects: string[];
  /** Absent until Compose has read the files. */
  resolved: ResolvedStack | undefined;
}

export const isForTests = (name: string): boolean => /test|e2e/.test(name);

export const serviceKey = ({ id }: Pick<Stack, 'id'>, service: string): string =>
  id ? `${id}/${service}` : service;

/** A further project of the worktree's. No other worktree's name has two dashes in a row. */
export const subproject = (project: string, name: string): string => `${project}--${name}`;

/** Whether a project is one of those that `up` has recorded, or that a call through wt-env has named since. */
export const isProjectOf = (
  { project, others = [] }: { project: string; others?: string[] },
  name = '',
): boolean => name === project || others.includes(name) || name.startsWith(subproject(project, ''));

/** How to run Compose on the worktree's project. */
export interface ComposeCommand {
  /** `docker compose`, `podman compose`, or the standalone `docker-compose`. */
  program: string[];
  project: string;
  /** Root-relative, then our override. */
  files: string[];
}

/** The fields that every effect of the `compose` step has. */
export const composeEffect = <Kind extends string>(kind: Kind, label: string, key: string = kind) =>
  ({ kind, key, step: 'compose', label }) as const;

export const OVERRIDE_HEADER = '# Written by wt-env for this worktree, and again by each `wt-env up`.';

export const overridePathIn = (adminDir: string, stack = ''): string =>
  `${adminDir}/compose${stack && `.${digest(stack).slice(0, 12)}`}.override.yaml`;

/** Holds the overrides that are made for single calls. */
export const callsFolderIn = (adminDir: string): string => `${adminDir}/compose-calls`;

/** wt-env's own calls of Compose set it, and so pass the guards. */
export const GUARD_PASS = 'WT_COMPOSE_ISOLATED';

/** A file that a project tracks only so that a data directory exists. */
export const PLACEHOLDER = /^\.(?:git)?(?:keep|ignore)$/;

export const PROJECT_LABEL = 'com.docker.compose.project';
