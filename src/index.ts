export { type ComposeOptions, compose, composeOverride } from './commands/compose.ts';
export { type ResetOptions, resetDatabases } from './commands/db-reset.ts';
export { doctor } from './commands/doctor.ts';
export { down } from './commands/down.ts';
export { type EnvOptions, env } from './commands/env.ts';
export { type GcOptions, gc } from './commands/gc.ts';
export {
  type HookOptions,
  hookStatus,
  type InstallHookOptions,
  installHooks,
  uninstallHooks,
} from './commands/hook.ts';
export { type InitOptions, init } from './commands/init.ts';
export { type ListOptions, list } from './commands/list.ts';
export { type LogsOptions, logs } from './commands/logs.ts';
export { type NewOptions, newWorktree } from './commands/new.ts';
export { type RemoveOptions, remove } from './commands/remove.ts';
export { removeMerged } from './commands/remove-merged.ts';
export { type RunOptions, run } from './commands/run.ts';
export { type StartOptions, start } from './commands/start.ts';
export { status } from './commands/status.ts';
export { stop } from './commands/stop.ts';
export { type UpOptions, up } from './commands/up.ts';
export { HOSTS, type Host } from './hosts/index.ts';
export { UsageError, WtEnvError } from './shared/errors.ts';
export type { ReportedNotice as Notice, ReportedNotice as SharedNotice } from './shared/notices.ts';
export type { ProgressEvent } from './shared/progress.ts';
export type * from './shared/reports.ts';
export { IncompleteError } from './shared/reports.ts';
export type * from './shared/setup-reports.ts';
export type * from './shared/start-reports.ts';
export { STEPS, type Step } from './shared/steps.ts';
export type { CommonOptions, DownOptions, NamedOptions } from './worktree/options.ts';
