import { vi } from 'vitest';
import { tempRepo } from '../support/sandbox.ts';
import { textAt } from '../support/web.ts';

/** Answers with its checkout's name. The port is computed, so that no scan finds it. */
export const SERVER = `require('node:http')
  .createServer((request, response) => response.end(require('node:path').basename(__dirname)))
  .listen(Number(process.argv[2]), function () { console.log('on', this.address().port); });
`;

export const CLIENT = `fetch(process.argv[2]).then((response) => response.text()).then(console.log, (error) => console.log(error.cause.code ?? error.cause.message));\n`;

export const project = (files = {}, local = {}) =>
  tempRepo({ 'server.js': SERVER, 'client.js': CLIENT, ...files }, local);

/** Starts a command under `run`, and gives the port that it says it listens on. */
export async function serve(checkout, command, options?) {
  const started = checkout.start('wt-env', ['run', '--', ...command], options);
  const port = await vi.waitFor(
    () => {
      const [, digits] = started.output.stdout.match(/on (\d+)/) ?? [];
      if (!digits) throw new Error(started.output.stderr);
      return Number(digits);
    },
    { timeout: 60_000 },
  );
  return { ...started, port, text: await textAt(`http://localhost:${port}`) };
}

/** A project whose main checkout serves on `port`, and one worktree. */
export async function besideMain(port, files?, local?) {
  const repo = project(files, local);
  await serve(repo, ['node', 'server.js', String(port)]);
  return { repo, tree: await repo.provision('login') };
}

export const output = async (checkout, command, options?) =>
  (await checkout.ok(['run', '--', ...command], options)).stdout.trim();

export const portsOf = async (repo) => (await repo.json(['ls'])).worktrees[0].ports;
