import { statePath } from '../../system/state.ts';
import { homeName } from './effects/pm2-home.ts';
import type { Tool } from './tool.ts';

const CALLS_PM2 = /(?:^|[\s"'`;&|(/])pm2(?:-runtime|-dev)? +[a-z-]/m;

const PM2_CONFIG = /(?:^|\/)(?:ecosystem|pm2)(?:\.\w+)*\.(?:[cm]?js|json|ya?ml)$/;

/** macOS allows a socket's path 103 bytes, and pm2's longest socket is `/interactor.sock`. */
const LONGEST_HOME = 103 - '/interactor.sock'.length;

/** pm2 knows an app by its name alone, so the worktree's `pm2 start` would restart the main checkout's. */
export const pm2: Tool = ({ worktree, journal, listings }, scripts) => {
  const isUsed =
    [...scripts.values()].some(
      (text) => text.includes('pm2') && (CALLS_PM2.test(text) || /"pm2"\s*:/.test(text)),
    ) || listings.tracked.checkedOut.some((path) => PM2_CONFIG.test(path));
  if (!isUsed) return [];
  const inState = statePath('pm2', homeName(worktree.id));
  const fitting = Buffer.byteLength(inState) <= LONGEST_HOME ? inState : `/tmp/${homeName(worktree.id)}`;
  const home = journal.effectsOf('pm2-home')[0]?.home ?? fitting;
  return [
    {
      values: { PM2_HOME: home },
      effects: [{ kind: 'pm2-home', key: 'pm2-home', step: 'env', label: "pm2's home", home }],
    },
  ];
};
