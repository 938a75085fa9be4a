import type { DatabaseAddress } from '../../../shared/database.ts';
import { WtEnvError } from '../../../shared/errors.ts';
import { type Claim, type Claims, heldBy, readClaims, releaseClaims, updateClaims } from '../../registry.ts';
import { serverName } from '../failures.ts';

const prefixOf = ({ socket, port }: DatabaseAddress): string => `redis/${socket ?? port}/`;

export function heldSlot(source: DatabaseAddress, owner: string, purpose: string): number | undefined {
  const slot = heldBy(readClaims(), owner, prefixOf(source)).get(purpose);
  return slot === undefined ? undefined : Number(slot);
}

export function releaseSlot(source: DatabaseAddress, owner: string, purpose: string): Promise<void> {
  return releaseClaims(owner, prefixOf(source), purpose);
}

export interface SlotRequest {
  source: DatabaseAddress;
  named: number[];
  /** The number that the worktree had before, should the registry have been lost. */
  former: number | undefined;
  signal: AbortSignal | undefined;
}

export async function claimSlot(request: SlotRequest, claim: Claim): Promise<number> {
  const { source, named, signal } = request;
  const held = heldSlot(source, claim.owner, claim.purpose);
  if (held !== undefined) return held;
  const { connect } = await import('./connection.ts');
  const redis = await connect({ source, signal: signal ?? new AbortController().signal });
  const keyspace = await redis.send('INFO', 'keyspace');
  return updateClaims((claims: Claims) => {
    for (let slot = 15; slot > 0; slot--) {
      if (claims.has(prefixOf(source) + slot) || named.includes(slot) || keyspace.includes(`db${slot}:`))
        continue;
      claims.set(prefixOf(source) + slot, claim);
      return slot;
    }
    throw new WtEnvError(`${serverName(source)} has no free logical database.`);
  });
}
