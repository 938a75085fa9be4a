import type { Round } from '../feature.ts';
import type { ClaimedPortEffect } from '../ports/effects/claimed-port.ts';
import { claimedPortEffect } from './claimed-port.ts';
import { readTable } from './table-file.ts';

export interface RedirectFacts {
  /** The ports that were claimed at first use, and that the config has not come to share since. */
  claimed: ClaimedPortEffect[];
}

export function lookAtClaims({ journal, worktree, config }: Round): RedirectFacts {
  // A port that was claimed while another command held the journal is only in the table so far.
  const inTable = Object.keys(readTable(worktree.id)?.claimed ?? {}).map((port) =>
    claimedPortEffect(Number(port)),
  );
  const byKey = new Map(
    [...inTable, ...journal.effectsOf('claimed-port')].map((effect) => [effect.key, effect]),
  );
  const isWanted = ({ original }: ClaimedPortEffect): boolean =>
    config.redirect && !config.sharedPorts.includes(original);
  return { claimed: [...byKey.values()].filter(isWanted) };
}
