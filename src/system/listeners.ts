import type { Listener, NamedProcess } from './platform/types.ts';
import { platform } from './platform.ts';

export type { Listener };

/** The listening TCP sockets, each with its holder at least when that is among `candidates`. */
export const listListeners = async (candidates: NamedProcess[]): Promise<Listener[]> =>
  (await platform.listeners(candidates)).found;
