import Docker from 'dockerode';
import { expect, test } from 'vitest';
import { removeContainer } from '../../src/system/docker/client.ts';
import { lacksEngine } from '../support/compose.ts';

test.skipIf(lacksEngine())('a container that the engine is already removing is waited for', async () => {
  const docker = new Docker({ socketPath: process.env.DOCKER_HOST.replace('unix://', '') });
  const container = await docker.createContainer({ Image: 'busybox:local', Cmd: ['sleep', '600'] });
  await container.start();
  const isGoneAfterwards = async () => {
    await removeContainer(container);
    await expect(container.inspect()).rejects.toMatchObject({ statusCode: 404 });
  };
  await Promise.all([isGoneAfterwards(), isGoneAfterwards(), isGoneAfterwards()]);
});
