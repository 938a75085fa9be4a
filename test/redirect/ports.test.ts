import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { lacksRedis, startRedis } from '../support/servers/redis.ts';
import { claimsOf, snapshot } from '../support/snapshot.ts';
import { fixedPorts, lacksWeb, linkWebPackages, textAt } from '../support/web.ts';
import { besideMain, CLIENT, output, portsOf, project, SERVER, serve } from './support.ts';

describe('a fixed port that no plan foresaw', () => {
  test('is claimed at first use, stays, shows in ls, is followed by env files, and goes at down', async () => {
    const [port] = await fixedPorts(1);
    const repo = project({}, { '.env': `API_URL=http://localhost:${port}\n` });
    await serve(repo, ['node', 'server.js', String(port)]);
    const tree = repo.addWorktree('login');
    const before = await snapshot(repo);
    await tree.ok(['up']);

    const first = await serve(tree, ['node', 'server.js', String(port)]);
    expect(first.text).toBe('login');
    expect(first.output.stderr).toBe(`wt-env: port ${port} is ${first.port} in this worktree.\n`);
    expect(await portsOf(repo)).toMatchObject({ [`port:${port}`]: first.port });
    expect((await repo.ok(['ls'])).stdout).toContain(`port:${port}=${first.port}`);
    expect((await tree.json(['status'])).checks).toContainEqual(
      expect.objectContaining({ kind: 'claimed-port', state: 'ok' }),
    );
    for (const host of ['localhost', '127.0.0.1'])
      expect(await output(tree, ['node', 'client.js', `http://${host}:${port}`])).toBe('login');
    expect(tree.values().API_URL).toBe(`http://localhost:${first.port}`);
    expect(await tree.json(['up'])).toMatchObject({ changes: [], shared: [], worktree: { state: 'ready' } });

    await tree.ok(['down']);
    expect(await snapshot(repo)).toEqual(before);
    expect(await textAt(`http://localhost:${port}`)).toBe('shop');
  });

  test('is claimed once by servers that start together, also after the state directory was lost', async () => {
    const ports = await fixedPorts(3);
    const repo = project();
    const tree = await repo.provision('login');
    const startAll = () => Promise.all(ports.map((port) => serve(tree, ['node', 'server.js', String(port)])));
    const servers = await startAll();
    expect(new Set([...ports, ...servers.map(({ port }) => port)]).size).toBe(6);
    expect((await tree.json(['up', '--dry-run'])).changes).toEqual([]);
    for (const { child } of servers) child.kill();
    await Promise.all(servers.map(({ ended }) => ended));
    rmSync(repo.sandbox.state, { recursive: true });
    expect((await startAll()).map(({ port }) => port)).toEqual(servers.map(({ port }) => port));
  });

  test('is claimed by a server that setup starts, and the next up records it', async () => {
    const [port] = await fixedPorts(1);
    const once = SERVER.replace('this.address().port);', 'this.address().port); this.close();');
    const { repo, tree } = await besideMain(port, {
      'once.js': once,
      'worktree.env.yaml': { setup: [`node once.js ${port} > "$HOME/port"`] },
    });
    const claimed = Number(repo.sandbox.read('home/port').slice(3));
    expect(Object.values((await tree.json(['up'])).worktree.ports)).toContain(claimed);
    await tree.ok(['down']);
    expect(claimsOf(repo.sandbox)).toEqual({});
  });
});

