import type { Detailed, Plain, Wording } from '../../shared/notices.ts';

export const notices = {
  shared: {
    'host-network': () => "uses the host's network, so its ports cannot move",
    'external-resource': () => 'an external volume or network',
    'outside-mount': ({ detail }: Detailed) => `mounted by ${detail}, from outside the worktree`,
    'unread-proxy': () =>
      "Traefik's settings are not in its command, its environment or a mounted file that can be read, so it also routes to the main checkout's containers",
    'bare-compose': () =>
      "with these files tracked, a bare `docker compose` here loads no override. It cannot remove the main checkout's containers or volumes, but fixed ports and names collide",
    'compose-script': () =>
      'with `redirect: false`, only `wt-env compose` loads the override there, so fixed ports and names collide',
  },
  warnings: {
    'compose-needs-run': ({ subject }: Plain) =>
      `For ${subject}, Compose gets this worktree's ports only under \`wt-env run\` or in an activated shell.`,
    'proxy-hosts': ({ subject }: Plain) => `The Traefik outside this worktree serves it as ${subject}.`,
    'no-docker': ({ subject }: Plain) =>
      `Docker Compose is not installed, so the stack in ${subject} has no override. Install Docker with Compose 2.24.4 or newer to use it; Podman needs docker-compose, not podman-compose.`,
    'root-only-override': ({ subject, detail }: Detailed) =>
      `From a subdirectory, a bare \`docker compose\` would use the main checkout's fixed ports and names, or stop. Use \`wt-env compose\` there, or rename ${subject} to ${detail}.`,
    'block-added': ({ subject }: Plain) =>
      `To keep Compose off the main checkout's stack, this worktree's ${subject} ends with a block from wt-env. Git does not see it, and \`wt-env down\` removes it.`,
    'kept-in-engine': ({ subject, detail }: Detailed) => `Kept the ${subject}, because ${detail}.`,
    'engine-stopped': ({ subject }: Plain) =>
      `The Docker engine does not answer, so this waits: ${subject}. Start Docker before you start the stack.`,
    'shared-service-down': ({ subject }: Plain) =>
      `The shared service ${subject} is not running. Start it in the main checkout, then run \`wt-env up\` here.`,
  },
} satisfies Wording;
