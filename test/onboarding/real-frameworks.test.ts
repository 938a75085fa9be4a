import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import getPort from 'get-port';
import { expect, onTestFinished, test, vi } from 'vitest';
import { lacks } from '../support/programs.ts';
import { PROJECT, tempRepo } from '../support/sandbox.ts';
import { lacksPostgres, startPostgres } from '../support/servers/postgres.ts';
import { applyEdit, node } from './projects.ts';

const PYTHON = '/usr/bin/python3';
const lacksDjango = () =>
  lacks(
    spawnSync(PYTHON, ['-c', 'import django, psycopg2']).status === 0,
    'Django (Debian: python3-django python3-psycopg2)',
  );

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

test.skipIf(lacksDjango() || lacksPostgres())(
  'Django serves two clones of its PostgreSQL database after one edit',
  async () => {
    const server = await startPostgres();
    onTestFinished(server.stop);
    await server.createDatabase('shop', "create table notes as select 'first' as text");
    const { host, port, user, password } = server.address('shop');
    const repo = tempRepo({ '.gitignore': '__pycache__\n' });
    repo.sandbox.env.PATH = `${repo.sandbox.file('bin')}:/usr/bin:${process.env.PATH}`;
    await repo.exec(PYTHON, ['-m', 'django', 'startproject', 'shop', '.']);
    repo.commit({
      'shop/settings.py': repo
        .read('shop/settings.py')
        .replace('backends.sqlite3', 'backends.postgresql')
        .replace(
          /BASE_DIR \/ .db.sqlite3./,
          `'shop', 'HOST': '${host}', 'PORT': ${port}, 'USER': '${user}', 'PASSWORD': '${password}'`,
        ),
      'shop/urls.py': `from django.db import connection
from django.http import HttpResponse
from django.urls import path

def notes(request):
    cursor = connection.cursor()
    cursor.execute("select current_database() || ': ' || text from notes")
    return HttpResponse(cursor.fetchone()[0])

urlpatterns = [path('', notes)]
`,
    });
    const { shared } = await repo.json(['init', '--yes']);
    expect(shared).toHaveLength(1);
    applyEdit(repo, shared[0].edit);
    for (const { worktree, text } of await serveTwo(repo.commit(), '/'))
      expect(text).toMatch(new RegExp(`^shop_${worktree.name}_\\w+: first$`));
  },
);
