import { homedir } from 'node:os';
import { join } from 'node:path';
import { exec, MissingProgramError } from '../exec.ts';
import { readText } from '../files.ts';

/** Where an engine listens, as the `docker` command would have it. */
export interface Endpoint {
  host: string;
  /** The folder with `ca.pem`, `cert.pem` and `key.pem`, for an engine behind TLS. */
  certificates?: string;
}

const DEFAULT_HOST = 'unix:///var/run/docker.sock';

/** Differs whenever `docker` might choose another engine. It starts no process. */
export function engineSelection(): string {
  const { DOCKER_HOST, DOCKER_CONTEXT, DOCKER_CONFIG } = process.env;
  const config = readText(join(DOCKER_CONFIG || join(homedir(), '.docker'), 'config.json'));
  return DOCKER_HOST || DOCKER_CONTEXT || config?.match(/"currentContext"\s*:\s*"([^"]+)"/)?.[1] || 'default';
}

/** dockerode knows nothing of contexts, so the `docker` command is asked. */
export async function currentEndpoint(): Promise<Endpoint> {
  const { DOCKER_HOST, DOCKER_TLS_VERIFY, DOCKER_CERT_PATH } = process.env;
  if (DOCKER_HOST)
    return {
      host: DOCKER_HOST,
      ...(DOCKER_TLS_VERIFY && { certificates: DOCKER_CERT_PATH || join(homedir(), '.docker') }),
    };
  const answer = await exec('docker', ['context', 'inspect']).catch((error) => {
    if (!(error instanceof MissingProgramError)) throw error;
  });
  const context = answer?.status === 0 ? JSON.parse(answer.stdout)[0] : undefined;
  const certificates = context?.TLSMaterial?.docker && join(context.Storage.TLSPath, 'docker');
  return { host: context?.Endpoints?.docker?.Host ?? DEFAULT_HOST, ...(certificates && { certificates }) };
}

export const socketOf = ({ host }: Endpoint): string | undefined => host.match(/^unix:\/\/(.*)/)?.[1];
