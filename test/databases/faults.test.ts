import { once } from 'node:events';
import { createServer } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { redisSlot } from '../../src/features/databases/effects/redis-slot.ts';
import { effectSandbox, failureOf, privateCopy, worktreeContext } from './harness.ts';
import { BULK, SERVERS } from './servers.ts';

const ENGINES = ['postgres', 'mysql', 'redis', 'mongodb'];
const addressAt = (engine, port) => ({
  engine,
  host: '127.0.0.1',
  port,
  user: 'app',
  name: '0',
  options: {},
});

test('a server that accepts and never answers is given up, by every engine', async () => {
  const silent = createServer((socket) => socket.on('error', () => {}).resume()).listen(0, '127.0.0.1');
  await once(silent, 'listening');
  const { port } = silent.address();
  const context = worktreeContext(effectSandbox());
  const errors = await Promise.all(
    ENGINES.map((engine) => failureOf(privateCopy(addressAt(engine, port), '1', context).apply())),
  );
  for (const { message } of errors) expect(message).toContain(`127.0.0.1:${port} has not answered`);
  // This waits for every connection to end, and one left open would keep wt-env from exiting.
  await once(silent.close(), 'close');
});

test('a port that a tunnel has taken since is contacted by no operation', async () => {
  const sandbox = effectSandbox();
  const listen = `process.title = 'kubectl';
    const server = net.createServer(() => console.error('contacted'))
    .listen(0, '127.0.0.1', () => console.log(String(server.address().port)))`;
  const tunnel = sandbox.start(process.execPath, ['-e', listen]);
  const port = Number(await once(tunnel.child.stdout, 'data'));
  const context = worktreeContext(sandbox);
  for (const engine of ENGINES) {
    const { apply, inspect, reset, revert } = privateCopy(addressAt(engine, port), '1', context);
    for (const operation of [apply, inspect, reset, revert])
      await expect(operation()).rejects.toThrow('kubectl');
  }
  const slot = { key: 'redis', source: addressAt('redis', port), named: [] };
  await expect(redisSlot.apply(slot, context)).rejects.toThrow('kubectl');
  expect(tunnel.output.stderr).toBe('');
});

for (const { title, lacks, start } of SERVERS.filter(({ title }) => title !== 'MySQL')) {
  describe.skipIf(lacks())(title, () => {
    /** A clone that has been under way for a moment when `fault` strikes. */
    async function cloneUntil(fault) {
      const server = await start();
      onTestFinished(() => server.stop());
      const source = server.freshName();
      await server.create(source);
      await server.addBulk(source);
      await server.halt();
      await server.resume();
      const context = worktreeContext(effectSandbox());
      const copy = privateCopy(server.address(source), server.freshName(), context);
      let striking: unknown;
      context.advance = () => {
        striking ??= fault(server);
      };
      // PostgreSQL reports progress once a second, so its copy must be held up for that long.
      if (title === 'PostgreSQL') await (await server.connect(source)).query('begin; lock table bulk');
      const error = await failureOf(copy.apply());
      await striking;
      return { server, copy, error };
    }

    test('a server that dies in the middle of a clone is named, and the next apply finishes', async () => {
      const { server, copy, error } = await cloneUntil((server) => server.crash());
      expect(error.message).toContain(`127.0.0.1:${server.port}`);
      expect(error.hint).toMatch(/running|Start it/);
      await server.resume();
      expect(await copy.inspect()).toBe(false);
      await copy.apply();
      expect(await server.countBulk(copy.name)).toBe(BULK);
    });

    // The watch on a server is the same for all engines, and takes its time.
    if (title !== 'MariaDB') return;

    test('a server that freezes in the middle of a clone is given up', async () => {
      const { error } = await cloneUntil((server) => process.kill(server.pid(), 'SIGSTOP'));
      expect(error.message).toContain('has not answered');
    });
  });
}
