import getPort from 'get-port';

/** The first candidate that binds on every IPv4 and IPv6 address of this machine. */
export async function firstFreePort(candidates: Iterable<number>): Promise<number | undefined> {
  for (const port of candidates) {
    // get-port answers with a random port when the one asked for is busy.
    if ((await getPort({ port })) === port) return port;
  }
  return undefined;
}
