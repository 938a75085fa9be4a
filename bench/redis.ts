// Times what a Redis server of its own adds to a worktree's commands:
//   npm run build && npx tsx bench/redis.ts
import { tmpdir } from 'node:os';
import { startRedis } from '../test/support/servers/redis.ts';
import { Lab, WT, writeFiles } from './support/lab.ts';
import { printMachine, printTable, Samples } from './support/samples.ts';

const ROUNDS = Number(process.env.ROUNDS ?? 21);
const LIMIT_MS = 30;
const COMMANDS = [['new', 'tree'], ['up'], ['run', '--', 'true'], ['down']];

const server = await startRedis();
const [lab, samples] = [new Lab(tmpdir()), new Samples()];
const PROJECTS = { without: 'PORT=3000\n', with: `PORT=3000\nREDIS_URL=${server.url(0)}\n` };
const median = (command: string, project: string): number =>
  Math.round(Number(samples.median(`${command} ${project}`)));
const added = (command: string): number => median(command, 'with') - median(command, 'without');

try {
  for (const [project, text] of Object.entries(PROJECTS))
    writeFiles(await lab.repository(project, { '.gitignore': '.env*\n' }), { '.env': text });
  for (let round = 0; round < ROUNDS; round++) {
    for (const project of Object.keys(PROJECTS)) {
      const main = `${lab.path}/${project}`;
      await lab.quiet();
      for (const args of COMMANDS) {
        const cwd = args[0] === 'new' ? main : `${main}.worktrees/tree`;
        await samples.time(`${args[0]} ${project}`, () => lab.run(cwd, [...WT, ...args]));
      }
      await lab.run(main, [...WT, 'rm', 'tree']);
    }
  }
  printMachine();
  printTable(
    ['Median, ms', 'No Redis', 'Own Redis', 'Added'],
    COMMANDS.map(([name]) => [name, median(name, 'without'), median(name, 'with'), added(name)].map(String)),
  );
  console.log(`\nThe limit for \`new\` is ${LIMIT_MS} ms: ${added('new') > LIMIT_MS ? 'missed' : 'met'}.`);
} finally {
  await server.stop();
  await lab.remove();
}
