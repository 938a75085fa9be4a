import type { EffectKind } from '../../../journal/effect.ts';
import {
  type DockerProject,
  dockerProject,
  type KnownDocker,
} from '../../compose/effects/compose-project.ts';
import type { KnownProgram } from '../supabase/version.ts';

/** Everything that the Supabase CLI may ever make under the worktree's project id. */
export interface SupabaseProjectEffect extends DockerProject {
  kind: 'supabase-project';
  /** What the `supabase` on the PATH said its version is, so that it is asked only once. */
  program?: KnownProgram | undefined;
}

export const supabaseProject: EffectKind<SupabaseProjectEffect, KnownDocker[]> = dockerProject;
