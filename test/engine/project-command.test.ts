import { expect, onTestFinished, test, vi } from 'vitest';
import { runProjectCommand } from '../../src/features/processes/project-command.ts';
import { Sandbox } from '../support/sandbox.ts';

async function run(command, { signal, onLine } = {}) {
  const sandbox = new Sandbox();
  vi.stubEnv('XDG_STATE_HOME', sandbox.env.XDG_STATE_HOME);
  onTestFinished(() => vi.unstubAllEnvs());
  const lines = [];
  const options = { cwd: sandbox.path, env: sandbox.env, owner: sandbox.path, hint: '', signal };
  await runProjectCommand(command, { ...options, onLine: onLine ?? ((line) => lines.push(line)) });
  return lines;
}

test('lines end at any kind of line break, and the last needs none', async () => {
  expect(await run(String.raw`printf 'a\r\nb\rc\nd'`)).toEqual(['a', 'b', 'c', 'd']);
});

test("a daemon that holds the pipes costs neither the command's last words nor its status", async () => {
  await expect(run('sleep 100 & printf last; exit 3')).rejects.toMatchObject({
    message: expect.stringContaining('exited with 3'),
    output: 'last',
  });
});

test("the command gets the mark, and none of this process's variables", async () => {
  vi.stubEnv('ONLY_HERE', 'leaked');
  expect(await run('echo "[$ONLY_HERE] $WT_ENV_OWNER"')).toEqual([expect.stringMatching(/^\[\] wt-env:/)]);
});

test('a missing program, a signal and a command that cannot start are each named', async () => {
  await expect(run(['wt-env-no-such-program'])).rejects.toThrow('wt-env-no-such-program is not installed');
  await expect(run('kill -TERM $$')).rejects.toThrow('was ended by SIGTERM');
  await expect(run(['sh', 'x'.repeat(3_000_000)])).rejects.toThrow('E2BIG');
});

test('an interrupt ends the command', async () => {
  const controller = new AbortController();
  const options = { signal: controller.signal, onLine: () => controller.abort() };
  await expect(run('echo started; sleep 100', options)).rejects.toMatchObject({ name: 'AbortError' });
});
