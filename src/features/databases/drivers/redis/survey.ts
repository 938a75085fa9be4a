import { markOf } from '../driver.ts';
import { redis } from '../redis.ts';
import { visitServer } from '../watch.ts';
import { CLIENT_NAME, connect, keyCounts, type Send } from './connection.ts';
import { marksOn } from './marks.ts';
import type { SlotRequest } from './slots.ts';

export interface Survey {
  count: number;
  /** Why each logical database that is in use cannot be had. */
  taken: Map<number, string>;
  isFormerOurs: boolean;
}

const DEFAULT_COUNT = 16;

async function countSlots(send: Send): Promise<number> {
  // `CONFIG` is often renamed away.
  const [, count] = await send<string[]>('CONFIG', 'GET', 'databases').catch(() => []);
  return Number(count ?? DEFAULT_COUNT);
}

export function surveyServer({ source, signal, former }: SlotRequest, owner: string): Promise<Survey> {
  const visit = {
    source,
    signal,
    engine: redis,
    connect: (until: AbortSignal) => connect({ source, signal: until }),
  };
  return visitServer(visit, async (send) => {
    const count = await countSlots(send);
    const taken = new Map<number, string>();
    for (const [, name, slot] of (await send('CLIENT', 'LIST')).matchAll(/ name=(\S*) .*? db=(\d+)/g)) {
      if (name !== CLIENT_NAME) taken.set(Number(slot), 'selected by a client');
    }
    for (const slot of (await keyCounts(send)).keys()) taken.set(slot, 'holds keys');
    const marks = await marksOn(send);
    let isFormerOurs = false;
    for (let slot = 1; slot < count; slot++) {
      const mark = await marks.read(slot);
      if (mark) taken.set(slot, `marked by a worktree (${mark})`);
      if (slot === former && mark?.startsWith(markOf({ owner }))) isFormerOurs = true;
    }
    return { count, taken, isFormerOurs };
  });
}