describe("a dial to the main checkout's app", () => {
  test('is refused with the way to share it, and run --shared or the config does', async () => {
    const [port] = await fixedPorts(1);
    const { repo, tree } = await besideMain(port, {}, { '.env': `API_URL=http://localhost:${port}/api\n` });
    const dial = ['node', 'client.js', `http://localhost:${port}`];
    const { stdout, stderr } = await tree.ok(['run', '--', ...dial]);
    expect(stdout).toBe('ECONNREFUSED\n');
    expect(stderr).toContain(`wt-env run --shared ${port} --`);

    const shared = async (...command) =>
      (await tree.ok(['run', '--shared', String(port), '--', ...command])).stdout;
    expect(await shared(...dial)).toBe('shop\n');
    expect(await shared('sh', '-c', 'echo $API_URL')).toBe(`http://localhost:${port}/api\n`);
    expect(await shared('node', 'client.js', tree.values().API_URL)).toBe('shop\n');
    expect((await tree.wt(['run', '--shared', 'api', '--', 'true'])).status).toBe(2);

    repo.write({ 'worktree.env.yaml': `ports:\n  ${port}: shared\n` });
    await tree.ok(['up']);
    expect(await output(tree, dial)).toBe('shop');
    expect(tree.values().API_URL).toBe(`http://localhost:${port}/api`);
  });

  test('is moved under any name of this machine', async () => {
    const [port] = await fixedPorts(1);
    const lookup = `const dns = require('node:dns'), { lookup } = dns;
      dns.lookup = (host, ...rest) => lookup(host === 'shop.invalid' ? 'localhost' : host, ...rest);\n`;
    const { tree } = await besideMain(port, { 'named.js': lookup + CLIENT });
    await serve(tree, ['node', 'server.js', String(port)]);
    expect(await output(tree, ['node', 'named.js', `http://shop.invalid:${port}`])).toBe('login');
  });

  test('stays refused in a test run, in any kind of child, and after down', async () => {
    const [port] = await fixedPorts(1);
    const repo = project({
      'titled.js': `process.title = 'shop-api';${SERVER}`,
      'parent.mjs': `import { execFileSync } from 'node:child_process';
        const options = { env: {}, cwd: '/', stdio: 'inherit' };
        execFileSync(process.execPath, [process.cwd() + '/client.js', process.argv[2]], options);`,
      'later.js': `console.log('waiting'); process.on('SIGUSR2', () => { clearInterval(timer); ${CLIENT} }); const timer = setInterval(() => {}, 1000);`,
    });
    await serve(repo, ['node', 'titled.js', String(port)]);
    const url = `http://localhost:${port}`;
    const tree = (await repo.provision('login')).write({
      'node_modules/jest/cli.js': CLIENT.replace('[2]', '[3]'),
    });
    expect(await output(tree, ['node', 'node_modules/jest/cli.js', 'login', url])).toBe('ECONNREFUSED');
    expect(await output(tree, ['node', 'parent.mjs', url])).toBe('ECONNREFUSED');

    const later = tree.start('node', ['later.js', url], { env: { ...(await tree.json(['env'])).values } });
    await expect.poll(() => later.output.stdout, { timeout: 60_000 }).toBe('waiting\n');
    await tree.ok(['down']);
    later.child.kill('SIGUSR2');
    expect((await later.ended).stdout).toBe('waiting\nECONNREFUSED\n');
  });

  test('passes under redirect: false', async () => {
    const [port] = await fixedPorts(1);
    const { tree } = await besideMain(port, { 'worktree.env.yaml': { redirect: false } });
    expect(await output(tree, ['node', 'client.js', `http://localhost:${port}`])).toBe('shop');
    expect((await tree.json(['env'])).values).not.toHaveProperty('PATH');
  });
});

