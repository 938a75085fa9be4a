import type { Notice } from '../notices.ts';
import { isAppRunning } from './record.ts';

/** The warning for an app that is running while its files or values change. */
export const outdatedApp = async ({ id, name }: { id: string; name: string }): Promise<Notice[]> =>
  (await isAppRunning(id))
    ? [{ kind: 'app-outdated', subject: name, command: 'wt-env stop && wt-env start' }]
    : [];
