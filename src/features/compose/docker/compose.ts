import { resolve } from 'node:path';
import { WtEnvError } from '../../../shared/errors.ts';
import { answerOf, clientProgram } from '../../../system/docker/endpoint.ts';
import { type Environment, type ExecResult, exec } from '../../../system/exec.ts';
import type { ComposeCommand, ComposeModel } from '../model.ts';

/** The first release with `!override`. */
const OLDEST = [2, 24, 4];

export class NoComposeError extends WtEnvError {
  constructor() {
    super('Docker Compose is not installed.', {
      hint: `Install Docker with Compose ${OLDEST.join('.')} or newer (for Podman, docker-compose), or set \`compose: false\` in worktree.env.yaml.`,
    });
  }
}

export async function findCompose(): Promise<{ program: string[]; version: string }> {
  for (const program of [[clientProgram(), 'compose'], ['docker-compose']]) {
    const version = await answerOf([...program, 'version', '--short']);
    if (version !== undefined) return { program, version };
  }
  throw new NoComposeError();
}

/** A build with no number, such as `dev`, is taken to be recent. */
export function refuseOldCompose(program: string[], version: string): void {
  const numbers =
    version
      .match(/(\d+)\.(\d+)\.(\d+)/)
      ?.slice(1)
      .map(Number) ?? OLDEST;
  if ((numbers.map((number, index) => number - (OLDEST[index] ?? 0)).find(Boolean) ?? 0) >= 0) return;
  // Podman has fallen back on podman-compose, another program, which cannot print the model.
  if (program[0] === 'podman' && (numbers[0] ?? 0) < 2) throw new NoComposeError();
  throw new WtEnvError(`Docker Compose ${version} is too old to move ports: it lacks \`!override\`.`, {
    hint: `Install Compose ${OLDEST.join('.')} or newer, then run: wt-env up`,
  });
}

/** Compose also takes its files from a registry or a git repository. */
export const isRemote = (file: string): boolean => /^(?:\w+:\/\/|git@)/.test(file);

export const fileFlags = (root: string, files: string[]): string[] =>
  files.flatMap((file) => ['--file', isRemote(file) ? file : resolve(root, file)]);

export function composeLine(
  { program, project, files }: ComposeCommand,
  root: string,
  args: string[],
): string[] {
  return [...program, '--project-name', project, ...fileFlags(root, files), ...args];
}

const LENIENT = '--no-consistency';
const NO_ENV_FILES = '--no-env-resolution';

export interface ModelRequest {
  program: string[];
  root: string;
  files: string[];
  directory: string;
  /** Stands in for the project's `.env`. */
  envFile: string;
  env: Environment;
  signal: AbortSignal | undefined;
  /** Whether the stack can do without an `env_file` that is missing now. */
  mayLack(path: string): boolean;
}

/** Compose refuses some files only when every profile is on, as when two services have one `container_name`. */
export async function readModel(request: ModelRequest): Promise<ComposeModel> {
  const { program, root, files, directory, envFile, env, signal, mayLack } = request;
  const config = async (profiles: string[], flags: string[]): Promise<ExecResult> => {
    const [file = '', ...args] = [
      ...program,
      '--env-file',
      envFile,
      '--project-directory',
      resolve(root, directory),
      ...fileFlags(root, files),
      ...profiles,
    ];
    const result = await exec(file, [...args, 'config', '--format', 'json', ...flags], {
      cwd: root,
      env,
      signal,
    });
    const missing = result.stderr.match(/env file (.*?) not found/)?.[1];
    // A profile that is off may lack any file. Before 2.35, Compose refuses the flag.
    const isExcused = missing !== undefined && (mayLack(missing) || flags.includes(LENIENT));
    if (!isExcused || flags.includes(NO_ENV_FILES)) return result;
    const again = await config(profiles, [...flags, NO_ENV_FILES]);
    return again.stderr.includes(NO_ENV_FILES) ? result : again;
  };
  const everyProfile = ['--profile', '*'];
  let result = await config(everyProfile, []);
  if (result.status !== 0) {
    result = await config([], []);
    if (result.status === 0) result = await config(everyProfile, [LENIENT]);
  }
  if (result.status === 0) return JSON.parse(result.stdout);
  throw new WtEnvError(`Compose cannot read ${files.join(', ')}: ${result.stderr.trim()}`, {
    hint: `${/env file .* not found/.test(result.stderr) ? 'Add that file to .worktreeinclude' : 'Fix what Compose reports'}, then run: wt-env up`,
  });
}
