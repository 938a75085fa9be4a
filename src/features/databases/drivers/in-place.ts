import { type Content, type Copy, type OwnState, type Session, stagingName } from './driver.ts';
import { namesakesAmong } from './namesakes.ts';

/** For servers where a grant can cover a prefix such as `shop\_%`: it covers the staging database too. */
export function prefixedStagingName(copy: Copy): string {
  const prefix = copy.name.match(/^[\w-]{0,36}/)?.[0];
  return `${prefix}_tmp_${stagingName(copy).slice(-22)}`;
}

/** The driver of a server that cannot rename a database gives these steps, from which its session is built. */
export interface InPlaceServer extends Omit<Session, 'fill' | 'drop' | 'namesakes'> {
  databases(): Promise<string[]>;
  create(database: string): Promise<void>;
  copyContents(from: string, to: string): Promise<void>;
  dropDatabase(database: string): Promise<void>;
  /** Runs `work`, which copies the source `times` times, if the disk has room for that. */
  withRoomFor(times: number, work: () => Promise<void>): Promise<void>;
  /** Creates the private database, marked as partial. */
  begin(): Promise<unknown>;
  markWhole(): Promise<unknown>;
  /** Works on a database that has lost its mark too. */
  markPartial(): Promise<unknown>;
}

/** Builds the copy under its final name. A whole one is dropped only once the new data is complete beside it. */
export function inPlaceSession(copy: Copy, server: InPlaceServer): Session {
  const staging = prefixedStagingName(copy);
  // These servers drop a database table by table, and its mark may be the last to go.
  const drop = async (state: OwnState): Promise<void> => {
    if (state === 'whole') await server.markPartial();
    if (state !== 'absent') await server.dropDatabase(copy.name);
  };
  const fill = async (content: Content, state: OwnState): Promise<void> => {
    const isStaged = content === 'clone' && state === 'whole';
    const build = async (): Promise<void> => {
      if (isStaged) {
        await server.create(staging);
        await server.copyContents(copy.source.name, staging);
      }
      await drop(state);
      await server.begin();
      if (content === 'clone') await server.copyContents(isStaged ? staging : copy.source.name, copy.name);
      await server.markWhole();
      await server.dropDatabase(staging);
    };
    if (content === 'empty') return build();
    // Half a copy must not take up the room that the next attempt needs.
    if (state === 'partial') await server.dropDatabase(copy.name);
    return server.withRoomFor(isStaged ? 2 : 1, build);
  };
  const namesakes = async () => namesakesAmong(await server.databases(), copy.name, server.dropDatabase);
  return { ...server, fill, drop, namesakes };
}
