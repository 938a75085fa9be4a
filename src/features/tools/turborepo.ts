import { dirname, join } from 'node:path';
import { lstatIfPresent } from '../../system/files.ts';
import type { Round } from '../feature.ts';
import type { SharedNotice } from '../notices.ts';
import { parseSettings, withoutOurSettings } from './effects/turbo-config.ts';
import { configFiles, isLinked, isNewVariable, isTracked, textOf } from './files.ts';
import type { Scripts, Tool, ToolNeeds } from './tool.ts';

const OUTSIDE_CACHE = /\bturbo\b[^\n;&|]*? (?:--cache-dir)[ =]\\?["']?((?:\/|~|\$\{?HOME|\.\.\/)[^\s"'\\]*)/;

/** An option on the command line beats both the variable and the file. */
const cachesInScripts = (scripts: Scripts): SharedNotice[] =>
  [...scripts].flatMap(([subject, text]) => {
    const detail = text.match(OUTSIDE_CACHE)?.[1];
    return detail ? { kind: 'cache-in-script', subject, detail } : [];
  });

function needsOf(round: Round, directory: string): ToolNeeds {
  const path = join(directory, '.turbo/config.json');
  // A folder of its own, because a copied `.turbo` brings the main checkout's entries along.
  const cacheDir = `.turbo/cache/${round.worktree.slug}`;
  const values = { TURBO_CACHE_DIR: cacheDir };
  const cache = { path: join(directory, cacheDir, '/'), step: 'env' } as const;
  const text = textOf(round, path);
  if (isLinked(round, path)) return { values };
  const creates = isNewVariable(round, 'TURBO_CACHE_DIR') ? [cache] : [];
  const isLink = lstatIfPresent(join(round.worktree.root, path))?.isSymbolicLink();
  if (isTracked(round, path) || isLink || !parseSettings(text)) {
    const shared: SharedNotice[] = [{ kind: 'turbo-config-fixed', subject: path }];
    return { values: { ...values, TURBO_CACHE: 'local:rw' }, creates, shared };
  }
  const key = `turbo-config:${path}`;
  const recorded = round.journal.effectsOf('turbo-config').find((effect) => effect.key === key);
  const original = recorded && text !== undefined ? withoutOurSettings(text, recorded) : (text ?? null);
  return {
    values,
    effects: [{ kind: 'turbo-config', key, step: 'env', label: path, path, cacheDir, original }],
    creates: round.journal.entries.get(key)?.done ? [] : [{ path, step: 'env' }, cache],
    shared: parseSettings(text)?.enabled === true ? [{ kind: 'turbo-remote-cache', subject: path }] : [],
  };
}

/**
 * Turborepo shares one cache between worktrees, and its keys leave out the ignored env files. A hit would put
 * another checkout's URLs in this one's build, and so would a hit in the remote cache.
 */
export const turborepo: Tool = (round, scripts) => {
  // A package's own turbo.json extends the root's.
  const roots = configFiles(round, 'turbo').filter(
    (path) => !/"extends"\s*:/.test(textOf(round, path) ?? ''),
  );
  if (roots.length === 0) return [];
  const directories = [...new Set(roots.map(dirname))];
  return [...directories.map((directory) => needsOf(round, directory)), { shared: cachesInScripts(scripts) }];
};