describe('what works without wt-env still does, and claims nothing', () => {
  test('a global tool keeps its fixed port, and the project reaches it', async () => {
    const [inTree, inMain] = await fixedPorts(2);
    const repo = project();
    const tree = await repo.provision('login');
    const tool = repo.sandbox.write({ 'tools/login.js': SERVER }).file('tools/login.js');
    const claims = claimsOf(repo.sandbox);
    for (const [checkout, port] of [
      [tree, inTree],
      [repo, inMain],
    ]) {
      expect(await serve(checkout, ['node', tool, String(port)])).toMatchObject({
        port,
        output: { stderr: '' },
      });
      expect(await output(tree, ['node', 'client.js', `http://localhost:${port}`])).toBe('tools');
    }
    expect(claimsOf(repo.sandbox)).toEqual(claims);
  });

  test.skipIf(lacksWeb() || lacksRedis())('probes for a free port get true answers', async () => {
    const [busy, free, asserted] = await fixedPorts(3);
    const redis = await startRedis();
    onTestFinished(redis.stop);
    const { repo, tree } = await besideMain(busy, {
      'probes.mjs': `import { execFileSync } from 'node:child_process';
        import { createServer } from 'node:http';
        import net from 'node:net';
        import getPort from 'get-port';
        import portfinder from 'portfinder';
        import { detect } from 'detect-port';
        const [busy, free, database] = process.argv.slice(2).map(Number);
        const bind = (server, port) => new Promise((resolve) => {
          server.listen(port, '127.0.0.1', () => { const real = server.address().port; server.close(() => resolve(real)); });
          server.on('error', (error) => resolve(error.code));
        });
        const serves = async (port) => port !== busy && port === await bind(createServer((_, response) => response.end()), port);
        const child = (port) => execFileSync('node', ['-e', "const s = require('http').createServer(console.log).listen(" + port + ", () => { console.log(String(s.address().port)); s.close(); })"]);
        const handed = await getPort();
        const found = await portfinder.getPortPromise({ port: free });
        console.log(JSON.stringify([
          await serves(handed), Number(child(found)) === found, await serves(found), await serves(await getPort({ port: busy })),
          await serves(await detect(busy)), await bind(net.createServer(), busy), await bind(net.createServer(), database),
          await bind(net.createServer((socket) => socket.end()), database),
        ]));`,
      'server.test.js': `require('node:test')('listens', () => {
        const server = require('node:http').createServer(console.log).listen(${asserted});
        require('node:assert').equal(server.address().port, ${asserted});
        server.close();
      });`,
    });
    const claims = claimsOf(repo.sandbox);
    const ports = [busy, free, new URL(redis.url(0)).port].map(String);
    const answers = JSON.parse(await output(linkWebPackages(tree), ['node', 'probes.mjs', ...ports]));
    expect(answers).toEqual([true, true, true, true, true, 'EADDRINUSE', 'EADDRINUSE', 'EADDRINUSE']);
    await tree.ok(['run', '--', 'node', '--test']);
    expect(claimsOf(repo.sandbox)).toEqual(claims);
  });

  test('a server is closed in the tick in which it listens, and variables with odd names arrive', async () => {
    const [port] = await fixedPorts(1);
    const tree = await project().provision('login');
    const claims = claimsOf(tree.sandbox);
    const code = `require('net').createServer().listen(${port}).close(); process.env['app.mode']`;
    expect(await output(tree, ['env', 'app.mode=x', 'node', '-p', code])).toBe('x');
    expect(claimsOf(tree.sandbox)).toEqual(claims);
  });

  test('a test asserts the planned port that it asked for, and reaches its own server there', async () => {
    const [port] = await fixedPorts(1);
    const { tree } = await besideMain(
      port,
      {
        'app.test.js': `require('node:test')('answers', async () => {
        const server = require('node:http').createServer((_, response) => response.end('test')).listen(${port});
        const text = await (await fetch('http://localhost:' + server.address().port)).text();
        const { port } = server.address();
        server.close();
        require('node:assert').deepEqual([port, text], [${port}, 'test']);
      });`,
      },
      { '.env': `PORT=${port}\n` },
    );
    await tree.ok(['run', '--', 'node', '--test']);
  });
});

test('the debugger gets a port of its own', async () => {
  const [port] = await fixedPorts(1);
  const repo = project();
  await serve(repo, ['node', `--inspect=${port}`, 'server.js', '0']);
  const tree = await repo.provision('login');
  await serve(tree, ['node', `--inspect=${port}`, 'server.js', '0']);
  const [{ url }] = JSON.parse(
    await textAt(`http://127.0.0.1:${(await portsOf(repo))[`port:${port}`]}/json`),
  );
  expect(url).toContain(join(tree.path, 'server.js'));
});
