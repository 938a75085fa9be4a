import { expect } from 'vitest';
import { findProgram, lacks } from './programs.ts';
import { Sandbox } from './sandbox.ts';

const composeProgram = findProgram('docker-compose');

export const lacksCompose = () =>
  lacks(composeProgram, 'Docker Compose 2.24.4 or newer, as docker-compose (conda-forge: docker-compose)');
export const lacksEngine = () =>
  lacks(
    process.env.WT_ENV_TEST_ENGINE,
    "Debian's docker.io, busybox-static, iptables and iproute2, and run as root",
  );

/** A repository whose commands reach the engine of `scripts/with-docker`. */
export function repoWithEngine(tracked, local, name = 'shop') {
  const { DOCKER_HOST, DOCKER_CONFIG } = process.env;
  // Projects are named after their directories, and tests share the engine.
  return new Sandbox({ DOCKER_HOST, DOCKER_CONFIG, DOCKER_BUILDKIT: '0' }).repository(tracked, local, name);
}

/** Runs a shell command that must succeed. */
export async function sh(checkout, command) {
  const { status, stdout, stderr } = await checkout.exec('sh', ['-c', command]);
  expect(status, `${command}\n${stderr}`).toBe(0);
  return stdout.trim();
}

/** The model that a way of calling Compose resolves. It needs no engine. */
export const modelOf = async (checkout, call = 'docker-compose') =>
  JSON.parse(await sh(checkout, `${call} --profile '*' config --format json`));

export const publishedOf = (service) => service.ports.map(({ published }) => Number(published));

/** Everything that the engine holds. */
export async function engineContents(checkout) {
  const listings = [
    'ps --all --format {{.Names}}',
    'network ls --format {{.Name}}',
    'volume ls --quiet',
    'images --format {{.Repository}}:{{.Tag}}',
  ];
  return (await sh(checkout, listings.map((listing) => `docker ${listing} | sort`).join('; '))).split('\n');
}
