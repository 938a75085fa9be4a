import { expect, test } from 'vitest';
import { copyExample, followReadme } from '../onboarding/examples.ts';
import { lacks } from '../support/programs.ts';
import { Sandbox } from '../support/sandbox.ts';

const { WT_ENV_TEST_ENGINE, DOCKER_HOST, DOCKER_CONFIG } = process.env;

test.skipIf(lacks(WT_ENV_TEST_ENGINE, 'a Docker engine (run the tests through scripts/with-docker)'))(
  "the Compose example's dev script runs two stacks at once, and rm takes only the worktree's",
  async () => {
    const example = copyExample(new Sandbox({ DOCKER_HOST, DOCKER_CONFIG }), 'compose');
    await example.exec('docker', ['tag', 'busybox:local', 'busybox']);
    const output = await followReadme(example);
    expect(output).toMatch(/Hello from auth\n.*Hello from the main checkout\n/s);
    const project = output.match(/compose-auth-\w+/)[0];
    expect(output).toMatch(new RegExp(`http://localhost:\\d+ up +${project} 1/1 up`));
    for (const listing of ['ps --all', 'volume ls', 'network ls'])
      expect((await example.exec('docker', listing.split(' '))).stdout).not.toContain(project);
  },
);
