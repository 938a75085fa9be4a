import { once } from 'node:events';
import { expect, test } from 'vitest';
import { tempRepo } from '../support/sandbox.ts';
import { fixedPorts } from '../support/web.ts';

const app = (name, port) => ({
  [`apps/${name}/package.json`]: { name, scripts: { dev: 'node server.js' } },
  [`apps/${name}/server.js`]: `require('http').createServer((_, reply) => reply.end()).listen(${port});`,
});

async function listenIn(checkout, port) {
  const code = `require('net').createServer().listen(${port}, () => console.log('listening'))`;
  const server = checkout.start(process.execPath, ['-e', code]);
  await once(server.child.stdout, 'data');
}

test('ls shows the main checkout too, names each URL, and says whose server is up', async () => {
  const [web, api] = await fixedPorts(2);
  const root = {
    workspaces: ['apps/*'],
    scripts: { dev: 'concurrently "npm run dev -w api" "npm run dev -w web"' },
  };
  const repo = tempRepo({ 'package.json': root, ...app('web', web), ...app('api', api) });
  const tree = await repo.provision('login');
  const { ports } = (await tree.json(['status'])).worktree;
  await listenIn(repo.at('apps/web'), web);
  // Another project's server, on a port that the main checkout would use.
  await listenIn(repo.sandbox, api);
  await listenIn(tree, ports.api);

  const { worktrees, checkouts } = await repo.json(['ls']);
  const served = (name, port, listening) => ({ name, url: `http://localhost:${port}`, listening });
  expect(worktrees.map(({ name }) => name)).toEqual(['login']);
  expect(checkouts).toEqual([
    {
      ...{ name: 'shop', path: repo.path, branch: 'main', repository: repo.path, started: false },
      apps: [served('api', api, false), served('web', web, true)],
    },
    {
      ...{ name: 'login', path: tree.path, branch: 'login', repository: repo.path, started: false },
      apps: [served('api', ports.api, true), served('web', ports.web, false)],
    },
  ]);
  const { stdout } = await tree.ok(['ls']);
  expect(stdout).toMatch(
    new RegExp(`^shop +main +api http://localhost:${api},web http://localhost:${web} up `, 'm'),
  );
  expect(stdout).toMatch(new RegExp(`^login +ready +api http://localhost:${ports.api} up,web `, 'm'));
});

test('ls --all names the repository, by its path when two have one name', async () => {
  const repo = tempRepo();
  const others = ['blog', 'old/shop'].map((name) => repo.sandbox.repository({}, {}, name));
  for (const [index, one] of [repo, ...others].entries()) await one.provision(`work${index}`);
  const { stdout } = await repo.ok(['ls', '--all']);
  const repositoryOf = (name) => stdout.match(new RegExp(`^(\\S+) +${name} `, 'm'))?.[1];
  expect(['NAME', 'work0', 'work1', 'work2'].map(repositoryOf)).toEqual([
    'REPOSITORY',
    repo.path,
    'blog',
    others[1].path,
  ]);
});
