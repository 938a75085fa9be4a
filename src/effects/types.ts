import type { DependenciesEffect, InstallEffect } from '../shared/installs.ts';
import type { ComposeDataEffect } from './compose-data.ts';
import type { ComposeFileEffect } from './compose-file.ts';
import type { ComposeLinkEffect } from './compose-link.ts';
import type { ComposeProjectEffect } from './compose-project.ts';
import type { ComposeStartEffect } from './compose-start.ts';
import type { CopyFileEffect } from './copy-file.ts';
import type { DatabaseEffect } from './database.ts';
import type { DirectoryEffect } from './directory.ts';
import type { EnvFileEffect } from './env-file.ts';
import type { LinkDirectoryEffect } from './link-directory.ts';
import type { PortsEffect } from './ports.ts';
import type { PrivateExcludeEffect } from './private-exclude.ts';
import type { RedisSlotEffect } from './redis-slot.ts';
import type { SetupEffect } from './setup-command.ts';
import type { SharedExcludeEffect } from './shared-exclude.ts';
import type { SparseEffect } from './sparse.ts';
import type { SubmoduleEffect } from './submodule.ts';
import type { SubnetsEffect } from './subnets.ts';

export type { Allocation, WantedPort } from './ports.ts';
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
