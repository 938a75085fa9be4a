import { realpathSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { orNothing } from '../shared/or-nothing.ts';
import { isWithin } from '../shared/paths.ts';

/** Read when it is needed, since pm2 and ts-node put the project's script there after their own start. */
export function script(): string | undefined {
  const path = process.argv[1];
  return path && isAbsolute(path) ? path : undefined;
}

const realPaths = new Map<string, string>();

export function realScript(): string {
  const path = script() ?? '/';
  if (!realPaths.has(path)) realPaths.set(path, orNothing(() => realpathSync.native(path)) ?? path);
  return realPaths.get(path) ?? path;
}

/** The package whose program this process runs, such as `vite`. */
export const packageName = (): string =>
  realScript().match(/.*\/node_modules\/((?:@[^/]+\/)?[^/]+)/)?.[1] ?? '';

export function callStack(): string {
  const { stackTraceLimit, prepareStackTrace } = Error;
  Object.assign(Error, { stackTraceLimit: 40, prepareStackTrace: undefined });
  try {
    return String(new Error().stack);
  } finally {
    Object.assign(Error, { stackTraceLimit, prepareStackTrace });
  }
}

/** These run the project's tests, also when they are installed outside it. */
const BROWSER_TEST_RUNNER = /\/(?:@playwright\/test|playwright|cypress)\//;

/** A login's fixed port is registered with the provider, so `npx wrangler login` must keep it. `jest login` is a test run. */
export const isLogin = (): boolean =>
  /^(?:auth )?login(?: |$)/.test(process.argv.slice(2).join(' ')) && packageName() !== '' && !isTest();

/** Whether this process runs the project's code, as opposed to a global tool that was only started there. */
export function isProjectCode(root: string): boolean {
  if (isLogin()) return false;
  const {
    npm_package_json: manifest = '',
    npm_lifecycle_event: event = 'npx',
    NODE_OPTIONS = '',
  } = process.env;
  return (
    script() === undefined ||
    [script() ?? '', realScript()].some((path) => isWithin(root, path)) ||
    (event !== 'npx' && isWithin(root, manifest)) ||
    // Under Yarn's Plug'n'Play, the project's tools lie in a cache outside it.
    NODE_OPTIONS.includes(`${root}/.pnp.`) ||
    BROWSER_TEST_RUNNER.test(realScript())
  );
}

/** A unit test, or its runner. A server that a test starts as another process is none. */
export const isTest = (): boolean =>
  /^(?:vitest|tinypool|jest(?:-\w+)?|mocha|ava|jasmine|tap|uvu)$/.test(packageName()) ||
  /[._-](?:test|spec)\.[cm]?[jt]sx?$/.test(script() ?? '') ||
  (process as { moduleLoadList?: string[] }).moduleLoadList?.includes('NativeModule test') === true;
