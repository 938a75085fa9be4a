import assert from 'node:assert/strict';
import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  cpSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parse } from 'dotenv';
import getPort, { portNumbers } from 'get-port';
import picocolors from 'picocolors';

const NAMES = ['auth', 'billing', 'search'];
const START_TIMEOUT_MS = 60_000;
const project = join(import.meta.dirname, '..');
const cli = join(project, 'dist/cli.js');
const { bold, dim, green } = picocolors.createColors(process.stdout.isTTY === true && !process.env.NO_COLOR);

// The demo has a state directory and git settings of its own, so it touches nothing of the user's.
const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'wt-env-demo-')));
const main = join(scratch, 'shop');
const state = join(scratch, 'state/wt-env');
const env = {
  PATH: process.env.PATH,
  TERM: process.env.TERM,
  NO_COLOR: process.env.NO_COLOR,
  HOME: join(scratch, 'home'),
  XDG_STATE_HOME: join(scratch, 'state'),
  GIT_CONFIG_NOSYSTEM: '1',
  npm_config_update_notifier: 'false',
};
const servers: ChildProcess[] = [];

const git = (...args: string[]): string =>
  execFileSync('git', args, { cwd: main, env, encoding: 'utf8' }).trim();
const dotEnvOf = (checkout: string): string => readFileSync(join(checkout, '.env'), 'utf8');
const announce = (command: string): void => console.log(bold(`\n$ ${command}`));

function wtEnv(args: string[], stdout: 'inherit' | 'pipe' = 'inherit'): string {
  announce(`wt-env ${args.join(' ')}`);
  return execFileSync(process.execPath, [cli, ...args], {
    cwd: main,
    env,
    encoding: 'utf8',
    stdio: ['ignore', stdout, 'inherit'],
  });
}

function check(claim: string, actual: unknown, expected: unknown): void {
  assert.deepEqual(actual, expected, `Not so: ${claim}. Found ${JSON.stringify(actual)}.`);
  console.log(`${green('✓')} ${claim}`);
}

async function makeRepository(): Promise<void> {
  cpSync(join(project, 'examples/fixed-ports'), main, { recursive: true });
  cpSync(join(main, '.env.example'), join(main, '.env'));
  // The example's own ports may be in use on this machine.
  for (const fixed of ['3000', '4000']) {
    const free = String(await getPort({ port: portNumbers(Number(fixed) + 1600, Number(fixed) + 1999) }));
    for (const file of ['.env', 'web.js', 'api.js', 'proxy.config.js'].map((name) => join(main, name)))
      writeFileSync(file, readFileSync(file, 'utf8').replaceAll(fixed, free));
  }
  git('init', '--quiet', '--initial-branch=main');
  git('add', '--all');
  git(
    '-c',
    'user.name=Demo',
    '-c',
    'user.email=demo@example.invalid',
    'commit',
    '--quiet',
    '-m',
    'First commit',
  );
  console.log(
    `A copy of examples/fixed-ports is in ${main}. Its ports are fixed in its code:\n${dim(git('grep', '-E', '-o', 'listen\\([0-9]+\\)|http://localhost:[0-9]+', '--', '*.js'))}`,
  );
}

const ask = (port: string | undefined): Promise<unknown> =>
  fetch(`http://127.0.0.1:${port}`).then(
    (response) => (response.ok ? response.json() : undefined),
    () => undefined,
  );

/** Gives the port of the checkout's web server. */
async function serve(checkout: string): Promise<string> {
  const { port } = new URL(parse(dotEnvOf(checkout)).APP_URL ?? '');
  const server = spawn(process.execPath, [cli, 'run', '--', 'npm', 'run', 'dev'], {
    cwd: checkout,
    env,
    detached: true,
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  servers.push(server);
  const deadline = Date.now() + START_TIMEOUT_MS;
  while (!(await ask(port))) {
    assert(server.exitCode === null && Date.now() < deadline, `The app in ${checkout} did not start.`);
    await sleep(50);
  }
  return port;
}

async function demonstrate(): Promise<void> {
  await makeRepository();
  const original = dotEnvOf(main);
  const worktrees = NAMES.map((name) => wtEnv(['new', name], 'pipe').trim());
  const checkouts = [main, ...worktrees];

  announce(`wt-env run -- npm run dev  ${dim('# in all four checkouts at once')}`);
  const served = await Promise.all(checkouts.map(serve));
  for (const [index, directory] of checkouts.entries()) {
    const url = `http://localhost:${served[index]}`;
    check(
      `${basename(directory).padEnd(7)} answers at ${url}, and reaches its own API`,
      await ask(served[index]),
      { web: directory, api: directory, url },
    );
  }
  const [mainPort, ...ports] = served;
  check('the four ports differ', new Set([mainPort, ...ports]).size, 4);
  wtEnv(['ls']);

  for (const name of NAMES) wtEnv(['rm', name]);
  console.log(bold('\nWhat is left'));
  check(
    "the worktrees' servers have stopped",
    await Promise.all(ports.map(ask)),
    ports.map(() => undefined),
  );
  check('their directories are gone', worktrees.filter(existsSync), []);
  check(
    'git has one checkout and one branch',
    [git('worktree', 'list').split('\n').length, git('branch')],
    [1, '* main'],
  );
  const { claims } = JSON.parse(readFileSync(join(state, 'registry.json'), 'utf8'));
  const journals = readdirSync(state, { recursive: true }).filter((path) => String(path).endsWith('.jsonl'));
  check('wt-env holds no port and no journal', [claims, journals], [{}, []]);
  check(
    "the main checkout's files are unchanged",
    [git('status', '--porcelain', '--ignored'), dotEnvOf(main)],
    ['!! .env', original],
  );
  check('its server still answers', await ask(mainPort), {
    web: main,
    api: main,
    url: `http://localhost:${mainPort}`,
  });
}

async function cleanUp(): Promise<void> {
  const running = servers.filter(({ exitCode, signalCode }) => exitCode === null && signalCode === null);
  const ended = running.map((server) => once(server, 'exit'));
  for (const { pid } of running) if (pid) process.kill(-pid);
  await Promise.all(ended);
  rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
}

process.once('SIGINT', () => cleanUp().then(() => process.exit(130)));
await demonstrate().finally(cleanUp);
