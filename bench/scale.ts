// Shows how time and memory grow: each row has the usual amount of one thing, then ten and a hundred times that.
//   npm run build && npx tsx bench/scale.ts [--cases files,variables,ports,packages,services,worktrees] [--rounds 3]
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { Lab, manyFiles, WT, writeFiles } from './support/lab.ts';
import { pick, printMachine, printTable, Samples } from './support/samples.ts';

const { values: flags } = parseArgs({
  options: { cases: { type: 'string' }, rounds: { type: 'string', default: '3' } },
});

type Files = Record<string, string | object>;

interface Project {
  tracked?: Files;
  local?: Files;
  worktrees?: number;
}

const times = <T>(count: number, make: (index: number) => T): T[] =>
  Array.from({ length: count }, (_, index) => make(index));
const dotEnv = (lines: string[]): Files => ({ '.env': `PORT=2000\n${lines.join('\n')}\n` });

const CASES: Record<string, [usual: number, project: (count: number) => Project]> = {
  files: [
    100,
    (count) => ({
      tracked: { '.worktreeinclude': 'local/\n' },
      local: manyFiles(count, (directory, file) => `local/d${directory}/f${file}.json`),
    }),
  ],
  variables: [
    100,
    (count) => ({ local: dotEnv(times(count, (n) => `URL_${n}=http://localhost:2000/${n}`)) }),
  ],
  ports: [10, (count) => ({ local: dotEnv(times(count, (n) => `S${n}_API_PORT=${7000 + n}`)) })],
  packages: [
    10,
    (count) => ({
      tracked: Object.fromEntries(
        times(count, (n) => [`apps/a${n}/package.json`, { scripts: { dev: 'next dev' } }]),
      ),
      local: Object.fromEntries(
        times(count, (n) => [`apps/a${n}/.env`, `PORT=${7000 + n}\nNEXT_URL=http://localhost:${7001 + n}\n`]),
      ),
    }),
  ],
  services: [
    5,
    (count) => {
      const service = (n: number) => ({
        image: `app${n}`,
        container_name: `app${n}`,
        ports: [`${7000 + n}:80`],
        environment: { NEXT_URL: `http://localhost:${7001 + n}` },
      });
      return {
        tracked: {
          'compose.yaml': { services: Object.fromEntries(times(count, (n) => [`s${n}`, service(n)])) },
        },
      };
    },
  ],
  worktrees: [3, (count) => ({ worktrees: count })],
};

async function measure(lab: Lab, name: string, { tracked, local, worktrees = 0 }: Project): Promise<string> {
  const main = await lab.repository(name, { '.gitignore': '.env\nlocal/\n', ...tracked });
  writeFiles(main, { ...dotEnv([]), ...local });
  for (let count = 0; count < worktrees; count++) await lab.run(main, [...WT, 'new', `other${count}`]);
  const tree = join(lab.path, `${name}-tree`);
  await lab.run(main, ['git', 'worktree', 'add', '-q', '--detach', tree]);
  const samples = new Samples();
  for (let round = 0; round < Number(flags.rounds); round++) {
    await lab.quiet();
    samples.add('memory', await samples.time('up', () => lab.memory(tree, ['up'])));
    await samples.time('down', () => lab.run(tree, [...WT, 'down']));
  }
  const [up, down, memory] = ['up', 'down', 'memory'].map((sample) => samples.median(sample)?.toFixed(0));
  return `${up} ms, ${down} ms, ${memory} MB`;
}

const chosen = pick(flags.cases, Object.keys(CASES));
const lab = new Lab(tmpdir());
const rows: string[][] = [];
try {
  printMachine();
  for (const name of chosen) {
    const [usual, project] = CASES[name];
    const row = [`${name}, from ${usual}`];
    for (const factor of [1, 10, 100])
      row.push(await measure(lab, `${name}${factor}`, project(usual * factor)));
    rows.push(row);
  }
} finally {
  printTable(['up, down, peak memory of up', 'Usual', 'Ten times', 'A hundred times'], rows);
  await lab.remove();
}
