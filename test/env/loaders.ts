import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { parse } from 'dotenv';
import { expand } from 'dotenv-expand';
import { loadEnv } from 'vite';
import { PROJECT } from '../support/sandbox.ts';

const PRINT = 'JSON.stringify(process.env)';

/** Prints the environment as Next.js loads it for `NODE_ENV`. */
export const NEXT_SCRIPT = `require(${JSON.stringify(join(PROJECT, 'node_modules/@next/env'))}).loadEnvConfig('.', true); ${PRINT}`;

const printedBy = (checkout, program, args, env = {}) =>
  JSON.parse(
    execFileSync(program, args, {
      cwd: checkout.path,
      env: { ...checkout.sandbox.env, PATH: process.env.PATH, ...env },
    }),
  );

const sourcedBy = (shell) => (checkout) =>
  printedBy(checkout, shell, ['-c', `set -a; . ./.env; exec "$0" -p '${PRINT}'`, process.execPath]);

/** The real loaders. Each gives what an app sees in a checkout and mode, outside `wt-env run`. */
export const load = {
  next: (checkout, mode) => printedBy(checkout, process.execPath, ['-p', NEXT_SCRIPT], { NODE_ENV: mode }),
  vite: (checkout, mode) => loadEnv(mode, checkout.path, ''),
  'dotenv-expand': (checkout) => expand({ parsed: parse(checkout.read('.env')), processEnv: {} }).parsed,
  sh: sourcedBy('sh'),
  bash: sourcedBy('bash'),
};

/** The tracked files by which wt-env knows the loader. */
export const projectOf = (loader) => ({
  '.gitignore': '',
  ...({
    next: { 'package.json': { scripts: { dev: 'next dev' } } },
    vite: { 'package.json': { scripts: { dev: 'vite' } } },
  }[loader] ?? {}),
});
