import type { Feature } from '../feature.ts';
import { sparse } from './effects/sparse.ts';
import { submodule } from './effects/submodule.ts';
import { type CheckoutFacts, lookAtCheckout } from './look.ts';
import { notices } from './notices.ts';
import { planCheckout } from './plan.ts';

const effects = { sparse, submodule };

export const checkout: Feature<CheckoutFacts, typeof effects, typeof notices> = {
  notices,
  effects,
  look: lookAtCheckout,
  plan: planCheckout,
};
