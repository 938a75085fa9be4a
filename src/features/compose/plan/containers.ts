import { join } from 'node:path';
import { digest } from '../../../shared/digest.ts';
import { decide } from '../../env/plan/decisions.ts';
import { oncePerRound } from '../../feature.ts';
import type { ComposeLinkEffect } from '../effects/compose-link.ts';
import type { ComposeFacts } from '../look.ts';
import { composeEffect, overridePathIn } from '../model.ts';
import { composeFilesOf } from './files.ts';
import { planFills } from './fills.ts';
import { LINK_NETWORK } from './networks.ts';
import { linkNetworkName } from './override.ts';
import { mainProjectOf } from './stack.ts';

function planLinks(
  { project, services }: ComposeFacts,
  mainProject: string,
  subnet?: string,
): ComposeLinkEffect[] {
  const shared = services.filter(({ shared }) => shared);
  if (subnet === undefined || shared.length === 0) return [];
  const aliases = Object.fromEntries(shared.map(({ name, hosts }) => [name, hosts]));
  const effect = composeEffect('compose-link', Object.keys(aliases).join(', '));
  return [{ ...effect, project, mainProject, network: linkNetworkName(project), subnet, aliases }];
}

/** The effects on containers: links to shared services, data for the stack's databases, and its start. */
export const containersOf = oncePerRound((round) => {
  const { compose, stack, project } = round.facts.compose;
  if (!compose || !stack) return undefined;
  const { identity } = round.facts.env;
  const mainProject = mainProjectOf(stack.model, compose, identity);
  const command = {
    program: [
      ...stack.program,
      ...compose.envFiles.flatMap((path) => ['--env-file', join(identity.root, path)]),
    ],
    project,
    files: [...compose.files, overridePathIn(round.worktree.adminDir)],
  };
  const fingerprint = digest(stack.fingerprint + composeFilesOf(round)[0]?.content);
  const start = { ...composeEffect('compose-start', 'started'), command, fingerprint };
  const links = planLinks(round.facts.compose, mainProject, decide(round).override?.subnets[LINK_NETWORK]);
  const fills = planFills(round, stack.model, command, mainProject);
  return { command, mainProject, start, links, fills };
});
