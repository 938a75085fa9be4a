// Times what a Redis server of its own adds to a worktree's commands:
//   npm run build && npx tsx bench/redis.ts
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { startRedis } from '../test/support/servers/redis.ts';

const CLI = fileURLToPath(new URL('../dist/cli.js', import.meta.url));
const ROUNDS = Number(process.env.ROUNDS ?? 21);
const LIMIT_MS = 30;

const server = await startRedis();
const home = mkdtempSync(join(tmpdir(), 'wt-bench-'));
const env = { PATH: process.env.PATH, HOME: home, XDG_STATE_HOME: join(home, 'state') };
const PROJECTS = { without: 'PORT=3000\n', with: `PORT=3000\nREDIS_URL=${server.url(0)}\n` };
const samples = new Map<string, number[]>();

function time(project: string, directory: string, ...args: string[]): void {
  const began = performance.now();
  execFileSync(process.execPath, [CLI, ...args], { cwd: join(home, directory), env, stdio: 'pipe' });
  const key = `${args[0]} ${project}`;
  samples.set(key, [...(samples.get(key) ?? []), performance.now() - began]);
}

const median = (key: string): number => Number(samples.get(key)?.toSorted((a, b) => a - b)[ROUNDS >> 1]);

try {
  for (const [project, text] of Object.entries(PROJECTS)) {
    const cwd = join(home, project);
    mkdirSync(cwd);
    writeFileSync(join(cwd, '.gitignore'), '.env*\n');
    writeFileSync(join(cwd, '.env'), text);
    const commit = 'git -c user.name=bench -c user.email=bench@example.invalid commit -qm start';
    execFileSync('sh', ['-c', `git init -q && git add . && ${commit}`], { cwd, env });
  }
  for (let round = 0; round < ROUNDS; round++) {
    for (const project of Object.keys(PROJECTS)) {
      const tree = `${project}.worktrees/t${round}`;
      time(project, project, 'new', `t${round}`);
      time(project, tree, 'up');
      time(project, tree, 'run', '--', 'true');
      time(project, tree, 'down');
    }
  }
  const rows = ['new', 'up', 'run', 'down'].map((command) => {
    const [without, own] = [median(`${command} without`), median(`${command} with`)];
    return {
      command,
      'no Redis': Math.round(without),
      'own Redis': Math.round(own),
      added: Math.round(own - without),
    };
  });
  console.table(rows);
  console.log(`Medians of ${ROUNDS} runs, in ms. \`new\` may take ${LIMIT_MS} ms more.`);
  if (Number(rows[0]?.added) > LIMIT_MS) process.exitCode = 1;
} finally {
  await server.stop();
  rmSync(home, { recursive: true, force: true, maxRetries: 5 });
}
