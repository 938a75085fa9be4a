import type { Listener, NamedProcess } from './platform/types.ts';
import { platform } from './platform.ts';

export type { Listener };

/** The listening TCP sockets, each with its holder at least when that is among `candidates`. */
export const listListeners = async (candidates: NamedProcess[]): Promise<Listener[]> =>
  (await platform.listeners(candidates)).found;

/** The programs that hold a container's published port. */
export const PORT_FORWARDER = /docker|vpnkit|rootless|orbstack|gvproxy|pasta|slirp|lima|^ssh$/i;
