import { resolve } from 'node:path';
import type { ComposeCommand, ComposeModel } from '../../shared/compose-model.ts';
import { WtEnvError } from '../../shared/errors.ts';
import { type Environment, exec, MissingProgramError } from '../exec.ts';

const PROGRAMS = [['docker', 'compose'], ['docker-compose']];

/** The first release with `!override`. */
const OLDEST = [2, 24, 4];

export class NoComposeError extends WtEnvError {
  constructor() {
    super('Docker Compose is not installed.', {
      hint: `Install Docker with Compose ${OLDEST.join('.')} or newer, or set \`compose: false\` in worktree.env.yaml.`,
    });
  }
}

export async function findCompose(): Promise<{ program: string[]; version: string }> {
  for (const program of PROGRAMS) {
    const [file = '', ...args] = program;
    const answer = await exec(file, [...args, 'version', '--short']).catch((error) => {
      if (!(error instanceof MissingProgramError)) throw error;
    });
    if (answer?.status === 0) return { program, version: answer.stdout.trim() };
  }
  throw new NoComposeError();
}

/** A build with no number, such as `dev`, is taken to be recent. */
export function refuseOldCompose(version: string): void {
  const numbers =
    version
      .match(/(\d+)\.(\d+)\.(\d+)/)
      ?.slice(1)
      .map(Number) ?? OLDEST;
  if ((numbers.map((number, index) => number - (OLDEST[index] ?? 0)).find(Boolean) ?? 0) >= 0) return;
  throw new WtEnvError(`Docker Compose ${version} is too old to move ports: it lacks \`!override\`.`, {
    hint: `Install Compose ${OLDEST.join('.')} or newer, then run: wt-env up`,
  });
}

export const fileFlags = (root: string, files: string[]): string[] =>
  files.flatMap((file) => ['--file', resolve(root, file)]);

export function composeLine(
  { program, project, files }: ComposeCommand,
  root: string,
  args: string[],
): string[] {
  return [...program, '--project-name', project, ...fileFlags(root, files), ...args];
}

export interface ModelRequest {
  program: string[];
  root: string;
  files: string[];
  /** Stands in for the project's `.env`. */
  envFile: string;
  /** Leaves the services' `env_file`s unread. It needs Compose 2.35. */
  withoutEnvFiles?: boolean;
  env: Environment;
  signal: AbortSignal | undefined;
}

export async function readModel({
  program,
  root,
  files,
  envFile,
  withoutEnvFiles,
  env,
  signal,
}: ModelRequest): Promise<ComposeModel> {
  const [file = '', ...args] = [
    ...program,
    '--env-file',
    envFile,
    ...fileFlags(root, files),
    '--profile',
    '*',
    'config',
    '--format',
    'json',
    ...(withoutEnvFiles ? ['--no-env-resolution'] : []),
  ];
  const { status, stdout, stderr } = await exec(file, args, { cwd: root, env, signal });
  if (status === 0) return JSON.parse(stdout);
  throw new WtEnvError(`Compose cannot read ${files.join(', ')}: ${stderr.trim()}`, {
    hint: `${/env file .* not found/.test(stderr) ? 'Add that file to .worktreeinclude' : 'Mend what Compose reports'}, then run: wt-env up`,
  });
}
