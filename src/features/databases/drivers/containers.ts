import { isOnThisMachine } from '../../../shared/local-host.ts';
import { exec, MissingProgramError } from '../../../system/exec.ts';
import type { Copy } from './driver.ts';

export interface Publisher {
  /** `docker` or `podman`. */
  program: string;
  id: string;
  /** The server's port inside the container. */
  port: number;
}

async function listContainers(program: string, signal: AbortSignal): Promise<string> {
  try {
    return (await exec(program, ['ps', '--format', '{{.ID}} {{.Ports}}'], { signal })).stdout;
  } catch (error) {
    if (error instanceof MissingProgramError) return '';
    throw error;
  }
}

/** The containers that publish the server's port. Another server may hold that port on another address. */
export async function* publishers({ source, signal }: Copy): AsyncGenerator<Publisher> {
  const { port, socket } = source;
  for (const program of socket || !isOnThisMachine(source) ? [] : ['docker', 'podman']) {
    for (const line of (await listContainers(program, signal)).split('\n')) {
      for (const [, first, last = first, inner] of line.matchAll(/:(\d+)(?:-(\d+))?->(\d+)[-\d]*\/tcp/g)) {
        if (port < Number(first) || port > Number(last)) continue;
        yield { program, id: line.slice(0, line.indexOf(' ')), port: Number(inner) + port - Number(first) };
      }
    }
  }
}
