import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { findProgram, lacks } from '../support/programs.ts';
import { PROJECT, Sandbox } from '../support/sandbox.ts';
import { lacksPostgres, startPostgres } from '../support/servers/postgres.ts';
import { claimsOf, worktreesOf } from '../support/snapshot.ts';
import { fixedPorts } from '../support/web.ts';
import { copyExample, followReadme } from './examples.ts';

/** The sandbox has a home of its own, so npm is told how the user reaches the registry. */
const REGISTRY = Object.fromEntries(
  Object.entries(process.env).filter(([name]) =>
    /^npm_config_(userconfig|registry|cache)$|_proxy$|_CA_CERTS$/i.test(name),
  ),
);

test('the demo serves four checkouts at once, and leaves no file or process', async () => {
  const sandbox = new Sandbox().write({ 'tmp/.keep': '' });
  const { status, stdout, stderr } = await sandbox.exec('npm', ['run', '--prefix', PROJECT, 'demo'], {
    env: { TMPDIR: sandbox.file('tmp') },
  });
  expect(status, stdout + stderr).toBe(0);
  const urls = [...stdout.matchAll(/answers at (\S+),/g)].map(([, url]) => url);
  expect(new Set(urls).size).toBe(4);
  for (const url of urls) await expect(fetch(url)).rejects.toThrow();
  expect(readdirSync(sandbox.file('tmp')).filter((name) => name.startsWith('wt-env'))).toEqual([]);
  expect(sandbox.has('state')).toBe(false);
});

describe.skipIf(lacks(findProgram('curl'), 'curl'))("the commands in an example's README", () => {
  test('hello: the worktree answers with its own URL', async () => {
    const example = copyExample(new Sandbox(), 'hello');
    const output = await followReadme(example);
    const port = output.match(/^PORT=(\d+)/m)[1];
    const directory = join(`${example.path}.worktrees`, 'auth');
    expect(output).toContain(JSON.stringify({ directory, url: `http://localhost:${port}` }));
    expect([worktreesOf(example), claimsOf(example.sandbox)]).toEqual([[example.path], {}]);
  });

  test("fixed-ports: the worktree's web server reaches the worktree's API", async () => {
    const example = copyExample(new Sandbox(), 'fixed-ports');
    const [web, api] = await fixedPorts(2);
    for (const file of ['.env.example', 'web.js', 'api.js', 'proxy.config.js'])
      example.write({ [file]: example.read(file).replaceAll('3000', web).replaceAll('4000', api) });
    const directory = join(`${example.path}.worktrees`, 'auth');
    expect(await followReadme(example)).toContain(
      JSON.stringify({ web: directory, api: directory }).slice(0, -1),
    );
    expect([worktreesOf(example), claimsOf(example.sandbox)]).toEqual([[example.path], {}]);
  });

  test.skipIf(lacksPostgres())('node-postgres: a row written in the worktree stays there', async () => {
    const server = await startPostgres();
    onTestFinished(server.stop);
    await server.createDatabase('notes');
    const example = copyExample(new Sandbox(REGISTRY), 'node-postgres');
    example.write({
      '.env.example': example.read('.env.example').replace(/postgres:.*/, server.url('notes')),
    });
    const output = await followReadme(example);
    expect(output.match(/^notes_auth_\w+: first, second$/gm)).toHaveLength(2);
    expect(output).toMatch(/\nnotes: first\n$/);
    expect(await server.databases()).toEqual(['notes']);
  });

  test('monorepo: the worktree is narrow, and runs its own copy of the library', async () => {
    const example = copyExample(new Sandbox(), 'monorepo');
    const output = await followReadme(example);
    expect(output).toContain('Apps here: api\n');
    expect(output).toContain('Welcome from the API');
    expect(example.has('apps/web/server.js')).toBe(true);
  });

  test('claude-code: the hook provisions the worktree and tells the agent, and gc reclaims it', async () => {
    const example = copyExample(new Sandbox(), 'claude-code');
    const output = await followReadme(example);
    expect(output).toMatch(/"additionalContext": ".*PORT=\d{5}.*: models/);
    expect(output).toContain(`Served from ${example.file('.claude/worktrees/auth')}`);
    expect([example.git('status', '--porcelain'), claimsOf(example.sandbox)]).toEqual(['', {}]);
  });
});
