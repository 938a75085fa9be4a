import type { SparseEffect } from './checkout/effects/sparse.ts';
import type { SubmoduleEffect } from './checkout/effects/submodule.ts';
import type { ComposeDataEffect } from './compose/effects/compose-data.ts';
import type { ComposeFileEffect } from './compose/effects/compose-file.ts';
import type { ComposeLinkEffect } from './compose/effects/compose-link.ts';
import type { ComposeProjectEffect } from './compose/effects/compose-project.ts';
import type { ComposeStartEffect } from './compose/effects/compose-start.ts';
import type { SubnetsEffect } from './compose/effects/subnets.ts';
import type { DatabaseEffect } from './databases/effects/database.ts';
import type { RedisSlotEffect } from './databases/effects/redis-slot.ts';
import type { DependenciesEffect, InstallEffect } from './dependencies/installs.ts';
import type { EnvFileEffect } from './env/effects/env-file.ts';
import type { CopyFileEffect } from './files/effects/copy-file.ts';
import type { LinkDirectoryEffect } from './files/effects/link-directory.ts';
import type { DirectoryEffect } from './ignore/effects/directory.ts';
import type { PrivateExcludeEffect } from './ignore/effects/private-exclude.ts';
import type { SharedExcludeEffect } from './ignore/effects/shared-exclude.ts';
import type { PortsEffect } from './ports/effects/ports.ts';
import type { SetupEffect } from './setup/effects/setup-command.ts';

export type { Allocation, WantedPort } from './ports/effects/ports.ts';
export type {
  ComposeDataEffect,
  ComposeFileEffect,
  ComposeLinkEffect,
  ComposeProjectEffect,
  ComposeStartEffect,
  CopyFileEffect,
  DatabaseEffect,
  DependenciesEffect,
  DirectoryEffect,
  EnvFileEffect,
  InstallEffect,
  LinkDirectoryEffect,
  PortsEffect,
  RedisSlotEffect,
  SparseEffect,
  SubnetsEffect,
};

export type Effect =
  | SparseEffect
  | SubmoduleEffect
  | DirectoryEffect
  | CopyFileEffect
  | LinkDirectoryEffect
  | SharedExcludeEffect
  | PrivateExcludeEffect
  | PortsEffect
  | RedisSlotEffect
  | DatabaseEffect
  | EnvFileEffect
  | ComposeDataEffect
  | ComposeFileEffect
  | ComposeLinkEffect
  | ComposeProjectEffect
  | ComposeStartEffect
  | SubnetsEffect
  | DependenciesEffect
  | InstallEffect
  | SetupEffect;

export type EffectOf<K extends Effect['kind']> = Extract<Effect, { kind: K }>;
