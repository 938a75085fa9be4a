import type { Content, Copy, OwnState } from './driver.ts';
import { stagingName } from './driver.ts';

/** For servers where a grant can cover a prefix such as `shop\_%`: it covers the staging database too. */
export function prefixedStagingName(copy: Copy): string {
  const prefix = copy.name.match(/^[\w-]{0,36}/)?.[0];
  return `${prefix}_tmp_${stagingName(copy).slice(-22)}`;
}

/** What a server that cannot rename a database must offer. */
export interface InPlaceServer {
  create(database: string): Promise<void>;
  copyContents(from: string, to: string): Promise<void>;
  dropDatabase(database: string): Promise<void>;
  /** Runs `work`, which copies the source `times` times, if the disk has room for that. */
  withRoomFor(times: number, work: () => Promise<void>): Promise<void>;
  /** Creates the private database, marked as partial. */
  begin(): Promise<void>;
  markWhole(): Promise<void>;
  /** Works on a database that has lost its mark too. */
  markPartial(): Promise<void>;
}

/** These servers drop a database table by table, and its mark may be the last to go. */
export async function dropInPlace(server: InPlaceServer, copy: Copy, state: OwnState): Promise<void> {
  if (state === 'whole') await server.markPartial();
  if (state !== 'absent') await server.dropDatabase(copy.name);
}

/** Builds the copy under its own name. A whole one is dropped only once the new data lies complete beside it. */
export async function fillInPlace(
  server: InPlaceServer,
  copy: Copy,
  content: Content,
  state: OwnState,
): Promise<void> {
  const staging = prefixedStagingName(copy);
  const isStaged = content === 'clone' && state === 'whole';
  const fill = async (): Promise<void> => {
    if (isStaged) {
      await server.create(staging);
      await server.copyContents(copy.source.name, staging);
    }
    await dropInPlace(server, copy, state);
    await server.begin();
    if (content === 'clone') await server.copyContents(isStaged ? staging : copy.source.name, copy.name);
    await server.markWhole();
    await server.dropDatabase(staging);
  };
  if (content === 'empty') return fill();
  // Half a copy must not take up the room that the next attempt needs.
  if (state === 'partial') await server.dropDatabase(copy.name);
  return server.withRoomFor(isStaged ? 2 : 1, fill);
}
