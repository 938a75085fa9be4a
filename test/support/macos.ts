import { existsSync } from 'node:fs';
import { delimiter } from 'node:path';
import { fileURLToPath } from 'node:url';
import { lacks } from './programs.ts';
import { Sandbox } from './sandbox.ts';

const HERE = fileURLToPath(new URL('macos', import.meta.url));

/** For `skipIf`. */
export const lacksMacSide = () =>
  lacks(
    ['/usr/bin/python3', '/usr/bin/lsof', '/usr/bin/ss'].every(existsSync),
    "Debian's python3, lsof and iproute2",
  );

/** Makes wt-env take its macOS side in this sandbox from now on. The stand-ins are in `macos/`. */
export function asMac(sandbox, env = {}) {
  const [own, ...others] = sandbox.env.PATH.split(delimiter);
  const PATH = [own, `${HERE}/bin`, ...others].join(delimiter);
  Object.assign(sandbox.env, { PATH, NODE_OPTIONS: `--require "${HERE}/preload.cjs"` }, env);
  return sandbox;
}

export const macSandbox = (env) => asMac(new Sandbox(), env);
