/** The parts of `docker compose config --format json` that wt-env reads. Literal dollars are doubled in it. */
export interface ComposeModel {
  name: string;
  services?: Record<string, ComposeService>;
  volumes?: Record<string, ComposeResource>;
  networks?: Record<string, ComposeNetwork>;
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
  ports?: ComposePort[];
  environment?: Record<string, string | null>;
  command?: string[] | null;
  entrypoint?: string[] | null;
  healthcheck?: { test?: string[] };
  volumes?: ComposeMount[];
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

/** A directory that has a stack, as the text of its files shows it. */
export interface StackPlace {
  /** Compose's project directory, where it looks for `.env`. */
  directory: string;
  /** What a bare `docker compose` finds there by name. */
  byName?: { base: string; ownOverride?: { path: string; text: string }; pinsVolume: boolean };
  /** Whether a file has a top-level `name`. */
  isNamed: boolean;
  /** Whether a volume may have a `name`, which is the same in every checkout. */
  pinsVolume: boolean;
  /** Whether people or scripts pass `-f` for it, which loads no override. */
  takesFileFlags: boolean;
}

/** A project's Compose files, as found in the worktree. Paths are relative to its root. */
export interface ComposeFiles extends StackPlace {
  files: string[];
  /** Whether a bare `docker compose` in `directory` finds exactly these files by their names. */
  foundByName: boolean;
  /** Whether `COMPOSE_FILE` or the config names them. */
  stated: boolean;
  /** Whether a script names them. */
  isScripted: boolean;
  /** The variables that the files, and those that they include, refer to. */
  variables: string[];
  /** Changes whenever one of those files does. */
  fingerprint: string;
  scripts: ComposeCall[];
  /** Files that the scripts pass with `--env-file`, in place of `.env`. */
  envFiles: string[];
  /** One file of each other directory that has a stack. */
  others: (StackPlace & { path: string })[];
}

/** A call in a script with `-f`, which loads no override, or `-p`, which names the main checkout's project. */
export interface ComposeCall {
  file: string;
  /** The program and its own options. */
  command: string;
  files: string[];
  namesProject: boolean;
  /** Whether it goes through wt-env already. */
  isIsolated: boolean;
  /** Whether it is in a package's script, in a project with Yarn 2 or newer. */
  isRunByYarn: boolean;
  removesVolumes: boolean;
  envFiles: string[];
}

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

export const overridePathIn = (adminDir: string): string => `${adminDir}/compose.override.yaml`;

/** wt-env's own calls of Compose set it, and so pass the guards. */
export const GUARD_PASS = 'WT_COMPOSE_ISOLATED';

/** A file that a project tracks only so that a data directory exists. */
export const PLACEHOLDER = /^\.(?:git)?(?:keep|ignore)$/;

export const PROJECT_LABEL = 'com.docker.compose.project';
