import { basename } from 'node:path';
import type { Notes, ResolvedStack } from '../../journal/notes.ts';
import { isInside } from '../../shared/paths.ts';
import { clientProgram, dockerSelection } from '../../system/docker/endpoint.ts';
import { composeProjectFor, repositoryNameOf } from '../../worktree/names.ts';
import type { StackService } from '../env/facts.ts';
import type { Round } from '../feature.ts';
import { findCompose, NoComposeError, refuseOldCompose } from './docker/compose.ts';
import { findComposeCalls } from './look/calls.ts';
import { detectCompose, hasBaseFile } from './look/detect.ts';
import { composeReader, isComposeFile } from './look/files.ts';
import { findNativePorts } from './look/native-ports.ts';
import { fingerprintOf, resolveStack } from './look/stack.ts';
import type { ComposeFiles } from './model.ts';
import { namesProject } from './plan/stack.ts';
import { topologyOf } from './plan/topology.ts';
import type { Tree } from './plan/yaml.ts';

/** How far Compose has got with reading the project's files. */
interface Reading {
  /** The resolved model, from this `up` or an earlier one. */
  stack: ResolvedStack | undefined;
  /** Set while the files are new or changed. Compose reads them once the env files are in place. */
  toRead?: Omit<ResolvedStack, 'model'>;
  /** Compose is not installed, and the config does not ask for it. */
  isMissing?: boolean;
  /** Why Compose cannot be used. */
  error?: unknown;
  isUnreadable?: boolean;
}

export interface ComposeFacts extends Reading {
  compose: ComposeFiles | undefined;
  project: string;
  services: StackService[];
  /** Ports that the stack publishes, but on which a server outside Docker is listening. */
  nativePorts: number[];
  nativeVerdicts: Notes['nativePorts'] | undefined;
  /** Whether Compose, which searches upwards, would leave the worktree and find the main checkout's file. */
  findsMain: boolean;
  /** See `dockerSelection`. */
  selection: string;
  /** Loaded only for a project with Compose files, since the YAML library is slow to load. */
  toYaml: ((tree: Tree) => string) | undefined;
  client: string;
}

async function read(round: Round, compose: ComposeFiles | undefined): Promise<Reading> {
  const { journal, request, previous, config } = round;
  const stack = compose && journal.note('stack');
  const earlier = previous?.round.facts.compose;
  if (previous?.news.includes('compose-model') && compose && earlier?.toRead) {
    try {
      const model = await resolveStack(previous.round, compose, earlier.toRead.program);
      return model ? { stack: { ...earlier.toRead, model } } : { stack, isUnreadable: true };
    } catch (error) {
      return { stack, error, isUnreadable: true };
    }
  }
  const fingerprint = compose && fingerprintOf(round.facts.env, compose, journal.note('values')?.names ?? []);
  if (!fingerprint || stack?.fingerprint === fingerprint || !request.steps.includes('compose'))
    return { stack };
  try {
    const { program, version } = await findCompose();
    refuseOldCompose(program, version);
    return { stack, toRead: { fingerprint, program } };
  } catch (error) {
    // A project may have a Compose file that this developer never uses.
    const isOptional = error instanceof NoComposeError && config.compose && !config.compose.stated;
    return isOptional ? { stack, isMissing: true } : { stack, error };
  }
}

export async function lookAtCompose(round: Round): Promise<ComposeFacts> {
  const { config, listings, journal, facts } = round;
  const { root, source, slug } = round.worktree;
  const { included } = facts.files;
  const { composeFiles, scripts } = listings.projectFiles;
  const untracked = [...included.keys(), ...listings.ignoredHere].filter((path) =>
    isComposeFile(basename(path)),
  );
  const envFiles = facts.env.envFiles.filter(({ role }) => role !== 'default' && role !== 'forced');
  const found = {
    candidates: [...new Set([...composeFiles, ...untracked])],
    calls: findComposeCalls(root, scripts),
  };
  const compose = config.compose
    ? detectCompose(composeReader(root, source, included), config.compose, envFiles, found)
    : undefined;
  const reading = await read(round, compose);
  const services =
    reading.stack && config.compose ? topologyOf(reading.stack.model, config.compose.shared) : [];
  const hasBase = (checkout: string): boolean => hasBaseFile(composeReader(checkout, source, included));
  const isUsed = compose !== undefined || namesProject(facts.env);
  const findsMain = isInside(source, root) && hasBase(source) && !hasBase(root);
  const writesYaml = compose || (config.compose && findsMain);
  return {
    ...reading,
    compose,
    services,
    ...(await findNativePorts(journal, facts.env, services)),
    project:
      journal.effectsOf('compose-project')[0]?.project ?? composeProjectFor(repositoryNameOf(source), slug),
    findsMain,
    toYaml: writesYaml ? (await import('./to-yaml.ts')).toYaml : undefined,
    selection: isUsed ? dockerSelection() : '',
    client: compose ? clientProgram() : '',
  };
}
