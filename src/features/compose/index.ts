import type { Feature } from '../feature.ts';
import { composeData } from './effects/compose-data.ts';
import { composeFile } from './effects/compose-file.ts';
import { composeLink } from './effects/compose-link.ts';
import { composeProject } from './effects/compose-project.ts';
import { composeStart } from './effects/compose-start.ts';
import { subnets } from './effects/subnets.ts';
import type { ComposeFacts } from './look.ts';
import { lookAtCompose } from './look.ts';
import { notices } from './notices.ts';
import { planCompose, reviewCompose } from './plan.ts';

const effects = {
  'compose-data': composeData,
  'compose-file': composeFile,
  'compose-link': composeLink,
  'compose-project': composeProject,
  'compose-start': composeStart,
  subnets,
};

export const compose: Feature<ComposeFacts, typeof effects, typeof notices> = {
  notices,
  effects,
  look: lookAtCompose,
  plan: planCompose,
  review: reviewCompose,
};
