import { rmSync } from 'node:fs';
import { isAbsolute, join, relative } from 'node:path';
import type Docker from 'dockerode';
import { isInside } from '../../../shared/paths.ts';
import { containedPath } from '../../../system/containment.ts';
import { isAnonymous, removeContainer, unlessGone } from '../../../system/docker/client.ts';
import { listIfPresent, lstatIfPresent, removeEmptyDirectories } from '../../../system/files.ts';
import { refuseUndeletable } from '../../../system/undeletable.ts';
import { PLACEHOLDER, PROJECT_LABEL } from '../model.ts';
import { containerOf, OWN_LABEL } from './containers.ts';

/** A place where a service keeps data: a volume's name or a directory's path, in each checkout. */
export interface Store {
  target: string;
  main: string;
  own: string;
}

const dataIn = (directory: string): string[] =>
  listIfPresent(directory).filter((name) => !PLACEHOLDER.test(name));

/** A directory that we may not read belongs to the database's user, so it counts as holding data. */
function holdsData(directory: string): boolean {
  try {
    return dataIn(directory).length > 0;
  } catch {
    return true;
  }
}

/** The data of one service of a worktree's project. */
export class ServiceData {
  /** This volume exists while a fill is under way, and so tells half-copied data from the user's own. */
  private readonly marker: Docker.Volume;

  constructor(
    private readonly docker: Docker,
    private readonly project: string,
    private readonly service: string,
    private readonly stores: Store[],
    private readonly root: string,
  ) {
    this.marker = docker.getVolume(`${project}_${service}_wt-env-filling`);
  }

  async container(): Promise<Docker.Container | undefined> {
    const info = await containerOf(this.docker, this.project, this.service);
    return info && this.docker.getContainer(info.Id);
  }

  async existing(side: 'main' | 'own'): Promise<Store[]> {
    const find = (name: string) =>
      isAbsolute(name) ? holdsData(name) : unlessGone(this.docker.getVolume(name).inspect());
    const found = await Promise.all(this.stores.map((store) => find(store[side])));
    return this.stores.filter((_store, index) => found[index]);
  }

  /** Where a container of the service has data: the stores, and the volumes that its image declares. */
  async directoriesOf(container: Docker.Container): Promise<string[]> {
    const volumes = (await container.inspect()).Mounts.filter(({ Name = '', RW }) => isAnonymous(Name) && RW);
    return [
      ...new Set([
        ...this.stores.map(({ target }) => target),
        ...volumes.map(({ Destination }) => Destination),
      ]),
    ];
  }

  private holderName(purpose: string): string {
    return `${this.project}-${this.service}-wt-env-${purpose}`;
  }

  /** A container that is never started. It only gives access to volumes. */
  async createHolder(
    purpose: 'reader' | 'saving',
    like: Docker.Container,
    Binds: string[],
  ): Promise<Docker.Container> {
    await this.removeHolder(purpose);
    const { Image } = await like.inspect();
    const options = {
      Image,
      Cmd: ['none'],
      Labels: { [OWN_LABEL]: this.project },
      HostConfig: { Binds, NetworkMode: 'none' },
    };
    const Volumes = Object.fromEntries((await this.directoriesOf(like)).map((directory) => [directory, {}]));
    return this.docker.createContainer({ ...options, Volumes, name: this.holderName(purpose) });
  }

  async removeHolder(purpose: 'reader' | 'saving' | 'saved'): Promise<void> {
    await removeContainer(this.docker.getContainer(this.holderName(purpose)));
  }

  /** Only a complete copy is renamed to `saved`. */
  async markSaved(holder: Docker.Container): Promise<void> {
    await this.removeHolder('saved');
    await holder.rename({ name: this.holderName('saved') });
  }

  async saved(): Promise<Docker.Container | undefined> {
    const holder = this.docker.getContainer(this.holderName('saved'));
    return (await unlessGone(holder.inspect())) && holder;
  }

  async isFilling(): Promise<boolean> {
    return (await unlessGone(this.marker.inspect())) !== undefined;
  }

  async beginFill(): Promise<void> {
    await this.docker.createVolume({ Name: this.marker.name, Labels: { [OWN_LABEL]: this.project } });
  }

  async endFill(): Promise<void> {
    await this.marker.remove();
    for (const purpose of ['reader', 'saved'] as const) await this.removeHolder(purpose);
  }

  async discard(): Promise<void> {
    const { docker, root } = this;
    const container = await this.container();
    if (container) await removeContainer(container);
    const places = this.stores.map(({ own }) => own);
    for (const name of places.filter((place) => !isAbsolute(place))) {
      // Another of the worktree's services, such as one that takes backups, may hold the volume too.
      const filters = { label: [`${PROJECT_LABEL}=${this.project}`], volume: [name] };
      for (const { Id } of await docker.listContainers({ all: true, filters }))
        await removeContainer(docker.getContainer(Id));
      await unlessGone(docker.getVolume(name).remove());
    }
    const directories = places
      .filter((place) => isAbsolute(place) && place !== root && isInside(root, place))
      .map((place) => containedPath(root, relative(root, place)));
    refuseUndeletable(directories);
    // A link leads to data that is not this worktree's.
    for (const directory of directories.filter((path) => lstatIfPresent(path)?.isDirectory())) {
      for (const name of dataIn(directory)) rmSync(join(directory, name), { recursive: true, force: true });
      removeEmptyDirectories([directory]);
    }
  }
}
