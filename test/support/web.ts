import { existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, vi } from 'vitest';
import { lacks } from './programs.ts';

const PACKAGES = join(process.env.WT_ENV_TEST_WEB ?? '/absent', 'node_modules');

export const lacksWeb = () =>
  lacks(existsSync(PACKAGES), 'the packages that .ci/run puts in WT_ENV_TEST_WEB, and set that variable');

/** Gives a checkout the real Turborepo, Next.js, Vite, Playwright and the rest, as links in a node_modules of its own. */
export function linkWebPackages(checkout) {
  mkdirSync(checkout.file('node_modules'), { recursive: true });
  for (const name of readdirSync(PACKAGES).filter((entry) => entry === '.bin' || !entry.startsWith('.')))
    symlinkSync(join(PACKAGES, name), checkout.file(`node_modules/${name}`));
  Object.assign(checkout.sandbox.env, {
    TURBO_TELEMETRY_DISABLED: '1',
    NEXT_TELEMETRY_DISABLED: '1',
    DO_NOT_TRACK: '1',
  });
  return checkout;
}

const isFree = (port) =>
  new Promise((resolve) => {
    const server = createServer().on('error', () => resolve(false));
    server.listen(port, () => server.close(() => resolve(true)));
  });

let taken = 0;

/** Free ports that look fixed: below the ranges of wt-env and of the system, and apart from other test files' ports. */
export async function fixedPorts(count) {
  const ports = [];
  const first = 6700 + (Number(process.env.VITEST_POOL_ID ?? 0) % 8) * 400;
  while (ports.length < count) {
    const port = first + ((process.pid * 37 + taken++) % 400);
    if (![8000, 8080, 8081, 8787, 9092, 9200, 9229].includes(port) && (await isFree(port))) ports.push(port);
  }
  return ports;
}

/** The text at a URL, once its server answers. `started` is the command whose output explains a failure. */
export function textAt(url, started?) {
  const get = async () => {
    const response = await fetch(url).catch(() => undefined);
    expect(response?.status, `${url}\n${started?.output.stdout}${started?.output.stderr}`).toBe(200);
    return response.text();
  };
  return vi.waitFor(get, { timeout: 120_000, interval: 150 });
}
