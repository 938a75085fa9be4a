import { type Claim, type Claims, heldBy, readClaims, updateClaims } from '../../../../journal/registry.ts';
import { AGAIN, WtEnvError } from '../../../../shared/errors.ts';
import { shellQuote } from '../../../../shared/shell-quote.ts';
import type { DatabaseAddress } from '../../address.ts';
import { serverName } from '../failures.ts';
import type { Usage } from './usage.ts';

/** The start of the names of a server's claims. */
export const prefixOf = ({ socket, port }: DatabaseAddress): string => `redis/${socket ?? port}/`;

/** What the user can type to empty a logical database. It leaves out the password. */
export const flushCommand = ({ socket, host, port }: DatabaseAddress, slot: string): string =>
  `redis-cli ${socket ? `-s ${shellQuote(socket)}` : `-h ${shellQuote(host || 'localhost')} -p ${port}`} -n ${slot} FLUSHDB`;

export function heldSlot(source: DatabaseAddress, owner: string, purpose: string): number | undefined {
  const slot = heldBy(readClaims(), owner, prefixOf(source)).get(purpose);
  return slot === undefined ? undefined : Number(slot);
}

export interface SlotRequest {
  source: DatabaseAddress;
  named: number[];
  /** The number that the worktree had before, should the registry have been lost. */
  former: number | undefined;
  signal: AbortSignal | undefined;
}

function pickSlot({ source, named, former }: SlotRequest, usage: Usage, claims: Claims): number {
  const claimOn = (slot: number): Claim | undefined => claims.get(prefixOf(source) + slot);
  if (former !== undefined && usage.isFormerOurs && !claimOn(former)) return former;
  const holders: string[] = [];
  // Every client starts in number 0, so that can never be private.
  for (let slot = usage.count - 1; slot > 0; slot--) {
    const isNamed = named.includes(slot) || slot === Number(source.name);
    const holder = claimOn(slot)?.path ?? (isNamed ? 'named in an env file' : usage.taken.get(slot));
    if (!holder) return slot;
    holders.push(`\n  ${slot}: ${holder}`);
  }
  throw new WtEnvError(`${serverName(source)} has no free logical database.${holders.join('')}`, {
    hint: `Remove a worktree, run \`wt-env gc\` or raise \`databases\` in the server's config, ${AGAIN}`,
  });
}

/** Claims the highest logical database that nobody uses. */
export async function claimSlot(request: SlotRequest, claim: Claim): Promise<number> {
  const held = heldSlot(request.source, claim.owner, claim.purpose);
  if (held !== undefined) return held;
  const { readUsage } = await import('./usage.ts');
  const usage = await readUsage(request, claim.owner);
  return updateClaims((claims) => {
    const slot = pickSlot(request, usage, claims);
    claims.set(prefixOf(request.source) + slot, claim);
    return slot;
  });
}
