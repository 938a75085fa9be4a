import { join } from 'node:path';
import getPort from 'get-port';
import { expect, test, vi } from 'vitest';
import { PROJECT, tempRepo } from '../support/sandbox.ts';
import { node } from './projects.ts';

/** Starts two new worktrees with the command that each was given, and gives what they serve at `path`. */
async function serveTwo(repo, path) {
  const pages = [];
  for (const name of ['auth', 'billing']) {
    const { worktree, start } = await repo.json(['new', name]);
    const { output } = repo.at(`../shop.worktrees/${name}`).start('sh', ['-c', start[0]]);
    const url = worktree.urls[0] + path;
    await vi.waitFor(() => fetch(url).catch(() => expect.fail(output.stdout + output.stderr)), {
      timeout: 60_000,
      interval: 100,
    });
    pages.push({ worktree, text: await (await fetch(url)).text() });
  }
  return pages;
}

test("Vite serves from two worktrees with no edit, though its config names the main checkout's port", async () => {
  const port = await getPort();
  const repo = tempRepo(
    {
      ...node('vite'),
      'vite.config.mjs': `export default { server: { port: ${port} } };\n`,
      'main.js': 'console.log(import.meta.env.VITE_SELF);\n',
    },
    { '.env.local': `VITE_SELF=http://localhost:${port}\n` },
  );
  repo.sandbox.env.PATH += `:${join(PROJECT, 'node_modules/.bin')}`;
  await repo.ok(['init', '--yes']);
  for (const { worktree, text } of await serveTwo(repo, '/main.js'))
    expect(text).toContain(`"VITE_SELF": "${worktree.urls[0]}"`);
});
