/** Why something could not be, or was not to be, isolated. */
export type SharedKind =
  | 'configured'
  | 'remote-database'
  | 'tunnelled-database'
  | 'production-database'
  | 'unknown-database'
  | 'shell-database'
  | 'local-service'
  | 'edited-by-hand'
  | 'tracked-env-file'
  | 'database-in-code'
  | 'linked-directory'
  | 'foreign-stack'
  | 'host-network'
  | 'external-resource'
  | 'outside-mount'
  | 'bare-compose'
  | 'compose-script'
  | 'typed-file'
  | 'other-stack';

export type WarningKind =
  | 'exported-variable'
  | 'dollar-in-value'
  | 'port-ignored'
  | 'linked-dependencies'
  | 'install-through-link'
  | 'not-linked'
  | 'empty-cone'
  | 'unused'
  | 'unknown-variable'
  | 'untrusted'
  | 'held-back'
  | 'setup-held-back'
  | 'source-database-missing'
  | 'not-ours'
  | 'not-copied'
  | 'no-docker'
  | 'root-only-override'
  | 'engine-stopped'
  | 'shared-service-down'
  | 'starts-empty'
  | 'not-fetched'
  | 'request-differs'
  | 'base-ignored'
  | 'hook-failed'
  | 'kept-file'
  | 'stranger-listening'
  | 'teardown-failed'
  | 'teardown-untrusted';

/** A fact for the user. `ui/` has the sentence for each kind. */
export interface Notice {
  kind: SharedKind | WarningKind;
  /** The variable, path or service that it is about. */
  subject: string;
  detail?: string;
  /** A command that deals with it. */
  command?: string;
  /** A one-line edit that deals with it. */
  edit?: { file: string; from: string; to: string };
}

export type SharedNotice = Notice & { kind: SharedKind };
