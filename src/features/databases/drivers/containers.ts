import { answerOf } from '../../../system/docker/endpoint.ts';
import { isOnThisMachine } from '../address.ts';
import type { Copy } from './driver.ts';

export interface Publisher {
  /** `docker` or `podman`. */
  program: string;
  id: string;
  /** The server's port inside the container. */
  port: number;
}

/** The containers that publish the server's port. Another server may hold that port on another address. */
export async function* publishers({ source, signal }: Copy): AsyncGenerator<Publisher> {
  const { port, socket } = source;
  for (const program of socket || !isOnThisMachine(source) ? [] : ['docker', 'podman']) {
    const listing = await answerOf([program, 'ps', '--format', '{{.ID}} {{.Ports}}'], { signal });
    for (const line of listing?.split('\n') ?? []) {
      for (const [, first, last = first, inner] of line.matchAll(/:(\d+)(?:-(\d+))?->(\d+)[-\d]*\/tcp/g)) {
        if (port < Number(first) || port > Number(last)) continue;
        yield { program, id: line.slice(0, line.indexOf(' ')), port: Number(inner) + port - Number(first) };
      }
    }
  }
}
