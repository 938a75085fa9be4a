import { mkdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { BaseEffect, EffectKind } from '../../../journal/effect.ts';
import { orNothing } from '../../../shared/or-nothing.ts';
import { containedPath, ownPath } from '../../../system/containment.ts';
import { lstatIfPresent, readText, removeEmptyDirectories } from '../../../system/files.ts';
import { landFile, landingPath } from '../../../system/landing.ts';

/** Our keys in `.turbo/config.json`, the ignored file that beats turbo.json. */
export interface TurboConfigEffect extends BaseEffect {
  kind: 'turbo-config';
  path: string;
  /** Relative to the directory that holds `.turbo`. Its name has the worktree's random slug. */
  cacheDir: string;
  /** The file without our keys; `null` if there would be none. */
  original: string | null;
}

type Settings = Record<string, unknown>;

/** `undefined` for a text that is no JSON object. */
export function parseSettings(text: string | null | undefined): Settings | undefined {
  const settings = text?.trim() ? orNothing(() => JSON.parse(text)) : {};
  return settings?.constructor === Object ? settings : undefined;
}

const spelled = (settings: Settings): string => `${JSON.stringify(settings, null, 2)}\n`;

/** `enabled` is the remote cache's switch. A user who has set it keeps it. */
const withOurSettings = (text: string | null | undefined, cacheDir: string): string =>
  spelled({ enabled: false, ...parseSettings(text), cacheDir });

/** Keeps what has been added since, as by `turbo link`. */
export function withoutOurSettings(text: string, { cacheDir, original }: TurboConfigEffect): string | null {
  if (text === withOurSettings(original, cacheDir)) return original;
  const [now, before] = [parseSettings(text), parseSettings(original)];
  if (now?.cacheDir !== cacheDir) return text;
  const enabled = now.enabled === false ? before?.enabled : now.enabled;
  const rest = spelled({ ...now, cacheDir: before?.cacheDir, enabled });
  return original === null && rest === spelled({}) ? null : rest;
}

/** The file may hold a token, so it keeps its mode. */
const rewrite = (file: string, text: string): void => landFile(file, text, lstatIfPresent(file)?.mode);

export const turboConfig: EffectKind<TurboConfigEffect, null> = {
  livesIn: 'worktree',
  history: ['original'],
  apply({ path, cacheDir }, { root }) {
    const file = containedPath(root, path);
    mkdirSync(dirname(file), { recursive: true });
    rewrite(file, withOurSettings(readText(file), cacheDir));
    return null;
  },
  inspect({ path, cacheDir }, _result, { root }) {
    const settings = parseSettings(readText(join(root, path)));
    return settings?.cacheDir === cacheDir && 'enabled' in settings;
  },
  revert({ effect }, { root, removing }) {
    const file = ownPath(root, effect.path);
    if (file === undefined) return;
    const cache = ownPath(root, join(dirname(effect.path), '..', effect.cacheDir));
    if (cache && !removing) {
      rmSync(cache, { recursive: true, force: true });
      removeEmptyDirectories([dirname(cache)]);
    }
    rmSync(landingPath(file), { force: true });
    const text = readText(file);
    const restored = text === undefined ? text : withoutOurSettings(text, effect);
    if (restored === null) rmSync(file);
    else if (restored !== undefined && restored !== text) rewrite(file, restored);
  },
};
