import { delimiter } from 'node:path';
import type { Journal } from '../../journal/journal.ts';
import type { Environment } from '../../system/exec.ts';
import { preloadOption, withoutRedirect, wrappersFolder } from '../../system/redirect-variables.ts';

/** `NODE_OPTIONS` and `PATH` with the redirect added to those of `env`. There are none under `redirect: false`. */
export function redirectVariables(journal: Journal, env: Environment): Map<string, string> {
  if (journal.note('values') === undefined) return new Map();
  const { NODE_OPTIONS, PATH } = withoutRedirect(env);
  return new Map([
    ['NODE_OPTIONS', [preloadOption(), NODE_OPTIONS].filter(Boolean).join(' ')],
    ['PATH', [wrappersFolder(), PATH].filter(Boolean).join(delimiter)],
  ]);
}
