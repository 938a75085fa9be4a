import { basename, resolve } from 'node:path';
import { loadsSettings, TOOLCHAINS } from '../../frameworks/toolchains.ts';
import type { Journal } from '../../journal/journal.ts';
import { AGAIN, WtEnvError } from '../../shared/errors.ts';
import { orNothing } from '../../shared/or-nothing.ts';
import { isInside, isWithin } from '../../shared/paths.ts';
import { shellQuote } from '../../shared/shell-quote.ts';
import { readBytes } from '../../system/files.ts';
import { isOnThisMachine } from '../databases/address.ts';
import { referencesInValue } from '../databases/plan/from-url.ts';
import { MAX_SCRIPT_BYTES, type Reached } from '../tools/kills/reach.ts';
import { editLines, type Obstacle, otherWaysOut } from './obstacle.ts';
import { commandsReached } from './reached.ts';

const DATABASE_CLIENT = /^(?:psql|dropdb|createdb|pg_restore|mysql(?:admin)?|mariadb|mongosh)$/;

function spellsOut({ name, port }: Obstacle, { words, written }: Reached): boolean {
  const isInUrl = (word: string): boolean =>
    referencesInValue(word.replace(/^[\w-]+=(?=\w+:)/, ''), '').some(
      ({ address }) => address.name === name && address.port === port && isOnThisMachine(address),
    );
  const isClient = DATABASE_CLIENT.test(basename(words[0] ?? ''));
  return written.some((word) => isInUrl(word) || (isClient && word.split(/[^\w-]+/).includes(name)));
}

const overlaps = (one: string, other: string): boolean =>
  one === '.' || other === '.' || isWithin(one, other) || isWithin(other, one);

/** A program in the worktree that is no script. It may not be built yet. */
function isBuiltProgram({ words: [program = ''], directory }: Reached, root: string): boolean {
  const path = resolve(root, directory, program);
  if (!program.includes('/') || !isInside(root, path) || /\$|node_modules|venv\/|\.\w+$/.test(program))
    return false;
  return orNothing(() => readBytes(path, MAX_SCRIPT_BYTES))?.includes(0) ?? true;
}

function runsInto(obstacle: Obstacle, command: Reached, root: string): boolean {
  const { toolchain, directory } = obstacle;
  if (toolchain === undefined) return spellsOut(obstacle, command);
  const { crosses, isCompiled } = TOOLCHAINS[toolchain];
  const isNear = overlaps(directory, command.directory) || command.words.some((word) => word === crosses);
  return (
    isNear &&
    (loadsSettings(toolchain, command.words) || (isCompiled === true && isBuiltProgram(command, root)))
  );
}

/** The obstacles that a command would run into, when it has the worktree's `exported` values. */
export function obstaclesMet(
  words: string[],
  directory: string,
  journal: Journal,
  exported: Map<string, string>,
): Obstacle[] {
  const { obstacles = [], apps = [], names = [] } = journal.note('values') ?? {};
  const open = obstacles.filter(
    ({ isOverridable, isAbsent, label }) =>
      !isOverridable || isAbsent || (names.includes(label) && !exported.has(label)),
  );
  if (open.length === 0) return [];
  const env = { ...process.env, ...Object.fromEntries(exported) };
  const packages = apps.map((app) => app.directory);
  const reached = commandsReached(journal.worktree.root, packages, { words, written: words, directory }, env);
  return open.filter((obstacle) =>
    reached.some((command) => runsInto(obstacle, command, journal.worktree.root)),
  );
}

export function refusalOf(obstacles: Obstacle[]): WtEnvError {
  const places = [...new Set(obstacles.map(({ name, file }) => `${name} (${file})`))].join(', ');
  const message = `Not running this: it would use the main checkout's database ${places}.`;
  const fixed = obstacles.filter(({ isOverridable }) => !isOverridable);
  if (fixed.length > 0) {
    const output = editLines(fixed).join('\n');
    return new WtEnvError(message, {
      output,
      hint: (output && `Edit it as shown, ${AGAIN} `) + otherWaysOut(fixed),
    });
  }
  const homes = [...new Set(obstacles.map(({ directory }) => shellQuote(directory)))].join(' or ');
  return new WtEnvError(message, {
    hint: `${obstacles[0]?.label} differs between the projects here, so it is exported only in each one's directory. Run the command in ${homes}.`,
  });
}
