import type { ProgressListener } from '../../shared/progress.ts';

export interface CommonOptions {
  /** Any directory of the checkout; the current directory by default. */
  cwd?: string | undefined;
  /** Stops the work and its child processes. The same command resumes it. */
  signal?: AbortSignal | undefined;
  onProgress?: ProgressListener | undefined;
}
